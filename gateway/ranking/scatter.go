package ranking

import (
	"context"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/merge"
	"github.com/rankgate/rankgate/shard"
)

const (
	// maxLookups bounds the counts in one script, at about 5 µs each, or 40 within a great tie.
	maxLookups = 512
	// firstFetch is how many members a window may ask for in all before it economises.
	firstFetch = 4096
	// seekSlack is how far off a seek may land: reading that many beats another round.
	seekSlack = 128
)

// Scatter is the Viewer that asks every partition in Redis.
type Scatter struct {
	Store *shard.Store
	// Replicas lets replicas answer, a moment behind.
	Replicas bool
	// Views counts the views opened.
	Views atomic.Uint64
}

// View implements Viewer.
func (s *Scatter) View(ctx context.Context, d shard.Dataset, players []string, use func(*View) error) error {
	s.Views.Add(1)
	source := &scattered{Scatter: s, ctx: ctx, dataset: d, players: players}
	source.view.Source = source
	if len(players) > 0 {
		var err error
		if source.view.Entries, err = s.Entries(ctx, d, players); err != nil {
			return err
		}
	}
	return use(&source.view)
}

// ViewWriter implements Viewer.
func (s *Scatter) ViewWriter(ctx context.Context, d shard.Dataset, w Written, use func(*View) error) error {
	return s.View(ctx, d, []string{d.Board.Player(w.Entry.Member)}, use)
}

// Entries fetches players' entries, with their metadata.
func (s *Scatter) Entries(ctx context.Context, d shard.Dataset, players []string) ([]board.Entry, error) {
	queries := Queries(d, board.AllRegions)
	places := Spread(d.Board, queries, players, nil)
	answers := make([]shard.Answer, len(queries))
	queries = slices.DeleteFunc(queries, func(q shard.Query) bool { return len(q.Players) == 0 })
	if err := s.scatter(ctx, d, queries, answers); err != nil {
		return nil, err
	}
	return Gather(answers, places), nil
}

// Queries returns an empty query for each partition.
func Queries(d shard.Dataset, region int) []shard.Query {
	queries := make([]shard.Query, len(d.Board.Tags))
	for i := range queries {
		queries[i] = shard.Query{Partition: i, Region: region}
	}
	return queries
}

// Place is where a player's entry will be among the answers.
type Place struct{ partition, index int }

// Spread adds each player to the query of their partition, and their place to places.
func Spread(b *board.Board, queries []shard.Query, players []string, places []Place) []Place {
	for _, player := range players {
		q := &queries[b.Partition(player)]
		places, q.Players = append(places, Place{q.Partition, len(q.Players)}), append(q.Players, player)
	}
	return places
}

// Gather collects the entries of players that were spread.
func Gather(answers []shard.Answer, places []Place) []board.Entry {
	entries := make([]board.Entry, len(places))
	for i, place := range places {
		entries[i] = answers[place.partition].Entries[place.index]
	}
	return entries
}

// scatter sends queries, one round trip to each node, and files the answers by
// partition. It fails if any node does.
func (s *Scatter) scatter(ctx context.Context, d shard.Dataset, queries []shard.Query, answers []shard.Answer) error {
	byNode := map[string][]shard.Query{}
	for _, q := range queries {
		node := s.Store.Owner(d.Board, q.Partition)
		byNode[node] = append(byNode[node], q)
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, queries := range byNode {
		group.Go(func() error {
			replies, err := s.Store.Read(ctx, d, queries, s.Replicas)
			for i, reply := range replies {
				answers[queries[i].Partition] = reply
			}
			return err
		})
	}
	return group.Wait()
}

// scattered is the Source of one view.
type scattered struct {
	*Scatter
	ctx     context.Context //nolint:containedctx // it lives for one call of View
	dataset shard.Dataset
	players []string
	view    View
}

func (s *scattered) all(queries []shard.Query) ([]shard.Answer, error) {
	answers := make([]shard.Answer, len(queries))
	return answers, s.scatter(s.ctx, s.dataset, queries, answers)
}

// Read implements Source.
func (s *scattered) Read(probes []Probe, w Window) (Reading, error) {
	scope := w.Region
	if w.Before+w.After == 0 && len(probes) > 0 {
		scope = probes[0].Region
	}
	if slices.ContainsFunc(probes, func(p Probe) bool { return p.Region != scope }) {
		scope = board.AllRegions
	}
	var reading Reading
	for first := true; first || len(reading.Counts) < len(probes); first = false {
		if err := s.round(scope, probes[len(reading.Counts):], w, &reading); err != nil {
			return Reading{}, err
		}
		w = Window{}
	}
	return reading, nil
}

// round answers the window and as many of the probes as one script should take.
func (s *scattered) round(scope int, probes []Probe, w Window, reading *Reading) error {
	firstRegion, regions := s.dataset.Regions(scope)
	var bounds, owners []string
	var boundOf []int
	for _, probe := range probes {
		at := slices.Index(bounds, probe.Bound)
		if at < 0 {
			if len(bounds) >= max(4, maxLookups/regions) {
				break
			}
			at, bounds = len(bounds), append(bounds, probe.Bound)
		}
		if boundOf = append(boundOf, at); probe.Owner > 0 {
			owners = append(owners, s.players[probe.Owner-1])
		}
	}
	queries := Queries(s.dataset, scope)
	places := Spread(s.dataset.Board, queries, owners, nil)
	for i := range queries {
		queries[i].Bounds, queries[i].Ranges = bounds, s.ranges(w)
	}
	answers, err := s.all(queries)
	if err == nil && w.Before+w.After > 0 {
		reading.Before, reading.After, err = s.mergeWindow(w, queries, answers)
	}
	if err != nil {
		return err
	}
	current := Gather(answers, places)
	for i, at := range boundOf {
		count := 0
		from, n := s.dataset.Regions(probes[i].Region)
		for _, answer := range answers {
			s.view.HasMetadata = s.view.HasMetadata || answer.HasMetadata
			for _, ahead := range answer.Counts[at*regions+from-firstRegion:][:n] {
				count += ahead
			}
		}
		if probes[i].Owner > 0 {
			if probes[i].Counts(current[0]) {
				count--
			}
			current = current[1:]
		}
		reading.Counts = append(reading.Counts, count)
	}
	return nil
}

// ranges asks each region for its part of a window. With many sorted sets it
// asks for less than the whole window from each, since few will supply much.
func (s *scattered) ranges(w Window) (ranges []shard.Range) {
	first, regions := s.dataset.Regions(w.Region)
	sources := regions * len(s.dataset.Board.Tags)
	for _, side := range []shard.Range{{Direction: shard.Before, N: w.Before}, {Direction: shard.After, N: w.After}} {
		side.Bound, side.N = w.Bound, min(side.N, max(firstFetch, 3*side.N)/sources+2)
		for region := first; region < first+regions && side.N > 0; region++ {
			side.Region = region
			ranges = append(ranges, side)
		}
	}
	return ranges
}

// mergeWindow merges the ranges. Where one may have been cut too short it reads
// that whole partition again, so that each is still seen at a single instant.
func (s *scattered) mergeWindow(w Window, queries []shard.Query, answers []shard.Answer) (before, after []board.Entry, err error) {
	for {
		short := make([]bool, len(queries))
		before = mergeSide(shard.Before, w.Before, queries, answers, short)
		after = mergeSide(shard.After, w.After, queries, answers, short)
		again := slices.DeleteFunc(slices.Clone(queries), func(q shard.Query) bool { return !short[q.Partition] })
		if len(again) == 0 {
			slices.Reverse(before)
			return before, after, nil
		}
		if err := s.scatter(s.ctx, s.dataset, again, answers); err != nil {
			return nil, nil, err
		}
	}
}

// mergeSide returns the n entries nearest the bound on one side. It enlarges
// each range that ended among them, and marks its partition short.
func mergeSide(side shard.Direction, n int, queries []shard.Query, answers []shard.Answer, short []bool) []board.Entry {
	nearer := func(a, b *board.Entry) bool { return a.Member > b.Member }
	if side == shard.Before {
		nearer = func(a, b *board.Entry) bool { return a.Member < b.Member }
	}
	var runs [][]board.Entry
	for p, q := range queries {
		for i, r := range q.Ranges {
			if r.Direction == side {
				runs = append(runs, answers[p].Ranges[i])
			}
		}
	}
	merged := merge.First(runs, n, nearer)
	for p, q := range queries {
		for i, r := range q.Ranges {
			run := answers[p].Ranges[i]
			if r.Direction == side && r.N < n && len(run) == r.N && (len(merged) < n || nearer(&run[r.N-1], &merged[n-1])) {
				q.Ranges[i].N, short[p] = min(n, 4*r.N), true
			}
		}
	}
	return merged
}

// Seek implements Source.
func (s *scattered) Seek(region, offset int) (bound string, ahead int, err error) {
	if offset <= seekSlack {
		return board.Top, 0, nil
	}
	sets := sortedSets{s, region}
	sizes, err := sets.Count(board.Bottom)
	if err != nil {
		return "", 0, err
	}
	if bound, ahead, err = merge.Select(sets, sizes, offset, seekSlack); bound == "" {
		bound = board.Top
	}
	return bound, ahead, err
}

// sortedSets presents the sorted sets of a scope to merge.Select, partition by partition.
type sortedSets struct {
	*scattered
	scope int
}

func (s sortedSets) Count(bound string) (counts []int, err error) {
	queries := Queries(s.dataset, s.scope)
	for i := range queries {
		queries[i].Bounds = []string{bound}
	}
	answers, err := s.all(queries)
	for _, answer := range answers {
		counts = append(counts, answer.Counts...)
	}
	return counts, err
}

func (s sortedSets) Pick(indexes []int) ([]string, error) {
	first, regions := s.dataset.Regions(s.scope)
	queries := Queries(s.dataset, s.scope)
	for i, index := range indexes {
		if q := &queries[i/regions]; index >= 0 {
			q.Ranges = append(q.Ranges, shard.Range{Direction: shard.At, Region: first + i%regions, N: index})
		}
	}
	answers, err := s.all(queries)
	picks := make([]string, len(indexes))
	for p, answer := range answers {
		for _, found := range answer.Ranges {
			if len(found) > 0 {
				picks[p*regions+found[0].Region-first] = found[0].Member
			}
		}
	}
	return picks, err
}

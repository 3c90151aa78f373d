package index

import (
	"context"
	"slices"
	"time"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/gateway/ranking"
	"github.com/rankgate/rankgate/merge"
	"github.com/rankgate/rankgate/shard"
)

const (
	// followEvery keeps a mirror within reach of logs that a busy board trims fast.
	followEvery = 50 * time.Millisecond
	// A scan holds about scanAhead members, and takes at most scanChunk in one script.
	scanAhead = 200_000
	scanChunk = 1000
)

// mirror is a copy of a dataset's members that follows the partitions' change logs.
type mirror struct {
	owner     *Indexes
	dataset   shard.Dataset
	tree      *tree
	positions []shard.Position
	watched   time.Time
	followed  time.Time
	// The tree holds every write that was acknowledged by current.
	current time.Time
	// scanning is true while edits are held in backlog for after the scan.
	scanning bool
	backlog  []shard.Edit
	// charged and counted are this mirror's part of the owner's totals.
	charged, counted int64
	hasMetadata      bool
}

// copyOf builds an exact mirror while writes go on. It starts the logs, scans,
// and then replays the logs: the last edit of a member decides, and a member
// with no edit was there for the whole scan.
func (x *Indexes) copyOf(ctx context.Context, d shard.Dataset) (m *mirror, err error) {
	m = &mirror{owner: x, dataset: d, tree: newTree(len(d.Board.Definition.Regions)), scanning: true, watched: time.Now()}
	if m.positions, err = x.store.Watch(ctx, d); err == nil {
		err = m.scan(ctx)
	}
	if err == nil {
		m.scanning = false
		m.apply(m.backlog)
		m.backlog = nil
		_, err = m.follow(ctx, ranking.Queries(d, board.AllRegions))
	}
	if err != nil {
		m.release()
		return nil, err
	}
	return m, nil
}

// sortedSet is one region of one partition.
type sortedSet struct{ partition, region, size int }

func (m *mirror) scan(ctx context.Context) error {
	queries := ranking.Queries(m.dataset, board.AllRegions)
	for i := range queries {
		queries[i].Bounds = []string{board.Bottom}
	}
	answers, err := m.follow(ctx, queries)
	if err != nil {
		return err
	}
	var sets []sortedSet
	size := 0
	for partition, answer := range answers {
		for region, count := range answer.Counts {
			if size += count; count > 0 {
				sets = append(sets, sortedSet{partition, region, count})
			}
		}
	}
	if !m.owner.fits(int64(size) * leastBytes) {
		return errOverBudget
	}
	chunk := min(scanChunk, scanAhead/max(len(sets), 1)+8)
	var runs [][]board.Entry
	for rest := sets; len(rest) > 0; {
		// Small sets of a partition share a script.
		n, members := 1, rest[0].size
		for ; n < len(rest) && rest[n].partition == rest[0].partition && members+rest[n].size <= scanChunk; n++ {
			members += rest[n].size
		}
		first, err := m.next(ctx, rest[:n], board.Top, chunk)
		if err != nil {
			return err
		}
		runs, rest = append(runs, first...), rest[n:]
	}
	// A run that came short was the last of its set.
	full := make([]bool, len(sets))
	for i, run := range runs {
		full[i] = len(run) == chunk
	}
	for merger := merge.New(runs, func(a, b *board.Entry) bool { return a.Member > b.Member }); !merger.Empty(); {
		entry, set, dry := merger.Next()
		if m.tree.add(entry.Member, entry.Region); dry && full[set] {
			more, err := m.next(ctx, sets[set:set+1], entry.Member, chunk)
			if err != nil {
				return err
			}
			full[set] = len(more[0]) == chunk
			merger.Refill(set, more[0])
		}
	}
	return nil
}

// next scans on in sorted sets of one partition. It reads the log in the same script,
// so a failover that takes back anything the scan saw also breaks the log.
func (m *mirror) next(ctx context.Context, sets []sortedSet, after string, n int) ([][]board.Entry, error) {
	if time.Since(m.followed) > followEvery {
		if _, err := m.follow(ctx, ranking.Queries(m.dataset, board.AllRegions)); err != nil {
			return nil, err
		}
	}
	query := shard.Query{Partition: sets[0].partition, Region: sets[0].region}
	if len(sets) > 1 {
		query.Region = board.AllRegions
	}
	for _, set := range sets {
		query.Ranges = append(query.Ranges, shard.Range{Direction: shard.After, Region: set.region, Bound: after, N: n})
	}
	answers, err := m.follow(ctx, []shard.Query{query})
	if err != nil {
		return nil, err
	}
	return answers[0].Ranges, nil
}

// follow answers queries, and brings the mirror of their partitions to the very instant of each answer.
func (m *mirror) follow(ctx context.Context, queries []shard.Query) ([]shard.Answer, error) {
	store, now := m.owner.store, time.Now()
	if len(queries) == len(m.positions) {
		m.followed = now
	}
	for {
		for i := range queries {
			queries[i].Follow = m.positions[queries[i].Partition]
		}
		answers, err := store.Read(ctx, m.dataset, queries, false)
		if err != nil {
			return nil, err
		}
		for i, answer := range answers {
			m.apply(answer.Edits)
			m.positions[queries[i].Partition], m.hasMetadata = answer.Position, m.hasMetadata || answer.HasMetadata
		}
		if slices.ContainsFunc(answers, func(a shard.Answer) bool { return a.Behind }) {
			continue
		}
		if now.Sub(m.watched) > shard.WatchEvery {
			// In the background, since it waits for replicas. If it fails the log expires, which is noticed.
			m.watched = now
			d := m.dataset
			m.owner.running.Go(func() { _, _ = store.Watch(m.owner.life, d) })
		}
		return answers, m.charge()
	}
}

func (m *mirror) apply(edits []shard.Edit) {
	if m.scanning {
		m.backlog = append(m.backlog, edits...)
		return
	}
	for _, edit := range edits {
		if edit.Added {
			m.tree.add(edit.Member, edit.Region)
		} else {
			m.tree.remove(edit.Member, edit.Region)
		}
	}
}

// charge brings the owner's totals up to date, and fails if growth has passed the budget.
func (m *mirror) charge() error {
	const editBytes = 80
	grown := m.tree.bytes + int64(len(m.backlog))*editBytes - m.charged
	added := int64(m.tree.size(board.AllRegions)) - m.counted
	m.charged, m.counted = m.charged+grown, m.counted+added
	m.owner.entries.Add(added)
	if m.owner.bytes.Add(grown) > m.owner.budget && grown > 0 {
		return errOverBudget
	}
	return nil
}

func (m *mirror) release() {
	m.owner.bytes.Add(-m.charged)
	m.owner.entries.Add(-m.counted)
	m.charged, m.counted = 0, 0
}

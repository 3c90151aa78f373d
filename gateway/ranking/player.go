package ranking

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/shard"
)

// Standing is an entry's place on the board and in its region.
type Standing struct {
	Ranked
	RegionRank, Total, RegionTotal int
}

func listedIn(region int, e board.Entry) bool { return Probe{Region: region}.Counts(e) }

func notListed(d shard.Dataset, region int, player string) error {
	where := "period " + board.PeriodOf(d.Name)
	if region != board.AllRegions {
		where = "region " + d.Board.Definition.Regions[region] + " in " + where
	}
	return fault.New(fault.PlayerNotFound, "player %q has no entry in %s", player, where)
}

// Standing reads one player's ranks. With a region, the player must be in it.
func (r Reader) Standing(ctx context.Context, d shard.Dataset, region int, player string) (s Standing, err error) {
	err = r.Viewer.View(ctx, d, []string{player}, func(v *View) error {
		e := v.Entries[0]
		if !listedIn(region, e) {
			return notListed(d, region, player)
		}
		bound := d.Board.RankBound(e.Member)
		reading, err := v.Read([]Probe{{region, bound, 1}, {e.Region, bound, 1}, {region, board.Bottom, 1}, {e.Region, board.Bottom, 1}}, Window{})
		if err == nil {
			others := reading.Counts
			s = Standing{Ranked{e, others[0] + 1}, others[1] + 1, others[2] + 1, others[3] + 1}
		}
		return err
	})
	return s, err
}

// Place fills in the Rank and RegionRank of entries that were just written, each in sight of the others.
func (r Reader) Place(ctx context.Context, d shard.Dataset, standings []*Standing) error {
	players := make([]string, len(standings))
	for i, s := range standings {
		players[i] = d.Board.Player(s.Member)
	}
	return r.Viewer.View(ctx, d, players, placing(d.Board, standings))
}

// PlaceWriter is Place for a request's only write, which replaced former.
func (r Reader) PlaceWriter(ctx context.Context, d shard.Dataset, began time.Time, former board.Entry, s *Standing) error {
	return r.Viewer.ViewWriter(ctx, d, Written{began, former, s.Entry}, placing(d.Board, []*Standing{s}))
}

func placing(b *board.Board, standings []*Standing) func(*View) error {
	probes := make([]Probe, 0, 2*len(standings))
	for i, s := range standings {
		bound := b.RankBound(s.Member)
		probes = append(probes, Probe{board.AllRegions, bound, i + 1}, Probe{s.Region, bound, i + 1})
	}
	return func(v *View) error {
		reading, err := v.Read(probes, Window{})
		for i := 0; err == nil && i < len(standings); i++ {
			standings[i].Rank, standings[i].RegionRank = reading.Counts[2*i]+1, reading.Counts[2*i+1]+1
		}
		return err
	}
}

// Around lists a player among their neighbours. At either end the window slides.
func (r Reader) Around(ctx context.Context, d shard.Dataset, region int, player string, before, after int) (list List, err error) {
	b := d.Board
	err = r.list(ctx, d, []string{player}, func(v *View) ([]Ranked, error) {
		e := v.Entries[0]
		if !listedIn(region, e) {
			return nil, notListed(d, region, player)
		}
		// One more on each side, for the player's own entry, wherever it now is.
		w := Window{region, board.Above(e.Member), before + 1, after + 1}
		for {
			reading, err := v.Read([]Probe{{region, w.Bound, 1}, {region, board.Bottom, 1}}, w)
			if err != nil {
				return nil, err
			}
			ahead, others := reading.Counts[0], reading.Counts[1]
			up := min(ahead, max(before, before+after-(others-ahead)))
			down := min(others-ahead, before+after-up)
			if up >= w.Before || down >= w.After {
				w.Before, w.After = before+after+1, before+after+1
				continue
			}
			entries := slices.Concat(tail(without(b, player, reading.Before), up), []board.Entry{e}, head(without(b, player, reading.After), down))
			list.Total = others + 1
			list.Entries, err = rank(v, b, region, entries, ahead-up)
			return list.Entries, err
		}
	})
	return list, err
}

// Lookup ranks a set of players, and names those who have no entry.
func (r Reader) Lookup(ctx context.Context, d shard.Dataset, region int, players []string) (list List, missing []string, err error) {
	seen := make(map[string]bool, len(players))
	players = slices.DeleteFunc(slices.Clone(players), func(player string) bool {
		repeated := seen[player]
		seen[player] = true
		return repeated
	})
	err = r.Viewer.View(ctx, d, players, func(v *View) error {
		probes := []Probe{{Region: region, Bound: board.Bottom}}
		for i, e := range v.Entries {
			if listedIn(region, e) {
				list.Entries, probes = append(list.Entries, Ranked{Entry: e}), append(probes, Probe{region, d.Board.RankBound(e.Member), i + 1})
			} else {
				missing = append(missing, players[i])
			}
		}
		reading, err := v.Read(probes, Window{})
		for i := 0; err == nil && i < len(probes); i++ {
			if i == 0 {
				list.Total = reading.Counts[0]
			} else {
				list.Entries[i-1].Rank = reading.Counts[i] + 1
			}
		}
		return err
	})
	if err != nil {
		return List{}, nil, err
	}
	slices.SortFunc(list.Entries, func(a, b Ranked) int { return cmp.Or(cmp.Compare(a.Rank, b.Rank), cmp.Compare(b.Member, a.Member)) })
	return list, missing, nil
}

// Landing is where a score would rank if it were earned now.
type Landing struct {
	Rank, Total   int
	Before, After []Ranked
}

// Land finds the rank of a score, given with as many subscores as are known.
func (r Reader) Land(ctx context.Context, d shard.Dataset, region int, values []int64, before, after int) (l Landing, err error) {
	above, below := d.Board.ValueBounds(values...)
	ranks, listed := below, below
	if ties := d.Board.Definition.Ties; ties == spec.Last {
		ranks, listed = above, above
	} else if ties == spec.Shared {
		ranks = above
	}
	err = r.list(ctx, d, nil, func(v *View) ([]Ranked, error) {
		reading, err := v.Read([]Probe{{region, ranks, 0}, {region, listed, 0}, {region, board.Bottom, 0}}, Window{region, listed, before, after})
		if err != nil {
			return nil, err
		}
		split := len(reading.Before)
		entries, err := rank(v, d.Board, region, slices.Concat(reading.Before, reading.After), reading.Counts[1]-split)
		if err == nil {
			l = Landing{reading.Counts[0] + 1, reading.Counts[2], entries[:split], entries[split:]}
		}
		return entries, err
	})
	return l, err
}

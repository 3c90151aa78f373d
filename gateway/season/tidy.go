package season

import (
	"context"
	"slices"
	"time"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/gateway/ranking"
	"github.com/rankgate/rankgate/shard"
)

// trimStep is how many entries of each partition one step of trimming removes.
const trimStep = 200

// writable keeps the datasets that are in use by periods which still take changes.
func (k *Keeper) writable(b *board.Board, datasets []string) []string {
	return slices.DeleteFunc(datasets, func(dataset string) bool {
		p := b.PeriodByID(board.PeriodOf(dataset))
		return p == nil || !p.Writable(k.store.Now()) || b.Dataset(p.ID) != dataset
	})
}

// tidy prunes a board's open periods.
func (k *Keeper) tidy(ctx context.Context, b *board.Board) (next time.Time, err error) {
	// The clock is read first, so that a player who enters after the listing cannot go quiet before next.
	if after := time.Duration(b.Definition.InactiveAfter); after != 0 {
		next = k.store.Now().Add(after)
	}
	datasets, err := k.store.AllDatasets(ctx, b)
	if err != nil {
		return next, err
	}
	began := time.Now()
	for _, name := range k.writable(b, datasets) {
		due, done, err := k.prune(ctx, b, b.PeriodByID(board.PeriodOf(name)), began)
		if !done {
			return k.store.Now(), err
		}
		next = sooner(next, due)
	}
	return next, nil
}

// prune applies inactive_after and max_size to a period, a small step at a time,
// until it is done or the job's turn is over. next is when more players may go quiet.
func (k *Keeper) prune(ctx context.Context, b *board.Board, p *board.Period, began time.Time) (next time.Time, done bool, err error) {
	d := shard.DatasetOf(b, p.ID)
	// Time stops at the period's end, or the grace and a late settlement would cost players their prizes.
	asOf := sooner(k.store.Now(), p.End)
	after := time.Duration(max(b.Definition.InactiveAfter, b.Terms(p).InactiveAfter))
	for partition := 0; b.Definition.InactiveAfter != 0 && partition < len(b.Tags); {
		due, err := k.dropIdle(ctx, d, partition, after, asOf)
		switch {
		case err != nil:
			return next, false, err
		case due.After(asOf):
			if partition++; !p.Ended(due) {
				// Not more than once a second, however steadily players go quiet.
				next = sooner(next, due.Add(time.Second/2).Round(time.Second))
			}
		case time.Since(began) > turn:
			return next, false, nil
		}
	}
	for {
		more, err := k.trim(ctx, d, b.RewardedRanks(p))
		if err != nil || !more || time.Since(began) > turn {
			return next, err == nil && !more, err
		}
	}
}

// trim removes some of the entries past max_size whose rank is not within places, and reports whether there were any.
func (k *Keeper) trim(ctx context.Context, d shard.Dataset, places int) (bool, error) {
	b := d.Board
	if b.Definition.MaxSize == 0 {
		return false, nil
	}
	// lastPaid is the score of the last rewarded place, which others may share or pass before the next read.
	lastPaid := ""
	if b.Definition.Ties == spec.Shared && places > 0 {
		page, err := k.reader.Page(ctx, d, ranking.PageQuery{Span: ranking.Whole(board.AllRegions), Offset: places - 1, Limit: 1})
		if err != nil || len(page.Entries) == 0 {
			return false, err
		}
		lastPaid = b.ColumnsOf(page.Entries[0].Member)
	}
	var changes []*shard.Change
	err := k.reader.Viewer.View(ctx, d, nil, func(v *ranking.View) error {
		reading, err := v.Read([]ranking.Probe{{Region: board.AllRegions, Bound: board.Bottom}},
			ranking.Window{Region: board.AllRegions, Bound: board.Bottom, Before: trimStep * min(len(b.Tags), 8)})
		for i, e := range reading.Before {
			ahead := reading.Counts[0] - len(reading.Before) + i
			if wins := ahead < places || ahead < board.MaxWinners && lastPaid != "" && b.ColumnsOf(e.Member) >= lastPaid; ahead >= b.Definition.MaxSize && !wins {
				// Only that very member goes: a player who has just improved stays.
				change := newChange(shard.Remove, b.Player(e.Member), d.Name)
				change.Only, change.Region, changes = e.Member, e.Region, append(changes, change)
			}
		}
		return err
	})
	if err != nil {
		return false, err
	}
	return len(changes) > 0, k.commit(ctx, b, changes...)
}

// dropIdle removes some of the players of a partition who are inactive as of now, and returns when more will be due.
func (k *Keeper) dropIdle(ctx context.Context, d shard.Dataset, partition int, after time.Duration, now time.Time) (due time.Time, err error) {
	b := d.Board
	// Nobody can be called inactive for longer than activity has been noted.
	if due = b.InactiveSince.Add(after); due.After(now) {
		return due, nil
	}
	cutoff := now.Add(-after)
	expire := func(players []string, _ []board.Entry) error {
		changes := make([]*shard.Change, len(players))
		for i, player := range players {
			changes[i] = newChange(shard.Expire, player, d.Name)
			changes[i].Cutoff = cutoff.UnixMilli()
		}
		return k.commit(ctx, b, changes...)
	}
	idle, err := k.store.Idle(ctx, d, partition, cutoff)
	if err == nil {
		err = expire(idle.Players, nil)
	}
	if err == nil && idle.Unseen {
		err = k.store.Scan(ctx, d, partition, expire)
	}
	switch {
	case !idle.Oldest.IsZero():
		return idle.Oldest.Add(after), err
	case len(idle.Players) > 0:
		return now, err
	}
	return now.Add(after), err
}

// dropUnused frees a dataset that a combine has replaced or abandoned.
func (k *Keeper) dropUnused(ctx context.Context, d shard.Dataset) error {
	if d.Board.Dataset(board.PeriodOf(d.Name)) == d.Name {
		return nil
	}
	if err := k.store.Fence(ctx, d.Board); err != nil {
		return err
	}
	return k.store.Drop(ctx, d)
}

package gateway

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/gateway/ranking"
	"github.com/rankgate/rankgate/shard"
)

// arrivals gives each score a microsecond of its own, so that the order of arrival can break ties.
type arrivals struct {
	// Boards that a faster clock has closed count apart, so they cannot drag the others' time ahead.
	onTime, ahead atomic.Int64
}

// take returns the first of n consecutive microseconds.
func (a *arrivals) take(b *board.Board, clock time.Time, n int) time.Time {
	counter, now := &a.onTime, b.Now(clock)
	if now.After(clock) {
		counter = &a.ahead
	}
	for {
		last := counter.Load()
		if first := max(last+1, now.UnixMicro()); counter.CompareAndSwap(last, first+int64(n)-1) {
			return time.UnixMicro(first)
		}
	}
}

// item is one score on its way from a request to Redis and back.
type item struct {
	submission board.Submission
	err        error
	// refusal is the answer unless the item's id shows it to be a repeat.
	refusal error
	arrival time.Time
	// board is the version under which the score was judged.
	board  *board.Board
	change shard.Change
	// outcomes has one element for each calendar written to.
	outcomes []outcome
}

// outcome is what a score did in one period. Member is empty if that was closed.
type outcome struct {
	period *board.Period
	ranking.Standing
	former        board.Entry
	open, changed bool
}

// submit applies the items that have no error yet, and leaves each with an outcome or an error.
func (g *Gateway) submit(r *request, items []item, ranked bool) error {
	ctx := r.context()
	pending := make([]*item, 0, len(items))
	for i := range items {
		if items[i].err == nil {
			pending = append(pending, &items[i])
		}
	}
	all := len(pending)
	err := r.using(func(b *board.Board) error {
		calendars, err := r.calendars(b)
		if err != nil {
			return err
		}
		changes, doubtful := g.judge(r, b, calendars, pending)
		// A refusal stands only under the latest definition, and must be known before any item is applied.
		if doubtful || len(changes) == 0 {
			if latest, err := g.store.Load(ctx, b.Name); err != nil {
				return err
			} else if latest.Generation != b.Generation || latest.Version != b.Version {
				return shard.ErrStale
			}
		}
		for _, change := range changes {
			change.TellFormer = ranked && len(items) == 1
		}
		g.store.Commit(ctx, b, changes)
		if len(changes) > 0 && errors.Is(changes[0].Err, shard.ErrQueueFull) {
			return g.overloaded("queued writes")
		}
		g.keeper.Wrote(b)
		pending = slices.DeleteFunc(pending, func(it *item) bool {
			if it.err == nil {
				it.err = g.conclude(ctx, it)
			}
			return !errors.Is(it.err, shard.ErrStale)
		})
		if len(pending) > 0 {
			return shard.ErrStale
		}
		return nil
	})
	if err != nil && len(pending) == all {
		return err
	}
	for _, it := range pending {
		it.err = err
	}
	if ranked {
		g.place(ctx, r.began, items)
	}
	return nil
}

// judge checks items against a version of the board and picks their periods.
// doubtful is true if it refused any.
func (g *Gateway) judge(r *request, b *board.Board, calendars []*board.Calendar, items []*item) (changes []*shard.Change, doubtful bool) {
	arrival, each, calendar := g.arrivals.take(b, g.now(), len(items)), len(calendars), r.query.Get("calendar")
	outcomes, datasets := make([]outcome, len(items)*each), make([]string, len(items)*each)
	changes = make([]*shard.Change, 0, len(items))
	for i, it := range items {
		// An item that is judged again keeps its place among the batch's ties, unless a period has since closed.
		if it.arrival.IsZero() || b.Now(it.arrival).After(it.arrival) {
			it.arrival = arrival.Add(time.Duration(i) * time.Microsecond)
		}
		it.board, it.outcomes, it.change = b, outcomes[i*each:][:each], shard.Change{Datasets: datasets[i*each:][:0]}
		if it.change.Write, it.err = b.Read(it.submission, it.arrival); it.err != nil {
			continue
		}
		it.change.Calendar, it.refusal = calendar, b.Allows(&it.submission, &it.change.Write)
		it.pickPeriods(calendars)
		// One with an id still goes to Redis: it may repeat a write that came in time, or before an update.
		if denied := r.key.mayWrite(b.Definition.Regions[it.change.Region]); denied != nil && it.submission.Region != "" {
			it.err = denied
		} else if denied != nil || it.change.ID == "" {
			it.err = cmp.Or(it.refusal, denied)
		}
		if it.err == nil {
			changes = append(changes, &it.change)
		}
	}
	return changes, len(changes) < len(items)
}

func (it *item) pickPeriods(calendars []*board.Calendar) {
	at := it.change.Time()
	for c, calendar := range calendars {
		p := calendar.At(at)
		if it.outcomes[c] = (outcome{period: p, open: it.refusal == nil && p.Takes(at, it.arrival)}); it.outcomes[c].open {
			it.change.Datasets = append(it.change.Datasets, it.board.Dataset(p.ID))
		}
	}
	if len(it.change.Datasets) == 0 && it.refusal == nil {
		it.refusal = it.closed()
	}
}

func (it *item) closed() error {
	p, at := it.outcomes[0].period, it.change.Time()
	if at.Before(p.Start) && !p.Calendar.Manual {
		return fault.New(fault.PeriodClosed, "at: no period of this board takes a score earned at %s; %s starts at %s",
			at.Format(time.RFC3339), p.ID, p.Start.Format(time.RFC3339))
	}
	return fault.New(fault.PeriodClosed, "at: no period of this board takes a score earned at %s; %s ended at %s, and takes earlier scores only for its grace of %s",
		at.Format(time.RFC3339), p.ID, p.End.Format(time.RFC3339), it.board.Definition.Grace)
}

// conclude turns what Redis answered into the item's outcomes.
func (g *Gateway) conclude(ctx context.Context, it *item) error {
	change, b := &it.change, it.board
	if it.refusal != nil && !change.Duplicate && (change.Err == nil || errors.Is(change.Err, fault.PlayerBanned)) {
		return it.refusal
	} else if change.Err != nil {
		return change.Err
	}
	results := change.Results
	for c := range it.outcomes {
		o := &it.outcomes[c]
		if o.open {
			o.Entry, o.former, o.changed, results = results[0].Entry, results[0].Former, results[0].Changed, results[1:]
		}
		if !change.Duplicate {
			continue
		}
		// A repeat answers for the periods of the first write, which may since have turned or closed.
		if first := o.period.Calendar.AsKnown(change.Time(), change.LastClose); first.ID != o.period.ID || !o.open {
			entries, err := g.scatter.Entries(ctx, shard.DatasetOf(b, first.ID), []string{change.Player})
			if errors.Is(err, shard.ErrStale) {
				return err
			} else if err != nil {
				// Not not_applied, which would invite the score again under a new id.
				return fault.New(fault.OutcomeUnknown, "this id was applied before, but its entry cannot be read now, so repeat it: %v", err)
			}
			*o = outcome{period: first}
			o.Entry = entries[0]
		}
	}
	return nil
}

// place adds ranks to outcomes. The scores are stored whatever happens here, so a failure only leaves the ranks out.
func (g *Gateway) place(ctx context.Context, began time.Time, items []item) {
	type group struct {
		board     *board.Board
		period    string
		former    board.Entry
		standings []*ranking.Standing
	}
	var groups []group
	for i := range items {
		for c := 0; items[i].err == nil && c < len(items[i].outcomes); c++ {
			o := &items[i].outcomes[c]
			at := slices.IndexFunc(groups, func(g group) bool { return g.period == o.period.ID })
			if o.Member == "" {
				continue
			} else if at < 0 {
				at, groups = len(groups), append(groups, group{board: items[i].board, period: o.period.ID, former: o.former})
			}
			groups[at].standings = append(groups[at].standings, &o.Standing)
		}
	}
	read := func(each group) {
		_ = g.store.Using(ctx, each.board.Name, func(b *board.Board) error {
			if b.Generation != each.board.Generation {
				return nil
			}
			d := shard.DatasetOf(b, each.period)
			if len(items) == 1 {
				return g.reader.PlaceWriter(ctx, d, began, each.former, each.standings[0])
			}
			return g.reader.Place(ctx, d, each.standings)
		})
	}
	// A write's calendars are read side by side.
	for together := range slices.Chunk(groups, board.MaxCalendars) {
		var others sync.WaitGroup
		for _, each := range together[1:] {
			others.Go(func() { read(each) })
		}
		read(together[0])
		others.Wait()
	}
}

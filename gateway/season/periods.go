package season

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/shard"
)

// Close ends a period now. Its grace then runs as usual.
func (k *Keeper) Close(ctx context.Context, b *board.Board, p *board.Period) (api.Period, error) {
	b, err := k.revise(ctx, b, p.ID, func(b *board.Board, p *board.Period) (*board.Board, error) { return b.Close(p, k.now()) })
	if err != nil {
		return api.Period{}, err
	}
	defer k.Wake()
	var period api.Period
	// Settlement may already be changing the board.
	err = k.store.Using(ctx, b.Name, func(b *board.Board) error {
		closed, err := b.Period(p.ID, 0, k.now())
		if err == nil {
			period, _, err = k.look(ctx, b, closed)
		}
		return err
	})
	return period, shard.Partly(err)
}

// look reads a period's record and describes it. It also returns the webhook's state as stored.
func (k *Keeper) look(ctx context.Context, b *board.Board, p *board.Period) (period api.Period, delivery string, err error) {
	records, err := k.store.Records(ctx, b, p.ID)
	if err != nil {
		return period, "", err
	}
	period, err = k.Describe(ctx, b, p, records[0])
	return period, records[0].Delivery, err
}

// Describe returns a period as its record has it, with its winners once it is settled.
func (k *Keeper) Describe(ctx context.Context, b *board.Board, p *board.Period, record shard.Record) (period api.Period, err error) {
	if period, err = k.outline(ctx, b, p, record); err != nil || record.Settlement == nil {
		return period, err
	}
	winners, err := k.store.Winners(ctx, b, record.Settlement)
	period.Winners = make([]api.Winner, len(winners))
	for i, w := range winners {
		f := b.Fields(string(w.Member))
		entry := api.Entry{Rank: w.Rank, Player: f.Player, Region: b.Definition.Regions[w.Region], AchievedAt: f.Time()}
		entry.Score = board.FormatScore(f.Values[0], b.Definition.Decimals)
		for _, value := range f.Values[1:b.Columns()] {
			entry.Subscores = append(entry.Subscores, board.FormatScore(value, b.Definition.Decimals))
		}
		if w.Metadata != "" {
			entry.Metadata = []byte(w.Metadata)
		}
		period.Winners[i] = api.Winner{Entry: entry, Payout: w.Payout, Reward: board.Reward(record.Settlement.Tiers, w.Rank), Erased: f.Player == ""}
	}
	return period, err
}

// outline describes a period without its winners.
func (k *Keeper) outline(ctx context.Context, b *board.Board, p *board.Period, record shard.Record) (period api.Period, err error) {
	period = api.Period{ID: p.ID, Calendar: p.Calendar.Name, Start: p.Start, End: p.End, State: api.Open, Expired: p.Expired()}
	switch {
	case record.Settlement != nil:
		period.State, period.Total, period.SettledAt = api.Settled, record.Settlement.Total, record.Settlement.SettledAt
		if record.Delivery != "" {
			err = json.Unmarshal([]byte(record.Delivery), &period.Webhook)
		}
		return period, err
	case p.Predates():
		period.State = api.Settled
	case p.Ended(b.Now(k.now())):
		period.State = api.Closing
	}
	period.Total, err = k.reader.Total(ctx, shard.DatasetOf(b, p.ID))
	return period, err
}

// Periods lists up to limit periods of the calendars, by their end, latest
// first. Unless it is nil, the list goes on from after.
func (k *Keeper) Periods(ctx context.Context, b *board.Board, calendars []*board.Calendar, after *board.Period, limit int) (page api.Periods, err error) {
	end := func(p *board.Period) int64 {
		if p.End.IsZero() {
			return math.MaxInt64
		}
		return p.End.UnixMicro()
	}
	order := func(p, q *board.Period) int {
		return cmp.Or(cmp.Compare(end(q), end(p)), cmp.Compare(p.Calendar.Name, q.Calendar.Name))
	}
	from := b.Now(k.now())
	if after != nil && after.Ended(from) {
		from = after.End
	}
	var periods []*board.Period
	for _, c := range calendars {
		for p, n := c.At(from), 0; p != nil && !p.Predates() && n <= limit; p = p.Previous() {
			if after == nil || order(after, p) < 0 {
				periods, n = append(periods, p), n+1
			}
		}
	}
	if slices.SortFunc(periods, order); len(periods) > limit {
		periods, page.NextCursor = periods[:limit], periods[limit-1].ID
	}
	ids := make([]string, len(periods))
	for i, p := range periods {
		ids[i] = p.ID
	}
	records, err := k.store.Records(ctx, b, ids...)
	page.Periods = make([]api.Period, len(periods))
	for i := 0; err == nil && i < len(periods); i++ {
		page.Periods[i], err = k.outline(ctx, b, periods[i], records[i])
	}
	return page, err
}

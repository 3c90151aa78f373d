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

// winnersPage keeps each read of a settlement short.
const winnersPage = 500

// settleDue settles, oldest first, every period whose grace has run out.
func (k *Keeper) settleDue(ctx context.Context, b *board.Board) (next time.Time, err error) {
	began := time.Now()
	for _, given := range b.Definition.Periods {
		for {
			lastID, revision, err := k.store.LastSettled(ctx, b, given.Name)
			if err != nil {
				return next, err
			}
			p, last := b.Calendar(given.Name).First(), b.PeriodByID(lastID)
			if lastID != "" && last == nil {
				return next, shard.ErrStale
			} else if last != nil {
				p = last.Next()
			}
			if p == nil || p.Writable(k.store.Now()) {
				if p != nil && !p.End.IsZero() {
					next = sooner(next, p.SealsAt())
				}
				if b, err = k.applyKeep(ctx, b, last); err != nil {
					return next, err
				}
				break
			}
			if time.Since(began) > turn {
				return k.store.Now(), nil
			}
			// Once this returns, every partition refuses the gateways that think the period open.
			if b, err = k.revise(ctx, b, p.ID, (*board.Board).Seal); err != nil {
				return next, err
			}
			p = b.PeriodByID(p.ID)
			if _, done, err := k.prune(ctx, b, p, began); !done {
				return k.store.Now(), err
			}
			if err := k.settle(ctx, b, p, revision); err != nil {
				return next, err
			}
		}
	}
	return next, nil
}

// settle writes a sealed period's record, unless another gateway or a moderator gets in first.
func (k *Keeper) settle(ctx context.Context, b *board.Board, p *board.Period, revision string) error {
	leaders, total, err := k.leaders(ctx, shard.DatasetOf(b, p.ID), b.RewardedRanks(p))
	if err != nil {
		return err
	}
	winners := make([]shard.Winner, len(leaders))
	if len(leaders) > 0 {
		places := make([]board.Place, len(leaders))
		for i, leader := range leaders {
			places[i] = board.Place{Rank: leader.Rank, Score: b.Fields(leader.Member).Values[0]}
		}
		for i, payout := range b.Payouts(b.Terms(p).Rewards, places) {
			e := leaders[i]
			winners[i] = shard.Winner{Rank: e.Rank, Member: []byte(e.Member), Region: e.Region, Metadata: e.Metadata, Payout: payout}
		}
	}
	delivery, announced := "", k.webhook != nil
	if !announced {
		if announced, err = k.store.WebhooksExpected(ctx); err != nil {
			return err
		}
	}
	if announced {
		delivery = encodeDelivery(newDelivery(b, p.ID))
	}
	written, err := k.store.Settle(ctx, b, p, revision, total, winners, delivery)
	if written {
		k.Settlements.Add(1)
		k.SettlementLag.Store(int64(k.store.Now().Sub(p.SealsAt())))
		k.logger.Info("period settled", "board", b.Name, "period", p.ID, "players", total, "winners", len(winners))
	}
	return err
}

// leaders returns every entry whose rank is within places, and the size of the period.
func (k *Keeper) leaders(ctx context.Context, d shard.Dataset, places int) (leaders []ranking.Ranked, total int, err error) {
	b := d.Board
	var entries []board.Entry
	tiedAtCut := func() bool {
		return b.Definition.Ties == spec.Shared && places > 0 && len(entries) < board.MaxWinners &&
			b.ColumnsOf(entries[places-1].Member) == b.ColumnsOf(entries[len(entries)-1].Member)
	}
	q := ranking.PageQuery{Span: ranking.Whole(board.AllRegions), Limit: min(winnersPage, places+1)}
	for {
		page, err := k.reader.Page(ctx, d, q)
		if err != nil {
			return nil, 0, err
		}
		for _, e := range page.Entries {
			entries, q.Cursor = append(entries, e.Entry), e.Member
		}
		if total, q.Limit = page.Total, winnersPage; !page.More || len(entries) >= places && !tiedAtCut() {
			break
		}
	}
	// Ranked afresh, since a ban between two pages would have shifted the second.
	leaders = ranking.FromTop(b, entries[:min(len(entries), board.MaxWinners)])
	return slices.DeleteFunc(leaders, func(e ranking.Ranked) bool { return e.Rank > places }), total, nil
}

// applyKeep drops the entries of the periods that lie more than keep behind the last one settled.
func (k *Keeper) applyKeep(ctx context.Context, b *board.Board, last *board.Period) (*board.Board, error) {
	if b.Definition.Keep == nil {
		return b, nil
	}
	p := last
	for kept := 0; kept < *b.Definition.Keep && p != nil && !p.Predates(); kept++ {
		p = p.Previous()
	}
	if p == nil || p.Predates() {
		return b, nil
	}
	// Readers are turned away first, so that none sees a period half dropped.
	b, err := k.revise(ctx, b, p.ID, (*board.Board).Expire)
	if err != nil {
		return nil, err
	}
	datasets, err := k.store.AllDatasets(ctx, b)
	for i := 0; err == nil && i < len(datasets); i++ {
		if p := b.PeriodByID(board.PeriodOf(datasets[i])); p != nil && p.Calendar.Name == last.Calendar.Name && p.Expired() {
			err = k.store.Drop(ctx, shard.Dataset{Board: b, Name: datasets[i]})
		}
	}
	return b, err
}

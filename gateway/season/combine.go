package season

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/shard"
)

// combineLimit is how long a combine may run. Its staging is swept some minutes later.
const combineLimit = time.Hour

// combine is one run: it fills a staging dataset that nobody reads, a chunk at a time.
type combine struct {
	*Keeper
	blend
	staging   shard.Dataset
	intersect bool
}

// Combine replaces the entries of an open period with a blend of other
// periods. Readers see the old entries until they see all of the new.
func (k *Keeper) Combine(ctx context.Context, b *board.Board, p *board.Period, request api.Combine) (api.Combined, error) {
	result := api.Combined{Period: p.ID}
	c, err := k.plan(ctx, b, p, request)
	if err != nil {
		return result, err
	}
	ctx, cancel := context.WithTimeout(ctx, combineLimit)
	defer cancel()
	defer k.Wake()
	sweep := shard.NewJob(shard.Drop, b, c.staging.Name)
	if err := k.store.Schedule(ctx, sweep, k.store.Now().Add(combineLimit+10*time.Minute)); err != nil {
		return result, err
	}
	abandon := func() { _ = k.store.Schedule(context.WithoutCancel(ctx), sweep, k.store.Now()) } // or else it is swept later
	if result.Total, err = c.fill(ctx); err != nil {
		abandon()
		if refusal := fault.From(err, fault.Internal); refusal.Code == fault.OutcomeUnknown {
			err = fault.New(fault.NotApplied, "the board is as it was, since filling it failed: %v", refusal)
		}
		return result, err
	}
	b, err = k.revise(ctx, b, p.ID, func(b *board.Board, p *board.Period) (*board.Board, error) {
		if err := k.fillable(p); err != nil {
			return nil, err
		}
		return b.WithDataset(c.staging.Name)
	})
	if err == nil {
		k.Wrote(b)
	} else if errors.Is(err, fault.PeriodClosed) {
		abandon()
	}
	return result, err
}

func (k *Keeper) fillable(p *board.Period) error {
	if !p.Writable(k.now()) {
		return fault.New(fault.PeriodClosed, "period %s is closed; a combine can only fill an open one", p.ID)
	}
	return nil
}

func (k *Keeper) plan(ctx context.Context, b *board.Board, p *board.Period, request api.Combine) (*combine, error) {
	c := &combine{
		Keeper: k, staging: shard.NewStaging(b, p.ID), intersect: request.Mode == "intersect",
		blend: blend{target: b, aggregate: cmp.Or(request.Aggregate, "sum"), unit: powerOfTen(blendDecimals - b.Definition.Decimals)},
	}
	switch {
	case len(request.Sources) == 0 || len(request.Sources) > api.MaxSources:
		return nil, fault.New(fault.InvalidRequest, "sources: give from 1 to %d, not %d", api.MaxSources, len(request.Sources))
	case !slices.Contains([]string{"sum", "min", "max"}, c.aggregate):
		return nil, fault.New(fault.InvalidRequest, `aggregate: %.40q is not "sum", "min" or "max"`, c.aggregate)
	case !c.intersect && cmp.Or(request.Mode, "union") != "union":
		return nil, fault.New(fault.InvalidRequest, `mode: %.40q is not "union" or "intersect"`, request.Mode)
	}
	for _, source := range request.Sources {
		from, err := k.store.Load(ctx, source.Board)
		if err != nil {
			return nil, err
		}
		period, err := from.ReadablePeriod(source.Period, source.Ago, k.now())
		if err != nil {
			return nil, err
		}
		in, err := newIngredient(b, from, period, source.Weight)
		if err != nil {
			return nil, err
		}
		c.sources = append(c.sources, in)
	}
	return c, k.fillable(p)
}

// fill returns how many players the staging holds.
func (c *combine) fill(ctx context.Context) (total int, err error) {
	for i, source := range c.sources {
		if c.intersect && i > 0 {
			break
		}
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(4)
		for partition := range source.Board.Tags {
			group.Go(func() error {
				return c.store.Scan(ctx, source.Dataset, partition, func(players []string, entries []board.Entry) error {
					return c.chunk(ctx, i, players, entries)
				})
			})
		}
		if err := group.Wait(); err != nil {
			return 0, err
		}
	}
	// A scan does not notice its dataset being dropped, but a read does.
	for _, source := range c.sources {
		if err := c.on(ctx, source.Dataset, func(d shard.Dataset) error {
			_, err := c.reader.Total(ctx, d)
			return err
		}); err != nil {
			return 0, err
		}
	}
	err = c.on(ctx, c.staging, func(d shard.Dataset) (err error) {
		total, err = c.reader.Total(ctx, d)
		return err
	})
	return total, err
}

// on calls use with the dataset under its board's latest version, as long as it means the same entries.
func (c *combine) on(ctx context.Context, d shard.Dataset, use func(shard.Dataset) error) error {
	return c.store.Using(ctx, d.Board.Name, func(b *board.Board) error {
		if !d.Survives(b) || len(b.Definition.Regions) != len(d.Board.Definition.Regions) {
			return changedMeanwhile(b)
		}
		return use(shard.Dataset{Board: b, Name: d.Name})
	})
}

func changedMeanwhile(b *board.Board) error {
	return fault.New(fault.Conflict, "board %q was changed while the combine ran, so nothing was replaced; run it again", b.Name)
}

func (c *combine) entries(ctx context.Context, d shard.Dataset, players []string) (entries []board.Entry, err error) {
	err = c.on(ctx, d, func(d shard.Dataset) (err error) {
		entries, err = c.reader.Scatter.Entries(ctx, d, players)
		return err
	})
	return entries, err
}

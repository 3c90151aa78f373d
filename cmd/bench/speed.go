package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rankgate/rankgate/cmd/internal/load/trial"
	"github.com/rankgate/rankgate/cmd/internal/load/workload"
)

const (
	largeFactor = 10
	idleLength  = 5 * time.Second
)

// comparison is a target that one measurement be so many times as fast as another.
type comparison struct {
	name             string
	subject, against *measurement
	atLeast          float64
}

// compare alternates what the wanted comparisons need, and any others, and adds their rows.
func (s *stage) compare(ctx context.Context, comparisons []comparison, others ...*measurement) error {
	comparisons = slices.DeleteFunc(comparisons, func(c comparison) bool { return !s.wants(c.name) })
	var needed []*measurement
	for _, c := range comparisons {
		for _, m := range []*measurement{c.against, c.subject} {
			if !slices.Contains(needed, m) {
				needed = append(needed, m)
			}
		}
	}
	if err := s.alternate(ctx, append(needed, others...)); err != nil {
		return err
	}
	for _, c := range comparisons {
		ratio := c.subject.speed() / c.against.speed()
		s.add(row{
			name: c.subject.label, measured: perSecond(c.subject.speed()),
			against: fmt.Sprintf("%s %s, %s", perSecond(c.against.speed()), c.against.kind, c.against.label),
			ratio:   fmt.Sprintf("%.2f", ratio), target: fmt.Sprintf("≥ %g ×", c.atLeast), met: ratio >= c.atLeast,
		}, c.subject, c.against)
	}
	return nil
}

func (s *stage) core(ctx context.Context) error {
	players := s.population("core")
	on := func(k kind, o workload.Operation) *measurement { return newMeasurement(k, players, o.Alone(), "") }
	versus := func(o workload.Operation, k kind, atLeast float64) comparison {
		return comparison{o.Name, on(gateway, o), on(k, o), atLeast}
	}
	increment := versus(workload.Increment, plain, 1.1)
	steady, peak := newMeasurement(gateway, players, workload.GameDay, "at 5,000/s"), newMeasurement(gateway, players, workload.GameDay, "peak")
	steady.rate = 5000
	var mixes []*measurement
	if s.wants("game-day") {
		mixes = append(mixes, steady)
	}
	if s.wants("game-day-peak") {
		mixes = append(mixes, peak)
	}
	err := s.compare(ctx, []comparison{
		increment,
		{workload.HotIncrement.Name, on(gateway, workload.HotIncrement), increment.subject, 1},
		{workload.IncrementRank.Name, on(gateway, workload.IncrementRank), increment.against, 0.75},
		versus(workload.Batch, plain, 0.7),
		versus(workload.Top, floor, 0.9),
		versus(workload.Rank, plain, 1.3),
		versus(workload.Around, plain, 1.2),
	}, mixes...)
	if err != nil {
		return err
	}
	if s.wants("game-day") {
		s.add(row{name: steady.label, measured: "p99 " + trial.Millis(steady.p99()) + " ms", target: "≤ 3 ms", met: steady.p99() <= 3}, steady)
	}
	if s.wants("game-day-peak") {
		s.add(row{name: peak.label, measured: perSecond(peak.speed()), target: "> 50,000/s", met: peak.speed() > 50_000}, peak)
	}
	return nil
}

// keeps compares each operation on a harder population with the usual one.
func (s *stage) keeps(harder workload.Population, count func(workload.Population) string, atLeast float64, operations ...workload.Operation) []comparison {
	usual := s.population("usual")
	var comparisons []comparison
	for _, o := range operations {
		comparisons = append(comparisons, comparison{
			o.Name, newMeasurement(gateway, harder, o.Alone(), count(harder)), newMeasurement(gateway, usual, o.Alone(), count(usual)), atLeast,
		})
	}
	return comparisons
}

func (s *stage) regions(ctx context.Context) error {
	many := s.population("regions")
	many.Regions = 200
	count := func(p workload.Population) string { return fmt.Sprintf("in %d regions", p.Regions) }
	return s.compare(ctx, s.keeps(many, count, 0.8, workload.Rank, workload.Around))
}

func (s *stage) large(ctx context.Context) error {
	large := s.population("large")
	large.Players *= largeFactor
	count := func(p workload.Population) string { return "of " + trial.Count(p.Players) }
	return s.compare(ctx, s.keeps(large, count, 0.6,
		workload.Increment, workload.IncrementRank, workload.Batch, workload.Top, workload.Rank, workload.Around))
}

func (s *stage) manyBoards(ctx context.Context) error {
	small := workload.Population{Players: 100, Regions: defaultRegions}
	for i := range s.boards {
		small.Boards = append(small.Boards, fmt.Sprintf("small-%d", i))
	}
	if s.wants("idle") {
		if err := s.idle(ctx, small); err != nil {
			return err
		}
	}
	count := func(p workload.Population) string {
		return fmt.Sprintf("on %s × %s", trial.Count(len(p.Boards)), trial.Count(p.Players))
	}
	writes := s.keeps(small, count, 0.6, workload.Increment)
	writes[0].subject.cold, writes[0].against.cold = true, true
	return s.compare(ctx, writes)
}

// idle compares the commands that the primaries get with and without the
// boards. The replicas and the gateway's own rounds send a few either way.
func (s *stage) idle(ctx context.Context, boards workload.Population) error {
	without, err := s.idleCommands(ctx)
	if err != nil {
		return err
	}
	if err := s.seed(ctx, gateway, boards); err != nil {
		return err
	}
	with, err := s.idleCommands(ctx)
	if err != nil {
		return err
	}
	// A round that falls in one window and not in the other is noise.
	const noise = 2
	s.add(row{
		name: trial.Count(len(boards.Boards)) + " idle boards", measured: fmt.Sprintf("%.1f commands/s", with),
		against: fmt.Sprintf("%.1f with no board", without), target: fmt.Sprintf("≤ %d more", noise), met: with <= without+noise,
	})
	return nil
}

func (s *stage) idleCommands(ctx context.Context) (perSecond float64, err error) {
	var totals [2]float64
	for i, wait := range []time.Duration{2 * time.Second, idleLength} {
		if err := pause(ctx, wait); err != nil {
			return 0, err
		}
		commands, err := s.redis.Sum(ctx, "Stats", "total_commands_processed")
		if err != nil {
			return 0, err
		}
		totals[i] = sum(commands[:s.primaries])
	}
	// Each primary has counted the first INFO.
	return (totals[1] - totals[0] - float64(s.primaries)) / idleLength.Seconds(), nil
}

// nodes shows what adding primaries buys. It has no targets.
func (s *stage) nodes(ctx context.Context) error {
	if err := s.primaryCosts(ctx); err != nil {
		return err
	}
	if err := s.close(); err != nil {
		return err
	}
	return s.onStage(ctx, s.name, 2*s.primaries, (*stage).primaryCosts)
}

func (s *stage) primaryCosts(ctx context.Context) error {
	var measurements []*measurement
	for _, o := range []workload.Operation{workload.Increment, workload.Batch, workload.Top, workload.Rank, workload.Around} {
		if s.wants(o.Name) {
			measurements = append(measurements, newMeasurement(gateway, s.population("nodes"), o.Alone(), fmt.Sprintf("on %d primaries", s.primaries)))
		}
	}
	if err := s.alternate(ctx, measurements); err != nil {
		return err
	}
	for _, m := range measurements {
		var each []string
		for i := range s.primaries {
			each = append(each, fmt.Sprintf("%.2f", m.median(func(run sample) float64 { return run.redisCPU[i] })))
		}
		mean := m.median(func(run sample) float64 { return sum(run.redisCPU[:s.primaries]) }) / float64(s.primaries)
		s.add(row{name: m.label, measured: fmt.Sprintf("%.2f µs a primary", mean), against: strings.Join(each, " ")}, m)
	}
	return nil
}

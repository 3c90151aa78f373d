package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sync/errgroup"

	"github.com/rankgate/rankgate/cmd/internal/load"
	"github.com/rankgate/rankgate/cmd/internal/load/trial"
	"github.com/rankgate/rankgate/cmd/internal/load/workload"
)

const (
	indexVariable = "RANKGATE_INDEX_ENABLED"
	warmup        = 500 * time.Millisecond
	// Reads at nudgeRate keep an index wanted without taking the processor from its warm-up.
	nudgeRate   = 500
	nudgeLength = 200 * time.Millisecond
)

// measurement is one load on one server, run several times.
type measurement struct {
	label      string
	kind       kind
	population workload.Population
	scenario   workload.Scenario
	// rate is 0 for a closed loop.
	rate float64
	// cold leaves out the rank reads that warm the index first.
	cold bool

	samples  []sample
	failures map[string]int64
}

// sample is one run. An operation is a request, or one score of a batch. CPU is in microseconds for each.
type sample struct {
	rate, p50, p99          float64
	serverCPU, generatorCPU float64
	redisCPU                []float64
}

func newMeasurement(k kind, population workload.Population, scenario workload.Scenario, qualifier string) *measurement {
	return &measurement{label: strings.TrimSpace(scenario.Name + " " + qualifier), kind: k, population: population, scenario: scenario, failures: map[string]int64{}}
}

func (m *measurement) median(of func(sample) float64) float64 {
	var values []float64
	for _, s := range m.samples {
		values = append(values, of(s))
	}
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}

func (m *measurement) speed() float64 { return m.median(func(s sample) float64 { return s.rate }) }

func (m *measurement) p99() float64 { return m.median(func(s sample) float64 { return s.p99 }) }

// alternate runs each measurement once a round, so that drift in the machine's speed falls on all alike.
func (s *stage) alternate(ctx context.Context, measurements []*measurement) error {
	for _, m := range measurements {
		if err := s.seed(ctx, m.kind, m.population); err != nil {
			return err
		}
	}
	for round := 1; round <= s.runs; round++ {
		for _, m := range measurements {
			if err := s.measure(ctx, m, round == s.runs); err != nil {
				return err
			}
			s.log.Printf("%s: run %d of %d: %s, %s: %s/s", s.name, round, s.runs, m.kind, m.label, trial.Count(m.samples[round-1].rate))
		}
	}
	s.printMeasurements(measurements)
	return nil
}

func (s *stage) plan(on *server, m *measurement, duration time.Duration) load.Plan {
	return load.Plan{
		Targets: []load.Target{on.target}, Connections: s.connections, Duration: duration, Rate: m.rate,
		Source: m.population.Sources(m.scenario, nil),
	}
}

// send runs a plan and holds its failures against the measurement.
func (m *measurement) send(ctx context.Context, plan load.Plan) (load.Result, error) {
	result, err := load.Run(ctx, plan)
	for failure, n := range result.Failures {
		m.failures[failure] += n
	}
	return result, err
}

func (s *stage) measure(ctx context.Context, m *measurement, last bool) error {
	on, err := s.server(ctx, m.kind, m.population.Boards[0])
	if err != nil {
		return err
	}
	if m.kind == gateway && !m.cold && indexEnabled() {
		if err := s.warmIndex(ctx, m); errors.Is(err, errTimeout) {
			s.log.Printf("%s: %v; measuring without it", s.name, err)
		} else if err != nil {
			return err
		}
	}
	if err := s.settle(ctx); err != nil {
		return err
	}
	if _, err := m.send(ctx, s.plan(on, m, min(warmup, s.duration))); err != nil {
		return err
	}
	var profiling errgroup.Group
	if last && s.profile != "" && m.kind.isGateway() {
		profiling.Go(func() error { return s.saveProfile(ctx, on, m) })
	}
	before, err := s.cpuSeconds(ctx, on)
	if err != nil {
		return err
	}
	result, err := m.send(ctx, s.plan(on, m, s.duration))
	if err != nil {
		return err
	}
	after, err := s.cpuSeconds(ctx, on)
	if err != nil {
		return err
	}
	size := 1.0
	if m.scenario.Name == workload.Batch.Name {
		size = workload.BatchSize
	}
	cpu := gained(before, after)
	for i := range cpu {
		cpu[i] *= 1e6 / (size * float64(result.Requests))
	}
	m.samples = append(m.samples, sample{
		rate: size * result.Rate, p50: result.Latency.P50, p99: result.Latency.P99,
		serverCPU: cpu[0], generatorCPU: cpu[1], redisCPU: cpu[2:],
	})
	return profiling.Wait()
}

func indexEnabled() bool {
	enabled, _ := strconv.ParseBool(cmp.Or(os.Getenv(indexVariable), "true"))
	return enabled
}

// warmIndex reads ranks until the index answers all of them. Writes, too, are
// measured with it warm, since they then pay for its log.
func (s *stage) warmIndex(ctx context.Context, m *measurement) error {
	on := s.servers[gateway]
	plan := s.plan(on, &measurement{population: m.population, scenario: workload.Rank.Alone(), rate: nudgeRate}, nudgeLength)
	patience := 20*time.Second + time.Duration(m.population.Players)*20*time.Microsecond
	return poll(ctx, "the index to warm", patience, func() (bool, error) {
		before, err := on.client.Cluster(ctx, "")
		if err != nil {
			return false, err
		}
		if _, err := m.send(ctx, plan); err != nil {
			return false, err
		}
		after, err := on.client.Cluster(ctx, "")
		return after.Index.Hits > before.Index.Hits && after.Index.Misses == before.Index.Misses, err
	})
}

// cpuSeconds returns the processor time so far of the server, of this process and of each Redis node.
func (s *stage) cpuSeconds(ctx context.Context, on *server) ([]float64, error) {
	var seconds []float64
	for _, pid := range []int{on.pid, os.Getpid()} {
		times, err := (&process.Process{Pid: int32(pid)}).TimesWithContext(ctx)
		if err != nil {
			return nil, fmt.Errorf("read the CPU time of process %d: %w", pid, err)
		}
		seconds = append(seconds, times.User+times.System)
	}
	nodes, err := s.redis.Sum(ctx, "CPU", "used_cpu_user", "used_cpu_sys")
	return append(seconds, nodes...), err
}

func (s *stage) saveProfile(ctx context.Context, on *server, m *measurement) error {
	profile, err := s.get(ctx, fmt.Sprintf("http://%s/debug/pprof/profile?seconds=%d", on.debug, max(1, int(s.duration.Seconds()))))
	if err != nil {
		return err
	}
	name := strings.NewReplacer(" ", "-", ",", "", "/", "-").Replace(s.name + " " + m.label)
	return os.WriteFile(filepath.Join(s.profile, name+".pprof"), profile, 0o600)
}

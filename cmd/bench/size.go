package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/rankgate/rankgate/cmd/internal/load/trial"
	"github.com/rankgate/rankgate/cmd/internal/load/workload"
	"github.com/rankgate/rankgate/config"
)

const stormRequests = 100_000

// size goes from what needs the index cold to what needs it warm.
func (s *stage) size(ctx context.Context) error {
	players := s.population("size")
	players.Skew = 0.9
	if err := s.memory(ctx, players); err != nil {
		return err
	}
	if s.wants("storm") {
		if err := s.storm(ctx, players); err != nil {
			return err
		}
	}
	if s.wants("index") && indexEnabled() {
		if err := s.index(ctx, players); err != nil {
			return err
		}
	}
	page := func(k kind, offset int, index string) *measurement {
		return newMeasurement(k, players, workload.FreshPage(offset, s.players/1000).Alone(), fmt.Sprintf("at %s, index %s", trial.Count(offset), index))
	}
	deep, shallow := s.players/10*9, s.players/1000
	pages := []comparison{{"page", page(gatewayNoIndex, deep, "off"), page(gatewayNoIndex, shallow, "off"), 0.8}}
	if indexEnabled() {
		pages = append(pages, comparison{"page", page(gateway, deep, "on"), page(gateway, shallow, "on"), 0.8})
	}
	return s.compare(ctx, pages)
}

// dataBytes is each primary's memory less its buffers for clients, replicas and the AOF.
func (s *stage) dataBytes(ctx context.Context) ([]float64, error) {
	// Redis needs a moment to finish growing its hash tables and to count its buffers anew.
	if err := pause(ctx, 2*time.Second); err != nil {
		return nil, err
	}
	if err := s.settle(ctx); err != nil {
		return nil, err
	}
	used, err := s.redis.Sum(ctx, "Memory", "used_memory_dataset")
	if err != nil {
		return nil, err
	}
	return used[:s.primaries], nil
}

func (s *stage) memory(ctx context.Context, players workload.Population) error {
	before, err := s.dataBytes(ctx)
	if err != nil {
		return err
	}
	if err := s.seed(ctx, gateway, players); err != nil {
		return err
	}
	after, err := s.dataBytes(ctx)
	if err != nil {
		return err
	}
	used := gained(before, after)
	if each := sum(used) / float64(s.players); s.wants("bytes") {
		s.add(row{name: "Redis bytes a player", measured: fmt.Sprintf("%.1f", each), target: "≤ 230", met: each <= 230})
	}
	if !s.wants("share") {
		return nil
	}
	cluster, err := s.servers[gateway].client.Cluster(ctx, players.Boards[0])
	if err != nil {
		return err
	}
	held := make([]float64, s.primaries)
	for _, partition := range cluster.Partitions {
		node := slices.Index(s.cluster.Addrs()[:s.primaries], partition.Node)
		if node < 0 || partition.Players == nil {
			return fmt.Errorf("partition %d on %s is not on one of the first primaries, or cannot be counted", partition.Index, partition.Node)
		}
		held[node] += float64(*partition.Players)
	}
	s.add(share("players", held))
	s.add(share("memory", used))
	return nil
}

func share(of string, amounts []float64) row {
	var worst float64
	var each string
	for _, amount := range amounts {
		worst = max(worst, math.Abs(amount*float64(len(amounts))/sum(amounts)-1))
		each += fmt.Sprintf("%.1f%% ", 100*amount/sum(amounts))
	}
	return row{name: "share of " + of + ", 90% in one region", measured: fmt.Sprintf("%.1f%% off even", 100*worst), against: each, target: "≤ 5%", met: worst <= 0.05}
}

func (s *stage) storm(ctx context.Context, players workload.Population) error {
	const metric = "rankgate_scatters_total"
	m := newMeasurement(gateway, players, workload.Top.Alone(), "")
	plan := s.plan(s.servers[gateway], m, time.Minute)
	plan.Requests = stormRequests
	before, err := s.metric(ctx, metric)
	if err != nil {
		return err
	}
	result, err := m.send(ctx, plan)
	if err != nil {
		return err
	}
	after, err := s.metric(ctx, metric)
	if err != nil {
		return err
	}
	// One to fill the cache, and one for each TTL at the shortest that jitter makes it.
	const shortest = 0.9
	allowed := 1 + math.Floor(result.Seconds/(shortest*config.Default().Cache.TTL.Seconds()))
	s.add(row{
		name: "scatters in a top-100 storm", measured: trial.Count(after - before),
		against: fmt.Sprintf("%s requests in %.1f s", trial.Count(result.Requests), result.Seconds),
		target:  fmt.Sprintf("≤ %.0f, one a TTL", allowed), met: after-before <= allowed,
	}, m)
	return nil
}

// index warms the index under a steady trickle of rank reads, and sees how long the slowest of them waited.
func (s *stage) index(ctx context.Context, players workload.Population) error {
	m := newMeasurement(gateway, players, workload.Rank.Alone(), "")
	m.rate = nudgeRate
	var slowest float64
	err := poll(ctx, "the index to warm", settleTimeout, func() (bool, error) {
		result, err := m.send(ctx, s.plan(s.servers[gateway], m, 2*time.Second))
		if err != nil {
			return false, err
		}
		slowest = max(slowest, result.Latency.Max)
		ready, err := s.metric(ctx, "rankgate_index_ready")
		return ready > 0, err
	})
	if err != nil {
		return err
	}
	var seconds, bytes, entries float64
	for name, value := range map[string]*float64{"rankgate_index_warm_seconds": &seconds, "rankgate_index_bytes": &bytes, "rankgate_index_entries": &entries} {
		if *value, err = s.metric(ctx, name); err != nil {
			return err
		}
	}
	s.add(row{name: "index bytes a player", measured: fmt.Sprintf("%.1f", bytes/entries), target: "≤ 80", met: bytes/entries <= 80})
	s.add(row{name: "index warm-up", measured: fmt.Sprintf("%.2f s", seconds), against: trial.Count(entries) + " entries", target: "≤ 3 s", met: seconds <= 3})
	s.add(row{name: "slowest rank read meanwhile", measured: trial.Millis(slowest) + " ms", target: "≤ 100 ms", met: slowest <= 100}, m)
	return nil
}

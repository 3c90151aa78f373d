package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"

	"github.com/rankgate/rankgate/cmd/internal/load"
	"github.com/rankgate/rankgate/cmd/internal/load/trial"
	"github.com/rankgate/rankgate/cmd/internal/load/workload"
	"github.com/rankgate/rankgate/cmd/internal/redisinfo"
	"github.com/rankgate/rankgate/shard/local"
)

const (
	defaultPrimaries = 3
	defaultRegions   = 4
	settleTimeout    = 5 * time.Minute
)

// stage is a fresh cluster and the servers on it, so that no suite inherits another's data.
type stage struct {
	*bench
	name      string
	key       string
	cluster   *local.Cluster
	primaries int
	// redis has the primaries first.
	redis   redisinfo.Nodes
	servers map[kind]*server
	// seeded holds the first board of each population that the gateway, or the baseline, has.
	seeded map[seeding]bool
}

type seeding struct {
	board    string
	baseline bool
}

func (b *bench) onStage(ctx context.Context, name string, primaries int, use func(*stage, context.Context) error) (err error) {
	dir, err := os.MkdirTemp(b.dir, "cluster-")
	if err != nil {
		return err
	}
	b.log.Printf("%s: starting %d primaries with a replica each", name, primaries)
	s := &stage{bench: b, name: name, key: rand.Text(), primaries: primaries, servers: map[kind]*server{}, seeded: map[seeding]bool{}}
	if s.cluster, err = local.Start(ctx, local.Options{Dir: dir, Primaries: primaries}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.close(), os.RemoveAll(dir)) }()
	s.redis = redisinfo.Dial(s.cluster.Addrs(), s.cluster.Password())
	if _, err := s.server(ctx, gateway, ""); err != nil {
		return err
	}
	return use(s, ctx)
}

// close may be called again.
func (s *stage) close() error {
	for _, running := range s.servers {
		running.stop()
	}
	s.redis.Close()
	return s.cluster.Stop()
}

func (s *stage) population(board string) workload.Population {
	return workload.Population{Boards: []string{board}, Players: s.players, Regions: defaultRegions}
}

// seed gives a kind of server the population, unless it has it.
func (s *stage) seed(ctx context.Context, k kind, population workload.Population) error {
	which := seeding{population.Boards[0], k == plain}
	if s.seeded[which] {
		return nil
	}
	s.seeded[which] = true
	if k != plain {
		k = gateway
	}
	owner, err := s.server(ctx, k, "")
	if err != nil {
		return err
	}
	s.log.Printf("%s: seeding the %s with %s players", s.name, k, trial.Count(population.Players*len(population.Boards)))
	if k == gateway {
		var group errgroup.Group
		group.SetLimit(s.connections)
		for _, board := range population.Boards {
			group.Go(func() error {
				_, err := owner.client.PutBoard(ctx, board, population.Definition())
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return population.Seed(ctx, []load.Target{owner.target}, func(int) {})
}

// settle keeps an AOF rewrite that one server caused from slowing the next.
func (s *stage) settle(ctx context.Context) error {
	return poll(ctx, "Redis to finish its rewrites", settleTimeout, func() (bool, error) {
		busy, err := s.redis.Sum(ctx, "Persistence", "aof_rewrite_in_progress", "aof_rewrite_scheduled", "rdb_bgsave_in_progress")
		return sum(busy) == 0, err
	})
}

// metric adds up the series of one of the gateway's gauges or counters.
func (s *stage) metric(ctx context.Context, name string) (total float64, err error) {
	text, err := s.get(ctx, s.servers[gateway].target.URL+"/metrics")
	if err != nil {
		return 0, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(text))
	if err != nil {
		return 0, err
	}
	if families[name] == nil {
		return 0, fmt.Errorf("the gateway has no metric %s", name)
	}
	for _, series := range families[name].GetMetric() {
		total += series.GetGauge().GetValue() + series.GetCounter().GetValue()
	}
	return total, nil
}

func (s *stage) get(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+s.key)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

// gained returns what each value has grown by.
func gained(before, after []float64) []float64 {
	growth := make([]float64, len(after))
	for i := range after {
		growth[i] = after[i] - before[i]
	}
	return growth
}

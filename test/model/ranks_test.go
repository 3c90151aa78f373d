package model

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/test/rig"
)

var shapes = []spec.Definition{
	{Partitions: 1, Regions: regionNames(1), Order: spec.Desc, Ties: spec.First},
	{Partitions: 2, Regions: regionNames(3), Order: spec.Asc, Ties: spec.Shared, Decimals: 2},
	{Partitions: 3, Regions: regionNames(4), Order: spec.Desc, Ties: spec.Last, Subscores: []spec.Order{spec.Asc}},
	{Partitions: 16, Regions: regionNames(9), Order: spec.Asc, Ties: spec.First, Subscores: []spec.Order{spec.Desc, spec.Asc, spec.Asc, spec.Desc}},
	{Partitions: 7, Regions: regionNames(40), Order: spec.Asc, Ties: spec.Last, Decimals: 9},
	{Partitions: 3, Regions: regionNames(200), Order: spec.Desc, Ties: spec.Shared, Subscores: []spec.Order{spec.Desc}},
}

func TestEveryReadAgreesWithTheModel(t *testing.T) {
	for i, def := range shapes {
		for _, indexed := range []bool{false, true} {
			t.Run(fmt.Sprintf("%d partitions, %d regions, %s, index %v", def.Partitions, len(def.Regions), def.Ties, indexed), func(t *testing.T) {
				t.Parallel()
				cfg := rig.Config(t)
				cfg.Index.Enabled = indexed
				g := newGame(t, cfg, def, 12, uint64(i))
				if g.check(); indexed {
					g.warm()
				}
				misses := g.metric("index_misses_total")
				g.play(40)
				// Enough players for pages to need selection, and merges to need second reads.
				g.players = 1500
				g.write(1000)
				g.write(1000)
				g.play(15)
				if g.checkAll(); indexed {
					g.equal("reads that missed the index", g.metric("index_misses_total"), misses)
				}
			})
		}
	}
}

func (g *game) metric(name string) float64 {
	request := must(http.NewRequestWithContext(g.Context(), http.MethodGet, g.readerURL+"/metrics", nil))(g)
	request.Header.Set("Authorization", "Bearer "+rig.AdminKey)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		g.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	line := regexp.MustCompile(`(?m)^rankgate_` + name + ` (.*)$`).FindSubmatch(must(io.ReadAll(response.Body))(g))
	return must(strconv.ParseFloat(string(line[1]), 64))(g)
}

// demand makes the board look busy to the reading gateway.
func (g *game) demand(ctx context.Context) {
	players := make([]string, 200)
	for i := range players {
		players[i] = fmt.Sprint("p", i)
	}
	_, _ = g.reader.Lookup(ctx, boardName, players, client.View{})
}

func (g *game) warm() {
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		hits := g.metric("index_hits_total")
		if g.demand(g.Context()); g.metric("index_hits_total") > hits && g.metric("index_ready") == 1 {
			return
		}
		if time.Now().After(deadline) {
			g.Fatal("the index did not warm")
		}
	}
}

// eachLog visits the board's change logs in Redis, and returns how many there are.
func eachLog(t *testing.T, cfg config.Config, visit func(*redis.Client, string)) (count int) {
	cluster := redis.NewClusterClient(&redis.ClusterOptions{Addrs: rig.Cluster(t).Addrs(), Password: cfg.Redis.Password})
	defer func() { _ = cluster.Close() }()
	var mu sync.Mutex
	if err := cluster.ForEachMaster(t.Context(), func(ctx context.Context, node *redis.Client) error {
		mu.Lock()
		defer mu.Unlock()
		keys, err := node.Keys(ctx, cfg.Redis.Prefix+":*:log").Result()
		for _, key := range keys {
			visit(node, key)
			count++
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return count
}

func TestIndexWarmsUnderWritesAndNoticesTrimming(t *testing.T) {
	t.Parallel()
	cfg := rig.Config(t)
	g := newGame(t, cfg, shapes[2], 15_000, 1)
	for range 15 {
		g.write(1000)
	}
	g.equal("logs of a board that nobody reads", eachLog(t, cfg, func(*redis.Client, string) {}), 0)
	for range 3 {
		ctx, stop := context.WithCancel(t.Context())
		var demanding sync.WaitGroup
		demanding.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
				g.demand(ctx)
			}
		})
		for deadline := time.Now().Add(30 * time.Second); g.metric("index_ready") == 0 && time.Now().Before(deadline); {
			g.write(200)
		}
		stop()
		demanding.Wait()
		hits := g.metric("index_hits_total")
		g.checkAll()
		g.equal("the index served the walk", g.metric("index_hits_total") > hits, true)

		g.write(200)
		g.equal("logs trimmed", eachLog(t, cfg, func(node *redis.Client, key string) { must(node.XTrimMaxLen(t.Context(), key, 0).Result())(t) }), 3)
		g.write(200)
		misses := g.metric("index_misses_total")
		g.checkAll()
		g.equal("scatter took over", g.metric("index_misses_total") > misses, true)
	}
}

func TestIndexOverBudgetLeavesReadsToScatter(t *testing.T) {
	t.Parallel()
	cfg := rig.Config(t)
	cfg.Index.MaxBytes = 40 << 10
	g := newGame(t, cfg, shapes[1], 3000, 2)
	g.write(50)
	g.warm()
	for range 4 {
		g.write(1000)
		g.play(3)
	}
	g.checkAll()
	g.equal("indexes and their bytes", [2]float64{g.metric("index_ready"), g.metric("index_bytes")}, [2]float64{})
}

func TestAddedRegionReachesEveryGateway(t *testing.T) {
	t.Parallel()
	g := newGame(t, rig.Config(t), shapes[1], 30, 3)
	g.play(10)
	g.warm()
	g.def.Regions = regionNames(12)
	must(g.writer.PutBoard(t.Context(), boardName, g.def))(t)
	g.write(100)
	g.checkAll()
	g.warm()
	g.play(10)
}

func TestCachedPagesAreCutFromOneScatter(t *testing.T) {
	t.Parallel()
	for _, replicas := range []bool{false, true} {
		cfg := rig.Config(t)
		cfg.Cache.TTL, cfg.Cache.FromReplicas = time.Hour, replicas
		g := newGame(t, cfg, shapes[5], 5000, 4)
		for range 4 {
			g.write(1000)
		}
		list := g.list("")
		page := func(offset, limit int) {
			got := must(g.reader.Top(t.Context(), boardName, client.TopQuery{Offset: offset, Limit: limit}))(t)
			g.same(fmt.Sprintf("%d from %d", limit, offset), got.Entries, cut(list, offset, offset+limit))
			g.equal("another page follows", got.NextCursor != "", offset+limit < len(list))
		}
		for range 200 {
			page(g.rand.IntN(128), 1+g.rand.IntN(128))
		}
		g.equal("scatters", g.metric("scatters_total"), 1.0)
		for range 30 {
			page(g.rand.IntN(len(list)+200), pick(g, 1, 128, 129, 1000))
		}
	}
}

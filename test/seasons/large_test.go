package seasons_test

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"slices"
	"sort"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/test/rig"
)

var largePlayers = flag.Int("players", 1_000_000, "the size of BenchmarkLargePeriod's period")

// BenchmarkLargePeriod settles, trims and deletes a large period, and prints how
// long each took and the longest command that a primary ran meanwhile.
//
//	go test ./test/seasons -run '^$' -bench LargePeriod -benchtime 1x
func BenchmarkLargePeriod(b *testing.B) {
	const definition = `{"periods":["daily","all"],"regions":["r0","r1","r2","r3"],"rewards":{"top":1000,"pool":1000000,"split":"by_score"}%s}`
	for b.Loop() {
		s := start(b, rig.Config(b), clockAt(noon), nil)
		s.define("b", fmt.Sprintf(definition, ""))
		s.fill(*largePlayers)
		s.measure("settle", func() {
			s.set(pastGrace)
			p := s.settled(day)
			s.equal([]int{p.Total, len(p.Winners)}, []int{*largePlayers, 1000})
		})
		// max_size applies to the open period, which leaves the settled one whole for deletion.
		s.measure("trim", func() {
			s.define("b", fmt.Sprintf(definition, `,"max_size":1000`))
			for must(s.Rank(b.Context(), "b", client.RankQuery{View: client.View{Period: "all"}, Score: "0"})).Total > 1000 {
				time.Sleep(100 * time.Millisecond)
			}
		})
		s.measure("delete", func() {
			s.ok(s.DeleteBoard(b.Context(), "b"))
			s.eventually(func() any { return s.keys(lasting("")) }, []string{"format"})
		})
		s.gw.Stop()
	}
}

func (s *site) fill(players int) {
	var loaders errgroup.Group
	loaders.SetLimit(4)
	for from := 0; from < players; from += api.MaxBatch {
		loaders.Go(func() error {
			var scores []api.Score
			for i := from; i < min(from+api.MaxBatch, players); i++ {
				scores = append(scores, api.Score{Player: fmt.Sprintf("player-%07d", i), Region: fmt.Sprint("r", i%4), Score: spec.Int(int64(i) * 7919 % 1_000_003)})
			}
			return failure(s.SubmitBatch(s.t.Context(), "b", scores))
		})
	}
	s.ok(loaders.Wait())
}

// measure reads SLOWLOG, whose times include any wait for a busy processor.
func (s *site) measure(name string, work func()) {
	s.onPrimaries(func(ctx context.Context, node *redis.Client) {
		s.ok(node.Do(ctx, "config", "set", "slowlog-log-slower-than", 200, "slowlog-max-len", 1_000_000).Err())
		s.ok(node.Do(ctx, "slowlog", "reset").Err())
	})
	began := time.Now()
	work()
	took := time.Since(began)
	var slow []redis.SlowLog
	s.onPrimaries(func(ctx context.Context, node *redis.Client) {
		slow = append(slow, must(node.SlowLogGet(ctx, -1).Result())...)
	})
	// Only this benchmark sends these.
	slow = slices.DeleteFunc(slow, func(e redis.SlowLog) bool { return slices.Contains([]string{"slowlog", "keys", "command"}, e.Args[0]) })
	slices.SortFunc(slow, func(a, b redis.SlowLog) int { return cmp.Compare(a.Duration, b.Duration) })
	fmt.Printf("%-6s %d players in %v; ", name, *largePlayers, took.Round(time.Millisecond))
	n := len(slow)
	if n == 0 {
		fmt.Println("no command took 200µs")
		return
	}
	over := n - sort.Search(n, func(i int) bool { return slow[i].Duration > 10*time.Millisecond })
	fmt.Printf("longest command %v (%s); of %d that took 200µs or more, the median is %v and %d are over 10ms\n",
		slow[n-1].Duration, slow[n-1].Args[0], n, slow[n/2].Duration, over)
}

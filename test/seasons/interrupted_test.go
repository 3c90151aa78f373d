package seasons_test

import (
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/shard"
	"github.com/rankgate/rankgate/shard/local"
	"github.com/rankgate/rankgate/test/rig"
)

func openStore(t *testing.T, cfg config.Config, now func() time.Time) *shard.Store {
	store := must(shard.Open(shard.Options{Redis: cfg.Redis, Hold: time.Minute, Now: now, Logger: slog.New(slog.DiscardHandler)}))
	t.Cleanup(store.Close)
	return store
}

// A restarted server hashes differently, so the old cursor would skip players.
func TestScanSurvivesARestart(t *testing.T) {
	t.Parallel()
	cluster := must(local.Start(t.Context(), local.Options{Dir: t.TempDir(), Primaries: 1, NoReplicas: true, Args: []string{"--appendfsync", "always"}}))
	t.Cleanup(func() { _ = cluster.Stop() })
	s := start(t, rig.ConfigFor(cluster), clockAt(noon), nil)
	s.define("b", `{}`)
	s.load("b", crowd(3000))
	store, seen := openStore(t, s.cfg, time.Now), map[string]bool{}
	restart := sync.OnceFunc(func() { s.ok(cluster.Nodes()[0].Restart(t.Context())) })
	s.ok(store.Scan(t.Context(), shard.Dataset{Board: must(store.Load(t.Context(), "b")), Name: "all"}, 0, func(players []string, _ []board.Entry) error {
		for _, player := range players {
			seen[player] = true
		}
		if len(seen) > 1500 {
			restart()
		}
		return nil
	}))
	s.equal(len(seen), 3000)
}

func TestJobScheduledAfterItsLeaseRanOutStaysDue(t *testing.T) {
	t.Parallel()
	s := &site{t: t, clock: clockAt(noon)}
	store, ctx := openStore(t, rig.Config(t), s.now), t.Context()
	s.ok(store.Schedule(ctx, shard.Job{Kind: shard.Settle, Board: "b", Generation: "g"}, s.now()))
	job := must(store.DueJobs(ctx, 1))[0]
	s.equal(must(store.Claim(ctx, &job, time.Second)), true)
	s.advance(time.Minute)
	s.ok(store.Schedule(ctx, job, s.now()))
	s.ok(store.Release(ctx, job, time.Time{}))
	s.equal(len(must(store.DueJobs(ctx, 1))), 1)
}

func TestRegionAddedDuringACombine(t *testing.T) {
	admin := open(t, noon, `{}`)
	admin.define("source", `{"partitions":1}`)
	admin.play("source", "ada:1")
	w := &wire{}
	s := start(t, admin.cfg, admin.clock, w)
	grow := sync.OnceFunc(func() {
		admin.define("source", `{"regions":["default","new"]}`)
		must(admin.Submit(t.Context(), "source", api.Score{Player: "bo", Region: "new", Score: "2"}))
	})
	w.watch(func(commands string) {
		if strings.Contains(commands, "hscan") {
			grow()
		}
	})
	s.refused(failure(s.combine(`{"sources":[{"board":"source"}]}`)), fault.Conflict)
	s.equal(s.standings(""), "")
}

func TestCountingBackStopsAtTheEarliestPeriod(t *testing.T) {
	s := open(t, noon, `{"periods":["monthly"]}`)
	s.play("b", "ada:1")
	s.refused(failure(s.combine(`{"sources":[{"board":"b"},{"board":"b","period":"1900-02","ago":1}]}`)), fault.PeriodNotFound)
}

func TestGatewayWithoutTheWebhookStillQueuesIt(t *testing.T) {
	t.Parallel()
	hook, cfg := newReceiver(t)
	first := start(t, cfg, clockAt(noon), nil)
	first.define("b", `{"periods":["daily"]}`)
	day := first.period("daily").ID
	first.eventually(func() any { return len(first.keysNamed(":webhook")) }, 1)
	first.gw.Stop()

	bare := cfg
	bare.Webhook = config.Webhook{}
	first.advance(24 * time.Hour)
	s := start(t, bare, first.clock, nil)
	s.equal(s.settled(day).Webhook.State, api.Pending)
	s.gw.Stop()
	first.advance(time.Minute)
	start(t, cfg, first.clock, nil).eventually(hook.count, 1)
}

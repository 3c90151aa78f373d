package doctor_test

import (
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/gateway"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/shard/local"
	"github.com/rankgate/rankgate/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

var quiet = slog.New(slog.DiscardHandler)

// patient is a gateway, and a way round it into its Redis.
type patient struct {
	*client.Client
	t     *testing.T
	url   string
	cfg   config.Config
	redis *redis.ClusterClient
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func admit(t *testing.T, cluster *local.Cluster, adjust ...func(*config.Config)) *patient {
	p := &patient{t: t, cfg: rig.ConfigFor(cluster)}
	for _, change := range adjust {
		change(&p.cfg)
	}
	p.url = rig.Start(t, p.cfg, gateway.Options{Logger: quiet}).URL
	p.Client = must(client.New(p.url, rig.AdminKey))
	p.redis = redis.NewClusterClient(&redis.ClusterOptions{Addrs: cluster.Addrs(), Password: cluster.Password(), ReadTimeout: time.Minute})
	t.Cleanup(func() { p.Close(); _ = p.redis.Close() })
	return p
}

func ownCluster(t *testing.T, opts local.Options) *local.Cluster {
	opts.Dir, opts.NoRestart = t.TempDir(), true
	cluster := must(local.Start(t.Context(), opts))
	t.Cleanup(func() { _ = cluster.Stop() })
	return cluster
}

func direct(t *testing.T, cluster *local.Cluster, node int) *redis.Client {
	c := redis.NewClient(&redis.Options{Addr: cluster.Addrs()[node], Password: cluster.Password(), ReadTimeout: time.Minute})
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// fill creates a board of players p0, p1, ... who are all in its first region.
func (p *patient) fill(name string, def spec.Definition, players int) {
	def.Regions = []string{"eu", "na"}
	must(p.PutBoard(p.t.Context(), name, def))
	for from := 0; from < players; from += api.MaxBatch {
		var scores []api.Score
		for i := from; i < min(players, from+api.MaxBatch); i++ {
			scores = append(scores, api.Score{Player: "p" + strconv.Itoa(i), Region: "eu", Score: spec.Number(strconv.Itoa(i - 3))})
		}
		if failed := must(p.SubmitBatch(p.t.Context(), name, scores)).Failed; failed > 0 {
			p.t.Fatalf("%d scores failed", failed)
		}
	}
}

// finds waits for a finding, since the gateway hears of a change within a second.
func (p *patient) finds(verify, level, check string, words ...string) api.Report {
	p.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		report, found, sick := must(p.Doctor(p.t.Context(), verify)), false, false
		for _, f := range report.Findings {
			if (f.Advice == "") != (f.Level == api.LevelOK) {
				p.t.Fatalf("a finding has advice unless it is ok, but got %+v", f)
			}
			matches := f.Level == level && f.Check == check
			for _, word := range words {
				matches = matches && strings.Contains(f.Message+" "+f.Advice, word)
			}
			found, sick = found || matches, sick || f.Level == api.LevelProblem
		}
		switch {
		case report.Healthy == sick:
			p.t.Fatalf("healthy contradicts the findings:\n%s", show(report))
		case found:
			return report
		case time.Now().After(deadline):
			p.t.Fatalf("want %s of %s with %q, got\n%s", level, check, words, show(report))
		}
	}
}

func show(report api.Report) (text string) {
	for _, f := range report.Findings {
		text += fmt.Sprintln(f.Level, f.Check, f.Message, f.Advice)
	}
	return text
}

func TestSoundClusterPassesEveryCheck(t *testing.T) {
	p := admit(t, rig.Cluster(t))
	p.fill("cup", spec.Definition{}, 12_000)
	for _, check := range []string{"topology", "replicas", "eviction", "memory", "fragmentation", "partitions", "balance", "jobs"} {
		p.finds("", api.LevelOK, check)
	}
	if report := p.finds("cup", api.LevelOK, "verify", "12000 entries"); !report.Healthy {
		t.Error(show(report))
	}
}

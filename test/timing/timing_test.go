// Package timing times every operation through HTTP, the Go client and the
// command line, on data that the gateway was not tuned to.
package timing

import (
	"bytes"
	"context"
	"crypto/md5" //nolint:gosec // only makes ids look like UUIDs
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/shard/local"
	"github.com/rankgate/rankgate/test/rig"
)

var (
	players = flag.Int("players", 1000, "players on the board")
	regions = flag.Int("regions", 4, "regions of the board")
)

func TestMain(m *testing.M) { rig.Main(m) }

const name = "b"

var metadata = []byte(`{"replay":"` + strings.Repeat("x", 1011) + `"}`)

func player(n int) string {
	sum := md5.Sum(fmt.Append(nil, n)) //nolint:gosec // as above
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:])
}

// scores ties all but one player in a hundred. The client gives each score an id.
func scores(from, n int) []api.Score {
	list := make([]api.Score, n)
	for i := range list {
		p := (from + i) % *players
		list[i] = api.Score{Player: player(p), Region: fmt.Sprint("r", p%*regions), Score: "100", Metadata: metadata}
		if p%100 == 0 {
			list[i].Score = spec.Int(rand.Int64N(1000))
		}
	}
	return list
}

// wire measures the HTTP part of a client's call: from sending to the last byte.
type wire struct{ took time.Duration }

func (w *wire) RoundTrip(request *http.Request) (*http.Response, error) {
	began := time.Now()
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil && !strings.HasSuffix(request.URL.Path, "/export") && !strings.HasSuffix(request.URL.Path, "/live") {
		body, _ := io.ReadAll(response.Body)
		err, response.Body = response.Body.Close(), io.NopCloser(bytes.NewReader(body))
		w.took += time.Since(began)
	}
	return response, err
}

func only[T any](_ T, err error) error { return err }

func first[T any](sequence func(func(T, error) bool)) (err error) {
	sequence(func(_ T, failed error) bool { err = failed; return false })
	return err
}

type operation struct {
	name string
	call func() error
	// command is the same on the command line, where it has one.
	command string
	// once is for the operations whose work grows with the board.
	once bool
}

func operations(ctx context.Context, c *client.Client, def spec.Definition, file string) []operation {
	anyone := func() string { return player(rand.IntN(*players)) }
	someone, view, removed := player(*players/2), client.View{}, 0
	friends := func(n int) func() error {
		return func() error {
			ids, from := make([]string, n), rand.IntN(*players)
			for i := range ids {
				ids[i] = player((from + i) % *players)
			}
			return only(c.Lookup(ctx, name, ids, view))
		}
	}
	submit := func(n int, options ...client.SubmitOption) func() error {
		return func() error {
			list := scores(rand.IntN(*players), n)
			for i := range list {
				list[i].Op, list[i].Score = spec.Incr, "1"
			}
			if n == 1 {
				return only(c.Submit(ctx, name, list[0], options...))
			}
			return only(c.SubmitBatch(ctx, name, list, options...))
		}
	}
	top := func(q client.TopQuery) func() error { return func() error { return only(c.Top(ctx, name, q)) } }
	deep := *players * 9 / 10
	return []operation{
		{"put board", func() error { return only(c.PutBoard(ctx, name, def)) }, "board update b --op best", false},
		{"get board", func() error { return only(c.Board(ctx, name)) }, "board show b", false},
		{"list boards", func() error { return first(c.Boards(ctx)) }, "board list", false},
		{"top 100, cached", top(client.TopQuery{Limit: 100}), "top b --limit 100", false},
		{"live, first page", func() error { return first(c.Live(ctx, name, 10, view)) }, "", false},
		{"top 100, fresh", top(client.TopQuery{Limit: 100, Fresh: true}), "", false},
		{"page at 90%, fresh", top(client.TopQuery{Limit: 100, Offset: deep, Fresh: true}), fmt.Sprint("top b --limit 100 --offset ", deep), false},
		{"player", func() error { return only(c.Player(ctx, name, anyone(), view)) }, "rank b " + someone, false},
		{"around", func() error { return only(c.Around(ctx, name, anyone(), 5, 5, view)) }, "rank b " + someone + " --around 5", false},
		{"rank of a score", func() error { return only(c.Rank(ctx, name, client.RankQuery{Score: "100", Before: 2, After: 2})) }, "rank b --score 100", false},
		{"lookup 100", friends(100), "", false},
		{"lookup 2,000", friends(api.MaxLookup), "", false},
		{"stats, fresh", func() error { return only(c.Stats(ctx, name, client.StatsQuery{Fresh: true})) }, "stats b", false},
		{"score", submit(1), "submit b " + someone + " 1 --region r0", false},
		{"score with rank", submit(1, client.WithRank()), "", false},
		{"batch of 1,000", submit(api.MaxBatch), "", false},
		{"ban and unban", func() error { return errors.Join(c.Ban(ctx, name, someone), c.Unban(ctx, name, someone)) }, "ban add b nobody", false},
		{"list bans", func() error { return first(c.Bans(ctx, name)) }, "ban list b", false},
		{"remove", func() error { removed++; return c.Remove(ctx, name, player(removed), view) }, "", false},
		{"erase", func() error { removed++; return c.Erase(ctx, player(removed)) }, "erase nobody --yes", false},
		{"list periods", func() error { return first(c.Periods(ctx, name, "")) }, "period list b", false},
		{"get period", func() error { return only(c.Period(ctx, name, "season")) }, "period show b season", false},
		{"cluster", func() error { return only(c.Cluster(ctx, name)) }, "", false},
		{"doctor", func() error { return only(c.Doctor(ctx, "")) }, "", false},
		{"close and settle", func() error {
			period, err := c.ClosePeriod(ctx, name, "season")
			for ; err == nil && period.State != api.Settled; time.Sleep(time.Millisecond) {
				period, err = c.Period(ctx, name, period.ID)
			}
			return err
		}, "", true},
		{"doctor, verifying", func() error { return only(c.Doctor(ctx, name)) }, "", true},
		{"export", nil, "export b --output " + file, true},
		{"combine", func() error {
			return errors.Join(only(c.PutBoard(ctx, "copy", spec.Definition{Regions: def.Regions})),
				only(c.Combine(ctx, "copy", "", api.Combine{Sources: []api.Source{{Board: name}}})))
		}, "", true},
		{"delete board", func() error { return errors.Join(c.DeleteBoard(ctx, name), c.DeleteBoard(ctx, "copy")) }, "", true},
		{"create board", func() error { return only(c.PutBoard(ctx, name, spec.Definition{Regions: def.Regions})) }, "", true},
		{"import", nil, "import b " + file, true},
	}
}

// median repeats a step for about a third of a second.
func median(b *testing.B, once bool, step func() (time.Duration, error)) string {
	var times []time.Duration
	for began := time.Now(); len(times) == 0 || !once && len(times) < 101 && (len(times) < 5 || time.Since(began) < 300*time.Millisecond); {
		took, err := step()
		if err != nil {
			b.Fatal(err)
		}
		times = append(times, took)
	}
	slices.Sort(times)
	return fmt.Sprintf("%.2f", times[len(times)/2].Seconds()*1000)
}

func timed(step func() error) func() (time.Duration, error) {
	return func() (time.Duration, error) {
		began := time.Now()
		err := step()
		return time.Since(began), err
	}
}

func BenchmarkEveryOperation(b *testing.B) {
	ctx, binary := b.Context(), rig.Binary(b)
	cluster, err := local.Start(ctx, local.Options{Dir: b.TempDir()})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = cluster.Stop() })
	url, w := rig.Start(b, rig.ConfigFor(cluster), gateway.Options{}).URL, &wire{}
	seeder, _ := client.New(url, rig.AdminKey)
	c, _ := client.New(url, rig.AdminKey, client.WithHTTPClient(&http.Client{Transport: w}))
	def := spec.Definition{
		Ties: spec.Shared, Grace: new(spec.Duration(0)), Rewards: &spec.Rewards{Top: 50, Pool: 100_000},
		Periods: []spec.Calendar{{Name: spec.All}, {Name: spec.Monthly}, {Name: "season", Manual: true}},
	}
	for i := range *regions {
		def.Regions = append(def.Regions, fmt.Sprint("r", i))
	}
	fmt.Printf("%d players, %d regions; median ms\n%-22s %10s %10s %10s\n", *players, *regions, "", "HTTP", "client", "command")
	fmt.Printf("%-22s %10s %10s\n", "seeding", "", median(b, true, timed(func() error {
		var seeding errgroup.Group
		seeding.SetLimit(4)
		_, err := c.PutBoard(ctx, name, def)
		for from := 0; from < *players; from += api.MaxBatch {
			seeding.Go(func() error {
				return only(seeder.SubmitBatch(ctx, name, scores(from, min(api.MaxBatch, *players-from))))
			})
		}
		return errors.Join(err, seeding.Wait())
	})))
	for _, op := range operations(ctx, c, def, filepath.Join(b.TempDir(), "board.csv")) {
		var overHTTP, byClient, byCommand string
		if op.call != nil {
			byClient = median(b, op.once, timed(op.call))
		}
		if op.call != nil && !op.once && !strings.HasPrefix(op.name, "live") {
			overHTTP = median(b, false, func() (time.Duration, error) { w.took = 0; err := op.call(); return w.took, err })
		}
		if op.command != "" {
			byCommand = median(b, op.once, timed(func() error {
				cmd := exec.CommandContext(ctx, binary, strings.Fields(op.command)...)
				cmd.Env = append(os.Environ(), "RANKGATE_URL="+url, "RANKGATE_KEY="+rig.AdminKey)
				if output, err := cmd.CombinedOutput(); err != nil {
					return fmt.Errorf("%s: %w: %s", op.command, err, output)
				}
				return nil
			}))
		}
		fmt.Printf("%-22s %10s %10s %10s\n", op.name, overHTTP, byClient, byCommand)
	}
}

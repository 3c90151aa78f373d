// Package timing times every operation through HTTP, the Go client and the
// command line, on data that the gateway was not tuned to.
package timing

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/md5" //nolint:gosec // only makes ids look like UUIDs
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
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
	"github.com/rankgate/rankgate/config"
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

// used counts the players that another has handed out.
var used int

// another returns a player who has not been removed or banned, as long as the board has one.
func another() string {
	used++
	return player(used % *players)
}

// medians repeats a step for about a third of a second, and returns the medians of the two times that it gives.
func medians(b *testing.B, once bool, step func() (inner time.Duration, err error)) (inner, whole string) {
	var inners, wholes []time.Duration
	for began := time.Now(); len(wholes) == 0 || !once && len(wholes) < 51 && (len(wholes) < 5 || time.Since(began) < 300*time.Millisecond); {
		started := time.Now()
		took, err := step()
		if err != nil {
			b.Fatal(err)
		}
		inners, wholes = append(inners, took), append(wholes, time.Since(started))
	}
	median := func(times []time.Duration) string {
		if slices.Sort(times); times[len(times)/2] == 0 {
			return ""
		}
		return fmt.Sprintf("%.2f", times[len(times)/2].Seconds()*1000)
	}
	return median(inners), median(wholes)
}

func fetch(ctx context.Context, url string) error {
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	request.Header.Set("Authorization", "Bearer "+rig.AdminKey)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	} else if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", url, response.Status)
	}
	return errors.Join(err, only(io.Copy(io.Discard, response.Body)), response.Body.Close())
}

func run(b *testing.B, url, command string) error {
	args := strings.Fields(command)
	for i := range args {
		if args[i] == "#" && strings.HasPrefix(command, "rank") {
			args[i] = anyone()
		} else if args[i] == "#" {
			args[i] = another()
		}
	}
	cmd := exec.CommandContext(b.Context(), rig.Binary(b), args...)
	cmd.Env = append(os.Environ(), "RANKGATE_URL="+url, "RANKGATE_KEY="+rig.AdminKey)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", command, err, output)
	}
	return nil
}

// serve starts the command on the cluster, and stops it once it listens.
func serve(b *testing.B, redis config.Redis) error {
	cmd := exec.CommandContext(b.Context(), rig.Binary(b), "serve", "--listen", "127.0.0.1:0", "--redis", redis.Address)
	cmd.Env = []string{"RANKGATE_REDIS_PASSWORD=" + redis.Password, "RANKGATE_REDIS_PREFIX=" + redis.Prefix}
	log, err := cmd.StderrPipe()
	if err = cmp.Or(err, cmd.Start()); err != nil {
		return err
	}
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if strings.Contains(lines.Text(), "msg=listening") {
			_ = cmd.Process.Signal(os.Interrupt)
		}
	}
	return cmd.Wait()
}

func seed(ctx context.Context, c *client.Client) error {
	var seeding errgroup.Group
	seeding.SetLimit(4)
	for from := 0; from < *players; from += api.MaxBatch {
		seeding.Go(func() error { return only(c.SubmitBatch(ctx, name, scores(from, min(api.MaxBatch, *players-from)))) })
	}
	return seeding.Wait()
}

func BenchmarkEveryOperation(b *testing.B) {
	ctx, _ := b.Context(), rig.Binary(b)
	cluster, err := local.Start(ctx, local.Options{Dir: b.TempDir()})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = cluster.Stop() })
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	b.Cleanup(receiver.Close)
	cfg := rig.ConfigFor(cluster)
	cfg.Webhook = config.Webhook{URL: receiver.URL, Secret: "whsec_" + strings.Repeat("a", 32)}
	url, w := rig.Start(b, cfg, gateway.Options{}).URL, &wire{}
	seeder, _ := client.New(url, rig.AdminKey)
	c, _ := client.New(url, rig.AdminKey, client.WithHTTPClient(&http.Client{Transport: w}))
	def := spec.Definition{
		Ties: spec.Shared, Grace: new(spec.Duration(0)), Rewards: &spec.Rewards{Top: 50, Pool: 100_000},
		Periods: []spec.Calendar{{Name: spec.All}, {Name: spec.Monthly}, {Name: "season", Manual: true}},
	}
	for i := range *regions {
		def.Regions = append(def.Regions, fmt.Sprint("r", i))
	}
	seeding := operation{name: "seeding", once: true, call: func() error { return cmp.Or(only(seeder.PutBoard(ctx, name, def)), seed(ctx, seeder)) }}

	const row = "%-22s %10s %10s %10s\n"
	fmt.Printf("%d players, %d regions; median ms\n"+row, *players, *regions, "", "HTTP", "client", "command")
	file := filepath.Join(b.TempDir(), "board.csv")
	for _, op := range slices.Concat([]operation{seeding}, reads(ctx, c), writes(ctx, c), moderation(ctx, c), upkeep(ctx, c, def), jobs(ctx, c, def.Regions, file)) {
		var overHTTP, byClient, byCommand string
		if op.call != nil {
			overHTTP, byClient = medians(b, op.once, func() (time.Duration, error) { w.took = 0; err := op.call(); return w.took, err })
		}
		if op.path != "" {
			_, overHTTP = medians(b, op.once, func() (time.Duration, error) { return 0, fetch(ctx, url+op.path) })
		}
		if op.command != "" {
			_, byCommand = medians(b, op.once, func() (time.Duration, error) { return 0, run(b, url, op.command) })
		}
		fmt.Printf(row, op.name, overHTTP, byClient, byCommand)
	}
	_, took := medians(b, false, func() (time.Duration, error) { return 0, serve(b, cfg.Redis) })
	fmt.Printf(row, "serve, start and stop", "", "", took)
}

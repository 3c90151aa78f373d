package trial

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/cmd/internal/load"
	"github.com/rankgate/rankgate/cmd/internal/load/workload"
	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/gateway"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// start returns a gateway's URL and client. When the test ends, no board may be left on it.
func start(t *testing.T, cfg config.Config) (string, *client.Client) {
	address := rig.Start(t, cfg, gateway.Options{}).URL
	admin := must(client.New(address, rig.AdminKey))
	t.Cleanup(func() {
		defer admin.Close()
		for board, err := range admin.Boards(context.Background()) {
			t.Errorf("board %q is left behind (%v)", board.Name, err)
		}
	})
	return address, admin
}

func quick(urls ...string) Options {
	options := Options{
		Settings:  Settings{Players: 1500, Regions: 3, Distribution: Uniform, Connections: 8, Duration: spec.Duration(300 * time.Millisecond)},
		Key:       rig.AdminKey,
		Scenarios: []workload.Scenario{workload.Increment.Alone()},
		Progress:  func(Stage) {},
	}
	for _, address := range urls {
		options.Targets = append(options.Targets, must(load.NewTarget(address, rig.AdminKey)))
	}
	return options
}

// before acts once, as a stage begins.
func before(stage string, act func()) func(Stage) {
	once := sync.OnceFunc(act)
	return func(s Stage) {
		if strings.HasPrefix(s.Name, stage) {
			once()
		}
	}
}

func TestEveryScenarioThroughTwoGateways(t *testing.T) {
	cfg := rig.Config(t)
	first, admin := start(t, cfg)
	second, _ := start(t, cfg)
	options := quick(first, second)
	options.Scenarios, options.Distribution, options.Skew = workload.Scenarios(), Zipf, 0.8
	options.Progress = before("verifying", func() {
		for listed, err := range admin.Boards(t.Context()) {
			board := must(listed, err)
			if season := must(admin.Period(t.Context(), board.Name, workload.FirstSeason)); season.State != api.Closing {
				t.Errorf("the season is %s; it must have ended, and must not settle", season.State)
			}
		}
	})
	report := must(Run(t.Context(), options))
	if !report.Passed || len(report.Scenarios) != len(options.Scenarios) {
		t.Fatalf("problems %q in %d scenarios", report.Problems, len(report.Scenarios))
	}
	var increments int64
	for _, scenario := range report.Scenarios {
		if scenario.Requests == 0 {
			t.Errorf("%s sent nothing", scenario.Name)
		}
		for _, o := range scenario.Operations {
			increments += o.Requests * map[string]int64{"increment": 1, "increment-rank": 1, "hot-player": 1, "batch": workload.BatchSize}[o.Name]
		}
	}
	if v := report.Verification; v.Acknowledged != increments || v.Unknown != 0 || v.Entries < options.Players {
		t.Errorf("%d increments were sent; verdict %+v", increments, v)
	}

	report.Problems = []string{"<script>alert(1)</script>"}
	var page bytes.Buffer
	if err := report.WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	if bad := regexp.MustCompile(`<script|<link|src=|href="[^#]|NaN|Inf|ZgotmplZ`).Find(page.Bytes()); bad != nil {
		t.Errorf("the page holds %q", bad)
	}
	if plots := bytes.Count(page.Bytes(), []byte("<svg")); plots != 3*len(report.Scenarios) {
		t.Errorf("the page has %d plots", plots)
	}
}

func TestLatencyPlotHasAGapWhereNothingWasAnswered(t *testing.T) {
	var l line
	for second, latency := range []float64{1, 2, 0, 0, 4000, 1} {
		l.add(float64(second), latency)
	}
	if got := (chart{Lines: []line{l}}).fit(5).Lines[0].Stretches; len(got) != 2 || len(strings.Fields(got[0])) != 2 || len(strings.Fields(got[1])) != 2 {
		t.Errorf("got %q", got)
	}
}

func TestATamperedBoardFails(t *testing.T) {
	const player = "user-100000007"
	for want, tamper := range map[string]func(c *client.Client, board, region string) error{
		"acknowledged, 0 unknown": func(c *client.Client, board, region string) error {
			_, err := c.Submit(t.Context(), board, api.Score{Player: player, Region: region, Score: "1"})
			return err
		},
		"never sent": func(c *client.Client, board, region string) error {
			_, err := c.Submit(t.Context(), board, api.Score{Player: "stranger", Region: region, Score: "1"})
			return err
		},
		"is missing": func(c *client.Client, board, _ string) error {
			return c.Remove(t.Context(), board, player, client.View{})
		},
	} {
		address, admin := start(t, rig.Config(t))
		options := quick(address)
		options.Progress = before("verifying", func() {
			for listed, err := range admin.Boards(t.Context()) {
				board := must(listed, err)
				if err := tamper(admin, board.Name, must(admin.Player(t.Context(), board.Name, player, client.View{})).Region); err != nil {
					t.Error(err)
				}
			}
		})
		report := must(Run(t.Context(), options))
		if report.Passed || report.Verification.Mismatches != 1 || !strings.Contains(report.Problems[0], want) {
			t.Errorf("want %q, got %q", want, report.Problems)
		}
	}
}

// The proxy mistreats every tenth single write.
func TestWritesThatAProxyMistreats(t *testing.T) {
	for name, c := range map[string]struct {
		deliveries int
		// status 0 drops the connection.
		status            int
		code              fault.Code
		verified, unknown bool
	}{
		"answer lost":              {1, 0, "", true, true},
		"unknown and absent":       {0, 503, fault.OutcomeUnknown, true, true},
		"refused and absent":       {0, 503, fault.NotApplied, true, false},
		"unknown and doubled":      {2, 503, fault.OutcomeUnknown, false, true},
		"refused but applied":      {1, 503, fault.NotApplied, false, false},
		"acknowledged but lost":    {0, 200, "", false, false},
		"acknowledged and doubled": {2, 200, "", false, false},
	} {
		t.Run(name, func(t *testing.T) {
			address, _ := start(t, rig.Config(t))
			forward := httputil.NewSingleHostReverseProxy(must(url.Parse(address)))
			var writes, mistreated atomic.Int64
			proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if !strings.HasSuffix(r.URL.Path, "/scores") || writes.Add(1)%10 != 1 {
					forward.ServeHTTP(w, r)
					return
				}
				mistreated.Add(1)
				body := must(io.ReadAll(r.Body))
				for range c.deliveries {
					r.Body = io.NopCloser(bytes.NewReader(body))
					forward.ServeHTTP(httptest.NewRecorder(), r.Clone(r.Context()))
				}
				if c.status == 0 {
					panic(http.ErrAbortHandler)
				}
				w.WriteHeader(c.status)
				_, _ = io.WriteString(w, `{"error":{"code":"`+string(c.code)+`","message":""}}`)
			}))
			defer proxy.Close()
			options := quick(proxy.URL)
			options.MaxErrors = -1
			report := must(Run(t.Context(), options))
			v := report.Verification
			if report.Passed != c.verified || (v.Unknown == mistreated.Load()) != c.unknown {
				t.Errorf("%d writes were mistreated; verdict %+v", mistreated.Load(), v)
			}
			if c.verified && v.UnknownApplied != v.Unknown*int64(c.deliveries) {
				t.Errorf("%d of %d unknown writes are said to be applied", v.UnknownApplied, v.Unknown)
			}
		})
	}
}

func TestAnInterruptRemovesTheBoard(t *testing.T) {
	for _, stage := range []string{"seeding", "increment", "verifying"} {
		address, _ := start(t, rig.Config(t))
		ctx, cancel := context.WithCancel(t.Context())
		options := quick(address)
		options.Progress = before(stage, cancel)
		if report, err := Run(ctx, options); report != nil || err == nil || err.Error() != "interrupted" {
			t.Errorf("interrupted while %s: %v, %v", stage, report, err)
		}
	}
}

func TestAGatewayThatStopsLeavesTheRestToFinish(t *testing.T) {
	cfg := rig.Config(t)
	doomed := rig.Start(t, cfg, gateway.Options{})
	survivor, _ := start(t, cfg)
	options := quick(doomed.URL, survivor)
	options.Progress = before("increment", func() { doomed.Stop() })
	report := must(Run(t.Context(), options))
	if report.Verification == nil || !report.Verification.OK || len(report.Problems) != 1 || !strings.Contains(report.Problems[0], "--max-errors") {
		t.Errorf("problems %q", report.Problems)
	}
}

func TestGatewaysOnDifferentDataAreRefused(t *testing.T) {
	first, _ := start(t, rig.Config(t))
	second, _ := start(t, rig.Config(t))
	if _, err := Run(t.Context(), quick(first, second)); !errors.Is(err, fault.BoardNotFound) || !strings.Contains(err.Error(), second) {
		t.Errorf("got %v", err)
	}
}

func TestThresholds(t *testing.T) {
	measured := Outcome{Name: "top", Result: load.Result{Totals: load.Totals{Rate: 1000, Errors: 2, Latency: load.Latency{P99: 3}}}}
	limit := spec.Duration(3 * time.Millisecond)
	for want, settings := range map[string]Settings{
		"": {MaxP99: limit, MinRate: 1000, MaxErrors: 2},
		"top: p99 of 3.00 ms is over --max-p99 2.9ms":     {MaxP99: limit - spec.Duration(100*time.Microsecond), MaxErrors: -1},
		"top: 1,000 requests/s is under --min-rate 1,001": {MinRate: 1001, MaxErrors: -1},
		"top: an error count of 2 is over --max-errors 0": {},
	} {
		report := Report{Settings: settings, Scenarios: []Outcome{measured}}
		if report.judge(); strings.Join(report.Problems, "\n") != want || report.Passed != (want == "") {
			t.Errorf("got %q, want %q", report.Problems, want)
		}
	}
}

// Package trial runs a whole load test against gateways: it creates and seeds
// a board of its own, runs scenarios on it, verifies it and removes it. It
// touches no other board, and removes its own however the test ends.
package trial

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/cmd/internal/load"
	"github.com/rankgate/rankgate/cmd/internal/load/workload"
	"github.com/rankgate/rankgate/gateway/api"
)

const (
	// endlessGrace keeps the closed season from settling, which would call the operator's real prize webhook.
	endlessGrace  = spec.Duration(365 * 24 * time.Hour)
	createTimeout = 30 * time.Second
	removeTimeout = time.Minute
	// The season closes when one part in closeAt of its scenario has run.
	closeAt = 4
)

// Options describes a load test.
type Options struct {
	Settings
	Targets   []load.Target
	Key       string
	Scenarios []workload.Scenario
	// Progress hears of each stage. It may be called from several goroutines.
	Progress func(Stage)
}

// Stage is how far one step of the test has come. Done runs from 0 to 1.
type Stage struct {
	Name   string
	Done   float64
	Detail string
}

type trial struct {
	Options
	board      string
	gateways   []*client.Client
	population workload.Population
	ledger     *workload.Ledger
}

// Run carries out the test. A report may come with an error: the board could not be removed.
func Run(ctx context.Context, options Options) (report *Report, err error) {
	t := &trial{Options: options, board: "loadtest-" + strings.ToLower(rand.Text()[:12])}
	t.population = workload.Population{Boards: []string{t.board}, Players: t.Players, Regions: t.Regions, Skew: t.Skew, Zipf: t.Distribution == Zipf}
	t.ledger = workload.NewLedger(t.population)
	for _, target := range t.Targets {
		gateway, err := client.New(target.URL, t.Key)
		if err != nil {
			return nil, err
		}
		defer gateway.Close()
		if err := admit(ctx, gateway); err != nil {
			return nil, fmt.Errorf("%s: %w", target.URL, err)
		}
		t.gateways = append(t.gateways, gateway)
	}

	err = t.create(ctx)
	if code, refused := errors.AsType[fault.Code](err); refused && code != fault.OutcomeUnknown {
		return nil, err
	}
	defer func() { err = errors.Join(err, t.remove(ctx)) }()
	if err != nil {
		return nil, err
	}
	if report, err = t.run(ctx); ctx.Err() != nil {
		return nil, errors.New("interrupted")
	}
	return report, err
}

func admit(ctx context.Context, gateway *client.Client) error {
	access, err := gateway.Access(ctx)
	if err == nil && access.Role != "admin" {
		return fault.New(fault.Forbidden, "a load test creates and deletes a board, so it needs an admin key, not a %s key", access.Role)
	}
	return err
}

func (t *trial) endsSeason() bool { return slices.ContainsFunc(t.Scenarios, endsSeason) }

func endsSeason(s workload.Scenario) bool { return s.Name == workload.SeasonEnd.Name }

// create is not interrupted, or the board could appear after its removal.
func (t *trial) create(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), createTimeout)
	defer cancel()
	definition := t.population.Definition()
	if t.endsSeason() {
		definition.Periods, definition.Grace = []spec.Calendar{{Name: workload.Season, Manual: true}}, new(endlessGrace)
	}
	_, err := t.gateways[0].PutBoard(ctx, t.board, definition)
	return err
}

func (t *trial) remove(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), removeTimeout)
	defer cancel()
	t.Progress(Stage{Name: "removing " + t.board})
	err := t.anyGateway(func(gateway *client.Client) error { return gateway.DeleteBoard(ctx, t.board) })
	if err != nil && !errors.Is(err, fault.BoardNotFound) {
		return fmt.Errorf("the board is left behind; remove it with 'rankgate board delete %s': %w", t.board, err)
	}
	return nil
}

// anyGateway turns to the next gateway when one has gone, as it may in a failure drill.
func (t *trial) anyGateway(call func(*client.Client) error) (err error) {
	for _, gateway := range t.gateways {
		if err = call(gateway); !errors.Is(err, client.ErrUnreachable) && !errors.Is(err, client.ErrIncomplete) && !errors.Is(err, fault.OutcomeUnknown) {
			break
		}
	}
	return err
}

func (t *trial) run(ctx context.Context) (*Report, error) {
	report := &Report{Board: t.board, StartedAt: time.Now().UTC().Truncate(time.Second), Settings: t.Settings, Problems: []string{}}
	for i, gateway := range t.gateways {
		if _, err := gateway.Board(ctx, t.board); err != nil {
			return nil, fmt.Errorf("%s does not see the test's board; all gateways must share one Redis: %w", t.Targets[i].URL, err)
		}
		report.URLs = append(report.URLs, t.Targets[i].URL)
	}
	seeding := func(stored int) {
		t.Progress(Stage{"seeding " + t.board, float64(stored) / float64(t.Players), Count(stored) + " players"})
	}
	t.Progress(Stage{Name: "seeding " + t.board})
	if err := t.population.Seed(ctx, t.Targets, seeding); err != nil {
		return nil, err
	}
	for _, scenario := range t.Scenarios {
		if err := t.measure(ctx, scenario, report); err != nil {
			return nil, err
		}
	}
	if err := t.anyGateway(func(gateway *client.Client) error { return t.verify(ctx, gateway, report) }); err != nil {
		report.Problems = append(report.Problems, "the board could not be verified: "+err.Error())
	}
	report.judge()
	return report, nil
}

func (t *trial) measure(ctx context.Context, scenario workload.Scenario, report *Report) (err error) {
	if t.Warmup > 0 {
		if _, err := load.Run(ctx, t.plan(scenario, "warming up for "+scenario.Name, time.Duration(t.Warmup))); err != nil {
			return err
		}
	}
	outcome := Outcome{Name: scenario.Name, Summary: scenario.Summary}
	closed := make(chan error, 1)
	if endsSeason(scenario) {
		after := time.Duration(t.Duration) / closeAt
		outcome.ClosedAt = after.Seconds()
		defer time.AfterFunc(after, func() { closed <- t.closeSeason(ctx) }).Stop()
	} else {
		closed <- nil
	}
	if outcome.Result, err = load.Run(ctx, t.plan(scenario, scenario.Name, time.Duration(t.Duration))); err != nil {
		return err
	}
	if err := <-closed; err != nil {
		report.Problems = append(report.Problems, "the season could not be closed: "+err.Error())
	}
	report.Scenarios = append(report.Scenarios, outcome)
	return nil
}

func (t *trial) closeSeason(ctx context.Context) error {
	return t.anyGateway(func(gateway *client.Client) error {
		_, err := gateway.ClosePeriod(ctx, t.board, workload.FirstSeason)
		return err
	})
}

func (t *trial) plan(scenario workload.Scenario, stage string, duration time.Duration) load.Plan {
	t.Progress(Stage{Name: stage})
	return load.Plan{
		Targets: t.Targets, Connections: t.Connections, Duration: duration, Rate: t.Rate,
		Source: t.population.Sources(scenario, t.ledger),
		Progress: func(p load.Progress) {
			detail := fmt.Sprintf("%s requests/s, %s errors", Count(float64(p.Requests-p.Errors)/p.Elapsed.Seconds()), Count(p.Errors))
			t.Progress(Stage{stage, min(p.Elapsed.Seconds()/duration.Seconds(), 1), detail})
		},
	}
}

func (t *trial) verify(ctx context.Context, gateway *client.Client, report *Report) error {
	t.Progress(Stage{Name: "verifying"})
	periods := []iter.Seq2[api.Entry, error]{t.export(ctx, gateway, spec.All)}
	if t.endsSeason() {
		periods = []iter.Seq2[api.Entry, error]{t.export(ctx, gateway, workload.FirstSeason), t.export(ctx, gateway, workload.NextSeason)}
	}
	verdict, err := t.ledger.Verify(periods...)
	if err == nil {
		report.Verification = &verdict
	}
	return err
}

func (t *trial) export(ctx context.Context, gateway *client.Client, period string) iter.Seq2[api.Entry, error] {
	return func(yield func(api.Entry, error) bool) {
		export, err := gateway.Export(ctx, t.board, client.JSONL, client.View{Period: period})
		if err != nil {
			yield(api.Entry{}, err)
			return
		}
		defer func() { _ = export.Close() }()
		decoder := jsontext.NewDecoder(export)
		for read := 1; read <= export.Total; read++ {
			var entry api.Entry
			if err := json.UnmarshalDecode(decoder, &entry); !yield(entry, err) || err != nil {
				return
			}
			if read%10_000 == 0 {
				t.Progress(Stage{"verifying", float64(read) / float64(export.Total), Count(read) + " entries"})
			}
		}
	}
}

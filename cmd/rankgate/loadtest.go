package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/cmd/internal/load"
	"github.com/rankgate/rankgate/cmd/internal/load/trial"
	"github.com/rankgate/rankgate/cmd/internal/load/workload"
)

const (
	maxLoadConnections = 10_000
	maxLoadRate        = 1_000_000
)

type loadtestFlags struct {
	connection
	trial.Settings
	urls, scenarios []string
	html            string
}

func loadtestCommand() *cobra.Command {
	var menu strings.Builder
	for _, s := range workload.Scenarios() {
		fmt.Fprintf(&menu, "\n  %-15s %s", s.Name, s.Summary)
	}
	var f loadtestFlags
	cmd := &cobra.Command{
		Use:   "loadtest",
		Short: "Measure gateways under load, and verify that they lost nothing",
		Long: `Measure gateways under load, and verify that they lost nothing.

It seeds a board of its own, runs the scenarios, checks that the board holds
exactly what was acknowledged, and removes it. It needs an admin key, and exits
with 8 if the check fails or a scenario misses a threshold.

Scenarios:` + menu.String(),
		Example: `  rankgate loadtest --html report.html
  rankgate loadtest --scenario game-day --rate 5000 --duration 1m --max-p99 3ms
  rankgate loadtest --url http://127.0.0.1:8080 --url http://127.0.0.1:8081 \
      --players 1000000 --distribution zipf --region-skew 0.9`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.urls, "url", nil, "a gateway's `URL`; give several to spread the load (default $RANKGATE_URL or "+defaultURL+")")
	flags.StringVar(&f.key, "key", "", "admin `KEY` (default $RANKGATE_KEY)")
	flags.BoolVar(&f.json, "json", false, "print JSON instead of a table")
	flags.StringVar(&f.html, "html", "", "also write a report with plots to `FILE`")
	flags.StringSliceVar(&f.scenarios, "scenario", []string{"all"}, "`NAMES` of the scenarios to run")
	flags.IntVar(&f.Players, "players", 100_000, "players on the board")
	flags.IntVar(&f.Regions, "regions", 4, "regions of the board")
	flags.Float64Var(&f.Skew, "region-skew", 0, "`SHARE` of the players in the first region, such as 0.9 (default: equal regions)")
	flags.StringVar(&f.Distribution, "distribution", trial.Uniform, "who sends the requests: uniform, or zipf for a few busy players")
	flags.IntVar(&f.Connections, "connections", 64, "connections in all")
	flags.Float64Var(&f.Rate, "rate", 0, "requests a second in an open loop (default: a closed loop, as fast as answers come)")
	flags.DurationVar((*time.Duration)(&f.Duration), "duration", 5*time.Second, "length of each scenario")
	flags.DurationVar((*time.Duration)(&f.Warmup), "warmup", time.Second, "unmeasured load before each scenario")
	flags.DurationVar((*time.Duration)(&f.MaxP99), "max-p99", 0, "fail if a scenario's p99 is longer")
	flags.Float64Var(&f.MinRate, "min-rate", 0, "fail if a scenario has fewer successful requests a second")
	flags.Int64Var(&f.MaxErrors, "max-errors", 0, "fail if a scenario has more errors; -1 allows any number (default 0)")
	return cmd
}

func (f *loadtestFlags) check() error {
	switch {
	case f.Players < 1 || f.Players > workload.MaxPlayers:
		return misuse("--players must be from 1 to %d", workload.MaxPlayers)
	case f.Regions < 1 || f.Regions > board.MaxRegions:
		return misuse("--regions must be from 1 to %d", board.MaxRegions)
	case !within(f.Skew, 1):
		return misuse("--region-skew must be a share from 0 to 1, such as 0.9")
	case f.Distribution != trial.Uniform && f.Distribution != trial.Zipf:
		return misuse("--distribution must be uniform or zipf")
	case f.Connections < len(f.urls) || f.Connections > maxLoadConnections:
		return misuse("--connections must be at least one for each --url, and at most %d", maxLoadConnections)
	case !within(f.Rate, maxLoadRate) || !within(f.MinRate, maxLoadRate):
		return misuse("--rate and --min-rate must be from 0 to %d", maxLoadRate)
	case f.Duration <= 0:
		return misuse("--duration must be above 0")
	case f.Warmup < 0 || f.MaxP99 < 0:
		return misuse("--warmup and --max-p99 cannot be negative")
	}
	if folder, err := os.Stat(filepath.Dir(f.html)); f.html != "" && (err != nil || !folder.IsDir()) {
		return misuse("--html: there is no directory %s", filepath.Dir(f.html))
	}
	return nil
}

// within is false for NaN.
func within(x, most float64) bool { return x >= 0 && x <= most }

func (f *loadtestFlags) options() (trial.Options, error) {
	options := trial.Options{Settings: f.Settings, Key: f.Key()}
	if len(f.urls) == 0 {
		f.urls = strings.Split(f.URL(), ",")
	}
	for _, url := range f.urls {
		target, err := load.NewTarget(url, options.Key)
		if err != nil {
			return options, misuse("%v", err)
		}
		options.Targets = append(options.Targets, target)
	}
	names := []string{"all"}
	for _, s := range workload.Scenarios() {
		names = append(names, s.Name)
		if slices.Contains(f.scenarios, s.Name) || slices.Contains(f.scenarios, "all") {
			options.Scenarios = append(options.Scenarios, s)
		}
	}
	if len(f.scenarios) == 0 || slices.ContainsFunc(f.scenarios, func(name string) bool { return !slices.Contains(names, name) }) {
		return options, misuse("--scenario %q: choose from %s", strings.Join(f.scenarios, ","), strings.Join(names, ", "))
	}
	return options, f.check()
}

func (f *loadtestFlags) run(cmd *cobra.Command) error {
	options, err := f.options()
	if err != nil {
		return err
	}
	// Neither a closed pipe nor a closed terminal may leave the board behind.
	signal.Ignore(syscall.SIGPIPE)
	ctx := cmd.Context()
	if !signal.Ignored(syscall.SIGHUP) {
		var stop func()
		ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP)
		defer stop()
	}
	shown := stages{cmd: cmd}
	options.Progress = shown.show
	report, err := trial.Run(ctx, options)
	shown.finish()
	if report == nil {
		return err
	}
	err = errors.Join(err, f.print(cmd, report, func(out *screen) { describeLoadtest(out, report) }))
	if f.html != "" {
		var page bytes.Buffer
		err = errors.Join(err, report.WriteHTML(&page), os.WriteFile(f.html, page.Bytes(), 0o644))
	}
	if !report.Passed {
		err = errors.Join(fmt.Errorf("%w: %s", errCheckFailed, strings.Join(report.Problems, "\n")), err)
	}
	return err
}

func describeLoadtest(out *screen, report *trial.Report) {
	out.line("%s", report.Settings.Describe())
	out.line("")
	var rows [][]string
	add := func(name string, t load.Totals, lateness *load.Latency, failures map[string]int64) {
		var late string
		if lateness != nil {
			late = trial.Millis(lateness.P99)
		}
		l := t.Latency
		rows = append(rows, []string{
			name, trial.Count(t.Rate), trial.Millis(l.P50), trial.Millis(l.P90), trial.Millis(l.P99), trial.Millis(l.P999), trial.Millis(l.Max),
			late, trial.Count(t.Errors), trial.Failures(failures),
		})
	}
	for _, s := range report.Scenarios {
		add(s.Name, s.Totals, s.Lateness, s.Failures)
		if len(s.Operations) > 1 {
			for _, o := range s.Operations {
				add("  "+o.Name, o.Totals, nil, nil)
			}
		}
	}
	out.table([]string{"SCENARIO", ">REQUESTS/S", ">P50 MS", ">P90 MS", ">P99 MS", ">P99.9 MS", ">MAX MS", ">LATE MS", ">ERRORS", "KINDS"}, rows)
	out.line("")
	out.line("%s", report.Verified())
}

// stages shows a bar for each stage on a terminal. Anywhere else it writes a
// line for each, and one more every few seconds.
type stages struct {
	cmd *cobra.Command

	mu      sync.Mutex
	name    string
	bar     *progressbar.ProgressBar
	written time.Time
}

func (s *stages) show(stage trial.Stage) {
	const steps, quiet = 1000, 10 * time.Second
	s.mu.Lock()
	defer s.mu.Unlock()
	if stage.Name != s.name {
		s.finish()
		s.name, s.bar, s.written = stage.Name, progress(s.cmd, stage.Name, steps+1), time.Time{}
	}
	text := strings.TrimSuffix(stage.Name+": "+stage.Detail, ": ")
	if _, ok := terminal(s.cmd.ErrOrStderr()); ok {
		s.bar.Describe(text)
		_ = s.bar.Set(int(stage.Done * steps))
	} else if time.Since(s.written) > quiet {
		s.written = time.Now()
		s.cmd.PrintErrln(text)
	}
}

func (s *stages) finish() {
	if s.bar != nil {
		_ = s.bar.Finish()
	}
}

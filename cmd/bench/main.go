// Command bench holds the gateway to its speed and size targets. It measures
// the real binary, a baseline and a floor in turn on one local Redis Cluster,
// so that the ratios mean something on a machine whose speed drifts.
//
// It exits with 1 if any request failed. A missed target is only reported.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/rankgate/rankgate/cmd/internal/load/trial"
	"github.com/rankgate/rankgate/cmd/internal/load/workload"
)

const minPlayers = 1000

type suite struct {
	name string
	// rows are the names that -only takes.
	rows []string
	run  func(*stage, context.Context) error
}

var suites = []suite{
	{"core", []string{"increment", "increment-rank", "batch", "top", "rank", "around", "hot-player", "game-day", "game-day-peak"}, (*stage).core},
	{"regions", []string{"rank", "around"}, (*stage).regions},
	{"large", []string{"increment", "increment-rank", "batch", "top", "rank", "around"}, (*stage).large},
	{"boards", []string{"increment", "idle"}, (*stage).manyBoards},
	{"size", []string{"bytes", "share", "storm", "page", "index"}, (*stage).size},
	{"nodes", []string{"increment", "batch", "top", "rank", "around"}, (*stage).nodes},
}

type bench struct {
	suites      []suite
	only        []string
	players     int
	boards      int
	connections int
	runs        int
	duration    time.Duration
	profile     string
	binary      string

	out  io.Writer
	log  *log.Logger
	dir  string
	rows []row
}

func main() {
	serveIfAsked()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) parse(args []string) error {
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(b.log.Writer())
	var menu strings.Builder
	for _, s := range suites {
		fmt.Fprintf(&menu, "\n  %-8s %s", s.name, strings.Join(s.rows, ", "))
	}
	chosen := flags.String("suite", "core", "suites to run, with commas between, or all")
	only := flags.String("only", "", "rows to measure, with commas between:"+menu.String())
	flags.IntVar(&b.players, "players", 1_000_000, "players on the board; the large suite has ten times as many")
	flags.IntVar(&b.boards, "boards", 10_000, "boards of 100 players in the boards suite")
	flags.IntVar(&b.connections, "connections", 64, "connections of the load generator")
	flags.IntVar(&b.runs, "runs", 3, "runs of each measurement, of which the median counts")
	flags.DurationVar(&b.duration, "duration", 3*time.Second, "length of one run")
	flags.StringVar(&b.profile, "profile", "", "save a CPU profile of the gateway's last run of each measurement in `DIR`")
	flags.StringVar(&b.binary, "binary", "", "measure this rankgate `FILE` instead of building one")
	if err := flags.Parse(args); err != nil {
		return err
	}
	switch {
	case flags.NArg() > 0:
		return fmt.Errorf("unexpected argument %q; see -help", flags.Arg(0))
	case b.players < minPlayers || b.players > workload.MaxPlayers/largeFactor:
		return fmt.Errorf("-players must be from %d to %d", minPlayers, workload.MaxPlayers/largeFactor)
	case min(b.boards, b.connections, b.runs) < 1 || b.duration <= 0:
		return errors.New("-boards, -connections, -runs and -duration must be above 0")
	}
	var rows []string
	for name := range strings.SplitSeq(*chosen, ",") {
		known := len(b.suites)
		for _, s := range suites {
			if name == s.name || name == "all" {
				b.suites, rows = append(b.suites, s), append(rows, s.rows...)
			}
		}
		if len(b.suites) == known {
			return fmt.Errorf("-suite: there is no suite %q; the suites and their rows are:%s", name, &menu)
		}
	}
	b.only = strings.FieldsFunc(*only, func(r rune) bool { return r == ',' })
	for _, name := range b.only {
		if !slices.Contains(rows, name) {
			return fmt.Errorf("-only: the chosen suites have no row %q; the suites and their rows are:%s", name, &menu)
		}
	}
	return nil
}

func (b *bench) wants(row string) bool { return len(b.only) == 0 || slices.Contains(b.only, row) }

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (err error) {
	b := &bench{out: stdout, log: log.New(stderr, "", log.Ltime)}
	if err := b.parse(args); err != nil {
		return err
	}
	if b.profile != "" {
		if err := os.MkdirAll(b.profile, 0o750); err != nil {
			return err
		}
	}
	if b.dir, err = os.MkdirTemp("", "rankgate-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	if err := b.build(ctx); err != nil {
		return err
	}
	b.printf("%s players, %d connections, median of %d × %s, %s/%s with %d CPUs\n",
		trial.Count(b.players), b.connections, b.runs, b.duration, runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for _, s := range b.suites {
		if !slices.ContainsFunc(s.rows, b.wants) {
			continue
		}
		if err := b.onStage(ctx, s.name, defaultPrimaries, s.run); err != nil {
			return errors.Join(fmt.Errorf("suite %s: %w", s.name, err), b.printTargets())
		}
	}
	return b.printTargets()
}

func (b *bench) build(ctx context.Context) error {
	if b.binary != "" {
		return nil
	}
	b.binary = filepath.Join(b.dir, "rankgate")
	b.log.Print("building rankgate")
	output, err := exec.CommandContext(ctx, "go", "build", "-o", b.binary, "github.com/rankgate/rankgate/cmd/rankgate").CombinedOutput()
	if err != nil {
		return fmt.Errorf("build rankgate: %w\n%s", err, output)
	}
	return nil
}

package main

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/rankgate/rankgate/cmd/internal/load/trial"
)

// row is one line of the table of targets. One without a target only informs.
type row struct {
	suite, name, measured, against, ratio, target string
	met                                           bool
	failures                                      map[string]int64
}

// add fails the row if a request of any measurement behind it failed.
func (s *stage) add(r row, behind ...*measurement) {
	r.suite, r.failures = s.name, map[string]int64{}
	for _, m := range behind {
		for failure, n := range m.failures {
			r.failures[string(m.kind)+" "+failure] += n
		}
	}
	s.rows = append(s.rows, r)
}

func (r row) verdict() string {
	switch {
	case len(r.failures) > 0:
		return "FAILED: " + trial.Failures(r.failures)
	case r.target == "":
		return ""
	case r.met:
		return "met"
	default:
		return "MISSED"
	}
}

func perSecond(rate float64) string { return trial.Count(rate) + "/s" }

func (b *bench) printf(format string, args ...any) { _, _ = fmt.Fprintf(b.out, format, args...) }

func (b *bench) printTable(lines [][]string) {
	b.printf("\n")
	table := tabwriter.NewWriter(b.out, 0, 0, 2, ' ', 0)
	for _, cells := range lines {
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush()
}

func (s *stage) printMeasurements(measurements []*measurement) {
	if len(measurements) == 0 {
		return
	}
	lines := [][]string{{strings.ToUpper(s.name), "SERVER", "OPS/S", "P50 MS", "P99 MS", "SERVER µS", "PRIMARIES µS", "REPLICAS µS", "LOAD µS", "RUNS"}}
	for _, m := range measurements {
		micros := func(of func(sample) float64) string { return fmt.Sprintf("%.1f", m.median(of)) }
		var runs []string
		for _, run := range m.samples {
			runs = append(runs, trial.Count(run.rate))
		}
		lines = append(lines, []string{
			m.label, string(m.kind), trial.Count(m.speed()),
			trial.Millis(m.median(func(run sample) float64 { return run.p50 })), trial.Millis(m.p99()),
			micros(func(run sample) float64 { return run.serverCPU }),
			micros(func(run sample) float64 { return sum(run.redisCPU[:s.primaries]) }),
			micros(func(run sample) float64 { return sum(run.redisCPU[s.primaries:]) }),
			micros(func(run sample) float64 { return run.generatorCPU }),
			strings.Join(runs, " "),
		})
	}
	s.printTable(lines)
	s.printf("µs is processor time for each operation: a request, or one score of a batch.\n")
}

func (b *bench) printTargets() error {
	if len(b.rows) == 0 {
		return nil
	}
	lines := [][]string{{"SUITE", "ROW", "MEASURED", "AGAINST", "RATIO", "TARGET", "RESULT"}}
	var failed int
	for _, r := range b.rows {
		lines = append(lines, []string{r.suite, r.name, r.measured, r.against, r.ratio, r.target, r.verdict()})
		if len(r.failures) > 0 {
			failed++
		}
	}
	b.printTable(lines)
	if failed > 0 {
		return fmt.Errorf("requests failed in %d of %d rows", failed, len(b.rows))
	}
	return nil
}

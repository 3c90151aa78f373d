package trial

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/cmd/internal/load"
	"github.com/rankgate/rankgate/cmd/internal/load/workload"
)

// The distributions of requests over players.
const (
	Uniform = "uniform"
	Zipf    = "zipf"
)

// Settings is what a report needs to be read and repeated.
type Settings struct {
	Players      int           `json:"players"`
	Regions      int           `json:"regions"`
	Skew         float64       `json:"region_skew"`
	Distribution string        `json:"distribution"`
	Connections  int           `json:"connections"`
	Rate         float64       `json:"rate"`
	Duration     spec.Duration `json:"duration"`
	Warmup       spec.Duration `json:"warmup"`

	// The thresholds hold for each scenario. MaxP99 and MinRate are off at 0, and MaxErrors below it.
	MaxP99    spec.Duration `json:"max_p99,omitzero"`
	MinRate   float64       `json:"min_rate,omitzero"`
	MaxErrors int64         `json:"max_errors"`
}

// Report is the result of a load test.
type Report struct {
	// Passed is true when there are no Problems.
	Passed    bool      `json:"passed"`
	Problems  []string  `json:"problems"`
	Board     string    `json:"board"`
	URLs      []string  `json:"urls"`
	StartedAt time.Time `json:"started_at"`
	Settings  Settings  `json:"settings"`
	Scenarios []Outcome `json:"scenarios"`
	// Verification is absent when the board could not be read back.
	Verification *workload.Verdict `json:"verification,omitzero"`
}

// Outcome is the result of one scenario.
type Outcome struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	// ClosedAt is how many seconds into the scenario the season was closed.
	ClosedAt float64 `json:"closed_at_seconds,omitzero"`
	load.Result
}

func (r *Report) judge() {
	problem := func(format string, args ...any) { r.Problems = append(r.Problems, fmt.Sprintf(format, args...)) }
	s := r.Settings
	for _, o := range r.Scenarios {
		if s.MaxP99 > 0 && o.Latency.P99 > float64(s.MaxP99)/float64(time.Millisecond) {
			problem("%s: p99 of %s ms is over --max-p99 %s", o.Name, Millis(o.Latency.P99), s.MaxP99)
		}
		// As the table shows it, so that an open loop meets its own rate.
		if math.Round(o.Rate) < s.MinRate {
			problem("%s: %s requests/s is under --min-rate %s", o.Name, Count(o.Rate), Count(s.MinRate))
		}
		if s.MaxErrors >= 0 && o.Errors > s.MaxErrors {
			problem("%s: an error count of %s is over --max-errors %d", o.Name, Count(o.Errors), s.MaxErrors)
		}
	}
	if v := r.Verification; v != nil && !v.OK {
		problem("the board is not what was acknowledged: %s", strings.Join(v.Examples, "; "))
	}
	r.Passed = len(r.Problems) == 0
}

// Describe says in a line what load was sent.
func (s Settings) Describe() string {
	regions := fmt.Sprintf("%d regions", s.Regions)
	if s.Regions == 1 {
		regions = "1 region"
	} else if s.Skew > 0 {
		regions += fmt.Sprintf(" (%.4g%% in the first)", 100*s.Skew)
	}
	loop := "closed loop"
	if s.Rate > 0 {
		loop = "open loop at " + english.Sprint(s.Rate) + " requests/s"
	}
	return fmt.Sprintf("%s %s players in %s, %d connections, %s, %s a scenario", Count(s.Players), s.Distribution, regions, s.Connections, loop, s.Duration)
}

// Verified says in a sentence or two what verification found.
func (r *Report) Verified() string {
	switch v := r.Verification; {
	case v == nil:
		return "The board could not be read back."
	case !v.OK:
		return fmt.Sprintf("Entries that are not what was acknowledged: %s.", Count(v.Mismatches))
	case v.Unknown > 0:
		return fmt.Sprintf("The board's %s entries hold all %s acknowledged increments. Another %s got no definite answer, and %s of those were applied.",
			Count(v.Entries), Count(v.Acknowledged), Count(v.Unknown), Count(v.UnknownApplied))
	default:
		return fmt.Sprintf("The board's %s entries hold exactly the %s acknowledged increments.", Count(v.Entries), Count(v.Acknowledged))
	}
}

// Failures lists errors by kind, as in "3 × timeout, 1 × 503 not_applied".
func Failures(counts map[string]int64) string {
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		kinds = append(kinds, Count(counts[kind])+" × "+kind)
	}
	return strings.Join(kinds, ", ")
}

var english = message.NewPrinter(language.English)

// Count writes a rounded number with thousands separators.
func Count[N int | int64 | float64](n N) string { return english.Sprintf("%.0f", float64(n)) }

// Millis writes a latency to about three digits.
func Millis(ms float64) string {
	switch {
	case ms < 10:
		return fmt.Sprintf("%.2f", ms)
	case ms < 100:
		return fmt.Sprintf("%.1f", ms)
	default:
		return Count(ms)
	}
}

// Package doctor examines the Redis behind a gateway and says what to do about
// each thing it finds. It changes nothing, answers however much of Redis is
// down, and never reports as sound what it could not check.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/shard"
)

const (
	// patience bounds each question, so that a silent node does not hold up the report.
	patience = 3 * time.Second
	// examples is how many nodes, boards or players one finding names.
	examples = 6
)

// Exam is one examination.
type Exam struct {
	Store *shard.Store
	Now   time.Time
	// Covers reports whether the caller may learn a board's name.
	Covers func(board string) bool

	findings []api.Finding
}

// Run makes every check, and verifies the entries of a board if one is named.
// It fails only if that board does not exist.
func (e *Exam) Run(ctx context.Context, verify string) (api.Report, error) {
	if err := e.Store.Reachable(); err != nil {
		e.problem("topology", "Start Redis, or mend the gateway's way to it, and run the doctor again.", "No Redis node answers, so nothing else was checked: %v", err)
		return e.report(), nil
	}
	nodes := e.Store.Inspect(ctx)
	e.topology(nodes)
	e.replicas(nodes)
	answering := slices.DeleteFunc(slices.Clone(nodes), func(n shard.Inspection) bool { return !n.Answering })
	e.persistence(answering)
	e.eviction(answering)
	e.memory(answering)
	e.slowCommands(answering)
	e.boards(ctx, answering)
	e.jobs(ctx)
	if verify != "" {
		if err := e.verify(ctx, verify); err != nil {
			return api.Report{}, err
		}
	}
	return e.report(), nil
}

func (e *Exam) report() api.Report {
	sick := slices.ContainsFunc(e.findings, func(f api.Finding) bool { return f.Level == api.LevelProblem })
	return api.Report{Healthy: !sick, Findings: e.findings}
}

func (e *Exam) add(level, check, advice, format string, args ...any) {
	// Errors from Redis may quote any bytes.
	message := strings.ToValidUTF8(fmt.Sprintf(format, args...), "?")
	e.findings = append(e.findings, api.Finding{Check: check, Level: level, Message: message, Advice: advice})
}

func (e *Exam) problem(check, advice, format string, args ...any) {
	e.add(api.LevelProblem, check, advice, format, args...)
}

func (e *Exam) warn(check, advice, format string, args ...any) {
	e.add(api.LevelWarning, check, advice, format, args...)
}

// pass ends a check, if it has found nothing.
func (e *Exam) pass(check, format string, args ...any) {
	if !slices.ContainsFunc(e.findings, func(f api.Finding) bool { return f.Check == check }) {
		e.add(api.LevelOK, check, "", format, args...)
	}
}

// name makes one finding of all that share a symptom, if any do.
func (e *Exam) name(level, check string, found roll, symptom, advice string) {
	if found.count > 0 {
		e.add(level, check, advice, "%s: %s", symptom, found)
	}
}

const afterTopology = "Mend what the other findings name, and run the doctor again."

// roll counts things and keeps the first few names.
type roll struct {
	count int
	names []string
}

func (r *roll) add(format string, args ...any) {
	if r.count++; len(r.names) < examples {
		r.names = append(r.names, fmt.Sprintf(format, args...))
	}
}

func (r roll) String() string {
	if more := r.count - len(r.names); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(r.names, ", "), more)
	}
	return strings.Join(r.names, ", ")
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}

func entries(n int) string { return counted(n, "entry", "entries") }

func (e *Exam) board(name string) string {
	if e.Covers(name) {
		return name
	}
	return "a board outside this key's scope"
}

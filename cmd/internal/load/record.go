package load

import (
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// Result is what a run measured.
type Result struct {
	Seconds float64 `json:"seconds"`
	Totals
	// Failures counts the errors by kind.
	Failures map[string]int64 `json:"failures"`
	// Operations splits the totals, in order of name.
	Operations []Operation `json:"operations"`
	// Lateness is how late the generator itself woke for a scheduled request. Latency includes it.
	Lateness *Latency `json:"generator_lateness,omitzero"`
	Timeline []Sample `json:"timeline"`
	Spectrum []Point  `json:"spectrum"`
}

// Totals sums up requests. Latency covers all of them, and Rate only those that succeeded.
type Totals struct {
	Requests int64   `json:"requests"`
	Errors   int64   `json:"errors"`
	Rate     float64 `json:"rate"`
	Latency  Latency `json:"latency"`
}

// Operation sums up the requests of one name.
type Operation struct {
	Name string `json:"name"`
	Totals
}

// Latency is in milliseconds, to three significant digits.
type Latency struct {
	P50  float64 `json:"p50_ms"`
	P90  float64 `json:"p90_ms"`
	P99  float64 `json:"p99_ms"`
	P999 float64 `json:"p999_ms"`
	Max  float64 `json:"max_ms"`
}

// Sample describes the answers of one interval, which ends Seconds into the run.
type Sample struct {
	Seconds   float64 `json:"seconds"`
	Rate      float64 `json:"rate"`
	ErrorRate float64 `json:"error_rate"`
	P50       float64 `json:"p50_ms"`
	P99       float64 `json:"p99_ms"`
}

// Point is the latency that Percentile percent of the requests did not exceed.
type Point struct {
	Percentile float64 `json:"percentile"`
	Millis     float64 `json:"ms"`
}

const (
	maxSamples  = 200
	minInterval = 200 * time.Millisecond
	maxLatency  = 24 * time.Hour
)

func newHistogram() *hdrhistogram.Histogram {
	return hdrhistogram.New(1, maxLatency.Microseconds(), 3)
}

func observe(h *hdrhistogram.Histogram, d time.Duration) {
	// It fails only outside the histogram's range.
	_ = h.RecordValue(min(max(d, 0), maxLatency).Microseconds())
}

func percentile(h *hdrhistogram.Histogram, p float64) float64 {
	return float64(h.ValueAtPercentile(p)) / 1000
}

func summarize(h *hdrhistogram.Histogram) Latency {
	return Latency{P50: percentile(h, 50), P90: percentile(h, 90), P99: percentile(h, 99), P999: percentile(h, 99.9), Max: percentile(h, 100)}
}

type tally struct {
	latency *hdrhistogram.Histogram
	errors  int64
}

func newTally() *tally { return &tally{latency: newHistogram()} }

func (t *tally) add(latency time.Duration, failed bool) {
	observe(t.latency, latency)
	if failed {
		t.errors++
	}
}

func (t *tally) totals(over time.Duration) Totals {
	requests := t.latency.TotalCount()
	return Totals{Requests: requests, Errors: t.errors, Rate: float64(requests-t.errors) / over.Seconds(), Latency: summarize(t.latency)}
}

type recorder struct {
	interval time.Duration

	mu         sync.Mutex
	all        *tally
	recent     *tally
	operations map[string]*tally
	failures   map[string]int64
	timeline   []Sample
}

func newRecorder(duration time.Duration) *recorder {
	return &recorder{
		interval: max(duration/maxSamples, minInterval), all: newTally(), recent: newTally(),
		operations: map[string]*tally{}, failures: map[string]int64{},
	}
}

func (r *recorder) record(operation, failure string, began, ended time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sampleUntil(ended)
	own := r.operations[operation]
	if own == nil {
		own = newTally()
		r.operations[operation] = own
	}
	for _, t := range [...]*tally{r.all, r.recent, own} {
		t.add(ended-began, failure != "")
	}
	if failure != "" {
		r.failures[failure]++
	}
}

// sampleUntil closes the intervals that ended by now, those without an answer too.
func (r *recorder) sampleUntil(now time.Duration) {
	for end := time.Duration(len(r.timeline)+1) * r.interval; end <= now; end += r.interval {
		recent := r.recent.latency
		r.timeline = append(r.timeline, Sample{
			Seconds:   end.Seconds(),
			Rate:      float64(recent.TotalCount()-r.recent.errors) / r.interval.Seconds(),
			ErrorRate: float64(r.recent.errors) / r.interval.Seconds(),
			P50:       percentile(recent, 50),
			P99:       percentile(recent, 99),
		})
		recent.Reset()
		r.recent.errors = 0
	}
}

func (r *recorder) progress(elapsed time.Duration) Progress {
	r.mu.Lock()
	defer r.mu.Unlock()
	return Progress{Elapsed: elapsed, Requests: r.all.latency.TotalCount(), Errors: r.all.errors}
}

func (r *recorder) result(elapsed time.Duration) Result {
	r.sampleUntil(elapsed)
	result := Result{Seconds: elapsed.Seconds(), Totals: r.all.totals(elapsed), Failures: r.failures, Timeline: r.timeline}
	for _, name := range slices.Sorted(maps.Keys(r.operations)) {
		result.Operations = append(result.Operations, Operation{Name: name, Totals: r.operations[name].totals(elapsed)})
	}
	// Ten points to each further nine, as far as there are requests to tell them apart.
	for step := 1.0; step <= 50 && math.Pow(10, step/10) <= float64(result.Requests); step++ {
		p := 100 - 100/math.Pow(10, step/10)
		result.Spectrum = append(result.Spectrum, Point{Percentile: p, Millis: percentile(r.all.latency, p)})
	}
	return result
}

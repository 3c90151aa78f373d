package load

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

type statusSource struct{}

func (statusSource) Next(r *Request) { r.Operation, r.Path = "get", append(r.Path, '/') }

func (statusSource) Done(a Answer) string {
	if a.Status != http.StatusOK {
		return fmt.Sprint(a.Status)
	}
	return ""
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func planFor(t *testing.T, handlers ...http.HandlerFunc) Plan {
	plan := Plan{Connections: 4, Duration: time.Minute, Source: func() Source { return statusSource{} }}
	for _, handler := range handlers {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		plan.Targets = append(plan.Targets, must(NewTarget(server.URL, "")))
	}
	return plan
}

func TestConnOverHTTPS(t *testing.T) {
	long := strings.Repeat("x", 100_000)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			w.Header().Set("Connection", "close")
		}
		fmt.Fprintf(w, "%s %s %s %s %s", r.Method, r.URL, r.Header.Get("Authorization"), must(io.ReadAll(r.Body)), long)
	}))
	defer server.Close()
	target := must(NewTarget(server.URL+"/behind/", "k"))
	conn := NewConn(target)
	defer conn.Close()
	if answer := conn.Do(t.Context(), &Request{Path: []byte("/")}); answer.Err == nil || answer.Sent {
		t.Fatalf("an unknown certificate was accepted: %+v", answer)
	}
	target.tls.RootCAs = x509.NewCertPool()
	target.tls.RootCAs.AddCert(server.Certificate())
	for _, c := range []struct{ body, method string }{{"{}", "POST"}, {"", "GET"}, {"[1]", "POST"}} {
		answer := conn.Do(t.Context(), &Request{Path: []byte("/a?b=1"), Body: []byte(c.body)})
		if want := c.method + " /behind/a?b=1 Bearer k " + c.body + " " + long; string(answer.Body) != want {
			t.Errorf("got %.50q (%v), want %.50q", answer.Body, answer.Err, want)
		}
	}
}

func TestBadTargets(t *testing.T) {
	for _, c := range [][2]string{{"localhost:80", ""}, {"ftp://a", ""}, {"http://", ""}, {"http://a", "k\r\nX: y"}} {
		if _, err := NewTarget(c[0], c[1]); err == nil {
			t.Errorf("%q was accepted", c)
		}
	}
}

func TestLostAnswerIsNotRepeated(t *testing.T) {
	var seen atomic.Int64
	plan := planFor(t, func(http.ResponseWriter, *http.Request) {
		seen.Add(1)
		panic(http.ErrAbortHandler)
	})
	answer := NewConn(plan.Targets[0]).Do(t.Context(), &Request{Path: []byte("/")})
	if answer.Err == nil || !answer.Sent || seen.Load() != 1 {
		t.Errorf("answer %+v after %d requests", answer, seen.Load())
	}
}

func TestClosedLoopCountsWhatEachServerSaw(t *testing.T) {
	var good, bad atomic.Int64
	plan := planFor(t,
		func(http.ResponseWriter, *http.Request) { good.Add(1) },
		func(w http.ResponseWriter, _ *http.Request) { bad.Add(1); w.WriteHeader(http.StatusTooManyRequests) })
	plan.Requests = 5000
	result := must(Run(t.Context(), plan))
	if result.Requests != 5000 || good.Load() == 0 || bad.Load() == 0 || result.Errors != bad.Load() || result.Failures["429"] != bad.Load() {
		t.Errorf("servers saw %d and %d; result %+v %v", good.Load(), bad.Load(), result.Totals, result.Failures)
	}
	if got := result.Rate * result.Seconds; int64(got+0.5) != good.Load() {
		t.Errorf("the rate stands for %.1f requests, but %d succeeded", got, good.Load())
	}
}

// A generator that waited for the stall would see one slow request in 500, and a quick p90.
func TestOpenLoopChargesAStallToAllItHeldUp(t *testing.T) {
	var once sync.Once
	plan := planFor(t, func(http.ResponseWriter, *http.Request) { once.Do(func() { time.Sleep(400 * time.Millisecond) }) })
	plan.Connections, plan.Rate, plan.Duration = 1, 1000, 500*time.Millisecond
	result := must(Run(t.Context(), plan))
	if result.Requests != 500 || result.Latency.P90 < 340 || result.Latency.P50 < 140 {
		t.Errorf("got %+v", result.Totals)
	}
	if first := result.Timeline[0]; first.Rate != 0 {
		t.Errorf("the timeline hides the stall: %+v", first)
	}
}

func TestOpenLoopSendsNothingEarly(t *testing.T) {
	var seen atomic.Int64
	began := time.Now()
	plan := planFor(t, func(http.ResponseWriter, *http.Request) {
		if n := seen.Add(1); time.Since(began) < time.Duration(n-1)*time.Millisecond {
			t.Errorf("request %d came after %s", n, time.Since(began))
		}
	})
	plan.Rate, plan.Duration = 1000, 300*time.Millisecond
	if result := must(Run(t.Context(), plan)); result.Requests != 300 || result.Lateness == nil {
		t.Errorf("got %+v", result)
	}
}

func TestOpenLoopCountsWhatItCouldNotSend(t *testing.T) {
	var seen atomic.Int64
	plan := planFor(t, func(http.ResponseWriter, *http.Request) { seen.Add(1); time.Sleep(100 * time.Millisecond) })
	plan.Connections, plan.Rate, plan.Duration = 1, 1000, 100*time.Millisecond
	result := must(Run(t.Context(), plan))
	if result.Requests != 100 || result.Failures[NotSent] != 100-seen.Load() || result.Latency.P50 < 990 {
		t.Errorf("the server saw %d; result %+v %v", seen.Load(), result.Totals, result.Failures)
	}
}

func TestCancelEndsWaitsForAnswersAndForTheSchedule(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	plan := planFor(t, func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() })
	plan.Rate, plan.Duration = 0.001, time.Hour
	if _, err := Run(ctx, plan); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

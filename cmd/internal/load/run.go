// Package load sends HTTP requests as fast as a server answers them, or on a
// fixed schedule, and measures what comes back. It is light enough to share a
// small machine with the server. On a schedule, a request's latency runs from
// when it was due, so a stall counts against every request that it held up.
package load

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// NotSent is the failure of requests that were due, but found no free connection before the run ended.
const NotSent = "not_sent"

const (
	// overtime is how long after its end a schedule may still catch up.
	overtime = time.Second
	// redialPause keeps a connection to a dead server from spinning.
	redialPause      = 50 * time.Millisecond
	progressInterval = 250 * time.Millisecond
)

// Source makes the requests of one connection and judges their answers.
type Source interface {
	// Next fills in a request whose Path and Body are empty.
	Next(request *Request)
	// Done is told what came of that request. It returns the kind of failure, or "" for a success.
	Done(answer Answer) string
}

// Plan describes one run.
type Plan struct {
	// Targets share the connections evenly.
	Targets     []Target
	Connections int
	Duration    time.Duration
	// Requests, if set, ends the run early once so many were sent.
	Requests int64
	// Rate is requests a second in all. At 0 each connection sends as soon as it has its answer.
	Rate float64
	// Source is called once for each connection.
	Source func() Source
	// Progress, if set, is called a few times a second.
	Progress func(Progress)
}

// Progress is how far a run has come.
type Progress struct {
	Elapsed  time.Duration
	Requests int64
	Errors   int64
}

type run struct {
	Plan
	start    time.Time
	sent     atomic.Int64
	schedule *schedule
	recorder *recorder
}

// Run carries out the plan and waits for the last answer. It stops at once, with the cause, when ctx ends.
func Run(ctx context.Context, plan Plan) (Result, error) {
	conns := make([]*Conn, plan.Connections)
	var group sync.WaitGroup
	for i := range conns {
		conns[i] = NewConn(plan.Targets[i%len(plan.Targets)])
		defer conns[i].Close()
		// A connection that fails here fails again in the run, where it is counted.
		group.Go(func() { _ = conns[i].open(ctx) })
	}
	group.Wait()

	sources := make([]Source, len(conns))
	for i := range sources {
		sources[i] = plan.Source()
	}
	r := &run{Plan: plan, recorder: newRecorder(plan.Duration), start: time.Now()}
	if plan.Rate > 0 {
		var err error
		if r.schedule, err = newSchedule(r.start, plan.Rate, plan.Duration); err != nil {
			return Result{}, err
		}
		defer r.schedule.timer.close()
		defer context.AfterFunc(ctx, r.schedule.timer.close)()
	}
	for i, conn := range conns {
		group.Go(func() { r.drive(ctx, conn, sources[i]) })
	}
	r.await(&group)
	if ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}
	return r.result(), nil
}

func (r *run) drive(ctx context.Context, conn *Conn, source Source) {
	var request Request
	for ctx.Err() == nil {
		request.Path, request.Body = request.Path[:0], request.Body[:0]
		source.Next(&request)
		began, ok := r.turn()
		if !ok {
			return
		}
		answer := conn.Do(ctx, &request)
		ended := time.Since(r.start)
		r.recorder.record(request.Operation, source.Done(answer), began, ended)
		if !answer.Sent {
			time.Sleep(redialPause)
		}
	}
}

// turn waits until a request may go, and returns the time from which its latency counts.
func (r *run) turn() (began time.Duration, ok bool) {
	if r.Requests > 0 && r.sent.Add(1) > r.Requests {
		return 0, false
	}
	if r.schedule != nil {
		return r.schedule.take()
	}
	began = time.Since(r.start)
	return began, began < r.Duration
}

func (r *run) await(group *sync.WaitGroup) {
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()
	for ticks := time.Tick(progressInterval); ; {
		select {
		case <-done:
			return
		case <-ticks:
			if r.Progress != nil {
				r.Progress(r.recorder.progress(time.Since(r.start)))
			}
		}
	}
}

func (r *run) result() Result {
	elapsed := time.Since(r.start)
	if r.schedule == nil {
		return r.recorder.result(elapsed)
	}
	if r.Requests == 0 {
		// What was never sent has waited at least until now. To leave it out would flatter the server.
		for due := range r.schedule.remaining {
			r.recorder.record(NotSent, NotSent, due, elapsed)
		}
		elapsed = max(elapsed, r.Duration)
	}
	result := r.recorder.result(elapsed)
	result.Lateness = new(summarize(r.schedule.lateness))
	return result
}

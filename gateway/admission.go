package gateway

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/gateway/api"
)

const (
	// transferTimeout is how long a client may take to send a request, or to take an answer.
	transferTimeout = 30 * time.Second
	// Bodies and answers up to small are bounded by the number of connections; larger ones share a budget.
	small        = 32 << 10
	bodyBudget   = 64 << 20
	answerBudget = 128 << 20
	// budgetWait lets a burst of large requests queue briefly before any is refused.
	budgetWait = time.Second
	maxLong    = 32
)

// admission bounds what the gateway has in hand, so that overload is refused at once and memory stays flat.
type admission struct {
	active          [endless + 1]atomic.Int64
	limits          [endless + 1]int64
	bodies, answers *semaphore.Weighted
}

func newAdmission(limits config.Limits) *admission {
	return &admission{
		limits: [...]int64{brief: int64(limits.MaxRequests), long: maxLong, endless: int64(limits.MaxConnections) / 2},
		bodies: semaphore.NewWeighted(bodyBudget), answers: semaphore.NewWeighted(answerBudget),
	}
}

// held is what a request must give back.
type held struct {
	entered                bool
	bodyBytes, answerBytes int64
}

func overloaded(what string) error {
	return fault.New(fault.Unavailable, "the gateway is overloaded with %s; retry later, or add gateways", what)
}

// enter counts a request as being worked on. Time spent on a slow client's
// body or answer is not counted, so such clients cannot crowd out the rest.
func (r *request) enter() error {
	a := r.g.admission
	if r.entered = true; a.active[r.pace].Add(1) > a.limits[r.pace] {
		return overloaded("requests")
	}
	return nil
}

// holdTime is how long a request may wait for Redis. Those held for a failing
// shard get half of the places, so that the rest still reach the other shards.
func (g *Gateway) holdTime() time.Duration {
	const crowdedHold = 250 * time.Millisecond
	if a := g.admission; a.active[brief].Load() > a.limits[brief]/2 && g.store.Troubled() {
		return min(crowdedHold, g.cfg.Limits.RequestTimeout)
	}
	return g.cfg.Limits.RequestTimeout
}

func (r *request) leave() {
	if r.entered {
		r.entered = false
		r.g.admission.active[r.pace].Add(-1)
	}
}

func (r *request) release() {
	if r.leave(); r.cancel != nil {
		r.cancel()
	}
	if r.bodyBytes > 0 {
		r.g.admission.bodies.Release(r.bodyBytes)
	}
	_ = r.reserve(0)
}

func acquire(budget *semaphore.Weighted, bytes int64) bool {
	if budget.TryAcquire(bytes) {
		return true
	}
	ctx, cancel := context.WithTimeout(context.Background(), budgetWait)
	defer cancel()
	return budget.Acquire(ctx, bytes) == nil
}

// reserve sets how many bytes the request's answer may hold.
func (r *request) reserve(bytes int) error {
	want := min(int64(bytes), answerBudget/2)
	if want <= small {
		want = 0
	}
	if more := want - r.answerBytes; more < 0 {
		r.g.admission.answers.Release(-more)
	} else if more > 0 && !acquire(r.g.admission.answers, more) {
		return overloaded("large answers")
	}
	r.answerBytes = want
	return nil
}

// expect reserves room for a list whose entries may each have full metadata.
func (r *request) expect(entries int) error {
	if entries <= 32 {
		return nil
	}
	return r.reserve(entries * board.MaxMetadata)
}

// readBody takes budget only as bytes arrive, so a stalled upload holds no more than it has sent.
func (r *request) readBody() error {
	declared := r.c.Request.ContentLength
	tooLarge := func() error {
		return fault.New(fault.BodyTooLarge, "the body is over the limit of %d MiB", api.MaxBody>>20)
	}
	if declared > api.MaxBody {
		return tooLarge()
	}
	// One byte more than declared shows the end without a second buffer.
	limit := api.MaxBody + 1
	if declared > 0 {
		limit = int(declared) + 1
	}
	for r.body = make([]byte, 0, min(limit, small)); ; {
		n, err := r.c.Request.Body.Read(r.body[len(r.body):cap(r.body)])
		switch r.body = r.body[:len(r.body)+n]; {
		case len(r.body) > api.MaxBody:
			return tooLarge()
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return invalid("the body did not arrive whole: %v", err)
		case len(r.body) == cap(r.body):
			more := min(len(r.body), limit-len(r.body))
			if !acquire(r.g.admission.bodies, int64(more)) {
				return overloaded("large bodies")
			}
			r.body, r.bodyBytes = slices.Grow(r.body, more), r.bodyBytes+int64(more)
		}
	}
}

package gateway

import (
	"sync/atomic"
	"time"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/config"
)

const (
	// stallTimeout is how long a body that holds budget may pause.
	stallTimeout = 5 * time.Second
	maxLong      = 32
)

// admission bounds what the gateway has in hand, so that overload is refused at once and memory stays flat.
type admission struct {
	active [endless + 1]atomic.Int64
	limits [endless + 1]int64
	// Refreshes wait for Redis alone, so no slow client can keep the cache from being filled.
	bodies, answers, refreshes *budget
}

func newAdmission(limits config.Limits) *admission {
	return &admission{
		limits:    [...]int64{brief: int64(limits.MaxRequests), long: maxLong, endless: int64(limits.MaxConnections) / 2},
		bodies:    newBudget("bodies", 16<<20, 32<<20, limits.MaxRequests),
		answers:   newBudget("answers", 64<<20, 48<<20, limits.MaxRequests),
		refreshes: newBudget("refreshes", 32<<20, 24<<20, limits.MaxRequests),
	}
}

// held is what a request must give back.
type held struct {
	entered              bool
	bodyRoom, answerRoom claim
}

// overloaded counts and words a refusal. what must be a constant, since it is a metric's label.
func (g *Gateway) overloaded(what string) error {
	g.metrics.shed.WithLabelValues(what).Inc()
	return fault.New(fault.Unavailable, "the gateway is overloaded with %s; retry later, or add gateways", what)
}

var paceNames = [...]string{brief: "requests", long: "long requests", endless: "live streams"}

// enter counts a request as being worked on. Time spent on a slow client's
// body or answer is not counted, so such clients cannot crowd out the rest.
func (r *request) enter() error {
	a := r.g.admission
	if r.entered = true; a.active[r.pace].Add(1) > a.limits[r.pace] {
		r.leave()
		return r.g.overloaded(paceNames[r.pace])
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
	r.bodyRoom.shrink(0)
	r.answerRoom.shrink(0)
}

// reserve sets how many bytes the request's answer may hold.
func (r *request) reserve(bytes int) error {
	if !r.answerRoom.resize(r.g.admission.answers, bytes, true) {
		return r.g.overloaded("large answers")
	}
	return nil
}

// expect reserves room for a list whose entries may each have full metadata.
func (r *request) expect(entries int) error {
	if entries <= 32 {
		return nil
	}
	return r.reserve(entries * board.MaxMetadata)
}

// handOver ends the work on a request, so that only its answer stays charged while the client takes it.
func (r *request) handOver(bytes int) error {
	r.leave()
	r.body = nil
	r.bodyRoom.shrink(0)
	switch {
	case bytes <= small && r.answerRoom.bytes == 0:
	case !r.writes:
		return r.reserve(bytes)
	case !r.answerRoom.resize(r.g.admission.answers, bytes, false):
		// The write has happened and cannot be refused, but its answer may not linger.
		r.allowWrite(time.Now().Add(budgetWait))
	}
	return nil
}

// refreshing reserves room for a read that fills the cache.
func (g *Gateway) refreshing(entries int) (room claim, err error) {
	if !room.resize(g.admission.refreshes, entries*board.MaxMetadata, true) {
		err = g.overloaded("cache refreshes")
	}
	return room, err
}

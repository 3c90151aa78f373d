package shard

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rankgate/rankgate/board/fault"
)

const (
	// Both are weights. maxBatch keeps one script near a few milliseconds of Redis time,
	// and maxQueued the wait near a second, with room for the heaviest request.
	maxBatch  = 400
	maxQueued = 100_000
)

// committer groups the writes of concurrent callers into batches.
//
// A partition has at most one batch of ours under way, and remembers the
// sequence number and reply of the last. So a batch sent again is answered from
// memory, and one that we gave up on cannot land after its successor.
type committer struct {
	// writer names this process in tokens.
	writer   string
	sequence atomic.Uint64
	queued   atomic.Int64

	mu     sync.Mutex
	queues map[partition]*queue
}

// queue holds a partition's waiting shares. It exists while it has any, and is
// then always in a lane, in flight or pausing between attempts.
type queue struct {
	store     *Store
	partition partition
	waiting   []*share
	// batch is in flight, or may have run and must be sent again as it was.
	batch    *batch
	attempts int
	lastErr  error
}

func (s *Store) enqueue(sh *share) {
	c := &s.commits
	c.mu.Lock()
	if owner := s.topology.Load().owner(slotOf(sh.partition.tag)); sh.scores && owner != nil && owner.refusal != nil {
		sh.settle("", s.giveUp(fault.NotApplied, owner.refusal))
		c.mu.Unlock()
		return
	}
	q, busy := c.queues[sh.partition]
	if !busy {
		q = &queue{store: s, partition: sh.partition}
		c.queues[sh.partition] = q
	}
	sh.queue, q.waiting = q, append(q.waiting, sh)
	c.mu.Unlock()
	if !busy {
		q.dispatch()
	}
}

func (q *queue) dispatch() { q.store.dispatch(q, q.partition.tag, write) }

// withdraw settles a share whose caller cannot wait any longer.
func (s *Store) withdraw(sh *share) {
	s.commits.mu.Lock()
	defer s.commits.mu.Unlock()
	if sh.settled {
		return
	}
	q := sh.queue
	at := slices.Index(q.waiting, sh)
	if at >= 0 {
		q.waiting = slices.Delete(q.waiting, at, at+1)
	}
	sh.settle("", s.giveUp(writeCode(at < 0), cmp.Or(q.lastErr, errSlow)))
}

func (sh *share) settle(outcomes string, err error) {
	if !sh.settled {
		sh.settled, sh.outcomes, sh.err = true, outcomes, err
		close(sh.done)
	}
}

func settled(sh *share) bool { return sh.settled }

func (q *queue) command() *command {
	c := &q.store.commits
	c.mu.Lock()
	if q.batch != nil && !slices.ContainsFunc(q.batch.shares, func(sh *share) bool { return !sh.settled }) {
		q.batch = nil
	}
	if q.batch == nil {
		if len(q.waiting) == 0 {
			delete(c.queues, q.partition)
			c.mu.Unlock()
			return nil
		}
		q.batch, q.waiting = takeBatch(q.waiting)
		q.batch.sequence = c.sequence.Add(1)
	} else if q.store.opts.Sabotage.NoTokens {
		q.batch.sequence = c.sequence.Add(1)
	}
	b := q.batch
	c.mu.Unlock()
	return q.store.pack(b)
}

func (q *queue) finish(reply any, err error) {
	s := q.store
	s.commits.mu.Lock()
	pause := time.Duration(0)
	if err == nil {
		q.attempts, q.lastErr = 0, nil
		q.answered(reply)
	} else if q.failed(err) {
		pause = s.backoff(err, q.attempts)
		q.attempts++
	}
	idle := q.batch == nil && len(q.waiting) == 0
	if idle || s.life.Err() != nil {
		delete(s.commits.queues, q.partition)
		idle = true
	}
	s.commits.mu.Unlock()
	if idle {
		return
	}
	if err == nil {
		q.dispatch()
	} else {
		time.AfterFunc(pause, q.dispatch)
	}
}

// The results of commit.lua that apply nothing.
const (
	replyStale = 1
	replyWiden = 2
)

func (q *queue) answered(reply any) {
	b := q.batch
	if integer(reply) == replyWiden && !b.wide {
		b.wide = true
		q.release()
		return
	}
	q.batch = nil
	outcomes, applied := reply.(string)
	if applied {
		outcomes = outcomes[sequenceSize:]
		q.store.opts.OnBatch(b.size)
	}
	for _, sh := range b.shares {
		switch {
		case applied:
			size := outcomesSize(outcomes, sh.changes)
			sh.settle(outcomes[:size], nil)
			outcomes = outcomes[size:]
		case integer(reply) == replyStale:
			sh.settle("", ErrStale)
		default:
			sh.settle("", q.store.giveUp(fault.OutcomeUnknown, errRerouted))
		}
	}
}

// failed handles an attempt's error, and reports whether another should follow.
func (q *queue) failed(err error) bool {
	f, b := classify(err), q.batch
	q.lastErr = err
	if b == nil {
		return true
	}
	b.mayHaveRun = b.mayHaveRun || f.mayHaveRun
	if !f.passing {
		q.batch = nil
		for _, sh := range b.shares {
			sh.settle("", q.store.giveUp(writeCode(b.mayHaveRun), err))
		}
		return false
	}
	q.release()
	return true
}

// release returns the shares of a batch that surely did not run to the queue,
// where a caller who gives up can be told so.
func (q *queue) release() {
	b := q.batch
	if b.mayHaveRun {
		return
	}
	for _, sh := range b.shares {
		sh.wide = b.wide
	}
	q.batch, q.waiting = nil, append(slices.DeleteFunc(b.shares, settled), q.waiting...)
}

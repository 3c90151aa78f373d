package gateway

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// Bodies and answers up to small are bounded by the number of connections; larger ones share a budget.
	small = 32 << 10
	// Those up to ordinary have a pool of their own, which a flood of the largest cannot drain.
	ordinary = 1 << 20
	// budgetWait lets a burst queue briefly before any of it is refused.
	budgetWait = time.Second
	// largeWaiters keeps those who queue for much from taking every request's place.
	largeWaiters = 128
)

// budget bounds the bytes that one kind of work holds.
type budget struct {
	name            string
	ordinary, large pool
}

type pool struct {
	room             *semaphore.Weighted
	size, maxWaiters int64
	used, waiters    atomic.Int64
}

func newBudget(name string, ordinaryBytes, largeBytes int64, maxRequests int) *budget {
	waiters := int64(maxRequests+1) / 2
	return &budget{
		name:     name,
		ordinary: pool{room: semaphore.NewWeighted(ordinaryBytes), size: ordinaryBytes, maxWaiters: waiters},
		large:    pool{room: semaphore.NewWeighted(largeBytes), size: largeBytes, maxWaiters: min(waiters, largeWaiters)},
	}
}

func (p *pool) take(bytes int64, wait bool) (taken bool) {
	if taken = p.room.TryAcquire(bytes); !taken && wait {
		if p.waiters.Add(1) <= p.maxWaiters {
			ctx, cancel := context.WithTimeout(context.Background(), budgetWait)
			taken = p.room.Acquire(ctx, bytes) == nil
			cancel()
		}
		p.waiters.Add(-1)
	}
	if taken {
		p.used.Add(bytes)
	}
	return taken
}

// claim is a share of a budget.
type claim struct {
	pool  *pool
	bytes int64
}

// resize makes the claim cover so many bytes, or reports that there is no room and leaves it as it was.
func (c *claim) resize(b *budget, bytes int, wait bool) bool {
	want := int64(bytes)
	if want <= small {
		want = 0
	}
	if want <= c.bytes {
		c.shrink(want)
		return true
	}
	p := &b.ordinary
	if want > ordinary {
		p, want = &b.large, min(want, b.large.size)
	}
	more := want
	if p == c.pool {
		more -= c.bytes
	}
	if !p.take(more, wait) {
		return false
	}
	if p != c.pool {
		c.shrink(0)
	}
	c.pool, c.bytes = p, want
	return true
}

func (c *claim) shrink(to int64) {
	if freed := c.bytes - to; freed > 0 {
		c.pool.used.Add(-freed)
		c.pool.room.Release(freed)
		c.bytes = to
	}
}

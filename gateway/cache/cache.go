// Package cache absorbs storms of identical reads. However many callers ask,
// a value is loaded once per TTL, and memory is bounded.
package cache

import (
	"errors"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/singleflight"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/config"
)

const (
	// patience is how long a refresh may take before an expired value is served in its place.
	patience = 500 * time.Millisecond
	// overhead is charged for each value, so that many small ones are bounded too.
	overhead = 256
)

// Value is anything that knows its size in bytes.
type Value interface{ Size() int }

// Cache holds values for a little under its TTL.
type Cache struct {
	cfg     config.Cache
	items   *otter.Cache[string, *item]
	flights singleflight.Group

	Hits, Misses atomic.Uint64
}

type item struct {
	value   Value
	expires time.Time
	version uint64
	// failing is true once a refresh has failed or dragged on.
	failing atomic.Bool
}

// New returns an empty cache.
func New(cfg config.Cache) *Cache {
	return &Cache{cfg: cfg, items: otter.Must(&otter.Options[string, *item]{
		MaximumWeight:    uint64(max(cfg.MaxBytes, 1)),
		Weigher:          func(key string, it *item) uint32 { return uint32(overhead + len(key) + it.value.Size()) },
		ExpiryCalculator: otter.ExpiryWriting[string, *item](cfg.TTL + cfg.MaxStale + time.Second),
	})}
}

// Close stops the cache's housekeeping.
func (c *Cache) Close() { c.items.StopAllGoroutines() }

// Get returns the value under key, loading it if it has expired. If the load
// is unavailable or slow, the expired value is returned as stale for up to MaxStale.
// The load serves every caller and may outlive this one, so it must bring its own deadline.
func (c *Cache) Get(key string, load func() (Value, error)) (value Value, stale bool, err error) {
	old, found := c.items.GetIfPresent(key)
	if found && time.Now().Before(old.expires) {
		c.Hits.Add(1)
		return old.value, false, nil
	}
	usable := func() bool { return found && time.Since(old.expires) < c.cfg.MaxStale }
	loaded := false
	flight := c.flights.DoChan(key, func() (any, error) {
		began := time.Now()
		if it, found := c.items.GetIfPresent(key); found && began.Before(it.expires) {
			return it.value, nil
		}
		loaded = true
		c.Misses.Add(1)
		value, err := load()
		if err == nil {
			// Jitter keeps pages and gateways from refreshing in step. The TTL
			// runs from the start of the load, unless that would leave none of it.
			life := c.cfg.TTL - rand.N(c.cfg.TTL/10+1)
			c.items.Set(key, &item{value: value, expires: began.Add(max(life, time.Since(began)+life/2))})
		} else if !errors.Is(err, fault.Unavailable) {
			c.items.Invalidate(key)
		}
		return value, err
	})
	var impatient <-chan time.Time
	if usable() {
		if old.failing.Load() {
			return old.value, true, nil
		}
		impatient = time.After(patience)
	}
	for {
		select {
		case result := <-flight:
			if err = result.Err; err == nil {
				if !loaded {
					c.Hits.Add(1)
				}
				return result.Val.(Value), false, nil
			}
			if !errors.Is(err, fault.Unavailable) || !usable() {
				return nil, false, err
			}
		case <-impatient:
			if !usable() {
				continue
			}
		}
		old.failing.Store(true)
		return old.value, true, nil
	}
}

// Derive returns a value that is built once for each version of what it is made from.
func (c *Cache) Derive(key string, version uint64, build func() Value) Value {
	if it, found := c.items.GetIfPresent(key); found && it.version == version {
		return it.value
	}
	value, _, _ := c.flights.Do(key+strconv.FormatUint(version, 36), func() (any, error) {
		it, found := c.items.GetIfPresent(key)
		if !found || it.version != version {
			it = &item{value: build(), version: version}
			c.items.Set(key, it)
		}
		return it.value, nil
	})
	return value.(Value)
}

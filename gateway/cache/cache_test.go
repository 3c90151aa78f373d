package cache

import (
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/config"
)

type sized int

func (s sized) Size() int { return int(s) }

// inBubble runs a test on a fake clock.
func inBubble(t *testing.T, test func(*testing.T, *Cache)) {
	synctest.Test(t, func(t *testing.T) {
		c := New(config.Default().Cache)
		defer c.Close()
		test(t, c)
	})
}

func TestStormLoadsOncePerTTL(t *testing.T) {
	inBubble(t, func(t *testing.T, c *Cache) {
		var loads atomic.Int64
		var callers sync.WaitGroup
		for range 100 {
			callers.Go(func() {
				for end := time.Now().Add(10 * time.Second); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
					if _, stale, err := c.Get("top", func() (Value, error) {
						time.Sleep(20 * time.Millisecond)
						return sized(loads.Add(1)), nil
					}); stale || err != nil {
						t.Errorf("stale %v, error %v", stale, err)
					}
				}
			})
		}
		if callers.Wait(); loads.Load() < 10 || loads.Load() > 12 {
			t.Errorf("%d loads in 10 s at a jittered TTL of 1 s", loads.Load())
		}
	})
}

func TestStaleIsMarkedAndBounded(t *testing.T) {
	inBubble(t, func(t *testing.T, c *Cache) {
		down := func() (Value, error) { return nil, fault.New(fault.Unavailable, "down") }
		_, _, _ = c.Get("top", func() (Value, error) { return sized(1), nil })
		time.Sleep(2 * time.Second)
		if value, stale, err := c.Get("top", down); value != sized(1) || !stale || err != nil {
			t.Errorf("just expired: got %v, stale %v, %v", value, stale, err)
		}
		time.Sleep(30 * time.Second)
		if _, _, err := c.Get("top", down); !errors.Is(err, fault.Unavailable) {
			t.Errorf("past max_stale: got %v", err)
		}
		if value, stale, _ := c.Get("top", func() (Value, error) { return sized(2), nil }); value != sized(2) || stale {
			t.Errorf("after recovery: got %v, stale %v", value, stale)
		}
	})
}

func TestSlowRefreshOutlivesItsCaller(t *testing.T) {
	inBubble(t, func(t *testing.T, c *Cache) {
		_, _, _ = c.Get("top", func() (Value, error) { return sized(1), nil })
		time.Sleep(2 * time.Second)
		slow := func() (Value, error) { time.Sleep(3 * time.Second); return sized(2), nil }
		if value, stale, _ := c.Get("top", slow); value != sized(1) || !stale {
			t.Errorf("during the refresh: got %v, stale %v", value, stale)
		}
		time.Sleep(3*time.Second - patience + time.Millisecond)
		if value, stale, _ := c.Get("top", slow); value != sized(2) || stale {
			t.Errorf("after it: got %v, stale %v", value, stale)
		}
	})
}

func TestMemoryIsBounded(t *testing.T) {
	c := New(config.Default().Cache)
	defer c.Close()
	for i := range 1000 {
		c.Derive(strconv.Itoa(i), 1, func() Value { return sized(1 << 20) })
	}
	if c.items.CleanUp(); c.items.WeightedSize() > uint64(c.cfg.MaxBytes) {
		t.Errorf("the cache holds %d bytes", c.items.WeightedSize())
	}
}

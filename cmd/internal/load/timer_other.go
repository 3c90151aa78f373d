//go:build !linux

package load

import (
	"context"
	"time"
)

// timer sleeps on Go's timers, which kqueue keeps to well under a millisecond.
type timer struct {
	closed <-chan struct{}
	close  func()
}

func newTimer() (*timer, error) {
	ctx, cancel := context.WithCancel(context.Background())
	return &timer{closed: ctx.Done(), close: cancel}, nil
}

// sleep reports false once the timer is closed.
func (t *timer) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-t.closed:
		return false
	}
}

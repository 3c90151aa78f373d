package gateway

import (
	"context"
	"sync/atomic"
	"time"
)

// deadlines lets requests that arrive together share one timer, which costs as much as the rest of a rank lookup.
type deadlines struct{ latest atomic.Pointer[deadline] }

type deadline struct {
	ctx  context.Context //nolint:containedctx // shared on purpose
	hold time.Duration
	made time.Time
	// cancel is never called: the context ends by itself, and others may still be using it.
	cancel context.CancelFunc
}

// after returns a context that ends after hold, or up to a hundredth sooner.
func (d *deadlines) after(hold time.Duration) context.Context {
	if latest := d.latest.Load(); latest != nil && latest.hold == hold && time.Since(latest.made) < hold/100 {
		return latest.ctx
	}
	next := &deadline{hold: hold, made: time.Now()}
	next.ctx, next.cancel = context.WithTimeout(context.Background(), hold)
	d.latest.Store(next)
	return next.ctx
}

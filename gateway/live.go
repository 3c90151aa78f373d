package gateway

import (
	"net/http"
	"time"

	"github.com/rankgate/rankgate/gateway/front"
)

const (
	livePoll      = 200 * time.Millisecond
	liveHeartbeat = 15 * time.Second
)

// live streams the top page whenever it changes. Each subscriber watches the
// cache on its own goroutine, so all share one refresh, and a slow one only
// misses pages that were out of date anyway.
func (g *Gateway) live(r *request) error {
	p, err := g.topPage(r, false)
	if err != nil {
		return err
	}
	r.c.Header("Content-Type", "text/event-stream")
	r.c.Header("Cache-Control", "no-store")
	r.c.Header("X-Accel-Buffering", "no") // nginx would hold events back
	ticker := time.NewTicker(livePoll)
	defer ticker.Stop()
	var shown string
	var sent time.Time
	for {
		var event [][]byte
		status := http.StatusOK
		switch {
		case err != nil:
			var body []byte
			if status, body = g.failure(err, false); shown != "error" || status != http.StatusServiceUnavailable {
				event, shown = [][]byte{[]byte("event: error\ndata: "), body, []byte("\n\n")}, "error"
			}
		case p.etag[0] != shown && r.reserve(len(p.body)) == nil: // without room it waits for a later round
			event, shown = [][]byte{[]byte("event: top\ndata: "), p.body, []byte("\n")}, p.etag[0]
		}
		if event == nil && time.Since(sent) > liveHeartbeat {
			event = [][]byte{[]byte(":\n\n")}
		}
		if event != nil {
			if sent = time.Now(); r.stream(event...) != nil {
				return nil
			}
		}
		_ = r.reserve(0)
		// Redis may come back; a deleted board will not.
		if status != http.StatusOK && status != http.StatusServiceUnavailable {
			return nil
		}
		select {
		case <-r.context().Done():
			return nil
		case <-ticker.C:
		}
		p, err = g.topPage(r, false)
	}
}

// stream sends part of an answer, giving up on a client that stops reading.
func (r *request) stream(parts ...[]byte) error {
	r.allowWrite(time.Now().Add(front.TransferTimeout))
	for _, part := range parts {
		if _, err := r.c.Writer.Write(part); err != nil {
			return err
		}
	}
	r.c.Writer.Flush()
	return nil
}

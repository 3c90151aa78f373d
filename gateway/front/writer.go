package front

import (
	"errors"
	"io"
	"net/http"
	"time"
)

// maxHeld is the most that is kept back from the client. A longer answer streams.
const maxHeld = 4 << 10

var errCutShort = errors.New("the answer was cut short")

// writer is the handler's http.ResponseWriter.
type writer struct {
	*exchange
	header http.Header
	status int
	held   []byte
	// streaming is true once the headers are with fasthttp. sink is then the client, or nil if it wants no more.
	streaming bool
	sink      io.Writer
	sent      int64
	aborted   bool
	// timed is true once the answer has a deadline.
	timed bool
}

func (w *writer) reset() {
	clear(w.header)
	w.status, w.held, w.streaming, w.sink, w.timed = http.StatusOK, w.held[:0], false, nil, false
}

func (w *writer) Header() http.Header { return w.header }

func (w *writer) WriteHeader(status int) { w.status = status }

func (w *writer) Write(p []byte) (int, error) {
	if len(w.held)+len(p) <= maxHeld && (w.sink != nil || !w.streaming) {
		w.held = append(w.held, p...)
		return len(p), nil
	}
	w.Flush()
	return w.send(p)
}

func (w *writer) Flush() {
	if !w.streaming {
		w.streaming = true
		w.pause(false)
	}
	_, _ = w.send(w.held) // the next Write reports a failure
	w.held = w.held[:0]
}

func (w *writer) send(p []byte) (n int, err error) {
	if w.sink == nil {
		return 0, errCutShort
	}
	if len(p) > 0 {
		if n, err = w.sink.Write(p); err != nil {
			w.sink = nil
		}
		w.sent += int64(n)
	}
	return n, err
}

// These two serve http.ResponseController.

func (w *writer) SetReadDeadline(deadline time.Time) error { return w.call.SetReadDeadline(deadline) }

func (w *writer) SetWriteDeadline(deadline time.Time) error {
	w.timed = true
	return w.call.SetWriteDeadline(deadline)
}

// begin hands fasthttp the headers, and the body or the means to stream it.
func (w *writer) begin(finished bool) {
	if !w.timed {
		// Set this way, it also has fasthttp send each answer without waiting for a pipelined request.
		_ = w.SetWriteDeadline(time.Now().Add(TransferTimeout)) // if it fails, so does the write
	}
	response := &w.call.Response
	response.SetStatusCode(w.status)
	for name, values := range w.header {
		for _, value := range values {
			response.Header.Add(name, value)
		}
	}
	switch {
	case finished && w.aborted:
		w.guest.cut()
	case finished:
		response.SetBodyRaw(w.held)
	case w.header["Content-Length"] != nil:
		response.SetBodyStream((*stream)(w), response.Header.ContentLength())
	case w.call.Request.Header.IsHTTP11():
		response.SetBodyStream((*stream)(w), -1)
	default:
		// fasthttp would send chunks, which HTTP/1.0 lacks. There the body ends with the connection.
		response.Header.SetConnectionClose()
		if _, err := w.guest.Write(response.Header.Header()); err == nil && !w.call.IsHead() {
			_, _ = (*stream)(w).WriteTo(w.guest) // there is no way to tell of a failure
		}
		_, _ = (*stream)(w).Close(), w.guest.Close()
	}
}

// stream is a paused writer, as fasthttp takes a body.
type stream writer

func (*stream) SupportsBodyWriteTo() bool { return true }

func (*stream) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }

// WriteTo lets the handler finish. An error keeps fasthttp from ending the answer as if it were whole.
func (s *stream) WriteTo(sink io.Writer) (int64, error) {
	s.sink, s.sent = sink, 0
	s.resume()
	(*writer)(s).Flush()
	if s.streaming = false; s.sink == nil || s.aborted {
		return s.sent, errCutShort
	}
	return s.sent, nil
}

// Close lets the handler finish if its body was never asked for.
func (s *stream) Close() error {
	if s.streaming {
		s.resume()
	}
	return nil
}

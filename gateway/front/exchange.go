package front

import (
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"os"
	"runtime/debug"
	"time"

	"github.com/valyala/fasthttp"
)

// exchange takes a connection's requests to the handler, one at a time.
//
// fasthttp sends an answer only once its own handler has returned. So ours runs
// in a coroutine, which pauses for that to happen when its answer must stream.
type exchange struct {
	guest  *guest
	server *Server
	// refusal, unless 0, is the status of the only answer still to give.
	refusal int
	// last is true if the connection ends with this answer.
	last bool

	call    *fasthttp.RequestCtx
	request *http.Request
	// values backs the request's headers.
	values []string
	body   body
	writer writer

	resume func() (finished, alive bool)
	pause  func(finished bool) bool
	retire func()
}

type exchangeKey struct{}

func newExchange(g *guest, s *Server) *exchange {
	x := &exchange{guest: g, server: s}
	x.request = (&http.Request{Header: http.Header{}, RemoteAddr: g.RemoteAddr().String()}).WithContext(context.WithValue(context.Background(), exchangeKey{}, x))
	x.writer = writer{exchange: x, header: http.Header{}}
	x.resume, x.retire = iter.Pull(func(pause func(bool) bool) {
		x.pause = pause
		for x.handle(); pause(true); {
			x.handle()
		}
	})
	return x
}

func (x *exchange) answer(call *fasthttp.RequestCtx) {
	if err := x.read(call); err != nil {
		x.refuse(call, err)
		return
	}
	x.run(call)
}

func (x *exchange) refuse(call *fasthttp.RequestCtx, cause error) {
	if !x.guest.spoke {
		// A connection that was opened in advance would take an answer for that of its first request.
		x.guest.cut()
		return
	}
	compact(&call.Request.Header)
	x.guest.unread.Store(true)
	x.refusal = http.StatusBadRequest
	if _, long := errors.AsType[*fasthttp.ErrSmallBuffer](cause); long || errors.Is(cause, errManyLines) {
		x.refusal = http.StatusRequestHeaderFieldsTooLarge
	} else if errors.Is(cause, os.ErrDeadlineExceeded) {
		x.refusal = http.StatusRequestTimeout
	}
	x.run(call)
}

func (x *exchange) run(call *fasthttp.RequestCtx) {
	x.call = call
	x.writer.reset()
	finished, _ := x.resume()
	if x.writer.begin(finished); x.last || x.refusal != 0 {
		call.SetConnectionClose()
	}
}

func (x *exchange) handle() {
	defer func() {
		cause := recover()
		if x.writer.aborted = cause != nil; cause != nil && cause != http.ErrAbortHandler { //nolint:errorlint // net/http compares it so
			x.server.Logger.Error("panic", "cause", cause, "stack", string(debug.Stack()))
		}
	}()
	if x.refusal != 0 {
		x.server.Refuse(&x.writer, x.request, x.refusal)
	} else {
		x.server.Handler.ServeHTTP(&x.writer, x.request)
	}
}

// Watch returns a context that ends when the request's client hangs up. Call it
// after reading the body and before writing. The connection takes no more requests.
func Watch(r *http.Request) (context.Context, context.CancelFunc) {
	x := r.Context().Value(exchangeKey{}).(*exchange)
	ctx, cancel := context.WithCancel(context.Background())
	x.last = true
	_ = x.call.SetReadDeadline(time.Time{}) // if it fails, so does the read
	go func() {
		_, _ = io.Copy(io.Discard, x.guest.Conn)
		cancel()
	}()
	return ctx, cancel
}

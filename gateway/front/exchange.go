package front

import (
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"net/url"
	"os"
	"runtime/debug"
	"strconv"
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

// readAhead is how much of a body fasthttp has waited for before it calls us.
const readAhead = 8 << 10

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
	allowWrite(call)
	x.refusal = http.StatusBadRequest
	if _, long := errors.AsType[*fasthttp.ErrSmallBuffer](cause); long {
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

// read fills in the request.
func (x *exchange) read(call *fasthttp.RequestCtx) (err error) {
	r, head := x.request, &call.Request.Header
	r.Method, r.Host, r.RequestURI = reuse(r.Method, head.Method()), reuse(r.Host, head.Host()), string(head.RequestURI())
	if r.URL, err = url.ParseRequestURI(r.RequestURI); err != nil {
		return err
	}
	clear(r.Header)
	n := 0
	for name, value := range head.All() {
		if len(x.values) == n {
			x.values = append(x.values, "", "")
		}
		x.values[n], x.values[n+1] = reuse(x.values[n], name), reuse(x.values[n+1], value)
		if earlier := r.Header[x.values[n]]; earlier != nil {
			r.Header[x.values[n]] = append(earlier, x.values[n+1])
		} else {
			r.Header[x.values[n]] = x.values[n+1 : n+2 : n+2]
		}
		n += 2
	}
	return x.openBody(call)
}

func (x *exchange) openBody(call *fasthttp.RequestCtx) error {
	r := x.request
	r.ContentLength, r.Body = int64(call.Request.Header.ContentLength()), http.NoBody
	if declared := r.Header[declaredLength]; declared != nil && call.Request.ConnectionClose() {
		r.ContentLength, _ = strconv.ParseInt(declared[0], 10, 64) // a client's own nonsense reads as 0
		return nil
	}
	// Besides -1 for chunks, fasthttp has -2 for no length at all.
	if r.ContentLength == 0 || r.ContentLength < -1 {
		r.ContentLength = 0
		x.guest.unread.Store(false)
		return nil
	}
	x.body = body{x.guest, call.RequestBodyStream(), r.ContentLength}
	if r.Body = &x.body; r.ContentLength < 0 || r.ContentLength > readAhead {
		return call.SetReadDeadline(time.Now().Add(TransferTimeout))
	}
	return nil
}

// reuse spares a copy of what a client sends with every request.
func reuse(earlier string, text []byte) string {
	if earlier == string(text) {
		return earlier
	}
	return string(text)
}

type body struct {
	guest  *guest
	stream io.Reader
	// owed is what is left of the declared length.
	owed int64
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.stream.Read(p)
	if b.owed -= int64(n); err == io.EOF && b.owed > 0 {
		// fasthttp takes a client's hanging up for the end of the body.
		return n, io.ErrUnexpectedEOF
	} else if err == io.EOF {
		b.guest.unread.Store(false)
	}
	return n, err
}

func (*body) Close() error { return nil }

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

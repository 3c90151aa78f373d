// Package front serves an http.Handler through fasthttp, which takes a fifth
// or more off the processor time of a request, against net/http.
//
// As under net/http, a long body arrives as the handler reads it, and a long
// answer blocks the handler while the client is slow. The handler must not keep
// the request after it returns.
package front

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	// TransferTimeout is how long a client may take to send a body, or to take an answer.
	TransferTimeout = 30 * time.Second
	headerTimeout   = 10 * time.Second
	idleTimeout     = 2 * time.Minute
	// MaxHeader bounds the request line and headers together.
	MaxHeader      = 16 << 10
	MaxHeaderLines = 100
	// writeBuffer lets a page of 100 entries leave in one system call.
	writeBuffer = 16 << 10
)

// Server is what to serve, and within which limits.
type Server struct {
	Handler http.Handler
	// Refuse answers what reaches no handler: 503 past MaxConnections, 431 past the limits on headers, 408 or 400.
	Refuse         func(w http.ResponseWriter, r *http.Request, status int)
	MaxConnections int
	// MaxBody is the longest that the handler takes. It is shown a longer one at once, as a length with no body.
	MaxBody int
	// Drain is how long a stop waits for the requests in hand.
	Drain  time.Duration
	Logger *slog.Logger
}

// Serve answers requests until ctx ends, and then finishes those it has accepted.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	open, closeAll := context.WithCancel(context.WithoutCancel(ctx))
	defer closeAll()
	server := &fasthttp.Server{
		Handler:        func(call *fasthttp.RequestCtx) { exchangeOf(call).answer(call) },
		ErrorHandler:   func(call *fasthttp.RequestCtx, err error) { exchangeOf(call).refuse(call, err) },
		HeaderReceived: s.headerReceived,
		ExpectHandler: func(call *fasthttp.RequestCtx) int {
			_ = call.Conn().SetWriteDeadline(time.Now().Add(TransferTimeout)) // if it fails, so does the write
			return http.StatusContinue
		},
		ConnState: func(conn net.Conn, state fasthttp.ConnState) { conn.(*guest).enter(state) },

		ReadTimeout:     headerTimeout,
		IdleTimeout:     idleTimeout,
		ReadBufferSize:  MaxHeader,
		WriteBufferSize: writeBuffer,
		Concurrency:     s.MaxConnections + 2*maxRefusals,
		// The pool's cleaner sleeps this long, and so outlives a stop by as much.
		MaxIdleWorkerDuration: 200 * time.Millisecond,

		StreamRequestBody:            true,
		DisablePreParseMultipartForm: true,
		NoDefaultServerHeader:        true,
		NoDefaultContentType:         true,
		LazyRequestTime:              true,
		CloseOnShutdown:              true,
		// What it logs is clients' mistakes, and would otherwise quote their keys.
		SecureErrorLogMessage: true,
		Logger:                slog.NewLogLogger(s.Logger.Handler(), slog.LevelDebug),
	}
	// The door closes first, so Serve returns even if it had not yet begun.
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	err := server.Serve(s.newDoor(open, listener))
	draining, cancel := context.WithTimeout(open, s.Drain)
	defer cancel()
	if late := server.ShutdownWithContext(draining); errors.Is(late, context.DeadlineExceeded) {
		s.Logger.Warn("closing the connections whose requests did not finish in time")
	}
	return err
}

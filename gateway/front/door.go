package front

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	// maxRefusals bounds the connections that are being told to come back later. Any more are just closed.
	maxRefusals    = 512
	refusalTimeout = time.Second
	lingerTimeout  = 5 * time.Second
	acceptPause    = 50 * time.Millisecond
)

// door lets in a bounded number of connections. It has the rest answered,
// where leaving them in the kernel's queue would keep them waiting in silence.
type door struct {
	net.Listener
	server *Server
	// open ends when every connection is to be cut.
	open             context.Context //nolint:containedctx // the server's own life
	inside, refusing chan struct{}
}

func (s *Server) newDoor(open context.Context, listener net.Listener) *door {
	return &door{listener, s, open, make(chan struct{}, s.MaxConnections), make(chan struct{}, maxRefusals)}
}

func (d *door) Accept() (net.Conn, error) {
	for {
		conn, err := d.Listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil, err
		} else if err != nil {
			// fasthttp would stop serving, though running out of descriptors passes.
			d.server.Logger.Warn("cannot accept a connection", "error", err)
			time.Sleep(acceptPause)
			continue
		}
		select {
		case d.inside <- struct{}{}:
			return d.admit(conn, d.inside), nil
		default:
		}
		select {
		case d.refusing <- struct{}{}:
			g := d.admit(conn, d.refusing)
			g.exchange.refusal = http.StatusServiceUnavailable
			time.AfterFunc(refusalTimeout, g.cut)
			return g, nil
		default:
			_ = conn.Close()
		}
	}
}

// guest is a client's connection.
type guest struct {
	net.Conn
	exchange *exchange
	cut      func()
	// spoke is true once the client has sent something.
	spoke bool
	// unread is true while a request is being answered, and some of it may still be on its way.
	unread atomic.Bool
}

func (d *door) admit(conn net.Conn, place chan struct{}) *guest {
	g := &guest{Conn: conn}
	g.exchange = newExchange(g, d.server)
	forget := context.AfterFunc(d.open, func() { _ = conn.Close() })
	g.cut = sync.OnceFunc(func() {
		forget()
		_ = conn.Close()
		<-place
	})
	return g
}

func exchangeOf(call *fasthttp.RequestCtx) *exchange { return call.Conn().(*guest).exchange }

func (g *guest) enter(state fasthttp.ConnState) {
	switch state {
	case fasthttp.StateActive:
		g.spoke = true
	case fasthttp.StateIdle:
		g.unread.Store(false)
	case fasthttp.StateClosed:
		g.exchange.retire()
	default:
	}
}

// Close first waits for a client who is still sending to hang up, since
// closing on unread bytes resets the connection and can lose the answer.
func (g *guest) Close() error {
	if conn, ok := g.Conn.(interface{ CloseWrite() error }); ok && g.unread.Load() {
		// If these fail, the client has left already.
		_ = conn.CloseWrite()
		_ = g.SetReadDeadline(time.Now().Add(lingerTimeout))
		_, _ = io.Copy(io.Discard, g.Conn)
	}
	g.cut()
	return nil
}

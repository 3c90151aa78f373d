package gateway

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// maxRefusals bounds the connections that are being told to come back later. Any more are just closed.
	maxRefusals    = 512
	refusalTimeout = time.Second
)

// door lets in a bounded number of connections. It answers the rest with 503,
// where leaving them in the kernel's queue would keep them waiting in silence.
type door struct {
	net.Listener
	g                *Gateway
	inside, refusing chan struct{}
}

func (g *Gateway) newDoor(listener net.Listener) *door {
	return &door{listener, g, make(chan struct{}, g.cfg.Limits.MaxConnections), make(chan struct{}, maxRefusals)}
}

func (d *door) Accept() (net.Conn, error) {
	for {
		conn, err := d.Listener.Accept()
		if err != nil {
			return nil, err
		}
		select {
		case d.inside <- struct{}{}:
			return &guest{Conn: conn, leave: sync.OnceFunc(func() { <-d.inside })}, nil
		default:
		}
		refusal := d.g.overloaded("connections")
		select {
		case d.refusing <- struct{}{}:
			go d.refuse(&guest{Conn: conn, leave: func() { <-d.refusing }}, refusal)
		default:
			_ = conn.Close()
		}
	}
}

// refuse ignores failures, all of which mean that the client has left or stalled.
func (d *door) refuse(conn *guest, refusal error) {
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(refusalTimeout))
	var method [4]byte
	if _, err := io.ReadFull(conn, method[:]); err != nil {
		return
	}
	status, body := d.g.failure(refusal, string(method[:]) != "GET ")
	_, _ = fmt.Fprintf(conn, "HTTP/1.1 %d %s\r\nContent-Type: application/json\r\nRetry-After: 1\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s",
		status, http.StatusText(status), len(body), body)
	_ = conn.CloseWrite()
}

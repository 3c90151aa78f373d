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
			return &guest{conn, sync.OnceFunc(func() { <-d.inside })}, nil
		default:
		}
		refusal := d.g.overloaded("connections")
		select {
		case d.refusing <- struct{}{}:
			go d.refuse(&guest{conn, func() { <-d.refusing }}, refusal)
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

// guest gives its place back when it closes.
type guest struct {
	net.Conn
	leave func()
}

func (c *guest) Close() error {
	defer c.leave()
	return c.Conn.Close()
}

// CloseWrite ends an answer that was sent while the request was still arriving; net/http calls it too.
// It waits for the client to hang up, since closing on unread bytes resets the connection and can lose the answer.
func (c *guest) CloseWrite() error {
	if conn, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		_ = conn.CloseWrite() // if it fails, so does the read
	}
	_ = c.SetReadDeadline(time.Now().Add(stallTimeout))
	_, err := io.Copy(io.Discard, c.Conn)
	return err
}

package gateway

import (
	"context"
	"io"
	"net"
	"time"
)

// guest is a client's connection. It gives its place back when it closes.
type guest struct {
	net.Conn
	leave func()
	// joining is true while the next write is to be held back in head.
	joining bool
	head    *[]byte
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

type guestKey struct{}

func withGuest(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, guestKey{}, conn)
}

// serverBuffer is the size of net/http's write buffer.
const serverBuffer = 4 << 10

// writeWhole sends a body that overflows net/http's buffer in one system call.
// net/http would send the first 4 KiB apart, which adds a third to the cost of a page.
func (r *request) writeWhole(body []byte) {
	c := r.c.Request.Context().Value(guestKey{}).(*guest)
	c.joining = true
	_, _ = r.c.Writer.Write(body) // these fail only when the client has left
	r.c.Writer.Flush()
	if c.joining = false; c.head != nil {
		_, _ = c.Write(nil)
	}
}

func (c *guest) Write(p []byte) (int, error) {
	switch {
	case c.joining && len(p) <= serverBuffer:
		c.joining, c.head = false, buffers.Get().(*[]byte)
		*c.head = append((*c.head)[:0], p...)
		return len(p), nil
	case c.head == nil:
		return c.Conn.Write(p)
	}
	parts := net.Buffers{*c.head, p}
	n, err := parts.WriteTo(c.Conn)
	written := max(int(n)-len(*c.head), 0)
	buffers.Put(c.head)
	c.head = nil
	return written, err
}

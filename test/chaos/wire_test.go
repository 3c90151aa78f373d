package chaos

import (
	"bytes"
	"context"
	"io"
	"net"
	"sync/atomic"
)

// wire stands between the gateways and Redis, and can lose the replies to writes.
type wire struct {
	through dialer
	// dropEvery loses the reply to each nth round trip of writes; 0 loses none.
	dropEvery      atomic.Int64
	trips, dropped atomic.Int64
}

func newWire(through dialer) *wire { return &wire{through: through} }

func (w *wire) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	conn, err := w.through(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	return &lossyConn{Conn: conn, wire: w}, nil
}

type lossyConn struct {
	net.Conn
	wire   *wire
	doomed bool
}

func (c *lossyConn) Write(data []byte) (int, error) {
	if every := c.wire.dropEvery.Load(); every > 0 && bytes.Contains(data, []byte(":token:")) {
		c.doomed = c.doomed || c.wire.trips.Add(1)%every == 0
	}
	return c.Conn.Write(data)
}

// Read waits for a doomed reply, so Redis has surely run the command, and
// breaks the connection. Every other time it lets the first half through.
func (c *lossyConn) Read(data []byte) (int, error) {
	n, err := c.Conn.Read(data)
	if !c.doomed || err != nil {
		return n, err
	}
	_ = c.Close()
	if c.wire.dropped.Add(1)%2 == 0 {
		return n / 2, nil
	}
	return 0, io.EOF
}

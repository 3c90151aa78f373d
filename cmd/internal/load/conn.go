package load

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/valyala/fasthttp"
	"golang.org/x/net/http/httpguts"
)

const (
	// answerTimeout is well past the 8 s for which a gateway holds a request while Redis fails.
	answerTimeout = 20 * time.Second
	dialTimeout   = 5 * time.Second
	// maxIdle is below the time after which servers and proxies drop a quiet connection.
	maxIdle   = 4 * time.Second
	maxAnswer = 64 << 20
)

// Target is one server.
type Target struct {
	// URL leaves out any credentials, so it is fit to show.
	URL string

	tls     *tls.Config
	address string
	prefix  string
	// headers is all that follows the path in every request.
	headers string
}

// NewTarget takes an http or https URL, and a bearer key unless that is empty.
func NewTarget(rawURL, key string) (Target, error) {
	u, err := url.Parse(rawURL)
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return Target{}, fmt.Errorf("%q is not a URL such as http://127.0.0.1:8080", rawURL)
	}
	if !httpguts.ValidHeaderFieldValue(key) {
		return Target{}, errors.New("the key holds a control character")
	}
	target := Target{
		address: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), u.Scheme)),
		prefix:  strings.TrimRight(u.EscapedPath(), "/"),
		headers: " HTTP/1.1\r\nHost: " + u.Host + "\r\n",
	}
	target.URL = u.Scheme + "://" + u.Host + target.prefix
	if key != "" {
		target.headers += "Authorization: Bearer " + key + "\r\n"
	}
	if u.Scheme == "https" {
		target.tls = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	return target, nil
}

// Request is a POST of JSON if it has a Body, and otherwise a GET.
type Request struct {
	// Operation is the name under which the request is counted.
	Operation string
	// Path is escaped already, and includes the query.
	Path []byte
	Body []byte
}

// Answer is what came of a Request. Body is valid until the connection's next request.
type Answer struct {
	Status int
	Body   []byte
	// Err is set when no whole answer arrived.
	Err error
	// Sent is false when the server cannot have seen the request.
	Sent bool
}

// Conn is one keep-alive connection that dials again when it must. It never repeats a request.
type Conn struct {
	target   Target
	socket   net.Conn
	release  func() bool
	in       *bufio.Reader
	out      []byte
	response fasthttp.Response
	renewed  time.Time
}

// NewConn returns a connection that is not yet open.
func NewConn(target Target) *Conn {
	conn := &Conn{target: target, in: bufio.NewReaderSize(nil, 32<<10)}
	conn.response.Header.DisableNormalizing()
	return conn
}

// open makes sure of a socket with a deadline. The end of ctx closes it.
func (c *Conn) open(ctx context.Context) error {
	// Moving a deadline is dear, so it is done at most once a second.
	age := time.Since(c.renewed)
	if c.socket != nil && age < time.Second {
		return nil
	}
	if c.socket == nil || age > maxIdle {
		c.Close()
		socket, err := c.target.dial(ctx)
		if err != nil {
			return err
		}
		c.socket = socket
		c.release = context.AfterFunc(ctx, func() { _ = socket.Close() })
		c.in.Reset(socket)
	}
	c.renewed = time.Now()
	return c.socket.SetDeadline(c.renewed.Add(answerTimeout))
}

func (t Target) dial(ctx context.Context) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: dialTimeout}
	if t.tls != nil {
		return (&tls.Dialer{NetDialer: dialer, Config: t.tls}).DialContext(ctx, "tcp", t.address)
	}
	return dialer.DialContext(ctx, "tcp", t.address)
}

// Do sends a request and waits for its answer.
func (c *Conn) Do(ctx context.Context, request *Request) Answer {
	if err := c.open(ctx); err != nil {
		c.Close()
		return Answer{Err: err}
	}
	c.out = c.target.appendRequest(c.out[:0], request)
	_, err := c.socket.Write(c.out)
	if err == nil {
		err = c.response.ReadLimitBody(c.in, maxAnswer)
	}
	if err != nil {
		c.Close()
		return Answer{Err: err, Sent: true}
	}
	if c.response.ConnectionClose() {
		c.Close()
	}
	return Answer{Status: c.response.StatusCode(), Body: c.response.Body(), Sent: true}
}

func (t Target) appendRequest(out []byte, request *Request) []byte {
	method := http.MethodGet + " "
	if len(request.Body) > 0 {
		method = http.MethodPost + " "
	}
	out = append(out, method...)
	out = append(out, t.prefix...)
	out = append(out, request.Path...)
	out = append(out, t.headers...)
	if len(request.Body) > 0 {
		out = append(out, "Content-Type: application/json\r\nContent-Length: "...)
		out = strconv.AppendInt(out, int64(len(request.Body)), 10)
		out = append(out, "\r\n"...)
	}
	out = append(out, "\r\n"...)
	return append(out, request.Body...)
}

// Close drops the socket, if there is one.
func (c *Conn) Close() {
	if c.socket != nil {
		c.release()
		_ = c.socket.Close()
		c.socket = nil
	}
}

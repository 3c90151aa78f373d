package front

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	// readAhead is how much of a body fasthttp has waited for before it calls us.
	readAhead = 8 << 10
	// declaredLength holds the length of a body that is not to be read.
	declaredLength = "Declared-Length"
	// A connection keeps its buffers for headers up to these.
	usualLines, usualBytes = 24, 2 << 10
)

var errManyLines = errors.New("too many headers")

func (s *Server) headerReceived(head *fasthttp.RequestHeader) (unchanged fasthttp.RequestConfig) {
	length := head.ContentLength()
	// Chunks may be followed by more headers.
	if raw := head.RawHeaders(); len(raw) > usualBytes || bytes.Count(raw, []byte("\n")) > usualLines || length == -1 {
		compact(head)
	}
	// fasthttp would ask and wait for the start of a body that is going to be refused.
	if head.Del(declaredLength); length > s.MaxBody {
		head.Set(declaredLength, strconv.Itoa(length))
		head.SetContentLength(0)
		head.Del("Expect")
		head.SetConnectionClose()
	}
	return unchanged
}

// compact drops the buffers of earlier requests. fasthttp keeps one for each line
// number, so a long header sent on ever-changing lines would add up to megabytes.
func compact(head *fasthttp.RequestHeader) {
	var copied fasthttp.RequestHeader
	head.CopyTo(&copied)
	*head = fasthttp.RequestHeader{}
	copied.CopyTo(head)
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
		if n == 2*MaxHeaderLines {
			return errManyLines
		} else if n == len(x.values) {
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
	clear(x.values[n:])
	return x.openBody(call)
}

func (x *exchange) openBody(call *fasthttp.RequestCtx) error {
	r := x.request
	x.guest.unread.Store(true)
	r.ContentLength, r.Body = int64(call.Request.Header.ContentLength()), http.NoBody
	if declared := r.Header[declaredLength]; declared != nil {
		r.ContentLength, _ = strconv.ParseInt(declared[0], 10, 64) // headerReceived wrote it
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

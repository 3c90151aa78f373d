package gateway

import (
	"bytes"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/gzip"
)

// page is a finished answer.
type page struct {
	body []byte
	etag []string

	compress sync.Once
	gzipped  []byte
}

// Size allows for the compressed copy.
func (p *page) Size() int { return cap(p.body) * 5 / 4 }

// newPage finishes an open JSON object. The ETag leaves as_of out, so it changes only when the content does.
func newPage(open []byte, asOf time.Time, stale bool) *page {
	open = appendBool(open, `,"stale":`, stale)
	etag := `W/"` + strconv.FormatUint(xxhash.Sum64(open), 36) + `"`
	return &page{body: append(appendTime(open, `,"as_of":`, asOf.Truncate(time.Microsecond)), '}', '\n'), etag: []string{etag}}
}

// worthCompressing is about what fits in one packet.
const worthCompressing = 1400

var (
	gzipWriters  = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}
	gzipEncoding = []string{"gzip"}
	varyEncoding = []string{"Accept-Encoding"}
)

func (p *page) compressed() []byte {
	p.compress.Do(func() {
		var buffer bytes.Buffer
		writer := gzipWriters.Get().(*gzip.Writer)
		defer gzipWriters.Put(writer)
		writer.Reset(&buffer)
		_, _ = writer.Write(p.body) // to memory
		_ = writer.Close()
		p.gzipped = buffer.Bytes()
	})
	return p.gzipped
}

func acceptsGzip(accepted string) bool {
	for coding := range strings.SplitSeq(accepted, ",") {
		if name, weight, weighted := strings.Cut(coding, ";"); strings.EqualFold(strings.TrimSpace(name), "gzip") {
			return !weighted || strings.ContainsAny(weight, "123456789")
		}
	}
	return false
}

func (r *request) sendPage(p *page) error {
	headers, body := r.c.Writer.Header(), p.body
	headers["Etag"] = p.etag
	if len(body) > worthCompressing {
		if headers["Vary"] == nil {
			headers["Vary"] = varyEncoding
		} else {
			headers.Add("Vary", varyEncoding[0])
		}
	}
	if known := header(r.c.Request, "If-None-Match"); known == "*" || strings.Contains(known, p.etag[0][len("W/"):]) {
		r.c.Status(http.StatusNotModified)
		return nil
	}
	if len(body) > worthCompressing && acceptsGzip(header(r.c.Request, "Accept-Encoding")) {
		headers["Content-Encoding"], body = gzipEncoding, p.compressed()
	}
	return r.send(http.StatusOK, body)
}

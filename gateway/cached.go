package gateway

import (
	"bytes"
	"context"
	"encoding/binary"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/gzip"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/gateway/cache"
)

// editions tell apart what the cache holds from before and after a moderator
// acted through this gateway, who should see the effect at once.
type editions struct {
	boards [256]atomic.Uint64
	// snapshots numbers everything loaded into the cache.
	snapshots atomic.Uint64
}

func (e *editions) of(board string) *atomic.Uint64 {
	return &e.boards[xxhash.Sum64String(board)%uint64(len(e.boards))]
}

// cacheKey names a kind of answer about a scope. More parts may be appended.
func (g *Gateway) cacheKey(kind byte, s scope) []byte {
	key := appendKeyPart(append(append(make([]byte, 0, 128), kind), s.Board.Generation...), s.Name)
	return appendKeyNumbers(key, int(s.Board.Version), int(g.editions.of(s.Board.Name).Load()), s.region)
}

func appendKeyPart(key []byte, part string) []byte {
	return append(appendKeyNumbers(key, len(part)), part...)
}

func appendKeyNumbers(key []byte, numbers ...int) []byte {
	for _, number := range numbers {
		key = binary.AppendVarint(key, int64(number))
	}
	return key
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}

// snapshot is the result of one read of Redis, from which answers are made.
type snapshot[T any] struct {
	content T
	size    int
	number  uint64
	asOf    time.Time
}

func (s *snapshot[T]) Size() int { return s.size }

// skipsCache reports whether the request is to be answered straight from Redis.
func (r *request) skipsCache() bool {
	fresh := r.flag("fresh")
	if fresh && r.key.role < writer {
		r.refuse(fault.New(fault.Forbidden, "fresh: needs a key with the write or admin role; leave it out to read the cached answer"))
	}
	return fresh || r.g.cfg.Cache.TTL == 0
}

// cached returns the snapshot under key, calling read at most once per TTL.
func cached[T any](g *Gateway, key []byte, read func(context.Context) (content T, size int, err error)) (*snapshot[T], bool, error) {
	value, stale, err := g.cache.Get(string(key), func() (cache.Value, error) {
		ctx, cancel := context.WithTimeout(context.Background(), g.cfg.Limits.RequestTimeout)
		defer cancel()
		s := &snapshot[T]{number: g.editions.snapshots.Add(1), asOf: g.now()}
		var err error
		s.content, s.size, err = read(ctx)
		return s, err
	})
	if err != nil {
		return nil, false, err
	}
	return value.(*snapshot[T]), stale, nil
}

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

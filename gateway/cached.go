package gateway

import (
	"context"
	"encoding/binary"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"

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

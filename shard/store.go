// Package shard keeps boards in Redis. It is the server's only importer of go-redis.
//
// A write that it acknowledges is on the primary and on every replica that
// could replace it, and is applied once however often it was sent. While Redis
// fails, calls are held and retried until their deadline.
package shard

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/rankgate/rankgate/config"
)

// Options configure a Store.
type Options struct {
	Redis config.Redis
	// Hold is how long one call is retried.
	Hold              time.Duration
	IdempotencyWindow time.Duration
	Now               func() time.Time
	Logger            *slog.Logger
	// Dial replaces the TCP dialer.
	Dial func(ctx context.Context, network, addr string) (net.Conn, error)
	// OnBatch is told the size of each batch that is committed.
	OnBatch func(changes int)
	// Sabotage lets the fault suite prove that it notices a missing safeguard.
	Sabotage Sabotage
}

// Sabotage turns safeguards off. No setting reaches it.
type Sabotage struct{ NoWait, NoTokens bool }

// Store is a connection to all of one Redis Cluster, or to a single server.
type Store struct {
	opts   Options
	keys   keyspace
	seeds  []string
	client redis.Options

	topology atomic.Pointer[topology]
	// trouble asks for the topology to be read again soon.
	trouble chan struct{}
	// unreachable holds why the last reading of the topology failed.
	unreachable atomic.Pointer[error]

	boards  sync.Map // name → *cachedBoard
	commits committer
	retries atomic.Uint64
	// lead is how far this host's clock is ahead of Redis.
	lead atomic.Int64

	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
}

// ErrMisconfigured marks a failure to connect that waiting will not mend.
var ErrMisconfigured = errors.New("cannot use Redis")

// Open reads the topology once and then follows it. If Redis cannot be reached
// yet, the store works as soon as it can; Ready tells.
func Open(opts Options) (*Store, error) {
	s := &Store{opts: opts, keys: keyspace(opts.Redis.Prefix + ":"), trouble: make(chan struct{}, 1)}
	s.commits = committer{writer: nonce(), queues: map[partition]*queue{}}
	if err := s.configure(); err != nil {
		return nil, err
	}
	s.life, s.end = context.WithCancel(context.Background())
	s.topology.Store(&topology{})
	w := &watcher{store: s, probes: map[string]*probe{}}
	if err := w.refresh(); errors.Is(err, ErrMisconfigured) {
		s.end()
		w.close()
		return nil, err
	}
	s.running.Go(w.run)
	return s, nil
}

// Close ends every connection. Calls still waiting fail.
func (s *Store) Close() {
	s.end()
	s.running.Wait()
}

// Reachable reports why no node answers, or nil.
func (s *Store) Reachable() error {
	if err := s.unreachable.Load(); err != nil {
		return *err
	}
	return nil
}

// Ready reports why some slot cannot be served, or nil.
func (s *Store) Ready() error { return cmp.Or(s.Reachable(), s.topology.Load().unserved) }

// Retries counts the attempts that failed.
func (s *Store) Retries() uint64 { return s.retries.Load() }

// hold bounds a call by the hold time, unless its deadline already does.
func (s *Store) hold(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, set := ctx.Deadline(); set && time.Until(deadline) <= s.opts.Hold {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, s.opts.Hold)
}

// nonce returns a name that nothing else has.
func nonce() string { return strings.ToLower(rand.Text()[:12]) }

// Package gateway is the HTTP front end, and the server's only importer of Gin: routes,
// access, limits and errors. A gateway holds nothing that matters, so any
// number can run side by side on one Redis.
package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gin-gonic/gin"
	"golang.org/x/sync/errgroup"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/gateway/cache"
	"github.com/rankgate/rankgate/gateway/front"
	"github.com/rankgate/rankgate/gateway/index"
	"github.com/rankgate/rankgate/gateway/ranking"
	"github.com/rankgate/rankgate/gateway/season"
	"github.com/rankgate/rankgate/shard"
)

// Options are what a program, rather than its configuration, decides. All are optional.
type Options struct {
	Now    func() time.Time
	Logger *slog.Logger
	// Dial replaces the TCP dialer for Redis.
	Dial     func(ctx context.Context, network, addr string) (net.Conn, error)
	Sabotage shard.Sabotage
}

// Gateway serves the API.
type Gateway struct {
	cfg    config.Config
	now    func() time.Time
	logger *slog.Logger

	store   *shard.Store
	scatter *ranking.Scatter
	indexes *index.Indexes
	// reader prefers the index; refresher fills the cache by scatter.
	reader, refresher ranking.Reader
	cache             *cache.Cache
	keeper            *season.Keeper

	keys      keyring
	admission *admission
	metrics   *metrics
	engine    *gin.Engine

	deadlines deadlines
	arrivals  arrivals
	editions  editions
	// prepared is true once the stored format is checked and the configured boards exist.
	prepared atomic.Bool
	// stopping ends streams, which a graceful stop would otherwise wait for.
	stopping context.Context //nolint:containedctx // the gateway's own life
	stop     context.CancelFunc
	closed   sync.Once
}

// New connects to Redis and declares the configured boards. If Redis cannot be
// reached yet, it logs what to do and Serve keeps trying.
func New(ctx context.Context, cfg config.Config, opts Options) (*Gateway, error) {
	g := &Gateway{cfg: cfg, now: opts.Now, logger: cmp.Or(opts.Logger, slog.Default()), keys: newKeyring(cfg.Keys)}
	if g.now == nil {
		g.now = time.Now
	}
	g.admission = newAdmission(cfg.Limits)
	g.metrics = newMetrics(g)
	var err error
	if g.store, err = shard.Open(shard.Options{
		Redis: cfg.Redis, Hold: cfg.Limits.RequestTimeout, IdempotencyWindow: cfg.IdempotencyWindow,
		Now: g.now, Logger: g.logger, Dial: opts.Dial, Sabotage: opts.Sabotage,
		OnBatch: func(changes int) { g.metrics.batchSize.Observe(float64(changes)) },
	}); err != nil {
		return nil, err
	}
	g.stopping, g.stop = context.WithCancel(context.Background())
	g.scatter = &ranking.Scatter{Store: g.store}
	g.indexes = index.New(cfg.Index, g.scatter, g.logger)
	g.reader = ranking.Reader{Viewer: g.indexes, Scatter: g.scatter}
	refresh := &ranking.Scatter{Store: g.store, Replicas: cfg.Cache.FromReplicas}
	g.refresher = ranking.Reader{Viewer: refresh, Scatter: refresh}
	// Subscribers share refreshes even when requests bypass the cache.
	cfg.Cache.TTL = cmp.Or(cfg.Cache.TTL, time.Second)
	g.cache, g.engine = cache.New(cfg.Cache), g.newEngine()
	if g.keeper, err = season.New(g.scatter, cfg.Webhook, g.now, g.logger); err == nil {
		err = g.prepare(ctx)
	}
	if passing(err) {
		g.logger.Error("waiting for Redis", "error", err)
	} else if err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

func passing(err error) bool {
	return err != nil && !errors.Is(err, shard.ErrMisconfigured) && fault.From(err, fault.Internal).Code.Status() == http.StatusServiceUnavailable
}

func (g *Gateway) prepare(ctx context.Context) error {
	if err := g.store.Reachable(); errors.Is(err, shard.ErrMisconfigured) {
		return err
	} else if err != nil {
		return fault.From(err, fault.Unavailable)
	}
	if err := g.store.CheckFormat(ctx); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(g.cfg.Boards)) {
		if err := g.store.Declare(ctx, name, g.cfg.Boards[name]); err != nil {
			return fmt.Errorf("board %q of the config file: %w", name, err)
		}
	}
	g.prepared.Store(true)
	return nil
}

// Serve answers requests until ctx ends. It then finishes those it has accepted, and closes the gateway.
func (g *Gateway) Serve(ctx context.Context, listener net.Listener) error {
	defer g.Close()
	if addr, tcp := listener.Addr().(*net.TCPAddr); tcp && g.keys.open() && !addr.IP.IsLoopback() {
		return errors.Join(fmt.Errorf("refusing to listen on %s without a key; set RANKGATE_ADMIN_KEY, or listen on 127.0.0.1", addr), listener.Close())
	}
	server := &front.Server{
		Handler: g.engine, Refuse: g.turnAway, MaxBody: api.MaxBody,
		MaxConnections: g.cfg.Limits.MaxConnections, Drain: g.cfg.Limits.RequestTimeout + time.Second, Logger: g.logger,
	}
	// The keeper stops last, to hear of the final writes.
	keeping, stopKeeping := context.WithCancel(context.WithoutCancel(ctx))
	group, ctx := errgroup.WithContext(ctx)
	defer context.AfterFunc(ctx, g.stop)()
	group.Go(func() error {
		defer stopKeeping()
		return server.Serve(ctx, listener)
	})
	group.Go(func() error {
		for !g.prepared.Load() && ctx.Err() == nil {
			time.Sleep(100 * time.Millisecond)
			if err := g.prepare(ctx); err != nil && !passing(err) {
				return err
			}
		}
		g.keeper.Run(keeping)
		return nil
	})
	return group.Wait()
}

// Close releases a gateway that will not be served.
func (g *Gateway) Close() {
	g.closed.Do(func() {
		g.stop()
		g.indexes.Close()
		g.cache.Close()
		g.store.Close()
	})
}

// Routes lists the routes, each as a method and a Gin path.
func (g *Gateway) Routes() (routes []string) {
	for _, route := range g.engine.Routes() {
		routes = append(routes, route.Method+" "+route.Path)
	}
	return routes
}

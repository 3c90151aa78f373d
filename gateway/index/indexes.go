// Package index keeps the members of busy boards in memory, so that a rank
// costs the same however many regions and partitions there are.
//
// Its answers are exact and current: each round of reads first fetches what the
// partitions have logged since the last. An index that cannot prove its log
// unbroken is dropped, and scatter answers until another has warmed.
package index

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/gateway/ranking"
	"github.com/rankgate/rankgate/shard"
)

const (
	// A dataset is busy once scatter has made busyReads reads and busyLookups
	// sorted-set lookups for it within one demandWindow.
	demandWindow = 2 * time.Second
	busyReads    = 3
	busyLookups  = 400
	// A read that needs heavyLookups waits up to heavyWait for an index, which is the quicker way.
	heavyLookups = 50_000
	heavyWait    = 4 * time.Second

	idleLife   = time.Minute
	maxIndexes = 256
	// leastBytes is less than any entry takes, to refuse a hopeless board before scanning it.
	leastBytes = 20
	// These are the pauses before a dataset is warmed again.
	afterFailure    = 500 * time.Millisecond
	afterOverBudget = 30 * time.Second
)

var errOverBudget = fault.New(fault.Unavailable, "the standings do not fit in what is left of the gateway's index.max_bytes; raise it, or retry when other exports have ended")

// Indexes is the Viewer that warms an index for each busy dataset and leaves the rest to scatter.
type Indexes struct {
	store   *shard.Store
	scatter *ranking.Scatter
	logger  *slog.Logger
	enabled bool
	budget  int64

	mu      sync.RWMutex
	indexes map[name]*index
	demand  map[name]demand
	window  time.Time

	bytes, entries, ready, warmedIn atomic.Int64
	hits, misses                    atomic.Uint64

	life    context.Context //nolint:containedctx // ends the indexes' goroutines
	end     context.CancelFunc
	running sync.WaitGroup
}

type name struct{ generation, dataset string }

type demand struct{ reads, lookups int }

// New returns an empty set of indexes.
func New(cfg config.Index, scatter *ranking.Scatter, logger *slog.Logger) *Indexes {
	x := &Indexes{
		store: scatter.Store, scatter: scatter, logger: logger, enabled: cfg.Enabled, budget: cfg.MaxBytes,
		indexes: map[name]*index{}, demand: map[name]demand{},
	}
	x.life, x.end = context.WithCancel(context.Background())
	return x
}

// Close drops every index.
func (x *Indexes) Close() {
	x.end()
	x.running.Wait()
}

// Status describes all indexes together.
type Status struct {
	Bytes, Entries, Ready int64
	// WarmedIn is how long the latest warm-up took.
	WarmedIn     time.Duration
	Hits, Misses uint64
}

// Status returns the current figures.
func (x *Indexes) Status() Status {
	return Status{x.bytes.Load(), x.entries.Load(), x.ready.Load(), time.Duration(x.warmedIn.Load()), x.hits.Load(), x.misses.Load()}
}

func (x *Indexes) fits(bytes int64) bool { return x.bytes.Load()+bytes <= x.budget }

// View implements ranking.Viewer.
func (x *Indexes) View(ctx context.Context, d shard.Dataset, players []string, use func(*ranking.View) error) error {
	return x.serve(ctx, d, &read{board: d.Board, players: players, use: use})
}

// ViewWriter implements ranking.Viewer.
func (x *Indexes) ViewWriter(ctx context.Context, d shard.Dataset, w ranking.Written, use func(*ranking.View) error) error {
	return x.serve(ctx, d, &read{board: d.Board, players: []string{d.Board.Player(w.Entry.Member)}, written: &w, use: use})
}

func (x *Indexes) serve(ctx context.Context, d shard.Dataset, r *read) error {
	key := name{d.Board.Generation, d.Name}
	lookups := len(d.Board.Tags) * len(d.Board.Definition.Regions) * max(len(r.players), 1)
	x.mu.RLock()
	ix := x.indexes[key]
	x.mu.RUnlock()
	if ix == nil && x.enabled {
		ix = x.demanded(key, d, lookups)
	}
	if ix != nil {
		if lookups >= heavyLookups {
			select {
			case <-ix.warmed:
			case <-time.After(heavyWait):
			case <-ctx.Done():
			}
		}
		if err := ix.view(ctx, r); !errors.Is(err, errUnserved) {
			x.hits.Add(1)
			return err
		}
	}
	x.misses.Add(1)
	return x.scatter.View(ctx, d, r.players, r.use)
}

// demanded notes a read that has no index, and starts one if the dataset is busy.
func (x *Indexes) demanded(key name, d shard.Dataset, lookups int) *index {
	x.mu.Lock()
	defer x.mu.Unlock()
	if now := time.Now(); now.Sub(x.window) > demandWindow {
		x.demand, x.window = map[name]demand{}, now
	}
	seen := demand{x.demand[key].reads + 1, x.demand[key].lookups + lookups}
	x.demand[key] = seen
	busy := seen.reads >= busyReads && seen.lookups >= busyLookups || lookups >= heavyLookups
	if busy && x.indexes[key] == nil && len(x.indexes) < maxIndexes && x.life.Err() == nil {
		ix := &index{warmed: make(chan struct{}), wake: make(chan struct{}, 1)}
		x.indexes[key] = ix
		x.running.Go(func() { x.run(key, d, ix) })
	}
	return x.indexes[key]
}

// run is the life of one index.
func (x *Indexes) run(key name, d shard.Dataset, ix *index) {
	log, began := x.logger.With("board", d.Board.Name, "period", board.PeriodOf(d.Name)), time.Now()
	m, err := x.copyOf(x.life, d)
	ix.setServing(err == nil)
	close(ix.warmed)
	if err == nil {
		x.warmedIn.Store(int64(time.Since(began)))
		x.ready.Add(1)
		log.Debug("rank index warmed", "entries", m.counted, "bytes", m.charged, "took", time.Since(began))
		err = ix.serve(x.life, m)
		x.ready.Add(-1)
		m.release()
	}
	pause := time.Duration(0)
	if errors.Is(err, errOverBudget) {
		pause = afterOverBudget
		log.Warn("no room for a rank index, so ranks are slower; raise index.max_bytes")
	} else if err != nil {
		pause = afterFailure
		log.Debug("rank index dropped", "reason", err)
	}
	select {
	case <-time.After(pause):
	case <-x.life.Done():
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	delete(x.indexes, key)
}

// Snapshot calls use with a source that holds each of a dataset's players
// exactly once and never changes, however long use takes.
func (x *Indexes) Snapshot(ctx context.Context, d shard.Dataset, use func(*ranking.View) error) error {
	m, err := x.copyOf(ctx, d)
	if errors.Is(err, shard.ErrLogBroken) {
		return fault.New(fault.Unavailable, "a failover or a burst of writes interrupted the snapshot; retry")
	} else if err != nil {
		return err
	}
	defer m.release()
	return use(&ranking.View{Source: &source{tree: m.tree}, HasMetadata: m.hasMetadata})
}

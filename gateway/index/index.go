package index

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/gateway/ranking"
	"github.com/rankgate/rankgate/shard"
)

// errUnserved sends a read on to scatter.
var errUnserved = errors.New("the index is not serving")

// index serves one dataset. Its goroutine alone touches the mirror: it takes
// the reads that are waiting, catches up with the logs, and runs them all.
type index struct {
	// warmed is closed when warming has ended, well or badly.
	warmed chan struct{}
	wake   chan struct{}

	mu      sync.Mutex
	serving bool
	waiting []*read
}

// read is one call of View.
type read struct {
	board   *board.Board
	players []string
	// written, if set, is the write that the only player has just made.
	written *ranking.Written
	use     func(*ranking.View) error
	// taken is set by whoever comes first: the index to run it, or the caller to give up.
	taken  atomic.Bool
	done   chan struct{}
	err    error
	view   ranking.View
	source source
}

func (ix *index) view(ctx context.Context, r *read) error {
	r.done = make(chan struct{})
	ix.mu.Lock()
	serving := ix.serving
	if serving {
		ix.waiting = append(ix.waiting, r)
	}
	ix.mu.Unlock()
	if !serving {
		return errUnserved
	}
	select {
	case ix.wake <- struct{}{}:
	default:
	}
	select {
	case <-r.done:
	case <-ctx.Done():
		if r.taken.CompareAndSwap(false, true) {
			return fault.New(fault.Unavailable, "cannot read from Redis: no answer came in time")
		}
		<-r.done
	}
	return r.err
}

func (r *read) finish(outcome func() error) {
	if r.taken.CompareAndSwap(false, true) {
		r.err = outcome()
		close(r.done)
	}
}

func refuse(reads []*read, err error) {
	for _, r := range reads {
		r.finish(func() error { return err })
	}
}

// take returns as many waiting reads as one round can carry.
func (ix *index) take() []*read {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	n, players := 0, 0
	for ; n < len(ix.waiting); n++ {
		if players += len(ix.waiting[n].players); n > 0 && players > shard.MaxPlayers {
			break
		}
	}
	reads := ix.waiting[:n:n]
	ix.waiting = append(make([]*read, 0, len(ix.waiting)), ix.waiting[n:]...)
	return reads
}

func (ix *index) setServing(serving bool) {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	ix.serving = serving
	refuse(ix.waiting, errUnserved)
	ix.waiting = nil
}

// serve runs rounds until the index is idle (nil) or can no longer be trusted.
func (ix *index) serve(ctx context.Context, m *mirror) error {
	defer ix.setServing(false)
	ticker := time.NewTicker(followEvery)
	defer ticker.Stop()
	used, edited := time.Now(), time.Now()
	for {
		runtime.Gosched() // lets the callers that are ready to run join this round
		reads := ix.take()
		if len(reads) > 0 {
			if used, reads = time.Now(), slices.DeleteFunc(reads, m.recall); len(reads) == 0 {
				continue
			}
		} else {
			select {
			case <-ctx.Done():
				return nil
			case <-ix.wake:
				continue
			case <-ticker.C:
			}
			if time.Since(used) > idleLife {
				return nil
			}
			// A log that nobody writes to is not being trimmed, so it can wait longer.
			if time.Since(m.followed) < min(max(time.Since(edited), followEvery), 4*followEvery) {
				continue
			}
		}
		changed, err := m.round(ctx, reads)
		if changed {
			edited = m.followed
		}
		if err != nil {
			return err
		}
	}
}

// recall answers a writer without a round trip, and reports whether it could. That takes a round
// that began after the write did, and finding the player as they were before or after it.
func (m *mirror) recall(r *read) bool {
	if r.written == nil || !m.current.After(r.written.Began) || r.board.Version != m.dataset.Board.Version {
		return false
	}
	for _, e := range [...]board.Entry{r.written.Former, r.written.Entry} {
		if e.Member != "" && m.tree.holds(e) {
			r.finish(func() error { return m.answer(r, []board.Entry{e}) })
			return true
		}
	}
	return false
}

func (m *mirror) answer(r *read, entries []board.Entry) error {
	r.source = source{m.tree, entries}
	r.view = ranking.View{Source: &r.source, Entries: entries, HasMetadata: m.hasMetadata}
	return r.use(&r.view)
}

// round answers reads that all began before it did. It returns an error only if the mirror must go.
func (m *mirror) round(ctx context.Context, reads []*read) (changed bool, err error) {
	queries := ranking.Queries(m.dataset, board.AllRegions)
	places := make([]ranking.Place, 0, len(reads))
	newest, began := m.dataset.Board, time.Now()
	for _, r := range reads {
		places = ranking.Spread(r.board, queries, r.players, places)
		if r.board.Version > newest.Version {
			newest = r.board
		}
	}
	var answers []shard.Answer
	if err = m.adopt(newest); err == nil {
		answers, err = m.follow(ctx, queries)
	}
	switch {
	case errors.Is(err, shard.ErrStale):
		refuse(reads, err)
		if newest, err = m.owner.store.Load(ctx, newest.Name); err != nil || newest.Version <= m.dataset.Board.Version {
			return false, errOutgrown
		}
		return false, m.adopt(newest)
	case errors.Is(err, fault.Unavailable) && !errors.Is(err, errOverBudget):
		refuse(reads, err)
		return false, nil
	case err != nil:
		refuse(reads, errUnserved)
		return false, err
	}
	m.current = began
	entries := ranking.Gather(answers, places)
	for _, r := range reads {
		r.finish(func() error {
			if r.board.Version < newest.Version {
				return shard.ErrStale
			}
			return m.answer(r, entries[:len(r.players)])
		})
		entries = entries[len(r.players):]
	}
	for _, answer := range answers {
		changed = changed || len(answer.Edits) > 0
	}
	return changed, nil
}

var errOutgrown = errors.New("the board was deleted, refilled or given more regions")

// adopt moves the mirror to a later version of its board, if the tree still suits it.
func (m *mirror) adopt(b *board.Board) error {
	d := &m.dataset
	if b != d.Board && (!d.Survives(b) || len(b.Definition.Regions) != m.tree.regions) {
		return errOutgrown
	}
	d.Board = b
	return nil
}

package importer

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
)

const (
	// inFlight keeps the gateway and Redis busy at the same time.
	inFlight     = 4
	batchTimeout = 2 * time.Minute
	batchTries   = 5
)

// batch is one request. Its results and err are set once done is closed.
type batch struct {
	items []item
	body  []byte
	keys  map[uint64]struct{}

	done    chan struct{}
	results []itemResult
	err     error
}

// itemResult is the part of an api.Result that an import reads.
type itemResult struct {
	Changed   bool         `json:"changed"`
	Duplicate bool         `json:"duplicate"`
	Error     *fault.Error `json:"error"`
}

func (r *run) send(ctx context.Context, spool *spool, journal *journal) error {
	if r.Sending != nil {
		r.Sending(spool.items - r.result.Superseded)
	}
	if r.Op == spec.Incr {
		return r.sendIncrements(ctx, spool, journal)
	}
	if err := r.sendOverlapping(ctx, spool, journal); err != nil {
		return err
	}
	if err := os.Remove(journal.path); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

// sendOverlapping keeps several batches in flight, but never two whose order could show on the board.
func (r *run) sendOverlapping(ctx context.Context, spool *spool, journal *journal) (err error) {
	var flying []*batch
	land := func() {
		if failure := r.land(flying[0]); err == nil {
			err = failure
		}
		flying = flying[1:]
	}
	for items, failure := range r.batches(spool) {
		next := r.encode(items, journal)
		for len(flying) >= inFlight || slices.ContainsFunc(flying, next.conflicts) {
			land()
		}
		if err = errors.Join(err, failure, ctx.Err()); err != nil {
			break
		}
		flying = append(flying, next)
		go r.deliver(ctx, next)
	}
	for len(flying) > 0 {
		land()
	}
	return err
}

// reversed reports whether rows go last to first. Set rows are standings, whose
// ties keep the file's order, and this board ranks the later arrival higher.
func (r *run) reversed() bool { return r.Op == spec.Set && r.target.Definition.Ties == spec.Last }

// batches yields the rows to send, in the order in which they must count.
func (r *run) batches(spool *spool) iter.Seq2[[]item, error] {
	superseded, followed := spool.repeats.superseded, spool.repeats.followed
	return func(yield func([]item, error) bool) {
		pass := func(blocks iter.Seq2[int, extent], backward bool) bool {
			for _, block := range blocks {
				items, err := spool.load(block)
				// Even in reverse a player's own rows keep their order: all but the last go ahead.
				items = slices.DeleteFunc(items, func(item item) bool {
					return superseded.has(item.number) || r.reversed() && followed.has(item.number) == backward
				})
				if backward {
					slices.Reverse(items)
				}
				if (len(items) > 0 || err != nil) && !yield(items, err) {
					return false
				}
			}
			return true
		}
		if pass(slices.All(spool.blocks), false) && r.reversed() {
			pass(slices.Backward(spool.blocks), true)
		}
	}
}

func (r *run) encode(items []item, journal *journal) *batch {
	b := &batch{items: items, keys: make(map[uint64]struct{}, 2*len(items)), done: make(chan struct{})}
	b.body = append(make([]byte, 0, 128*len(items)), `{"scores":[`...)
	for i, item := range items {
		if i > 0 {
			b.body = append(b.body, ',')
		}
		b.body = append(b.body, item.json...)
		b.keys[item.player] = struct{}{}
		if item.dated {
			b.keys[item.tie] = struct{}{}
		} else {
			turn := item.number
			if r.reversed() {
				turn = r.result.Rows + 1 - item.number
			}
			b.body = appendAt(b.body, journal.Began.Add(time.Duration(turn)*time.Microsecond))
		}
		if r.Op == spec.Incr {
			b.body = append(append(b.body, `,"id":"`...), journal.ID...)
			b.body = append(strconv.AppendInt(b.body, int64(item.number), 10), '"')
		}
		b.body = append(b.body, '}')
	}
	b.body = append(b.body, "]}"...)
	return b
}

func appendAt(dst []byte, at time.Time) []byte {
	return append(at.UTC().AppendFormat(append(dst, `,"at":"`...), time.RFC3339Nano), '"')
}

func (b *batch) conflicts(other *batch) bool {
	for key := range b.keys {
		if _, shared := other.keys[key]; shared {
			return true
		}
	}
	return false
}

// deliver sends a batch until each row is applied or refused for good. An
// interruption lets the request in flight finish, so that its outcome is known.
func (r *run) deliver(ctx context.Context, b *batch) {
	defer close(b.done)
	for try := 1; ; try++ {
		// Every row is dated or has an id, so a batch is safe to apply twice.
		b.results, b.err = r.post(ctx, b)
		again := errors.Is(b.err, fault.OutcomeUnknown)
		if passing := slices.IndexFunc(b.results, func(result itemResult) bool {
			return result.Error != nil && (result.Error.Code.Status() >= 500 || result.Error.Code == fault.RateLimited)
		}); passing >= 0 {
			b.err, again = b.results[passing].Error, true
		}
		if !again || try == batchTries {
			return
		}
		select {
		case <-time.After(time.Duration(try) * 250 * time.Millisecond):
		case <-ctx.Done():
			return
		}
	}
}

func (r *run) post(ctx context.Context, b *batch) ([]itemResult, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), batchTimeout)
	defer cancel()
	data, err := r.gateway.SubmitEncoded(ctx, r.target.Name, b.body, client.WithCalendar(r.Calendar))
	if err != nil {
		return nil, err
	}
	var answer struct {
		Results []itemResult `json:"results"`
	}
	answer.Results = make([]itemResult, 0, len(b.items))
	if err = json.Unmarshal(data, &answer); err == nil && len(answer.Results) != len(b.items) {
		err = fmt.Errorf("%d scores were answered with %d results", len(b.items), len(answer.Results))
	}
	return answer.Results, err
}

// land waits for a batch and counts its results.
func (r *run) land(b *batch) error {
	if <-b.done; b.err != nil {
		return b.err
	}
	for i, result := range b.results {
		switch {
		// A run that lost its journal dates a row differently, under the same id.
		case result.Duplicate, result.Error != nil && result.Error.Code == fault.IDConflict:
			r.result.Earlier++
		case result.Error != nil:
			r.reject(b.items[i].line, result.Error)
		case result.Changed:
			r.result.Changed++
			fallthrough
		default:
			r.result.Applied++
		}
	}
	r.advance(len(b.items))
	return nil
}

func (r *run) advance(rows int) {
	if r.Sent != nil {
		r.Sent(rows)
	}
}

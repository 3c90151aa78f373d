// Package season runs what happens to boards over time: sealing, settlement,
// webhooks and clean-up, and the moderation and combining that must agree with them.
//
// Its work is queued in Redis and every step is safe to repeat, so any number
// of gateways share it, and any of them may die at any point.
package season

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
	pollEvery = 500 * time.Millisecond
	// Lease is how long the job of a gateway that died waits for another.
	Lease = 15 * time.Second
	// turn is how long one job may keep a worker before it goes to the back of the queue.
	turn       = 5 * time.Second
	retryAfter = 2 * time.Second
	advertFor  = time.Hour
	// Webhooks have workers of their own, so a slow receiver delays no settlement.
	workers, senders = 4, 16
)

// Keeper does the background work of one gateway.
type Keeper struct {
	store  *shard.Store
	reader ranking.Reader
	// now is the clock that dates scores, and so answers requests. Jobs go by the store's.
	now     func() time.Time
	logger  *slog.Logger
	webhook *webhook
	wake    chan struct{}
	// grown holds the Tidy jobs of boards that may have outgrown max_size.
	grown sync.Map

	// Lag is how late, in nanoseconds, the longest-waiting job was when last seen.
	Lag atomic.Int64
	// SettlementLag is how long after its grace the latest period was settled, in nanoseconds.
	SettlementLag                             atomic.Int64
	Settlements, JobFailures, WebhookFailures atomic.Uint64
}

// New returns a keeper that does nothing until Run.
func New(scatter *ranking.Scatter, hook config.Webhook, now func() time.Time, logger *slog.Logger) (*Keeper, error) {
	k := &Keeper{store: scatter.Store, reader: ranking.Reader{Viewer: scatter, Scatter: scatter}, now: now, logger: logger, wake: make(chan struct{}, 1)}
	var err error
	if hook.URL != "" {
		k.webhook, err = newWebhook(hook)
	}
	return k, err
}

// Wake makes the keeper look for jobs now.
func (k *Keeper) Wake() {
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

// Wrote notes that a board took scores.
func (k *Keeper) Wrote(b *board.Board) {
	if b.Definition.MaxSize != 0 {
		k.grown.LoadOrStore(shard.NewJob(shard.Tidy, b, ""), nil)
	}
}

// Run works through due jobs until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	var running sync.WaitGroup
	var busy sync.Map
	defer running.Wait()
	pools := map[bool]chan struct{}{false: make(chan struct{}, workers), true: make(chan struct{}, senders)}
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	var advertised time.Time
	for {
		// So that a gateway started without the webhook does not settle a period in silence.
		if k.webhook != nil && time.Since(advertised) > advertFor/6 && k.store.ExpectWebhooks(ctx, advertFor) == nil {
			advertised = time.Now()
		}
		select {
		case <-ctx.Done():
			last, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
			defer cancel()
			k.scheduleGrown(last)
			return
		case <-ticker.C:
			k.scheduleGrown(ctx)
		case <-k.wake:
		}
		const look = 4 * (workers + senders)
		jobs, err := k.store.DueJobs(ctx, look)
		if len(jobs) > 0 {
			k.Lag.Store(int64(k.store.Now().Sub(jobs[0].Due)))
		} else if err == nil {
			k.Lag.Store(0)
		}
		for _, job := range jobs {
			name, pool := [3]string{string(job.Kind), job.Generation, job.Subject}, pools[job.Kind == shard.Notify]
			if len(pool) == cap(pool) {
				if job.Kind == shard.Notify && len(jobs) == look {
					// Put it off, or waiting webhooks would hide the jobs behind them.
					_, _ = k.store.Claim(ctx, &job, retryAfter)
					k.Wake()
				}
				continue
			}
			if _, taken := busy.LoadOrStore(name, nil); taken {
				continue
			}
			pool <- struct{}{}
			running.Go(func() {
				worked := k.work(ctx, job)
				busy.Delete(name)
				if <-pool; worked {
					k.Wake()
				}
			})
		}
	}
}

func (k *Keeper) scheduleGrown(ctx context.Context) {
	k.grown.Range(func(job, _ any) bool {
		k.grown.Delete(job)
		err := k.store.Schedule(ctx, job.(shard.Job), k.store.Now())
		if err != nil {
			k.grown.Store(job, nil)
		}
		return err == nil
	})
}

// work claims and runs a job, and reports whether Redis is answering.
func (k *Keeper) work(ctx context.Context, job shard.Job) bool {
	if claimed, err := k.store.Claim(ctx, &job, Lease); !claimed {
		return err == nil
	}
	next, err := k.do(ctx, job)
	if err != nil {
		if next = k.store.Now(); ctx.Err() == nil {
			next = next.Add(retryAfter)
			k.JobFailures.Add(1)
			k.logger.Warn("a background job failed and will be retried", "job", job.Kind, "board", job.Board, "error", err)
		}
	}
	// A gateway that is stopping hands its job back rather than let the lease run out.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), retryAfter)
	defer cancel()
	return k.store.Release(ctx, job, next) == nil
}

// do runs a job, and returns when it is next due, or zero if it is finished.
func (k *Keeper) do(ctx context.Context, job shard.Job) (next time.Time, err error) {
	if job.Kind == shard.Purge {
		return next, k.store.Purge(ctx, job)
	}
	// A cached definition could hide the very change that made the job due.
	err = k.store.UsingLatest(ctx, job.Board, func(b *board.Board) (err error) {
		switch {
		case b.Generation != job.Generation:
		case job.Kind == shard.Settle:
			next, err = k.settleDue(ctx, b)
		case job.Kind == shard.Tidy:
			next, err = k.tidy(ctx, b)
		case job.Kind == shard.Notify:
			next, err = k.notify(ctx, b, job.Subject)
		case job.Kind == shard.Drop:
			err = k.dropUnused(ctx, shard.Dataset{Board: b, Name: job.Subject})
		}
		return err
	})
	if errors.Is(err, fault.BoardNotFound) {
		return time.Time{}, nil
	}
	return next, err
}

// sooner returns the earlier time, where zero means never.
func sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// revise changes a period of a board, both as they now stand, unless the board was recreated.
func (k *Keeper) revise(ctx context.Context, b *board.Board, period string, change func(*board.Board, *board.Period) (*board.Board, error)) (*board.Board, error) {
	return k.store.Revise(ctx, b.Name, func(latest *board.Board) (*board.Board, error) {
		if latest.Generation != b.Generation {
			return nil, shard.ErrStale
		}
		return change(latest, latest.PeriodByID(period))
	})
}

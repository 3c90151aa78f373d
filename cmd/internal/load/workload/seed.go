package workload

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rankgate/rankgate/cmd/internal/load"
	"github.com/rankgate/rankgate/gateway/api"
)

const (
	seeders      = 8
	seedAttempts = 10
	seedPause    = 500 * time.Millisecond
)

// Seed gives every player their first score on each board. It calls progress,
// from several goroutines, with the number of scores stored so far.
func (p Population) Seed(ctx context.Context, targets []load.Target, progress func(stored int)) error {
	batches := (p.Players + api.MaxBatch - 1) / api.MaxBatch
	var taken, stored atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for i := range seeders {
		group.Go(func() error {
			conn := load.NewConn(targets[i%len(targets)])
			defer conn.Close()
			for {
				n := int(taken.Add(1) - 1)
				if n >= batches*len(p.Boards) {
					return nil
				}
				from := n % batches * api.MaxBatch
				to := min(from+api.MaxBatch, p.Players)
				if err := store(ctx, conn, p.seedRequest(p.Boards[n/batches], from, to)); err != nil {
					return err
				}
				progress(int(stored.Add(int64(to - from))))
			}
		})
	}
	return group.Wait()
}

// seedRequest uses the operator "once", which makes a repeat harmless however late it lands.
func (p Population) seedRequest(board string, from, to int) *load.Request {
	body := []byte(`{"scores":[`)
	for player := from; player < to; player++ {
		body = append(p.appendScore(body, player, firstScore(player)), `,"op":"once"},`...)
	}
	return &load.Request{Path: []byte("/v1/boards/" + board + "/scores/batch"), Body: append(body[:len(body)-1], "]}"...)}
}

func store(ctx context.Context, conn *load.Conn, request *load.Request) error {
	for attempt := 1; ; attempt++ {
		answer := conn.Do(ctx, request)
		if answer.Status == http.StatusOK && whole(answer.Body) {
			return nil
		}
		if attempt == seedAttempts {
			if answer.Err != nil {
				return fmt.Errorf("seed the board: %w", answer.Err)
			}
			return fmt.Errorf("seed the board: status %d: %.300q", answer.Status, answer.Body)
		}
		select {
		case <-time.After(seedPause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

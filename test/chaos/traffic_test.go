package chaos

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway/api"
)

// startTraffic gives each gateway a writer for each partition, so that a
// failed shard holds up only its own, a writer of batches and two readers.
func (tr *trial) startTraffic() {
	ctx, cancel := context.WithCancel(context.Background())
	var callers sync.WaitGroup
	tr.stopTraffic = func() { cancel(); callers.Wait() }
	tr.t.Cleanup(tr.stopTraffic)
	repeat := func(pause time.Duration, call func(turn int)) {
		callers.Go(func() {
			for turn := 0; ctx.Err() == nil; turn++ {
				call(turn)
				time.Sleep(pause)
			}
		})
	}
	for g := range tr.gateways {
		for partition := range partitions {
			repeat(10*time.Millisecond, func(int) { tr.sendOne(tr.ledger.draw(g, partition)) })
		}
		repeat(25*time.Millisecond, func(int) { tr.sendBatch(tr.drawBatch(g, 30)) })
		repeat(10*time.Millisecond, func(turn int) { tr.read(g, turn%2, tr.readPlayer) })
		repeat(25*time.Millisecond, func(turn int) { tr.read(g, turn%2, tr.readTop) })
	}
}

func (tr *trial) sendOne(w *write) {
	_, err := tr.client(w.gateway).Submit(context.Background(), boardName, w.Score)
	tr.ledger.record(w, err)
}

func (tr *trial) drawBatch(gateway, size int) (batch []*write) {
	for i := range size {
		batch = append(batch, tr.ledger.draw(gateway, i%partitions))
	}
	return batch
}

func (tr *trial) sendBatch(batch []*write) {
	scores := make([]api.Score, len(batch))
	for i, w := range batch {
		scores[i] = w.Score
	}
	answer, err := tr.client(batch[0].gateway).SubmitBatch(context.Background(), boardName, scores)
	for i, w := range batch {
		switch {
		case answer.Results == nil:
			tr.ledger.record(w, err)
		case answer.Results[i].Error != nil:
			tr.ledger.record(w, answer.Results[i].Error)
		default:
			tr.ledger.record(w, nil)
		}
	}
}

// read makes one read. It may be refused as unavailable, but never be wrong.
func (tr *trial) read(gateway, variant int, check func(*client.Client, promise, int) error) {
	p := tr.ledger.promised()
	if len(p.writes) == 0 {
		return
	}
	switch err := check(tr.client(gateway), p, variant); {
	case err == nil:
		tr.reads.Add(1)
	case errors.Is(err, fault.Unavailable), errors.Is(err, client.ErrUnreachable):
		tr.refusedReads.Add(1)
	default:
		tr.ledger.breach(wrongRead, "through gateway %d at %s: %v", gateway, time.Now().Format(time.StampMilli), err)
	}
}

func (tr *trial) readPlayer(c *client.Client, p promise, variant int) error {
	if variant == 0 {
		standing, err := c.Player(context.Background(), boardName, p.player, client.View{})
		if err != nil {
			return err
		}
		return p.keptBy([]api.Entry{standing.Entry}, standing.Total)
	}
	around, err := c.Around(context.Background(), boardName, p.player, 5, 5, client.View{})
	if err != nil {
		return err
	}
	return errors.Join(p.keptBy(around.Entries, around.Total), inOrder(around.Entries))
}

func (tr *trial) readTop(c *client.Client, p promise, variant int) error {
	const limit = 50
	page, err := c.Top(context.Background(), boardName, client.TopQuery{Limit: limit, Fresh: variant == 0})
	if err != nil {
		return err
	}
	if len(page.Entries) != min(limit, page.Total) || variant == 0 && (page.Total < p.total || page.Stale) {
		return fmt.Errorf("a page has %d entries of %d (stale: %t) after %d players were acknowledged", len(page.Entries), page.Total, page.Stale, p.total)
	}
	return inOrder(page.Entries)
}

func (p promise) keptBy(entries []api.Entry, total int) error {
	at := slices.IndexFunc(entries, func(e api.Entry) bool { return e.Player == p.player })
	if at < 0 || total < p.total || entries[at].Rank > total {
		return fmt.Errorf("asked for %s among at least %d players, and got %v of %d", p.player, p.total, entries, total)
	}
	for _, w := range p.writes {
		if score := scoreOf(entries[at]); w.timesIn(score) != 1 {
			return fmt.Errorf("%s has %o, though write %d was acknowledged", p.player, score, w.digit)
		}
	}
	return nil
}

// inOrder checks that ranks are consecutive, scores fall and nobody is listed twice.
func inOrder(entries []api.Entry) error {
	seen := map[string]bool{}
	for i, e := range entries {
		if seen[e.Player] || i > 0 && (e.Rank != entries[i-1].Rank+1 || scoreOf(e) > scoreOf(entries[i-1])) {
			return fmt.Errorf("%v follows %v, or is listed twice", e, entries[i-1])
		}
		seen[e.Player] = true
	}
	return nil
}

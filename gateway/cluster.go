package gateway

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/gateway/doctor"
	"github.com/rankgate/rankgate/shard"
)

func (g *Gateway) doctor(r *request) error {
	verify := r.query.Get("verify")
	if r.query.Has("verify") {
		if err := board.CheckName(verify); err != nil {
			return err
		}
		if !r.key.covers(verify) {
			return r.key.outOfScope(verify)
		}
	}
	exam := doctor.Exam{Store: g.store, Now: g.now(), Covers: r.key.covers}
	report, err := exam.Run(r.context(), verify)
	if err != nil {
		return err
	}
	return r.sendJSON(http.StatusOK, report)
}

// nodes allows for the topology staying as it was while no node answers.
func (g *Gateway) nodes() []shard.Node {
	nodes, reachable := g.store.Nodes(), g.store.Reachable() == nil
	for i := range nodes {
		nodes[i].Answering = nodes[i].Answering && reachable
	}
	return nodes
}

func (g *Gateway) cluster(r *request) error {
	index := g.indexes.Status()
	answer := api.Cluster{
		Cache: api.HitRate{Hits: g.cache.Hits.Load(), Misses: g.cache.Misses.Load()},
		Index: api.HitRate{Hits: index.Hits, Misses: index.Misses},
	}
	for _, node := range g.nodes() {
		answer.Nodes = append(answer.Nodes, api.Node{
			Address: node.Address, Role: node.Role(), Primary: node.Primary, Healthy: node.Healthy(), Slots: node.Slots,
			MemoryBytes: int64(node.Info.Number("used_memory")),
			CPUSeconds:  node.Info.Number("used_cpu_sys") + node.Info.Number("used_cpu_user"),
		})
	}
	if r.board = r.query.Get("board"); r.board != "" {
		if !r.key.covers(r.board) {
			return r.key.outOfScope(r.board)
		}
		if err := r.using(func(b *board.Board) (err error) {
			answer.Partitions, err = g.partitions(r.context(), b)
			return err
		}); err != nil {
			return err
		}
	}
	return r.sendJSON(http.StatusOK, answer)
}

// partitions counts each partition apart, so that the map can be drawn while some are down.
func (g *Gateway) partitions(ctx context.Context, b *board.Board) ([]api.Partition, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	d := shard.DatasetOf(b, b.Calendars[0].At(b.Now(g.now())).ID)
	partitions, failures := make([]api.Partition, len(b.Tags)), make([]error, len(b.Tags))
	var counting sync.WaitGroup
	for i := range partitions {
		counting.Go(func() {
			p := &partitions[i]
			p.Index = i
			p.Slot, p.Node = g.store.Locate(b.Tags[i])
			answers, err := g.store.Read(ctx, d, []shard.Query{{Partition: i, Region: board.AllRegions, Bounds: []string{board.Bottom}}}, false)
			if failures[i] = err; err == nil {
				p.Players = new(0)
				for _, count := range answers[0].Counts {
					*p.Players += count
				}
			}
		})
	}
	counting.Wait()
	if errors.Is(errors.Join(failures...), shard.ErrStale) {
		return nil, shard.ErrStale
	}
	return partitions, nil
}

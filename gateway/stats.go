package gateway

import (
	"bytes"
	"context"
	"strconv"
	"time"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/gateway/cache"
	"github.com/rankgate/rankgate/gateway/ranking"
)

func (g *Gateway) stats(r *request) error {
	fresh, quoted := r.skipsCache(), r.quoted
	return r.reading(func(s scope) error {
		if fresh {
			asOf := g.now()
			stats, err := g.reader.Stats(r.context(), s.Dataset, s.region)
			if err != nil {
				return err
			}
			return r.sendPage(statsPage(s, stats, quoted, asOf, false))
		}
		reader, key := g.reader, g.cacheKey('s', s)
		if g.cfg.Cache.FromReplicas {
			reader = g.refresher
		}
		snap, stale, err := cached(g, key, func(ctx context.Context) (ranking.Stats, int, error) {
			stats, err := reader.Stats(ctx, s.Dataset, s.region)
			return stats, 1024 + 8*len(stats.Regions), err
		})
		if err != nil {
			return err
		}
		return r.sendPage(g.cache.Derive(string(appendKeyNumbers(key, bit(quoted), bit(stale))), snap.number, func() cache.Value {
			return statsPage(s, snap.content, quoted, snap.asOf, stale)
		}).(*page))
	})
}

func statsPage(s scope, stats ranking.Stats, quoted bool, asOf time.Time, stale bool) *page {
	score := func(value int64) spec.Number { return board.FormatScore(value, s.Board.Definition.Decimals) }
	answer := api.Stats{Total: stats.Total, Period: s.period.ID, Regions: map[string]int{}, Percentiles: map[string]spec.Number{}}
	first, _ := s.Regions(s.region)
	for i, players := range stats.Regions {
		answer.Regions[s.Board.Definition.Regions[first+i]] = players
	}
	if stats.Total > 0 {
		answer.Min, answer.Max = score(stats.Min), score(stats.Max)
		for i, percent := range ranking.Percents {
			answer.Percentiles["p"+strconv.Itoa(percent)] = score(stats.Percentiles[i])
		}
	}
	for _, bucket := range stats.Histogram {
		answer.Histogram = append(answer.Histogram, api.Bucket{From: score(bucket.From), To: score(bucket.To), Count: bucket.Count})
	}
	body, _ := marshal(answer, quoted) // made of checked names and numbers
	// The struct ends with as_of and stale, which newPage writes.
	return newPage(body[:bytes.LastIndex(body, []byte(`,"as_of":`))], asOf, stale)
}

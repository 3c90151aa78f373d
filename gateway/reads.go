package gateway

import (
	"strconv"
	"strings"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/gateway/api"
)

// These reads are never cached: each reflects every write acknowledged before it began.

func (g *Gateway) player(r *request) error {
	return r.reading(func(s scope) error {
		standing, err := g.reader.Standing(r.context(), s.Dataset, s.region, r.player)
		if err != nil {
			return err
		}
		return r.sendBuilt(func(dst []byte) []byte {
			dst = appendInt(encoder{s.Board, r.quoted}.open(dst, standing.Ranked), `,"region_rank":`, standing.RegionRank)
			dst = appendInt(appendInt(dst, `,"total":`, standing.Total), `,"region_total":`, standing.RegionTotal)
			// Rounded up, so that nobody is told of a better band than they are in.
			hundredths := (10000*standing.Rank + standing.Total - 1) / standing.Total
			dst = strconv.AppendFloat(append(dst, `,"top_percent":`...), float64(hundredths)/100, 'f', -1, 64)
			return append(appendText(dst, `,"period":`, s.period.ID), '}')
		})
	})
}

func (r *request) neighbours(otherwise int) (before, after int) {
	before, after = r.number("before", otherwise, 0, api.MaxAround), r.number("after", otherwise, 0, api.MaxAround)
	r.refuse(r.expect(before + after))
	return before, after
}

func (g *Gateway) around(r *request) error {
	before, after := r.neighbours(5)
	return r.reading(func(s scope) error {
		list, err := g.reader.Around(r.context(), s.Dataset, s.region, r.player, before, after)
		if err != nil {
			return err
		}
		return r.sendBuilt(func(dst []byte) []byte { return append(encoder{s.Board, r.quoted}.list(dst, list, s.period), '}') })
	})
}

func (g *Gateway) lookup(r *request) error {
	var players []string
	if err := r.parse(func(p *parser) {
		p.list("players", api.MaxLookup, func() {
			player, err := p.id("players", p.value())
			if wrong := board.CheckPlayer(player); err == nil && wrong != nil {
				err = fault.New(fault.From(wrong, fault.InvalidRequest).Code, "players, item %d: %v", len(players)+1, wrong)
			}
			r.refuse(err)
			players = append(players, player)
		})
	}); err != nil {
		return err
	}
	r.refuse(r.expect(len(players)))
	return r.reading(func(s scope) error {
		list, missing, err := g.reader.Lookup(r.context(), s.Dataset, s.region, players)
		if err != nil {
			return err
		}
		return r.sendBuilt(func(dst []byte) []byte {
			dst = encoder{s.Board, r.quoted}.list(dst, list, s.period)
			return append(appendList(dst, `,"missing":`, missing, func(dst []byte, player string) []byte { return appendText(dst, "", player) }), '}')
		})
	})
}

func (g *Gateway) rankOfScore(r *request) error {
	before, after := r.neighbours(0)
	var subscores []spec.Number
	if r.query.Has("subscores") {
		for text := range strings.SplitSeq(r.query.Get("subscores"), ",") {
			subscores = append(subscores, spec.Number(text))
		}
	}
	return r.reading(func(s scope) error {
		values, err := s.Board.ParseValues(spec.Number(r.query.Get("score")), subscores)
		if err != nil {
			return err
		}
		landing, err := g.reader.Land(r.context(), s.Dataset, s.region, values[:1+len(subscores)], before, after)
		if err != nil {
			return err
		}
		return r.sendBuilt(func(dst []byte) []byte {
			e := encoder{s.Board, r.quoted}
			if dst = appendInt(appendInt(dst, `{"rank":`, landing.Rank), `,"total":`, landing.Total); before > 0 {
				dst = e.entries(dst, `,"before":`, landing.Before)
			}
			if after > 0 {
				dst = e.entries(dst, `,"after":`, landing.After)
			}
			return append(appendText(dst, `,"period":`, s.period.ID), '}')
		})
	})
}

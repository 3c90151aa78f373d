package gateway

import (
	"context"
	"math"
	"strings"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/gateway/cache"
	"github.com/rankgate/rankgate/gateway/ranking"
)

// usualLimit is the largest page that is cut from a small window.
const usualLimit = 128

func (g *Gateway) top(r *request) error {
	fresh := r.skipsCache()
	p, err := g.topPage(r, fresh)
	if err != nil {
		return err
	}
	return r.sendPage(p)
}

// topPage returns the page that a request for top or live names.
func (g *Gateway) topPage(r *request, fresh bool) (p *page, err error) {
	q := ranking.PageQuery{Limit: r.number("limit", 10, 1, api.MaxLimit), Offset: r.offset()}
	err = r.reading(func(s scope) (err error) {
		if q.Span, err = r.span(s); err != nil {
			return err
		}
		if q.Cursor, err = r.readCursor(&s, q.Offset); err != nil {
			return err
		}
		if !fresh {
			p, err = g.cachedPage(r, s, q)
			return err
		}
		if err := r.expect(q.Limit); err != nil {
			return err
		}
		asOf := g.now()
		list, err := g.reader.Page(r.context(), s.Dataset, q)
		p = newPage(encoder{s.Board, r.quoted}.page(list, s.period), asOf, false)
		return err
	})
	return p, err
}

// span reads min_score and max_score.
func (r *request) span(s scope) (ranking.Span, error) {
	span := ranking.Whole(s.region)
	if !r.query.Has("min_score") && !r.query.Has("max_score") {
		return span, nil
	}
	ends := [2]int64{math.MinInt64, math.MaxInt64}
	for i, name := range []string{"min_score", "max_score"} {
		if r.query.Has(name) {
			var err error
			if ends[i], err = board.ParseScore(name, spec.Number(r.query.Get(name)), s.Board.Definition.Decimals); err != nil {
				return span, err
			}
		}
	}
	if ends[0] > ends[1] {
		return span, invalid("min_score: is above max_score")
	}
	span.Above, span.Below = s.Board.ScoreBounds(ends[0], ends[1])
	return span, nil
}

// cachedPage cuts a page from a cached window. Windows overlap by half, so any
// limit and offset fall inside one, and no page is stitched from two moments.
func (g *Gateway) cachedPage(r *request, s scope, q ranking.PageQuery) (*page, error) {
	step, quoted := usualLimit, r.quoted
	if q.Limit > usualLimit {
		step = api.MaxLimit
	}
	window := q
	if window.Offset, window.Limit = q.Offset/step*step, 2*step; q.Cursor != "" {
		window.Limit = step
	}
	key := appendKeyPart(appendKeyPart(appendKeyPart(g.cacheKey('t', s), q.Above), q.Below), q.Cursor)
	key = appendKeyNumbers(key, window.Offset, window.Limit)
	snap, stale, err := cached(g, key, func(ctx context.Context) (ranking.List, int, error) { return g.readWindow(ctx, s, window) })
	if err != nil {
		return nil, err
	}
	// Room comes first, or a flood would have pages built only to be refused.
	if snap.size > ordinary {
		if err := r.expect(q.Limit); err != nil {
			return nil, err
		}
	}
	key = appendKeyNumbers(key, q.Offset, q.Limit, bit(quoted), bit(stale))
	return g.cache.Derive(string(key), snap.number, func() cache.Value {
		list := snap.content
		from := min(q.Offset-window.Offset, len(list.Entries))
		to := min(from+q.Limit, len(list.Entries))
		list.Entries, list.More = list.Entries[from:to], list.More || to < len(list.Entries)
		return newPage(encoder{s.Board, quoted}.page(list, s.period), snap.asOf, stale)
	}).(*page), nil
}

func (g *Gateway) readWindow(ctx context.Context, s scope, window ranking.PageQuery) (list ranking.List, size int, err error) {
	room, err := g.refreshing(window.Limit)
	if err != nil {
		return list, 0, err
	}
	defer room.shrink(0)
	// The head of a list is a single scatter, and should not keep an index alive.
	reader := g.reader
	if window.Offset == 0 && window.Cursor == "" || g.cfg.Cache.FromReplicas {
		reader = g.refresher
	}
	list, err = reader.Page(ctx, s.Dataset, window)
	for i := range list.Entries {
		e := &list.Entries[i]
		// A member is a slice of a whole reply, which the cache must not pin.
		e.Member = strings.Clone(e.Member)
		size += 64 + 2*len(e.Member) + len(e.Metadata)
	}
	return list, size, err
}

// page writes an api.Page up to its as_of and stale.
func (e encoder) page(list ranking.List, period *board.Period) []byte {
	dst := e.list(nil, list, period)
	if list.More && len(list.Entries) > 0 {
		dst = appendText(dst, `,"next_cursor":`, encodeCursor(e.Generation, period.ID, list.Entries[len(list.Entries)-1].Member))
	}
	return dst
}

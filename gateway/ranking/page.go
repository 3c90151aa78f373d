package ranking

import (
	"context"
	"slices"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/shard"
)

// Span is the part of a period that a list is drawn from.
type Span struct {
	Region int
	// Above and Below are the bounds at its two ends.
	Above, Below string
}

// Whole is the span of every entry of a region, or of all.
func Whole(region int) Span { return Span{region, board.Top, board.Bottom} }

// PageQuery asks for Limit entries of a span, either from Offset or after the member Cursor.
type PageQuery struct {
	Span
	Offset int
	Cursor string
	Limit  int
}

// List is consecutive entries.
type List struct {
	Entries []Ranked
	// Total is the size of the span.
	Total int
	// More is true if the span goes on after the entries.
	More bool
}

// Page reads a stretch of the standings at any depth.
func (r Reader) Page(ctx context.Context, d shard.Dataset, q PageQuery) (list List, err error) {
	err = r.list(ctx, d, nil, func(v *View) ([]Ranked, error) {
		var err error
		list, err = v.Page(d.Board, q)
		return list.Entries, err
	})
	if err != nil {
		return List{}, err
	}
	return list, nil
}

// Page is Reader.Page within one view, and without metadata.
func (v *View) Page(b *board.Board, q PageQuery) (List, error) {
	found, err := locate(v, q)
	if err != nil {
		return List{}, err
	}
	entries, err := rank(v, b, q.Region, found.entries, found.ahead)
	return List{entries, found.total, found.more}, err
}

// Total counts the entries of a period.
func (r Reader) Total(ctx context.Context, d shard.Dataset) (int, error) {
	list, err := r.Page(ctx, d, PageQuery{Span: Whole(board.AllRegions)})
	return list.Total, err
}

type stretch struct {
	entries      []board.Entry
	ahead, total int
	more         bool
}

// locate seeks near the page, then reads a window together with its exact
// position. Writes may shift the page out of that window, so it widens and retries.
func locate(source Source, q PageQuery) (stretch, error) {
	probes := []Probe{{Region: q.Region, Bound: q.Above}, {Region: q.Region, Bound: q.Below}, {Region: q.Region, Bound: q.Above}}
	anchor := &probes[2].Bound
	if q.Cursor != "" {
		*anchor = min(q.Cursor, q.Above)
	}
	skip, margin := 0, 0
	for try := range 10 {
		if q.Offset > 0 && (try == 0 || max(skip, -skip) > firstFetch) {
			var err error
			if *anchor, skip, err = seek(source, q); err != nil {
				return stretch{}, err
			}
			margin = 8
		}
		w := Window{Region: q.Region, Bound: *anchor, Before: max(margin-skip, 0), After: max(skip+q.Limit+margin, 0)}
		reading, err := source.Read(probes, w)
		if err != nil {
			return stretch{}, err
		}
		start, end, anchored := reading.Counts[0], reading.Counts[1], reading.Counts[2]
		found := stretch{ahead: start + q.Offset, total: max(end-start, 0)}
		if q.Cursor != "" {
			found.ahead = anchored
		}
		size := min(q.Limit, end-found.ahead)
		if skip = found.ahead - anchored; size <= 0 {
			return found, nil
		}
		if from := len(reading.Before) + skip; from >= 0 && skip+size <= len(reading.After) {
			found.entries, found.more = slices.Concat(reading.Before, reading.After)[from:from+size], found.ahead+size < end
			return found, nil
		}
		margin = 2*margin + 64
	}
	return stretch{}, fault.New(fault.Unavailable, "the standings are moving too fast to hold offset %d; page by cursor instead", q.Offset)
}

// seek returns a bound near the page and how many entries lie between the two.
func seek(source Source, q PageQuery) (bound string, skip int, err error) {
	target := q.Offset
	if q.Above != board.Top {
		reading, err := source.Read([]Probe{{Region: q.Region, Bound: q.Above}}, Window{})
		if err != nil {
			return "", 0, err
		}
		target += reading.Counts[0]
	}
	bound, ahead, err := source.Seek(q.Region, target)
	// An offset far past the end lands on the end, with nothing to read.
	return bound, min(target-ahead, firstFetch), err
}

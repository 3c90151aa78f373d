package ranking

import (
	"context"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/shard"
)

// Percents are the percentiles that Stats reports.
var Percents = [...]int{10, 25, 50, 75, 90, 99}

const buckets = 20

// Stats describes a period's scores. All but Regions are set only if Total is not 0.
type Stats struct {
	Total int
	// Regions counts each region's players, from the first in scope.
	Regions     []int
	Min, Max    int64
	Percentiles [len(Percents)]int64
	Histogram   []Bucket
}

// Bucket counts the scores from From to To, both included.
type Bucket struct {
	From, To int64
	Count    int
}

// Stats reads exact figures by counting and selection, never by visiting every entry.
func (r Reader) Stats(ctx context.Context, d shard.Dataset, region int) (s Stats, err error) {
	b := d.Board
	err = r.Viewer.View(ctx, d, nil, func(v *View) error {
		first, count := d.Regions(region)
		probes := make([]Probe, count)
		for i := range probes {
			probes[i] = Probe{Region: first + i, Bound: board.Bottom}
		}
		best, err := v.Read(probes, Window{Region: region, Bound: board.Top, After: 1})
		if s.Regions = best.Counts; err != nil || len(best.After) == 0 {
			return err
		}
		for _, players := range s.Regions {
			s.Total += players
		}
		worst, err := v.Read(nil, Window{Region: region, Bound: board.Bottom, Before: 1})
		if err != nil {
			return err
		}
		score := func(entries []board.Entry, otherwise int64) int64 {
			if len(entries) == 0 { // removed since the count
				return otherwise
			}
			return b.Fields(entries[0].Member).Values[0]
		}
		top := score(best.After, 0)
		bottom := score(worst.Before, top)
		s.Min, s.Max = min(top, bottom), max(top, bottom)
		for i, percent := range Percents {
			offset := (s.Total*percent+99)/100 - 1
			if !b.Ascending(0) {
				offset = s.Total - 1 - offset
			}
			found, err := locate(v, PageQuery{Span: Whole(region), Offset: offset, Limit: 1})
			if err != nil {
				return err
			}
			s.Percentiles[i] = score(found.entries, bottom)
		}
		s.Histogram, err = histogram(v, b, region, s.Min, s.Max)
		return err
	})
	return s, err
}

func histogram(source Source, b *board.Board, region int, low, high int64) (histogram []Bucket, err error) {
	// Unsigned, because the spread of int64 scores can exceed int64.
	width := uint64(high-low)/buckets + 1
	var probes []Probe
	for from := low; ; from += int64(width) {
		to := from + int64(min(width-1, uint64(high-from)))
		above, below := b.ScoreBounds(from, to)
		histogram, probes = append(histogram, Bucket{From: from, To: to}), append(probes, Probe{region, above, 0}, Probe{region, below, 0})
		if to == high {
			break
		}
	}
	reading, err := source.Read(probes, Window{})
	for i := 0; err == nil && i < len(histogram); i++ {
		histogram[i].Count = max(reading.Counts[2*i+1]-reading.Counts[2*i], 0)
	}
	return histogram, err
}

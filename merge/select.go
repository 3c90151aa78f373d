package merge

import (
	"cmp"
	"slices"
)

// Sources are descending sequences of distinct strings that are costly to
// reach. Each method asks all of them in one round.
type Sources interface {
	// Pick returns each source's item at an index, or "" where the index is
	// negative or past the end.
	Pick(indexes []int) ([]string, error)
	// Count returns how many items of each source are at or above bound.
	Count(bound string) ([]int, error)
}

// maxRounds ends a search that concurrent changes keep from settling.
const maxRounds = 200

// Select looks for an item with about target items at or above it in all the
// sources, which have the given sizes. It returns that item and the count, at
// most slack from the target, or "" and 0 when the start is near enough.
//
// Each round narrows a window in every source around the weighted median of
// their picks. It picks by interpolation, which usually takes three or four
// rounds, and falls back to the middle, which discards a quarter and so bounds
// the rounds by O(log n).
func Select(sources Sources, sizes []int, target, slack int) (item string, ahead int, err error) {
	low, high := make([]int, len(sizes)), slices.Clone(sizes)
	target = min(target, sum(sizes))
	interpolate := true
	for range maxRounds {
		distance, width := abs(ahead-target), sum(high)-sum(low)
		if distance <= slack || width <= 0 {
			break
		}
		fraction := 0.5
		if interpolate {
			fraction = float64(target-sum(low)) / float64(width)
		}
		pivot, source, err := pickPivot(sources, low, high, fraction)
		if err != nil || pivot == "" {
			return item, ahead, err
		}
		counts, err := sources.Count(pivot)
		if err != nil {
			return "", 0, err
		}
		total, edge := sum(counts), low
		if total > target {
			// The pivot itself lies past the target, so it leaves the window too.
			edge = high
			counts[source]--
		}
		for i, count := range counts {
			edge[i] = min(max(count, low[i]), high[i])
		}
		interpolate = !interpolate || 2*abs(total-target) <= distance || 2*(sum(high)-sum(low)) <= width
		if abs(total-target) < distance {
			item, ahead = pivot, total
		}
	}
	return item, ahead, nil
}

// pickPivot returns the median, weighted by window, of the items that lie a
// fraction of the way through each window.
func pickPivot(sources Sources, low, high []int, fraction float64) (pivot string, source int, err error) {
	indexes := make([]int, len(low))
	for i := range indexes {
		indexes[i] = -1
		if width := high[i] - low[i]; width > 0 {
			indexes[i] = low[i] + min(max(int(fraction*float64(width)), 0), width-1)
		}
	}
	picks, err := sources.Pick(indexes)
	if err != nil {
		return "", 0, err
	}
	var order []int
	weight := 0
	for i, pick := range picks {
		if pick != "" {
			order, weight = append(order, i), weight+high[i]-low[i]
		}
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(picks[j], picks[i]) })
	for _, i := range order {
		if weight -= 2 * (high[i] - low[i]); weight <= 0 {
			return picks[i], i, nil
		}
	}
	return "", 0, nil
}

func sum(values []int) (total int) {
	for _, value := range values {
		total += value
	}
	return total
}

func abs(n int) int { return max(n, -n) }

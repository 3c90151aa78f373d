package merge

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"
)

type lists struct {
	items  [][]string
	rounds int
}

func (l *lists) Pick(indexes []int) ([]string, error) {
	picks := make([]string, len(indexes))
	for i, index := range indexes {
		if index >= 0 && index < len(l.items[i]) {
			picks[i] = l.items[i][index]
		}
	}
	return picks, nil
}

func (l *lists) Count(bound string) (counts []int, _ error) {
	l.rounds++
	for _, items := range l.items {
		counts = append(counts, sort.Search(len(items), func(i int) bool { return items[i] < bound }))
	}
	return counts, nil
}

const size = 50_000

// layouts deal the i-th best item to one of k sources.
var layouts = map[string]func(r *rand.Rand, i, k int) int{
	"even":     func(r *rand.Rand, _, k int) int { return r.IntN(k) },
	"skewed":   func(r *rand.Rand, _, k int) int { return r.IntN(k) * (r.IntN(10) / 9) },
	"disjoint": func(_ *rand.Rand, i, k int) int { return i * k / size },
	"growing":  func(_ *rand.Rand, i, k int) int { return len(fmt.Sprintf("%b", i)) % k },
}

func TestMergeAndSelect(t *testing.T) {
	all := make([]string, size)
	for i := range all {
		all[i] = fmt.Sprintf("%06d", size-i)
	}
	for name, deal := range layouts {
		for _, k := range []int{1, 12, 600} {
			r, sources, sizes := rand.New(rand.NewPCG(1, uint64(k))), &lists{items: make([][]string, k)}, make([]int, k)
			for i, item := range all {
				source := deal(r, i, k)
				sources.items[source] = append(sources.items[source], item)
				sizes[source]++
			}
			if got := First(sources.items, size+1, func(a, b *string) bool { return *a > *b }); !slices.Equal(got, all) {
				t.Fatalf("%s, %d sources: the merge is out of order", name, k)
			}
			for _, slack := range []int{0, 128} {
				for _, target := range []int{1, 1000, r.IntN(size), size * 9 / 10, size, 2 * size} {
					sources.rounds = 0
					item, ahead, _ := Select(sources, sizes, target, slack)
					if abs(ahead-min(target, size)) > slack || ahead > 0 && item != all[ahead-1] || sources.rounds > 48 {
						t.Errorf("%s, %d sources, target %d±%d: got %q with %d ahead in %d rounds", name, k, target, slack, item, ahead, sources.rounds)
					}
				}
			}
		}
	}
}

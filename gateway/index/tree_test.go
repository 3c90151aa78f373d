package index

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"sort"
	"strings"
	"testing"

	"github.com/rankgate/rankgate/board"
)

func checkTree(t *testing.T, r *rand.Rand, tr *tree, model map[string]int) {
	t.Helper()
	members := slices.Sorted(maps.Keys(model))
	slices.Reverse(members)
	for _, region := range []int{board.AllRegions, 0, tr.regions - 1, r.IntN(tr.regions)} {
		var want []board.Entry
		for _, member := range members {
			if region == board.AllRegions || model[member] == region {
				want = append(want, board.Entry{Member: member, Region: model[member]})
			}
		}
		if got := tr.slice(region, 0, len(want)+1); !slices.Equal(got, want) || tr.size(region) != len(want) {
			t.Fatalf("region %d: the tree lists %d of %d, and counts %d", region, len(got), len(want), tr.size(region))
		}
		for range min(len(want), 200) {
			at := r.IntN(len(want))
			if got := tr.slice(region, at, 3); !slices.Equal(got, want[at:min(at+3, len(want))]) {
				t.Fatalf("region %d from %d: got %v", region, at, got)
			}
			for _, bound := range []string{want[at].Member, board.Above(want[at].Member), want[at].Member[:4], board.Top} {
				if got, want := tr.ahead(region, bound), sort.Search(len(want), func(i int) bool { return want[i].Member < bound }); got != want {
					t.Fatalf("region %d ahead of %q: got %d, want %d", region, bound, got, want)
				}
			}
		}
	}
}

// The members drift upward and are then all removed, so every split and merge happens at every level.
func TestTreeAgreesWithSortedList(t *testing.T) {
	for _, regions := range []int{1, 4, 256} {
		r := rand.New(rand.NewPCG(7, uint64(regions)))
		tr, model := newTree(regions), map[string]int{}
		var live []string
		for step := range 150_000 {
			member, region := fmt.Sprintf("%07d%*s", step+r.IntN(20_000), r.IntN(20), ""), r.IntN(regions)
			if len(live) > 0 && r.IntN(10) == 0 {
				member = live[r.IntN(len(live))]
			}
			tr.add(member, region)
			model[member], live = region, append(live, member)
			if len(live) > 30_000 {
				at := r.IntN(500)
				gone := live[at]
				live[at], live = live[0], live[1:]
				if tr.remove(gone, region); model[gone] == region || r.IntN(1000) > 0 {
					tr.remove(gone, model[gone])
					delete(model, gone)
				}
			}
			if step%50_000 == 49_999 {
				checkTree(t, r, tr, model)
			}
		}
		for _, member := range slices.Sorted(maps.Keys(model)) {
			tr.remove(member, model[member])
			if delete(model, member); len(model)%10_000 == 5 {
				checkTree(t, r, tr, model)
			}
		}
		if limit := 3 * newTree(regions).bytes; tr.size(board.AllRegions) != 0 || tr.bytes > limit {
			t.Errorf("emptied, the tree has %d members in %d bytes; want none in at most %d", tr.size(board.AllRegions), tr.bytes, limit)
		}
	}
}

func TestTreeKnowsItsSize(t *testing.T) {
	const players = 400_000
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	r, before, tr := rand.New(rand.NewPCG(1, 1)), heap(), newTree(200)
	member := func(i int) string { return fmt.Sprintf("%012d%014d", uint32(i*2654435761), i) }
	for i := range players {
		tr.add(member(i), r.IntN(200))
	}
	used := heap() - before
	if used > 80*players || tr.bytes < used*85/100 || tr.bytes > used*115/100 {
		t.Errorf("%d players take %d bytes, and the tree reports %d", players, used, tr.bytes)
	}
	if all := tr.slice(board.AllRegions, 0, players); !slices.IsSortedFunc(all, func(a, b board.Entry) int { return strings.Compare(b.Member, a.Member) }) || len(all) != players {
		t.Error("a tree of three levels lost its order")
	}
}

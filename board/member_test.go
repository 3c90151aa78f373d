package board

import (
	"cmp"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/rankgate/rankgate/board/spec"
)

// FuzzMember checks that members come apart as they were put together, and that their byte order is rank order.
func FuzzMember(f *testing.F) {
	edges := []int64{math.MinInt64, -1 << 32, -257, -256, -1, 0, 255, 256, 1 << 53, math.MaxInt64}
	for i, x := range edges {
		for j, y := range edges {
			f.Add(x, y, edges[(i+j)%len(edges)], int64(0), int64(i-3), int64(j-3), int32(i), int32(j), uint8(i+j))
		}
	}
	f.Fuzz(func(t *testing.T, scoreA, scoreB, subA, subB, atA, atB int64, lagA, lagB int32, rules uint8) {
		orders := []spec.Order{spec.Desc, spec.Asc}
		ties := []spec.Ties{spec.First, spec.Last, spec.Shared}[rules/4%3]
		b, err := New("b", spec.Definition{Order: orders[rules&1], Subscores: []spec.Order{orders[rules>>1&1]}, Ties: ties}, time.Now())
		if err != nil {
			t.Fatal(err)
		}
		atA, atB = atA%(1<<52), atB%(1<<52)
		x := Fields{Values{scoreA, subA}, atA, atA + int64(lagA), "zed"}
		y := Fields{Values{scoreB, subB}, atB, atB + int64(lagB), "é/ada"}
		memberX, memberY := b.Member(x), b.Member(y)
		if got := b.Fields(memberX); got != x || b.Player(memberX) != x.Player {
			t.Fatalf("got %+v, want %+v", got, x)
		}
		if first, rest := b.CutMember(memberX + "\x00" + memberY); first != memberX || rest != memberY {
			t.Fatalf("cut %q and %q", first, rest)
		}
		sign := map[bool]int{false: 1, true: -1}
		byValue := cmp.Or(sign[b.Ascending(0)]*cmp.Compare(scoreA, scoreB), sign[b.Ascending(1)]*cmp.Compare(subA, subB))
		want := cmp.Or(byValue, sign[ties != spec.Last]*cmp.Or(cmp.Compare(atA, atB), cmp.Compare(lagA, lagB)))
		if got := strings.Compare(memberX, memberY); want != 0 && got != want {
			t.Fatalf("%+v against %+v: bytes give %d, want %d", x, y, got, want)
		}
		above, below := b.ValueBounds(scoreB, subB)
		if (memberX >= above) != (byValue > 0) || (memberX >= below) != (byValue >= 0) || memberX >= Top {
			t.Fatalf("%+v lies on the wrong side of the bounds of %+v", x, y)
		}
	})
}

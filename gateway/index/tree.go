package index

import (
	"encoding/binary"
	"slices"
	"sort"
	"strings"

	"github.com/rankgate/rankgate/board"
)

const fanout = 64

// tree is a B+tree of members, best first, that counts the members of each
// region under every child. Rank and selection, overall or in one region, cost
// one descent however many regions there are.
type tree struct {
	root    *branch
	regions int
	bytes   int64
}

// branch has either branches or leaves below it.
type branch struct {
	branches []*branch
	leaves   []*leaf
	// Child i holds members at or above limits[i] that are not in an earlier child. The last has no limit.
	limits []limit
	// counts holds a row of fanout for all regions, then one for each.
	counts []int32
}

// limit keeps a member's first bytes at hand, which spares most comparisons a cache miss.
type limit struct {
	head   uint64
	member string
}

func newLimit(member string) limit {
	var head [8]byte
	copy(head[:], member)
	return limit{binary.BigEndian.Uint64(head[:]), member}
}

func newTree(regions int) *tree {
	t := &tree{regions: regions}
	t.root = t.newBranch()
	t.root.leaves = []*leaf{{}}
	t.bytes += t.root.leaves[0].bytes()
	return t
}

func (t *tree) newBranch() *branch {
	t.bytes += t.branchBytes()
	return &branch{counts: make([]int32, (t.regions+1)*fanout)}
}

// branchBytes allows each child a pointer, a limit and its counts.
func (t *tree) branchBytes() int64 { return int64(fanout * (8 + 56 + 4*(t.regions+1))) }

func (b *branch) size() int { return len(b.branches) + len(b.leaves) }

func (b *branch) row(region int) []int32 { return b.counts[(region+1)*fanout:][:fanout] }

func (b *branch) child(bound string) int {
	head := newLimit(bound).head
	return sort.Search(len(b.limits), func(i int) bool {
		return head > b.limits[i].head || head == b.limits[i].head && bound >= b.limits[i].member
	})
}

func total(counts []int32) (sum int) {
	for _, count := range counts {
		sum += int(count)
	}
	return sum
}

func (t *tree) size(region int) int { return total(t.root.row(region)[:t.root.size()]) }

// ahead counts a region's members at or above a bound.
func (t *tree) ahead(region int, bound string) (count int) {
	if bound == board.Bottom {
		return t.size(region)
	}
	for b := t.root; ; {
		i := b.child(bound)
		count += total(b.row(region)[:i])
		if b.leaves != nil {
			return count + b.leaves[i].count(region, b.leaves[i].ahead(bound))
		}
		b = b.branches[i]
	}
}

// slice returns up to n members of a region, from the one with offset ahead of it.
func (t *tree) slice(region, offset, n int) []board.Entry {
	if n = min(n, t.size(region)-offset); n <= 0 {
		return nil
	}
	c := collector{region: region, skip: offset, entries: make([]board.Entry, 0, n)}
	c.text.Grow(n * 32)
	c.walk(t.root)
	return c.entries
}

type collector struct {
	region, skip int
	entries      []board.Entry
	// text holds all the members, to spare an allocation for each.
	text strings.Builder
}

func (c *collector) walk(b *branch) {
	for i, count := range b.row(c.region)[:b.size()] {
		switch {
		case len(c.entries) == cap(c.entries):
			return
		case c.skip >= int(count):
			c.skip -= int(count)
		case b.leaves == nil:
			c.walk(b.branches[i])
		default:
			c.read(b.leaves[i])
		}
	}
}

func (c *collector) read(l *leaf) {
	for i := 0; i < l.n && len(c.entries) < cap(c.entries); i++ {
		if c.region != board.AllRegions && int(l.regions[i]) != c.region {
			continue
		}
		if c.skip > 0 {
			c.skip--
			continue
		}
		start := c.text.Len()
		c.text.Write(l.member(i))
		c.entries = append(c.entries, board.Entry{Member: c.text.String()[start:], Region: int(l.regions[i])})
	}
}

// step is a branch on the way to a leaf, and the child taken.
type step struct {
	branch *branch
	child  int
}

// find returns the way to a member's leaf, and how many there are at or above it.
func (t *tree) find(member string, path []step) (_ []step, l *leaf, at int, found bool) {
	for b := t.root; l == nil; {
		i := b.child(member)
		if path = append(path, step{b, i}); b.leaves != nil {
			l = b.leaves[i]
		} else {
			b = b.branches[i]
		}
	}
	at = l.ahead(member)
	return path, l, at, at > 0 && string(l.member(at-1)) == member
}

// holds reports whether a member is there, in that region.
func (t *tree) holds(e board.Entry) bool {
	_, l, at, found := t.find(e.Member, make([]step, 0, 8))
	return found && int(l.regions[at-1]) == e.Region
}

func adjust(path []step, region int, by int32) {
	for _, s := range path {
		s.branch.counts[s.child] += by
		s.branch.counts[(region+1)*fanout+s.child] += by
	}
}

// add puts a member in a region, moving it there if it is in another.
func (t *tree) add(member string, region int) {
	path, l, at, found := t.find(member, make([]step, 0, 8))
	if found {
		adjust(path, int(l.regions[at-1]), -1)
		l.regions[at-1] = byte(region)
		adjust(path, region, 1)
		return
	}
	t.bytes -= l.bytes()
	l.insert(at, member, byte(region))
	adjust(path, region, 1)
	if l.n == leafSize {
		// Members that come in order, as when warming, leave their leaves nearly full.
		keep := leafSize / 2
		if at == leafSize-1 {
			keep = leafSize * 7 / 8
		}
		right := &leaf{}
		right.take(l, keep)
		t.bytes += right.bytes()
		t.splitLeaf(path, right, newLimit(string(l.member(l.n-1))))
	}
	t.bytes += l.bytes()
}

// splitLeaf places right after the leaf at the end of path, and splits the branches that this fills.
func (t *tree) splitLeaf(path []step, right *leaf, between limit) {
	moved := make([]int32, t.regions+1)
	moved[0] = int32(right.n)
	for _, region := range right.regions[:right.n] {
		moved[int(region)+1]++
	}
	last := path[len(path)-1]
	last.branch.leaves = slices.Insert(last.branch.leaves, last.child+1, right)
	for depth := len(path) - 1; ; depth-- {
		b := path[depth].branch
		b.openAfter(path[depth].child, between, moved)
		if b.size() < fanout {
			return
		}
		var sibling *branch
		sibling, between = t.halve(b, moved)
		if depth == 0 {
			t.root = t.newBranch()
			t.root.branches = []*branch{b, sibling}
			t.root.limits = []limit{between}
			for row, count := range moved {
				t.root.counts[row*fanout], t.root.counts[row*fanout+1] = int32(total(b.row(row-1))), count
			}
			return
		}
		parent := path[depth-1]
		parent.branch.branches = slices.Insert(parent.branch.branches, parent.child+1, sibling)
	}
}

// openAfter accounts for a new child that took some of the members of child i.
func (b *branch) openAfter(i int, between limit, moved []int32) {
	b.limits = slices.Insert(b.limits, i, between)
	for row, count := range moved {
		counts := b.row(row - 1)
		copy(counts[i+2:], counts[i+1:])
		counts[i], counts[i+1] = counts[i]-count, count
	}
}

// halve moves the second half of a full branch to a new one, and notes in moved what went.
func (t *tree) halve(b *branch, moved []int32) (sibling *branch, between limit) {
	const half = fanout / 2
	sibling, between = t.newBranch(), b.limits[half-1]
	sibling.limits, b.limits = slices.Clone(b.limits[half:]), slices.Clone(b.limits[:half-1])
	if b.leaves != nil {
		sibling.leaves, b.leaves = slices.Clone(b.leaves[half:]), slices.Clone(b.leaves[:half])
	} else {
		sibling.branches, b.branches = slices.Clone(b.branches[half:]), slices.Clone(b.branches[:half])
	}
	for row := range moved {
		counts := b.row(row - 1)[half:]
		moved[row] = int32(total(counts))
		copy(sibling.row(row-1), counts)
		clear(counts)
	}
	return sibling, between
}

// remove takes a member out, if it is in that region.
func (t *tree) remove(member string, region int) {
	path, l, at, found := t.find(member, make([]step, 0, 8))
	if !found || int(l.regions[at-1]) != region {
		return
	}
	t.bytes -= l.bytes()
	l.remove(at - 1)
	t.bytes += l.bytes()
	adjust(path, region, -1)
	// Scores drift, and would leave a trail of thin leaves and empty branches.
	if l.n < leafSize/3 {
		t.shrink(path)
	}
}

func (t *tree) shrink(path []step) {
	last := path[len(path)-1]
	if b, i := last.branch, max(last.child-1, 0); b.size() > 1 {
		if left, right := b.leaves[i], b.leaves[i+1]; left.n+right.n < leafSize {
			t.bytes -= left.bytes() + right.bytes()
			left.take(right, 0)
			t.bytes += left.bytes()
			b.leaves = slices.Delete(b.leaves, i+1, i+2)
			b.closeAfter(i)
		}
		return
	}
	// A branch's only leaf goes once it is empty, with the chain of branches above it.
	if last.branch.leaves[0].n > 0 {
		return
	}
	for depth := len(path) - 2; depth >= 0; depth-- {
		if b, i := path[depth].branch, path[depth].child; b.size() > 1 {
			t.bytes -= last.branch.leaves[0].bytes() + int64(len(path)-1-depth)*t.branchBytes()
			b.branches = slices.Delete(b.branches, i, i+1)
			b.closeAfter(max(i-1, 0))
			return
		}
	}
}

// closeAfter accounts for children i and i+1 having become one.
func (b *branch) closeAfter(i int) {
	b.limits = slices.Delete(b.limits, i, i+1)
	for counts := range slices.Chunk(b.counts, fanout) {
		counts[i] += counts[i+1]
		copy(counts[i+1:], counts[i+2:])
		counts[fanout-1] = 0
	}
}

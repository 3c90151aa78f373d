package index

import (
	"bytes"
	"runtime"
	"slices"
	"unsafe"

	"github.com/rankgate/rankgate/board"
)

// leafSize times the longest member must fit a uint16.
const leafSize = 128

// leaf holds members back to back, best first, so they cost no pointers.
type leaf struct {
	data    []byte
	n       int
	starts  [leafSize + 1]uint16
	regions [leafSize]byte
}

func (l *leaf) member(i int) []byte { return l.data[l.starts[i]:l.starts[i+1]] }

func (l *leaf) bytes() int64 { return int64(unsafe.Sizeof(*l)) + int64(cap(l.data)) }

// ahead counts the members at or above a bound.
func (l *leaf) ahead(bound string) int {
	// Asking for every cache line at once costs less than the search's misses, one after another.
	var touched byte
	for i := 0; i < len(l.data); i += 64 {
		touched |= l.data[i]
	}
	runtime.KeepAlive(touched)
	low, high := 0, l.n
	for low < high {
		if middle := (low + high) / 2; string(l.member(middle)) >= bound {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// count counts a region's members among the first n.
func (l *leaf) count(region, n int) int {
	if region == board.AllRegions {
		return n
	}
	return bytes.Count(l.regions[:n], []byte{byte(region)})
}

// reserve leaves room for extra bytes and little more, since append would double.
func (l *leaf) reserve(extra int) {
	if need := len(l.data) + extra; need > cap(l.data) || cap(l.data) > 2*need+256 {
		l.data = append(slices.Grow([]byte(nil), need+need/8+64), l.data...)
	}
}

func (l *leaf) insert(i int, member string, region byte) {
	l.reserve(len(member))
	start := int(l.starts[i])
	l.data = l.data[:len(l.data)+len(member)]
	copy(l.data[start+len(member):], l.data[start:])
	copy(l.data[start:], member)
	for j := l.n; j >= i; j-- {
		l.starts[j+1] = l.starts[j] + uint16(len(member))
	}
	copy(l.regions[i+1:l.n+1], l.regions[i:])
	l.regions[i] = region
	l.n++
}

func (l *leaf) remove(i int) {
	start, end := l.starts[i], l.starts[i+1]
	l.data = append(l.data[:start], l.data[end:]...)
	for j := i; j < l.n; j++ {
		l.starts[j] = l.starts[j+1] - (end - start)
	}
	copy(l.regions[i:], l.regions[i+1:l.n])
	l.n--
	l.reserve(0)
}

// take moves the members of other, from the i-th on, to the end of l.
func (l *leaf) take(other *leaf, i int) {
	l.reserve(len(other.data) - int(other.starts[i]))
	for j := i; j < other.n; j++ {
		l.data = append(l.data, other.member(j)...)
		l.regions[l.n], l.starts[l.n+1] = other.regions[j], uint16(len(l.data))
		l.n++
	}
	other.data, other.n = slices.Clone(other.data[:other.starts[i]]), i
}

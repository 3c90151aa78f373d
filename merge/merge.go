// Package merge treats several descending sequences as one: it merges them,
// and finds a position in the whole without reading what comes before it. It
// does no I/O of its own.
package merge

import "container/heap"

// Merger yields the items of descending runs in one descending order.
type Merger[T any] struct {
	heads heads[T]
}

type run[T any] struct {
	source int
	items  []T
}

type heads[T any] struct {
	runs   []run[T]
	before func(a, b *T) bool
}

func (h *heads[T]) Len() int           { return len(h.runs) }
func (h *heads[T]) Less(i, j int) bool { return h.before(&h.runs[i].items[0], &h.runs[j].items[0]) }
func (h *heads[T]) Swap(i, j int)      { h.runs[i], h.runs[j] = h.runs[j], h.runs[i] }
func (h *heads[T]) Push(r any)         { h.runs = append(h.runs, r.(run[T])) }
func (h *heads[T]) Pop() any           { h.runs = h.runs[:len(h.runs)-1]; return nil }

// New merges runs that are each sorted by before. A run's source is its index.
func New[T any](runs [][]T, before func(a, b *T) bool) *Merger[T] {
	m := &Merger[T]{heads[T]{before: before, runs: make([]run[T], 0, len(runs))}}
	for source, items := range runs {
		if len(items) > 0 {
			m.heads.runs = append(m.heads.runs, run[T]{source, items})
		}
	}
	heap.Init(&m.heads)
	return m
}

// Empty reports whether every run has been used up.
func (m *Merger[T]) Empty() bool { return len(m.heads.runs) == 0 }

// Next returns the next item, its source, and whether that source has now run
// dry. If the source has more, Refill it before going on.
func (m *Merger[T]) Next() (item T, source int, dry bool) {
	head := &m.heads.runs[0]
	item, source, head.items = head.items[0], head.source, head.items[1:]
	if dry = len(head.items) == 0; dry {
		heap.Pop(&m.heads)
	} else {
		heap.Fix(&m.heads, 0)
	}
	return item, source, dry
}

// Refill continues a source that ran dry.
func (m *Merger[T]) Refill(source int, items []T) {
	if len(items) > 0 {
		heap.Push(&m.heads, run[T]{source, items})
	}
}

// First returns the first n items of the merged runs.
func First[T any](runs [][]T, n int, before func(a, b *T) bool) []T {
	var items []T
	for m := New(runs, before); len(items) < n && !m.Empty(); {
		item, _, _ := m.Next()
		items = append(items, item)
	}
	return items
}

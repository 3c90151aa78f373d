package shard

import (
	"slices"
)

// narrowRegions is the most regions that a batch declares without need. Beyond
// it a batch names only those it writes to, and all if a player turns out to move.
const narrowRegions = 8

// batch is one run of commit.lua.
type batch struct {
	shares     []*share
	datasets   names
	size       int
	sequence   uint64
	wide       bool
	mayHaveRun bool
}

func (bt *batch) changes(yield func(*Change) bool) {
	for _, sh := range bt.shares {
		for _, change := range sh.changes {
			if !yield(change) {
				return
			}
		}
	}
}

// names is a short list of datasets.
type names []string

func (n names) fits(more []string) bool { return len(n)+len(more) <= MaxDatasets }

func (n *names) addAll(more []string) {
	for _, name := range more {
		if !slices.Contains(*n, name) {
			*n = append(*n, name)
		}
	}
}

// takeBatch takes from the front of a queue as many shares as can run together.
func takeBatch(waiting []*share) (b *batch, rest []*share) {
	b = &batch{}
	first, taken, weight := waiting[0], 0, 0
	for _, sh := range waiting {
		if taken > 0 && (sh.board.Version != first.board.Version || sh.scores != first.scores ||
			weight+sh.weight > maxBatch || !b.datasets.fits(sh.datasets)) {
			break
		}
		b.datasets.addAll(sh.datasets)
		weight += sh.weight
		b.size, b.wide, taken = b.size+len(sh.changes), b.wide || sh.wide, taken+1
	}
	b.shares = slices.Clone(waiting[:taken])
	return b, slices.Delete(waiting, 0, taken)
}

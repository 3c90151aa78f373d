// Package ranking answers questions about ranks. Each is written once, over a
// Source that both Redis (by scatter) and the in-memory index provide. An
// answer always covers every partition.
package ranking

import (
	"context"
	"time"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/shard"
)

// Probe asks how many entries of a region, or of all, are ahead of a bound.
type Probe struct {
	Region int
	Bound  string
	// Owner, counted from 1 among the view's players, is left out of the count.
	// A player who has improved since the bound was made is not ahead of themselves.
	Owner int
}

// Counts reports whether the probe counts an entry.
func (p Probe) Counts(e board.Entry) bool {
	return e.Member != "" && e.Member >= p.Bound && (p.Region == board.AllRegions || p.Region == e.Region)
}

// Window asks for the entries on either side of a bound.
type Window struct {
	Region        int
	Bound         string
	Before, After int
}

// Reading answers probes and a window. Both lists are best first and lack metadata.
type Reading struct {
	Counts        []int
	Before, After []board.Entry
}

// Source is one period's entries in rank order.
type Source interface {
	// Read sees each partition at one instant, for up to a few probes.
	Read(probes []Probe, w Window) (Reading, error)
	// Seek returns a bound with about offset entries ahead of it, and how many.
	Seek(region, offset int) (bound string, ahead int, err error)
}

// View is a Source together with the entries of the players asked for.
type View struct {
	Source
	// Entries have an empty Member where the player is not listed.
	Entries     []board.Entry
	HasMetadata bool
}

// Viewer opens views that reflect every write acknowledged before the call.
type Viewer interface {
	// View calls use once. The view is valid until use returns.
	View(ctx context.Context, d shard.Dataset, players []string, use func(*View) error) error
	// ViewWriter is View for a write's player. It need only reflect what was acknowledged before the write began.
	ViewWriter(ctx context.Context, d shard.Dataset, w Written, use func(*View) error) error
}

// Written is a write that has been applied. Former has an empty Member if the player was not listed.
type Written struct {
	Began         time.Time
	Former, Entry board.Entry
}

// Ranked is an entry and its rank.
type Ranked struct {
	board.Entry
	Rank int
}

package shard

import (
	"context"
	"time"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
)

// Action is what a change does to a player.
type Action byte

// The actions. Those after Score have the numbers that commit.lua knows.
const (
	// Score applies the change's Write.
	Score Action = 0
	// Remove deletes the entry, or with Only set, just that member.
	Remove Action = 5
	// Expire deletes the entry unless the player was seen after Cutoff.
	Expire Action = 6
	// Ban refuses the player's scores and hides their entries.
	Ban Action = 7
	// Restore shows hidden entries again.
	Restore Action = 8
	// Unban is Restore that also takes the player's scores again.
	Unban Action = 9
)

// MaxDatasets is how many datasets one change can cover.
const MaxDatasets = 250

// Change is one atomic step for one player.
type Change struct {
	Action Action
	// Write gives the Player of every action, and the rest of a Score.
	board.Write
	Datasets []string
	Only     string
	// Cutoff is in milliseconds since 1970.
	Cutoff int64
	// TellFormer asks for each Result's Former.
	TellFormer bool
	// Hiding stores a banned player's score out of sight, instead of refusing it.
	Hiding bool

	// Commit fills in the rest.

	Err error
	// Duplicate is true for a repeated id. At is then that of the first
	// write, and LastClose the board's as that write knew it.
	Duplicate bool
	LastClose time.Time
	// Results follows Datasets. Only the first is sure to have its metadata.
	Results []Result
}

// weight is about how many plain scores cost Redis as much as the change.
func (c *Change) weight() int { return max(len(c.Datasets), 1) * (1 + len(c.Metadata)/512) }

// Result is what a change left in one dataset. Member is empty if the player is not listed.
type Result struct {
	board.Entry
	Changed bool
	// Former is the entry before the change, without its metadata.
	Former board.Entry
}

// ErrQueueFull refuses a whole Commit.
var ErrQueueFull = fault.New(fault.NotApplied, "nothing was applied: too many writes are waiting for Redis; retry later")

// Commit applies changes, those of one player in the order given. It returns
// once each has its outcome, and replicas have confirmed the ones that applied.
func (s *Store) Commit(ctx context.Context, b *board.Board, changes []*Change) {
	ctx, cancel := s.hold(ctx)
	defer cancel()
	shares := divide(b, changes)
	weight := 0
	for _, each := range shares {
		weight += each.weight
	}
	// The larger a commit, the sooner it is refused, so a flood of batches leaves room for single writes.
	room := int64(maxQueued - min(20*weight, maxQueued/4))
	if queued := s.commits.queued.Add(int64(weight)); queued > room {
		for _, each := range shares {
			each.fail(ErrQueueFull)
		}
		shares = nil
	}
	defer s.commits.queued.Add(-int64(weight))
	for _, each := range shares {
		s.enqueue(each)
	}
	for _, each := range shares {
		select {
		case <-each.done:
		case <-ctx.Done():
			// From the last, so that nothing is applied after a share before it was dropped.
			for i := len(shares) - 1; i >= 0; i-- {
				s.withdraw(shares[i])
			}
		}
		each.collect()
	}
}

// share is the part of one Commit that one batch can take whole.
type share struct {
	board     *board.Board
	partition partition
	changes   []*Change
	datasets  names
	weight    int
	// scores is true if the share adds data, which Redis must have room for.
	scores bool
	// wide is true once the share has been found to need every region declared.
	wide bool

	queue *queue
	done  chan struct{}
	// The committer's lock guards these until done is closed.
	settled  bool
	outcomes string
	err      error
}

// divide sorts changes into shares by partition, keeping their order.
func divide(b *board.Board, changes []*Change) (shares []*share) {
	open := make([]*share, len(b.Tags))
	for _, change := range changes {
		index := b.Partition(change.Player)
		current := open[index]
		if current == nil || current.weight+change.weight() > maxBatch || !current.datasets.fits(change.Datasets) {
			current = &share{board: b, partition: partitionOf(b, index), done: make(chan struct{})}
			open[index], shares = current, append(shares, current)
		}
		current.changes, current.weight = append(current.changes, change), current.weight+change.weight()
		current.scores = current.scores || change.Action == Score
		current.datasets.addAll(change.Datasets)
	}
	return shares
}

func (sh *share) fail(err error) {
	for _, change := range sh.changes {
		change.Err = err
	}
}

// collect runs on the caller's goroutine, which keeps the work off the lane.
func (sh *share) collect() {
	if sh.err != nil {
		sh.fail(sh.err)
		return
	}
	readOutcomes(sh.outcomes, sh.changes)
}

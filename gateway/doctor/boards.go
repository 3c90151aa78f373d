package doctor

import (
	"context"
	"slices"
	"time"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/shard"
)

const (
	// largePartition blocks its node for about a second when its slot migrates.
	largePartition = 1_000_000
	// Below worthBalancing entries, an uneven spread costs nothing.
	worthBalancing, lopsided = 10_000, 1.5
	overdue                  = time.Minute
	boardStep, holdingStep   = 500, 1000

	restore = "Restore Redis from a backup, or delete the board, create it again and import its scores."
)

// census is the size of every board's current periods.
type census struct {
	boards, entries, largest, skipped int
	// load has the entries on each primary that answers.
	load           map[string]int
	large, missing roll
}

func (e *Exam) boards(ctx context.Context, answering []shard.Inspection) {
	c := census{load: map[string]int{}}
	for _, n := range answering {
		if serves(&n) && !n.Failed {
			c.load[n.Address] = 0
		}
	}
	for after, more := "", true; more; more = after != "" {
		var err error
		if after, err = e.count(ctx, &c, after); err != nil {
			e.warn("partitions", afterTopology, "Not checked: %v", err)
			return
		}
	}
	e.name(api.LevelProblem, "partitions", c.missing, "Partitions are missing from Redis, so their boards cannot be used", restore)
	e.name(api.LevelWarning, "partitions", c.large, "Partitions hold over a million entries, and will block a node for a second or more when their slot moves",
		"Keep partitions under a million entries: create a board with more partitions, and combine this one into it.")
	if c.skipped > 0 {
		e.warn("partitions", afterTopology, "Not checked: %d partitions on primaries that are down", c.skipped)
		return
	}
	e.pass("partitions", "The largest partition of %s holds %s", counted(c.boards, "board", "boards"), entries(c.largest))
	var heavy roll
	for _, n := range answering {
		if share := float64(c.load[n.Address]) / float64(c.entries); c.entries >= worthBalancing && share*float64(len(c.load)) > lopsided {
			heavy.add("%s (%.0f%% of %d)", n.Address, 100*share, c.entries)
		}
	}
	e.name(api.LevelWarning, "balance", heavy, "Primaries hold far more than their share of the entries",
		"Move slots to the other primaries (GET /v1/cluster?board= shows a board's slots), and give large boards a multiple of the primaries as partitions.")
	e.pass("balance", "Current periods hold %s, and no primary is overloaded", entries(c.entries))
}

func (e *Exam) current(b *board.Board) (datasets []string) {
	for _, calendar := range b.Calendars {
		datasets = append(datasets, b.Dataset(calendar.At(b.Now(e.Now)).ID))
	}
	return datasets
}

// count adds one page of boards to the census.
func (e *Exam) count(ctx context.Context, c *census, after string) (next string, err error) {
	listing, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	boards, next, err := e.Store.Boards(listing, after, boardStep)
	if err != nil {
		return "", err
	}
	var holdings []shard.Holding
	for _, b := range boards {
		datasets := e.current(b)
		for partition := range b.Tags {
			if _, up := c.load[e.Store.Owner(b, partition)]; up {
				holdings = append(holdings, shard.Holding{Board: b, Partition: partition, Datasets: datasets})
			} else {
				c.skipped++
			}
		}
	}
	c.boards += len(boards)
	for some := range slices.Chunk(holdings, holdingStep) {
		if err := e.weigh(ctx, c, some); err != nil {
			return "", err
		}
	}
	return next, nil
}

func (e *Exam) weigh(ctx context.Context, c *census, holdings []shard.Holding) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := e.Store.Weigh(ctx, holdings); err != nil {
		return err
	}
	for _, h := range holdings {
		if h.Missing {
			// The board may only have been deleted since it was listed.
			if now, err := e.Store.Load(ctx, h.Board.Name); err == nil && now.Generation == h.Board.Generation {
				c.missing.add("partition %d of %s", h.Partition, e.board(h.Board.Name))
			}
		}
		for _, entries := range h.Entries {
			c.entries += entries
			c.load[e.Store.Owner(h.Board, h.Partition)] += entries
		}
		largest := slices.Max(h.Entries)
		if c.largest = max(c.largest, largest); largest > largePartition {
			c.large.add("partition %d of %s (%d)", h.Partition, e.board(h.Board.Name), largest)
		}
	}
	return nil
}

func (e *Exam) jobs(ctx context.Context) {
	const check = "jobs"
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	jobs, err := e.Store.DueJobs(ctx, 1000)
	if err != nil {
		e.warn(check, afterTopology, "Not checked: %v", err)
	}
	var late roll
	for _, job := range jobs {
		if wait := e.Now.Sub(job.Due); wait > overdue {
			late.add("%s of %s (%s)", job.Kind, e.board(job.Board), wait.Round(time.Second))
		}
	}
	e.name(api.LevelWarning, check, late, "Background jobs are overdue",
		"Look for failed jobs in the gateways' logs, and check that their clocks agree. If the queue is only long, add gateways.")
	e.pass(check, "No settlement, webhook or clean-up is overdue")
}

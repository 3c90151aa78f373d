package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/shard"
)

const (
	rebuild = "Something other than rankgate has changed or evicted its keys; stop that first. " + restore
	// A ban takes several steps, so a flaw in one counts only if it is there at every look.
	looks, lookEvery = 5, 200 * time.Millisecond
	// maxSuspects bounds the players held for those looks. Bans in progress cannot explain more.
	maxSuspects      = 1000
	partitionsAtOnce = 4
)

var flaws = [...]struct{ symptom, advice string }{
	shard.Malformed:    {"Records or members are malformed", rebuild},
	shard.Unlisted:     {"Players have a record but are missing from their region's ranking", rebuild},
	shard.Orphaned:     {"Rankings hold members that no record describes", rebuild},
	shard.Shown:        {"Banned players are listed", "A ban was cut short: ban each of them again."},
	shard.Hidden:       {"Players are hidden but not banned", "Lift the ban of each of them again."},
	shard.Unregistered: {"Periods are missing from their partition's list, so bans, erasure and clean-up pass them by", rebuild},
	shard.Misplaced:    {"Players are in the wrong partition", rebuild},
}

// audit is one verification of a board. It asks each partition one small question at a time, so that requests get their turn.
type audit struct {
	store *shard.Store
	board *board.Board

	mu      sync.Mutex
	records int
	found   [len(flaws)]roll
}

func (e *Exam) verify(ctx context.Context, name string) error {
	const check = "verify"
	loading, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	b, err := e.Store.Load(loading, name)
	if errors.Is(err, fault.BoardNotFound) {
		return err
	}
	a := audit{store: e.Store, board: b}
	var datasets []string
	if err == nil {
		datasets, err = e.Store.AllDatasets(ctx, b)
		datasets = slices.Compact(slices.Sorted(slices.Values(append(datasets, e.current(b)...))))
	}
	if err == nil {
		err = a.all(ctx, datasets)
	}
	for flaw, found := range a.found {
		e.name(api.LevelProblem, check, found, flaws[flaw].symptom, flaws[flaw].advice)
	}
	if err != nil {
		e.problem(check, afterTopology, "Board %.130q was not checked to the end: %v", name, err)
	}
	e.pass(check, "Records and rankings of %s agree: %s in %s", name, entries(a.records), counted(len(datasets), "period", "periods"))
	return nil
}

func (a *audit) all(ctx context.Context, datasets []string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(partitionsAtOnce)
	for _, dataset := range datasets {
		for partition := range a.board.Tags {
			group.Go(func() error { return a.partition(ctx, dataset, partition) })
		}
	}
	return group.Wait()
}

func (a *audit) partition(ctx context.Context, dataset string, partition int) error {
	note := func(d shard.Damage) {
		a.mu.Lock()
		defer a.mu.Unlock()
		place := fmt.Sprintf("period %s, partition %d", board.PeriodOf(dataset), partition)
		if d.Player != "" {
			place = fmt.Sprintf("%.256q (%s)", d.Player, place)
		}
		a.found[d.Flaw].add("%s", place)
	}
	var suspects []shard.Damage
	damaged, even := false, false
	for region, regions := shard.Records, 0; region < regions; region++ {
		for cursor, more := "0", true; more; more = cursor != "0" {
			verdict, latest, err := a.step(ctx, dataset, shard.Step{Partition: partition, Region: region, Cursor: cursor})
			if err != nil {
				return err
			}
			regions = len(latest.Definition.Regions)
			cursor, damaged, even = verdict.Cursor, damaged || len(verdict.Damage) > 0, verdict.Even
			a.mu.Lock()
			a.records += verdict.Records
			a.mu.Unlock()
			for _, d := range verdict.Damage {
				if (d.Flaw == shard.Shown || d.Flaw == shard.Hidden) && len(suspects) < maxSuspects {
					suspects = append(suspects, d)
				} else {
					note(d)
				}
			}
		}
		// If each shown record has its member and the counts agree, there is no other member to find.
		if even && !damaged {
			break
		}
	}
	for look := 0; look < looks && len(suspects) > 0; look++ {
		time.Sleep(lookEvery)
		again := shard.Step{Partition: partition}
		for _, d := range suspects {
			again.Players = append(again.Players, d.Player)
		}
		verdict, _, err := a.step(ctx, dataset, again)
		if err != nil {
			return err
		}
		suspects = slices.DeleteFunc(suspects, func(d shard.Damage) bool { return !slices.Contains(verdict.Damage, d) })
	}
	for _, d := range suspects {
		note(d)
	}
	return nil
}

// step follows the board through new versions without starting again.
func (a *audit) step(ctx context.Context, dataset string, step shard.Step) (verdict shard.Verdict, latest *board.Board, err error) {
	err = a.store.Using(ctx, a.board.Name, func(b *board.Board) (err error) {
		if b.Generation != a.board.Generation {
			return errors.New("it was deleted and created again")
		}
		latest = b
		verdict, err = a.store.Verify(ctx, shard.Dataset{Board: b, Name: dataset}, step)
		return err
	})
	return verdict, latest, err
}

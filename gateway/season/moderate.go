package season

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/shard"
)

// maxKeys bounds the sorted sets that one change declares.
const maxKeys = 2000

func newChange(action shard.Action, player string, datasets ...string) *shard.Change {
	change := &shard.Change{Action: action, Datasets: datasets}
	change.Player = player
	return change
}

// across returns the changes, at least one, that apply an action in all the datasets.
func across(b *board.Board, action shard.Action, player string, datasets []string) []*shard.Change {
	return inChunks(min(shard.MaxDatasets, maxKeys/len(b.Definition.Regions)), action, player, datasets)
}

func inChunks(size int, action shard.Action, player string, datasets []string) (changes []*shard.Change) {
	for chunk := range slices.Chunk(datasets, size) {
		changes = append(changes, newChange(action, player, chunk...))
	}
	if changes == nil {
		changes = append(changes, newChange(action, player))
	}
	return changes
}

// commit applies changes and returns the first failure.
func (k *Keeper) commit(ctx context.Context, b *board.Board, changes ...*shard.Change) error {
	k.store.Commit(ctx, b, changes)
	for _, change := range changes {
		if change.Err != nil {
			return change.Err
		}
	}
	return nil
}

// commitInTurn applies changes one after another, so that none follows one that failed.
func (k *Keeper) commitInTurn(ctx context.Context, b *board.Board, changes []*shard.Change) error {
	for i, change := range changes {
		if err := k.commit(ctx, b, change); err != nil && i > 0 {
			return shard.Partly(err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Remove takes a player out of one period, or with nil out of every open one.
// Of any number of callers, exactly one finds the player.
func (k *Keeper) Remove(ctx context.Context, b *board.Board, p *board.Period, player string) (err error) {
	var datasets []string
	if p != nil {
		datasets = []string{b.Dataset(p.ID)}
	} else if datasets, err = k.store.Datasets(ctx, b, b.Partition(player)); err != nil {
		return err
	} else {
		datasets = k.writable(b, datasets)
	}
	// One step however many regions there are, or two callers could each win a part.
	changes := inChunks(shard.MaxDatasets, shard.Remove, player, datasets)
	if err := k.commitInTurn(ctx, b, changes); err != nil {
		return err
	}
	// Also if nothing was found: this may repeat a call that died before this step.
	if p != nil && p.Sealed() {
		if err := k.store.Excluded(ctx, b, player); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(changes, func(change *shard.Change) bool {
		return slices.ContainsFunc(change.Results, func(r shard.Result) bool { return r.Changed })
	}) {
		return fault.New(fault.PlayerNotFound, "player %q has no entry to remove", player)
	}
	return nil
}

// everywhere applies what changes makes of all the datasets in a player's partition.
func (k *Keeper) everywhere(ctx context.Context, b *board.Board, player string, changes func(datasets []string) []*shard.Change) error {
	// The player may enter a new dataset until the first commit, or any between two, so look once more after.
	var reached []string
	for first := true; ; first = false {
		datasets, err := k.store.Datasets(ctx, b, b.Partition(player))
		if steps := changes(datasets); err == nil && (first || len(steps) > 1 || !slices.Equal(datasets, reached)) {
			err = k.commitInTurn(ctx, b, steps)
		}
		if !first {
			return shard.Partly(err)
		} else if err != nil {
			return err
		}
		reached = datasets
	}
}

// Ban refuses a player's scores and hides their entries in every period.
func (k *Keeper) Ban(ctx context.Context, b *board.Board, player string) error {
	if err := k.everywhere(ctx, b, player, func(datasets []string) []*shard.Change { return across(b, shard.Ban, player, datasets) }); err != nil {
		return err
	}
	return k.store.Excluded(ctx, b, player)
}

// Unban restores a player's entries and takes their scores again.
func (k *Keeper) Unban(ctx context.Context, b *board.Board, player string) error {
	if err := k.everywhere(ctx, b, player, func(datasets []string) []*shard.Change {
		changes := across(b, shard.Restore, player, datasets)
		changes[len(changes)-1].Action = shard.Unban
		return changes
	}); err != nil {
		return err
	}
	k.Wrote(b)
	return k.store.Restored(ctx, b)
}

// Erase takes a player out of every board: its periods, its bans and its settlements.
func (k *Keeper) Erase(ctx context.Context, player string) error {
	return k.store.Erasing(ctx, player, func() error { return k.eraseEverywhere(ctx, player) })
}

func (k *Keeper) eraseEverywhere(ctx context.Context, player string) error {
	for after := ""; ; {
		boards, next, err := k.store.Boards(ctx, after, 200)
		if err != nil {
			return shard.Partly(err)
		}
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(64)
		for _, listed := range boards {
			group.Go(func() error {
				err := k.store.Using(ctx, listed.Name, func(b *board.Board) error { return k.eraseFrom(ctx, b, player) })
				if errors.Is(err, fault.BoardNotFound) {
					return nil
				}
				return err
			})
		}
		if err := group.Wait(); err != nil || next == "" {
			return shard.Partly(err)
		}
		after = next
	}
}

func (k *Keeper) eraseFrom(ctx context.Context, b *board.Board, player string) error {
	datasets, err := k.store.Datasets(ctx, b, b.Partition(player))
	if err != nil {
		return err
	}
	if err := k.commitInTurn(ctx, b, append(across(b, shard.Remove, player, datasets), newChange(shard.Unban, player))); err != nil {
		return err
	}
	// After this, a settlement either exists and is blanked, or is drawn up without the player.
	if err := k.store.Excluded(ctx, b, player); err != nil {
		return err
	}
	return k.store.BlankWinner(ctx, b, player)
}

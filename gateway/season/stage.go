package season

import (
	"context"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/shard"
)

// chunk stages the players that a scan of one source has found.
func (c *combine) chunk(ctx context.Context, scanned int, found []string, foundEntries []board.Entry) (err error) {
	staged := make([]board.Entry, len(found))
	if scanned > 0 {
		if staged, err = c.entries(ctx, c.staging, found); err != nil {
			return err
		}
	}
	var players []string
	bySource := make([][]board.Entry, len(c.sources))
	for i, e := range foundEntries {
		if e.Member != "" && staged[i].Member == "" {
			players, bySource[scanned] = append(players, found[i]), append(bySource[scanned], e)
		}
	}
	if err := c.stage(ctx, players, bySource); err != nil {
		return err
	}
	return c.heedErasures(ctx, players)
}

// stage blends players' entries into the staging. It reads those of each source that bySource lacks.
func (c *combine) stage(ctx context.Context, players []string, bySource [][]board.Entry) (err error) {
	for i, source := range c.sources {
		if bySource[i] == nil {
			if bySource[i], err = c.entries(ctx, source.Dataset, players); err != nil {
				return err
			}
		}
	}
	var changes []*shard.Change
	entries, datasets := make([]board.Entry, len(c.sources)), []string{c.staging.Name}
	for p := range players {
		listed := 0
		for i := range entries {
			if entries[i] = bySource[i][p]; entries[i].Member != "" {
				listed++
			}
		}
		if listed == 0 || c.intersect && listed < len(entries) {
			continue
		}
		w, err := c.write(entries)
		if err != nil {
			return err
		}
		changes = append(changes, &shard.Change{Write: w, Datasets: datasets, Hiding: true})
	}
	return c.apply(ctx, changes)
}

func (c *combine) apply(ctx context.Context, changes []*shard.Change) error {
	return c.on(ctx, c.staging, func(d shard.Dataset) error { return c.commit(ctx, d.Board, changes...) })
}

// heedErasures takes back what was staged for players who may have been erased since it was
// read, and reads them again if that is over. An erasure that is not noted yet will find them staged.
func (c *combine) heedErasures(ctx context.Context, players []string) error {
	heeded := map[string]shard.Erasure{}
	for len(players) > 0 {
		notes, err := c.store.Erasures(ctx, players)
		if err != nil {
			return err
		}
		var removals []*shard.Change
		var again []string
		for i, note := range notes {
			if player := players[i]; note != heeded[player] {
				heeded[player], removals = note, append(removals, newChange(shard.Remove, player, c.staging.Name))
				if note != shard.Unfinished {
					again = append(again, player)
				}
			}
		}
		if err := c.apply(ctx, removals); err != nil {
			return err
		}
		if err := c.stage(ctx, again, make([][]board.Entry, len(c.sources))); err != nil {
			return err
		}
		players = again
	}
	return nil
}

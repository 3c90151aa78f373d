package ranking

import (
	"context"
	"slices"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/shard"
)

// Reader answers reads through a Viewer.
type Reader struct {
	Viewer  Viewer
	Scatter *Scatter
}

// metadataTries bounds how often a list is read again because one of its
// players wrote between the reading of ranks and that of metadata.
const metadataTries = 3

// list opens a view in which read returns entries, and adds their metadata.
func (r Reader) list(ctx context.Context, d shard.Dataset, players []string, read func(*View) ([]Ranked, error)) error {
	for try := 1; ; try++ {
		var entries []Ranked
		err := r.Viewer.View(ctx, d, players, func(v *View) (err error) {
			if entries, err = read(v); !v.HasMetadata {
				entries = nil
			}
			return err
		})
		if err != nil || len(entries) == 0 {
			return err
		}
		if matched, err := r.AddMetadata(ctx, d, entries); matched || err != nil || try == metadataTries {
			return err
		}
	}
}

// AddMetadata fetches the entries' metadata, and reports whether all of it
// belongs to the very scores listed. That of a later run is left out; a running
// total belongs to no one run, so it takes the latest.
func (r Reader) AddMetadata(ctx context.Context, d shard.Dataset, entries []Ranked) (matched bool, err error) {
	players := make([]string, len(entries))
	for i, entry := range entries {
		players[i] = d.Board.Player(entry.Member)
	}
	current, err := r.Scatter.Entries(ctx, d, players)
	matched = true
	for i, entry := range current {
		same := entry.Member == entries[i].Member
		if matched = matched && (same || entry.Member != "" && entry.Metadata == ""); same || d.Board.Definition.Op == spec.Incr {
			entries[i].Metadata = entry.Metadata
		}
	}
	return matched, err
}

// number ranks consecutive entries that have so many ahead of them. Under
// shared ties, firstRank is the rank of the first.
func number(b *board.Board, entries []board.Entry, ahead, firstRank int) []Ranked {
	ranked := make([]Ranked, len(entries))
	shared := b.Definition.Ties == spec.Shared
	for i, entry := range entries {
		ranked[i] = Ranked{entry, ahead + i + 1}
		if shared && i == 0 {
			ranked[i].Rank = min(firstRank, ahead+1)
		} else if shared && b.ColumnsOf(entry.Member) == b.ColumnsOf(entries[i-1].Member) {
			ranked[i].Rank = ranked[i-1].Rank
		}
	}
	return ranked
}

// rank is number that asks the source how far back the first entry's tie reaches.
func rank(source Source, b *board.Board, region int, entries []board.Entry, ahead int) ([]Ranked, error) {
	first := ahead + 1
	if b.Definition.Ties == spec.Shared && ahead > 0 && len(entries) > 0 {
		reading, err := source.Read([]Probe{{Region: region, Bound: b.RankBound(entries[0].Member)}}, Window{})
		if err != nil {
			return nil, err
		}
		first = reading.Counts[0] + 1
	}
	return number(b, entries, ahead, first), nil
}

func head[T any](items []T, n int) []T { return items[:min(n, len(items))] }

func tail[T any](items []T, n int) []T { return items[len(items)-min(n, len(items)):] }

func without(b *board.Board, player string, entries []board.Entry) []board.Entry {
	return slices.DeleteFunc(entries, func(e board.Entry) bool { return b.Player(e.Member) == player })
}

// FromTop ranks entries that start at the top of their list.
func FromTop(b *board.Board, entries []board.Entry) []Ranked { return number(b, entries, 0, 1) }

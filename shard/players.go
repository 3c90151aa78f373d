package shard

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/rankgate/rankgate/board"
)

// readBans runs a command on the bans of some partitions. One that has been lost must not pass for having none.
func (s *Store) readBans(ctx context.Context, b *board.Board, from, to int, name string, args ...any) (replies []any, err error) {
	var commands []*command
	for index := from; index < to; index++ {
		p := partitionOf(b, index)
		keys := s.keys.partition(p)
		commands = append(commands, plain(p.tag, append([]any{name, keys.bans()}, args...)...), plain(p.tag, "exists", keys.state()))
	}
	all, err := s.do(ctx, read, commands...)
	for pair := range slices.Chunk(all, 2) {
		if integer(pair[1]) == 0 {
			return nil, ErrStale
		}
		replies = append(replies, pair[0])
	}
	return replies, err
}

// Bans returns up to limit banned players whose ids follow after.
func (s *Store) Bans(ctx context.Context, b *board.Board, after string, limit int) (players []string, err error) {
	replies, err := s.readBans(ctx, b, 0, len(b.Tags), "zrangebylex", "("+after, "+", "limit", 0, limit)
	for _, reply := range replies {
		players = append(players, texts(reply)...)
	}
	slices.Sort(players)
	return players[:min(limit, len(players))], err
}

// Banned reports whether a player is banned.
func (s *Store) Banned(ctx context.Context, b *board.Board, player string) (bool, error) {
	index := b.Partition(player)
	replies, err := s.readBans(ctx, b, index, index+1, "zscore", player)
	return err == nil && replies[0] != nil, err
}

// Idle is what a partition knows of its least active players.
type Idle struct {
	// Players were last seen by the cutoff.
	Players []string
	// Oldest is when the least active of the others was seen, or zero.
	Oldest time.Time
	// Unseen is true if some players have not written since activity began to be noted.
	Unseen bool
}

// Idle finds up to a batch of players in a partition who were last seen by the cutoff.
func (s *Store) Idle(ctx context.Context, d Dataset, index int, cutoff time.Time) (idle Idle, err error) {
	p := partitionOf(d.Board, index)
	keys := s.keys.partition(p)
	// Records are counted first, so that a new player in between does not look unseen.
	replies, err := s.do(ctx, read,
		plain(p.tag, "hlen", keys.players(d.Name)),
		plain(p.tag, "zcard", keys.seen(d.Name)),
		plain(p.tag, "zrange", keys.seen(d.Name), 0, maxBatch/2, "withscores"))
	if err != nil {
		return idle, err
	}
	idle.Unseen = integer(replies[0]) > integer(replies[1])
	for pair := range slices.Chunk(texts(replies[2]), 2) {
		seen, _ := strconv.ParseFloat(pair[1], 64)
		if int64(seen) > cutoff.UnixMilli() {
			idle.Oldest = time.UnixMilli(int64(seen))
			break
		}
		idle.Players = append(idle.Players, pair[0])
	}
	return idle, nil
}

package shard

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rankgate/rankgate/board"
)

// NewStaging returns an empty dataset that can later take a period's place.
func NewStaging(b *board.Board, period string) Dataset {
	return Dataset{b, board.Staging(period, nonce())}
}

// scan walks a collection with one of the SCAN commands. It starts again
// after a failover or a migration, so items may repeat.
func (s *Store) scan(ctx context.Context, tag, name, key string, visit func(items []string) error) error {
	for cursor, server := "0", ""; ; {
		reply, err := s.one(ctx, read, scanScript.call(tag, []string{key}, name, cursor, maxBatch/2))
		if err != nil {
			return err
		}
		if cursor != "0" && text(list(reply)[2]) != server {
			cursor = "0"
			continue
		}
		server = text(list(reply)[2])
		if items := texts(list(reply)[1]); len(items) > 0 {
			if err := visit(items); err != nil {
				return err
			}
		}
		if cursor = text(list(reply)[0]); cursor == "0" {
			return nil
		}
	}
}

// Datasets returns, sorted, the datasets in which a partition has had entries.
func (s *Store) Datasets(ctx context.Context, b *board.Board, index int) (datasets []string, err error) {
	p := partitionOf(b, index)
	err = s.scan(ctx, p.tag, "sscan", s.keys.partition(p).datasets(), func(found []string) error {
		datasets = append(datasets, found...)
		return nil
	})
	slices.Sort(datasets)
	return slices.Compact(datasets), err
}

// AllDatasets is Datasets over every partition.
func (s *Store) AllDatasets(ctx context.Context, b *board.Board) (all []string, err error) {
	for index := range b.Tags {
		datasets, err := s.Datasets(ctx, b, index)
		if err != nil {
			return nil, err
		}
		all = append(all, datasets...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

// Scan visits, in chunks and at least once, each player who has a record in a
// partition throughout. The entry of a banned player has an empty Member.
func (s *Store) Scan(ctx context.Context, d Dataset, index int, visit func(players []string, entries []board.Entry) error) error {
	p := partitionOf(d.Board, index)
	return s.scan(ctx, p.tag, "hscan", s.keys.partition(p).players(d.Name), func(items []string) error {
		players, entries := make([]string, len(items)/2), make([]board.Entry, len(items)/2)
		for i := range players {
			players[i], entries[i] = items[2*i], readRecord(items[2*i+1], items[2*i])
		}
		return visit(players, entries)
	})
}

// Drop frees a dataset. UNLINK does it in the background, whatever the size.
func (s *Store) Drop(ctx context.Context, d Dataset) error {
	return s.drop(ctx, d.Board, d.Name, len(d.Board.Definition.Regions))
}

func (s *Store) drop(ctx context.Context, b *board.Board, dataset string, regions int) error {
	if _, err := s.everyPartition(ctx, write, b, func(tag string, keys partitionKeys) *command {
		c := plain(tag, "unlink", keys.players(dataset), keys.seen(dataset), keys.log(dataset))
		for region := range regions {
			c.args = append(c.args, keys.ranking(dataset, region))
		}
		return c
	}); err != nil {
		return err
	}
	_, err := s.everyPartition(ctx, write, b, func(tag string, keys partitionKeys) *command { return plain(tag, "srem", keys.datasets(), dataset) })
	return err
}

// Purge frees everything of the deleted board that a job names. Tokens, ids and logs expire by themselves.
func (s *Store) Purge(ctx context.Context, job Job) error {
	subject := strings.Fields(job.Subject)
	regions, _ := strconv.Atoi(subject[0])
	b := &board.Board{Stored: board.Stored{Name: job.Board, Generation: job.Generation, Tags: subject[1:]}}
	if err := s.retire(ctx, b); err != nil {
		return err
	}
	datasets, err := s.AllDatasets(ctx, b)
	for i := 0; err == nil && i < len(datasets); i++ {
		err = s.drop(ctx, b, datasets[i], regions)
	}
	if err != nil {
		return err
	}
	if _, err = s.everyPartition(ctx, write, b, func(tag string, keys partitionKeys) *command {
		return plain(tag, "unlink", keys.bans(), keys.token(s.commits.writer))
	}); err != nil {
		return err
	}
	return s.purgeLedger(ctx, b)
}

// Bans returns up to limit banned players whose ids follow after.
func (s *Store) Bans(ctx context.Context, b *board.Board, after string, limit int) (players []string, err error) {
	replies, err := s.everyPartition(ctx, read, b, func(tag string, keys partitionKeys) *command {
		return plain(tag, "zrangebylex", keys.bans(), "("+after, "+", "limit", 0, limit)
	})
	for _, reply := range replies {
		players = append(players, texts(reply)...)
	}
	slices.Sort(players)
	return players[:min(limit, len(players))], err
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

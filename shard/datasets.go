package shard

import (
	"context"
	"slices"
	"strconv"
	"strings"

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

// Dataset is the stored entries of one period, under one version of its board.
type Dataset struct {
	Board *board.Board
	Name  string
}

// Regions returns the first index and the number of the regions that a scope covers.
func (d Dataset) Regions(scope int) (first, count int) {
	if scope == board.AllRegions {
		return 0, len(d.Board.Definition.Regions)
	}
	return scope, 1
}

// DatasetOf returns the entries of a period.
func DatasetOf(b *board.Board, period string) Dataset { return Dataset{b, b.Dataset(period)} }

// Survives reports whether a later version of the board still has the period's entries where they were.
func (d Dataset) Survives(b *board.Board) bool {
	period := board.PeriodOf(d.Name)
	return b.Generation == d.Board.Generation && b.Dataset(period) == d.Board.Dataset(period) && !b.PeriodByID(period).Expired()
}

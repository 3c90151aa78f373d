package shard

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
)

// define swaps a board's definition, where "" is none, and makes jobs due.
func (s *Store) define(ctx context.Context, name, old, raw string, jobs ...Job) (swapped bool, err error) {
	args := []any{name, old, raw, Format, s.Now().UnixMilli()}
	for _, job := range jobs {
		args = append(args, job.member())
	}
	reply, err := s.one(ctx, write, defineScript.call(metaTag, []string{s.keys.boards(), s.keys.names(), s.keys.jobs(), s.keys.format()}, args...))
	s.boards.Delete(name)
	return integer(reply) == 1, err
}

// Put creates a board or updates its definition.
func (s *Store) Put(ctx context.Context, name string, def spec.Definition) (b *board.Board, created bool, err error) {
	if err := board.Check(name, def); err != nil {
		return nil, false, err
	}
	for b == nil && err == nil {
		b, err = s.Revise(ctx, name, func(old *board.Board) (*board.Board, error) { return old.Update(def, s.opts.Now()) })
		if created = errors.Is(err, fault.BoardNotFound); created {
			b, err = s.create(ctx, name, def)
		}
	}
	return b, created, err
}

// Declare creates or updates a board of the config file.
func (s *Store) Declare(ctx context.Context, name string, def spec.Definition) error {
	declare := func(old *board.Board) (*board.Board, error) { return old.Declare(def, s.opts.Now()) }
	b, err := s.Load(ctx, name)
	if errors.Is(err, fault.BoardNotFound) {
		b, _, err = s.Put(ctx, name, def)
	}
	if err != nil {
		return err
	}
	// Revise needs every shard, and a gateway must be able to start while one is down.
	if same, _ := declare(b); same != b {
		_, err = s.Revise(ctx, name, declare)
	}
	return err
}

// create returns nil if another caller got there first.
func (s *Store) create(ctx context.Context, name string, def spec.Definition) (*board.Board, error) {
	t := s.topology.Load()
	for _, r := range t.primaries {
		if r.refusal != nil {
			return nil, s.giveUp(fault.NotApplied, r.refusal)
		}
	}
	// Partitions are placed for good, so not while part of the cluster is missing.
	if len(t.primaries) == 0 || slices.Contains(t.slots, nil) {
		return nil, s.giveUp(fault.NotApplied, errNoPrimary)
	}
	def.Partitions = cmp.Or(def.Partitions, min(len(t.primaries), board.MaxPartitions))
	b, err := board.New(name, def, s.opts.Now())
	if err != nil {
		return nil, err
	}
	b.Generation, b.Tags = nonce(), t.place(def.Partitions)
	raw, err := encodeBoard(b)
	if err != nil {
		return nil, err
	}
	// Partitions come first: a defined board whose partition is missing has lost data.
	if _, err = s.everyPartition(ctx, write, b, func(tag string, keys partitionKeys) *command {
		return plain(tag, "hset", keys.state(), "version", b.Version)
	}); err != nil {
		return nil, err
	}
	swapped, err := s.define(ctx, name, "", raw, upkeep(b)...)
	if err == nil && !swapped {
		// Our definition may have landed and been revised before a retry saw it.
		if now, err := s.Load(ctx, name); err != nil && !errors.Is(err, fault.BoardNotFound) || err == nil && now.Generation == b.Generation {
			return now, err
		}
		return nil, s.retire(ctx, b)
	}
	return b, err
}

// Revise replaces a board with what change makes of its latest version. When
// it returns, no partition serves a gateway that holds an earlier one.
func (s *Store) Revise(ctx context.Context, name string, change func(*board.Board) (*board.Board, error)) (*board.Board, error) {
	for first := true; ; first = false {
		old, err := s.load(ctx, name)
		if err != nil && !first {
			// The swap that seemed to fail may have been a repeat of one that landed.
			return nil, Partly(err)
		} else if err != nil {
			return nil, err
		}
		b, err := change(old.Board)
		if err != nil {
			return nil, err
		}
		if b != old.Board {
			raw, err := encodeBoard(b)
			if err != nil {
				return nil, err
			}
			if swapped, err := s.define(ctx, name, old.raw, raw, followUp(old.Board, b)...); err != nil {
				return nil, err
			} else if !swapped {
				continue
			}
		}
		// Also when nothing changed, since an earlier caller may have died before this step.
		return b, s.Fence(ctx, b)
	}
}

// Fence makes every partition refuse versions of the board before this one.
func (s *Store) Fence(ctx context.Context, b *board.Board) error {
	_, err := s.everyPartition(ctx, write, b, func(tag string, keys partitionKeys) *command {
		return fenceScript.call(tag, []string{keys.state()}, b.Version)
	})
	return Partly(err)
}

// Delete removes a board at once. A job frees its data.
func (s *Store) Delete(ctx context.Context, name string) error {
	for {
		old, err := s.load(ctx, name)
		if err != nil {
			return err
		}
		if swapped, err := s.define(ctx, name, old.raw, "", purgeJob(old.Board)); err != nil {
			return err
		} else if swapped {
			return Partly(s.retire(ctx, old.Board))
		}
	}
}

// retire makes a board's partitions refuse everyone.
func (s *Store) retire(ctx context.Context, b *board.Board) error {
	_, err := s.everyPartition(ctx, write, b, func(tag string, keys partitionKeys) *command { return plain(tag, "unlink", keys.state()) })
	return err
}

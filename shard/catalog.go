package shard

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
)

// Format is the version of the stored layout that this program reads and writes.
const Format = 1

// storedBoard is a value of the boards HASH.
type storedBoard struct {
	Format int `json:"format"`
	board.Stored
}

// cachedBoard is kept until a partition says that it is stale.
type cachedBoard struct {
	*board.Board
	raw string
}

func newerFormat(format int) error {
	return fmt.Errorf("%w: it holds data in format %d, and this rankgate knows format %d; upgrade rankgate", ErrMisconfigured, format, Format)
}

// CheckFormat refuses data that a later release has written.
func (s *Store) CheckFormat(ctx context.Context) error {
	reply, err := s.one(ctx, read, plain(metaTag, "get", s.keys.format()))
	if format, _ := strconv.Atoi(text(reply)); format > Format {
		return newerFormat(format)
	}
	return err
}

func decodeBoard(raw string) (*board.Board, error) {
	var stored storedBoard
	err := json.Unmarshal([]byte(raw), &stored)
	if stored.Format > Format {
		return nil, fault.From(newerFormat(stored.Format), fault.Unavailable)
	}
	if err != nil {
		return nil, err
	}
	return board.Open(stored.Stored)
}

func encodeBoard(b *board.Board) (string, error) {
	raw, err := json.Marshal(storedBoard{Format, b.Stored})
	return string(raw), err
}

func boardNotFound(name string) error {
	return fault.New(fault.BoardNotFound, "board %.130q does not exist; GET /v1/boards lists the boards, and PUT /v1/boards/{board} creates one", name)
}

// known returns a board as this gateway last saw it, which may be stale.
func (s *Store) known(ctx context.Context, name string) (*board.Board, error) {
	if cached, found := s.boards.Load(name); found {
		return cached.(*cachedBoard).Board, nil
	}
	return s.Load(ctx, name)
}

// Load returns a board as it is now. It is the same pointer while nothing has changed.
func (s *Store) Load(ctx context.Context, name string) (*board.Board, error) {
	loaded, err := s.load(ctx, name)
	if err != nil {
		return nil, err
	}
	return loaded.Board, nil
}

func (s *Store) load(ctx context.Context, name string) (*cachedBoard, error) {
	// A version that we have not used before is read again with WAIT. Our
	// writes spread it to the partitions, so a failover must not take it back.
	var raw string
	for _, how := range []access{read, readConfirmed} {
		reply, err := s.one(ctx, how, plain(metaTag, "hget", s.keys.boards(), name))
		if err != nil {
			return nil, err
		}
		if raw = text(reply); raw == "" {
			s.boards.Delete(name)
			return nil, boardNotFound(name)
		}
		if cached, found := s.boards.Load(name); found && cached.(*cachedBoard).raw == raw {
			return cached.(*cachedBoard), nil
		}
	}
	b, err := decodeBoard(raw)
	if err != nil {
		return nil, err
	}
	loaded := &cachedBoard{b, raw}
	s.boards.Store(b.Name, loaded)
	return loaded, nil
}

// outdated reports whether a later definition of the board might not give this error.
func outdated(err error) bool {
	if refusal, refused := errors.AsType[*fault.Error](err); refused {
		switch refusal.Code {
		case fault.InvalidRequest, fault.InvalidScore, fault.InvalidCursor, fault.UnknownRegion, fault.ScoreOutOfRange,
			fault.PeriodNotFound, fault.PeriodClosed, fault.PeriodExpired, fault.Forbidden:
			return true
		default:
		}
	}
	return errors.Is(err, ErrStale)
}

// Using calls use with the board, and again with its latest version for as
// long as use fails in a way that an old version could explain.
func (s *Store) Using(ctx context.Context, name string, use func(*board.Board) error) error {
	b, err := s.known(ctx, name)
	for err == nil {
		refused := use(b)
		if refused == nil || !outdated(refused) {
			return refused
		}
		used := b
		if b, err = s.Load(ctx, name); err == nil && b.Generation == used.Generation && b.Version == used.Version {
			if errors.Is(refused, ErrStale) {
				return fault.New(fault.Unavailable, "a partition of board %q is missing from Redis; restore it from a backup, or delete and recreate the board", name)
			}
			return refused
		}
	}
	return err
}

// UsingLatest is Using for work that no partition would check, and so begins with the board as it is now.
func (s *Store) UsingLatest(ctx context.Context, name string, use func(*board.Board) error) error {
	if _, err := s.Load(ctx, name); err != nil {
		return err
	}
	return s.Using(ctx, name, use)
}

// Boards returns up to limit boards whose names follow after.
func (s *Store) Boards(ctx context.Context, after string, limit int) (boards []*board.Board, next string, err error) {
	reply, err := s.one(ctx, read, plain(metaTag, "zrangebylex", s.keys.names(), "("+after, "+", "limit", 0, limit+1))
	found := list(reply)
	if len(found) == 0 {
		return nil, "", err
	}
	if len(found) > limit {
		found, next = found[:limit], text(found[limit-1])
	}
	if reply, err = s.one(ctx, read, plain(metaTag, append([]any{"hmget", s.keys.boards()}, found...)...)); err != nil {
		return nil, "", err
	}
	for _, raw := range texts(reply) {
		if raw == "" {
			continue
		}
		b, err := decodeBoard(raw)
		if err != nil {
			return nil, "", err
		}
		boards = append(boards, b)
	}
	return boards, next, nil
}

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

package shard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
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

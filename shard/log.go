package shard

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"
)

// Tail is a stretch of a partition's change log.
type Tail struct {
	Edits []Edit
	// Position is where the stretch ends.
	Position Position
	// Behind is true if the log may go on past Position.
	Behind bool
}

// Position is an entry of a change log.
type Position struct{ id, name string }

// Edit is a member entering or leaving a region.
type Edit struct {
	Member string
	Region int
	Added  bool
}

// ErrLogBroken means that a change log was trimmed or rewound past the reader's position.
var ErrLogBroken = errors.New("the change log no longer holds the reader's position")

// maxTail is MAX_TAIL of read.lua.
const maxTail = 128

// readLogEntry reads {id, {name, edits}}. Edits are joined by NUL, in threes: a record
// before, the record after, both without metadata, and its player.
func (t *Tail) readLogEntry(entry []any) {
	fields := list(entry[1])
	t.Position = Position{text(entry[0]), text(fields[0])}
	rest := text(fields[1])
	// It holds all the members, to spare an allocation for each.
	var members strings.Builder
	members.Grow(len(rest) * 3 / 2)
	for rest != "" {
		var records [2]string
		for i := range records {
			size := 2 + int(rest[1]%hidden)
			records[i], rest = rest[:size], rest[size+1:]
		}
		var player string
		player, rest, _ = strings.Cut(rest, "\x00")
		for i, record := range records {
			if start := members.Len(); record[1] < hidden {
				members.WriteString(record[2:])
				members.WriteString(player)
				t.Edits = append(t.Edits, Edit{members.String()[start:], int(record[0]), i == 1})
			}
		}
	}
}

// A log lives for logLifetime after each Watch, which also trims it to logAge.
const (
	// WatchEvery is how often a follower calls Watch.
	WatchEvery  = 10 * time.Second
	logLifetime = 3 * WatchEvery
	logAge      = 2 * WatchEvery
)

// Watch makes every partition log its changes to a dataset, and returns where each log stands.
func (s *Store) Watch(ctx context.Context, d Dataset) ([]Position, error) {
	name := s.commits.writer + strconv.FormatUint(s.commits.sequence.Add(1), 36)
	replies, err := s.everyPartition(ctx, write, d.Board, func(tag string, keys partitionKeys) *command {
		return watchScript.call(tag, []string{keys.state(), keys.log(d.Name)}, name, logLifetime.Milliseconds(), logAge.Milliseconds())
	})
	positions := make([]Position, len(replies))
	for i, id := range replies {
		if positions[i] = (Position{text(id), name}); id == nil {
			return nil, ErrStale
		}
	}
	return positions, err
}

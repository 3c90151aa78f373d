package shard

import (
	"context"
	"encoding/binary"

	"github.com/rankgate/rankgate/board"
)

// Direction is which members a Range takes.
type Direction byte

// The directions, with the numbers that read.lua knows.
const (
	// After takes the N members behind Bound, best first.
	After Direction = 1
	// Before takes the N members ahead of Bound, nearest first.
	Before Direction = 2
	// At takes the one member with N ahead of it.
	At Direction = 3
)

// Range asks for members of one region.
type Range struct {
	Direction Direction
	Region    int
	Bound     string
	N         int
}

// Query is what to read from one partition, all at one instant.
type Query struct {
	Partition int
	// Region is the region that Bounds and Ranges concern, or board.AllRegions.
	Region int
	// Players is at most MaxPlayers long.
	Players []string
	// Bounds are counted in each region concerned.
	Bounds []string
	Ranges []Range
	// Follow, unless zero, asks for the log after that position.
	Follow Position
}

// MaxPlayers keeps a query within what Lua can unpack.
const MaxPlayers = 4000

// Answer follows the order of its Query.
type Answer struct {
	// Entries have an empty Member where the player is not listed.
	Entries []board.Entry
	// Counts holds, for each bound, the members ahead of it in each region concerned.
	Counts []int
	Ranges [][]board.Entry
	// HasMetadata is false if no entry of the partition has ever had any.
	HasMetadata bool
	Tail
}

// Read answers queries with one round trip to each node. With replica set it
// may answer from a replica, a moment behind.
func (s *Store) Read(ctx context.Context, d Dataset, queries []Query, replica bool) ([]Answer, error) {
	commands := make([]*command, len(queries))
	for i := range queries {
		commands[i] = s.query(d, &queries[i])
	}
	how := read
	if replica {
		how = readReplica
	}
	replies, err := s.do(ctx, how, commands...)
	if err != nil {
		return nil, err
	}
	answers := make([]Answer, len(queries))
	for i, reply := range replies {
		switch parts := list(reply); {
		case parts == nil && replica:
			return s.Read(ctx, d, queries, false)
		case parts == nil:
			return nil, ErrStale
		default:
			if err := answers[i].read(d.Board, &queries[i], parts); err != nil {
				return nil, err
			}
		}
	}
	return answers, nil
}

func (s *Store) query(d Dataset, q *Query) *command {
	p := partitionOf(d.Board, q.Partition)
	keys := s.keys.partition(p)
	declared := []string{keys.state(), keys.players(d.Name), keys.log(d.Name)}
	first, count := d.Regions(q.Region)
	if len(q.Bounds)+len(q.Ranges) > 0 {
		for region := first; region < first+count; region++ {
			declared = append(declared, keys.ranking(d.Name, region))
		}
	}
	var ranges []byte
	for _, r := range q.Ranges {
		ranges = append(ranges, byte(r.Direction), byte(r.Region-first))
		ranges = appendShort(binary.BigEndian.AppendUint32(ranges, uint32(r.N)), r.Bound)
	}
	args := append(make([]any, 0, 6+len(q.Players)+len(q.Bounds)),
		d.Board.Version, q.Follow.id, q.Follow.name, len(q.Players), len(q.Bounds), ranges)
	// Copied, since a caller who has given up may reuse the query while the command is still sent.
	for _, player := range q.Players {
		args = append(args, player)
	}
	for _, bound := range q.Bounds {
		args = append(args, bound)
	}
	return readScript.call(p.tag, declared, args...)
}

func (a *Answer) read(b *board.Board, q *Query, parts []any) error {
	a.HasMetadata = integer(parts[0]) == 1
	a.Entries = make([]board.Entry, len(q.Players))
	for i, record := range list(parts[1]) {
		a.Entries[i] = readRecord(text(record), q.Players[i])
	}
	a.Counts = make([]int, len(list(parts[2])))
	for i, count := range list(parts[2]) {
		a.Counts[i] = int(integer(count))
	}
	a.Ranges = make([][]board.Entry, len(q.Ranges))
	for i, joined := range list(parts[3]) {
		for rest := text(joined); rest != ""; {
			entry := board.Entry{Region: q.Ranges[i].Region}
			entry.Member, rest = b.CutMember(rest)
			a.Ranges[i] = append(a.Ranges[i], entry)
		}
	}
	if _, broken := parts[4].(int64); broken {
		return ErrLogBroken
	}
	a.Position, a.Behind = q.Follow, len(list(parts[4])) == maxTail
	for _, entry := range list(parts[4]) {
		a.readLogEntry(list(entry))
	}
	return nil
}

// Owner identifies the node that holds a partition, for grouping queries.
func (s *Store) Owner(b *board.Board, index int) string {
	_, address := s.Locate(b.Tags[index])
	return address
}

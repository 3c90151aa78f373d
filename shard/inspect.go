package shard

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/rankgate/rankgate/board"
)

// Inspection is what a node says when asked more than the topology needs.
type Inspection struct {
	Node
	// Slow is the node's slow log, unless SlowErr says why it was withheld.
	Slow    []SlowCommand
	SlowErr error
	// Moving counts the slots that are migrating to or from the node.
	Moving int
}

// PersistenceFailing reports whether the server's latest write to disk failed.
func (i Info) PersistenceFailing() bool {
	return i["aof_last_write_status"] == "err" || i["aof_last_bgrewrite_status"] == "err" || i["rdb_last_bgsave_status"] == "err"
}

// SlowCommand leaves out the command's arguments, which hold players' data.
type SlowCommand struct {
	Name string
	At   time.Time
	Took time.Duration
}

// Inspect returns the servers in order of address, having questioned those that answer.
func (s *Store) Inspect(ctx context.Context) []Inspection {
	routes := s.topology.Load().routes
	nodes := make([]Inspection, len(routes))
	var asking sync.WaitGroup
	for i, r := range routes {
		n := &nodes[i]
		if n.Node = r.Node; !r.Answering {
			continue
		}
		asking.Go(func() {
			entries, err := r.link.client.SlowLogGet(ctx, 128).Result()
			n.SlowErr = err
			for _, entry := range entries {
				if len(entry.Args) > 0 {
					n.Slow = append(n.Slow, SlowCommand{strings.ToUpper(entry.Args[0]), entry.Time, entry.Duration})
				}
			}
			if r.Info["cluster_enabled"] == "1" {
				// A node lists only its own migrations, each in brackets.
				n.Moving = strings.Count(r.link.client.ClusterNodes(ctx).Val(), " [")
			}
		})
	}
	asking.Wait()
	return nodes
}

// Holding is what one partition holds of some datasets.
type Holding struct {
	Board     *board.Board
	Partition int
	Datasets  []string

	// Weigh fills in the rest.

	// Missing is true if Redis has lost the partition, or the board has just been deleted.
	Missing bool
	// Entries follows Datasets.
	Entries []int
}

// Weigh counts the entries of many partitions together.
func (s *Store) Weigh(ctx context.Context, holdings []Holding) error {
	var commands []*command
	for _, h := range holdings {
		p := partitionOf(h.Board, h.Partition)
		keys := s.keys.partition(p)
		commands = append(commands, plain(p.tag, "exists", keys.state()))
		for _, dataset := range h.Datasets {
			commands = append(commands, plain(p.tag, "hlen", keys.players(dataset)))
		}
	}
	replies, err := s.do(ctx, read, commands...)
	if err != nil {
		return err
	}
	for i := range holdings {
		h := &holdings[i]
		h.Missing, h.Entries = integer(replies[0]) == 0, make([]int, len(h.Datasets))
		for d := range h.Entries {
			h.Entries[d] = int(integer(replies[1+d]))
		}
		replies = replies[1+len(h.Datasets):]
	}
	return nil
}

// Flaw is a way in which stored entries can disagree.
type Flaw int

// The flaws. All but the last have the numbers that verify.lua knows.
const (
	// Malformed is a record or member that no gateway could have written.
	Malformed Flaw = 1 + iota
	// Unlisted is a record whose member is not in its region's ranking.
	Unlisted
	// Orphaned is a member that its player's record does not describe.
	Orphaned
	// Shown is the listed entry of a banned player.
	Shown
	// Hidden is the hidden entry of a player who is not banned.
	Hidden
	// Unregistered is a dataset that its partition does not know it has.
	Unregistered
	// Misplaced is a record in another partition than its player's.
	Misplaced
)

// Damage is one flaw. Player is empty where none can be named.
type Damage struct {
	Flaw   Flaw
	Player string
}

// Records stands where Step expects a region, and means the players' records.
const Records = -1

// Step is a small part of one partition to verify.
type Step struct {
	Partition int
	// Region is the ranking to walk, or Records.
	Region int
	// Cursor is "0" at the start of a walk. If it is empty, the records of Players are checked instead.
	Cursor  string
	Players []string
}

// Verdict is the result of a Step. A walk may report an entry twice.
type Verdict struct {
	// Cursor is "0" at the end of the walk.
	Cursor  string
	Records int
	Damage  []Damage
}

// Verify checks a step at one instant. It changes nothing.
func (s *Store) Verify(ctx context.Context, d Dataset, step Step) (Verdict, error) {
	b, p := d.Board, partitionOf(d.Board, step.Partition)
	keys := s.keys.partition(p)
	declared := []string{keys.state(), keys.bans(), keys.datasets(), keys.players(d.Name)}
	for region := range b.Definition.Regions {
		declared = append(declared, keys.ranking(d.Name, region))
	}
	args := []any{b.Version, d.Name, b.Columns(), step.Region, step.Cursor}
	for _, player := range step.Players {
		args = append(args, player)
	}
	reply, err := s.one(ctx, read, verifyScript.call(p.tag, declared, args...))
	if err != nil {
		return Verdict{}, err
	}
	parts := list(reply)
	if parts == nil {
		return Verdict{}, ErrStale
	}
	verdict := Verdict{Cursor: text(parts[0]), Records: len(list(parts[1]))}
	for _, player := range texts(parts[1]) {
		if b.Partition(player) != step.Partition {
			verdict.Damage = append(verdict.Damage, Damage{Misplaced, player})
		}
	}
	for flaws := list(parts[2]); len(flaws) > 0; flaws = flaws[2:] {
		verdict.Damage = append(verdict.Damage, Damage{Flaw(integer(flaws[0])), text(flaws[1])})
	}
	return verdict, nil
}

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

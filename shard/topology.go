package shard

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Node is one Redis server as last seen.
type Node struct {
	Address string
	// Primary is the address that a replica follows, and empty for a primary.
	Primary string
	// Failed is true once the cluster has given up on the node.
	Failed bool
	// Answering is true if the node answered when last asked for Info.
	Answering bool
	// Syncing is true while a replica fetches its copy.
	Syncing bool
	Slots   int
	// Copies is how many replicas must confirm a write to this primary.
	Copies int
	// Info is the node's latest INFO, or nil if it has never answered.
	Info Info
}

// Role is "primary" or "replica".
func (n *Node) Role() string {
	if n.Primary == "" {
		return "primary"
	}
	return "replica"
}

// Healthy reports whether the node answers and does its job.
func (n *Node) Healthy() bool {
	return n.Answering && !n.Failed && (n.Primary == "" || n.Info["master_link_status"] == "up")
}

// Evicts reports whether the node may drop keys when it runs out of memory.
func (n *Node) Evicts() bool {
	policy := n.Info["maxmemory_policy"]
	return policy != "" && policy != "noeviction"
}

// route is a node and the way to it.
type route struct {
	Node
	link *link
	// replicas can serve reads.
	replicas []*route
	// refusal says why the node must not be written to.
	refusal error
}

// topology is one reading of the cluster. It is never modified.
type topology struct {
	epoch     int64
	routes    []*route
	primaries []*route
	slots     []*route
	// unserved says why some slot has no working primary.
	unserved error
	// troubled is true if calls to some shard are being held.
	troubled bool
}

var errNoPrimary = errors.New("no Redis primary is known for the slot; if the cluster is new, finish creating it")

// owner returns the route to a slot's primary, or nil.
func (t *topology) owner(slot int) *route {
	if t.slots == nil {
		return nil
	}
	return t.slots[slot]
}

// Nodes returns the servers in order of address.
func (s *Store) Nodes() (nodes []Node) {
	for _, r := range s.topology.Load().routes {
		nodes = append(nodes, r.Node)
	}
	return nodes
}

// Troubled reports whether calls are being held for a failing shard. Asking
// also has the topology read again soon, since a frozen node causes no errors.
func (s *Store) Troubled() bool {
	s.suspect()
	return s.topology.Load().troubled || s.Reachable() != nil
}

// Locate returns the slot of a partition's tag, and the address of its primary if one is known.
func (s *Store) Locate(tag string) (slot int, address string) {
	slot = slotOf(tag)
	if r := s.topology.Load().owner(slot); r != nil {
		address = r.Address
	}
	return slot, address
}

// newTopology lays out a view. describe supplies what each node has said of itself.
func newTopology(v *view, describe func(addr string) (Info, bool)) *topology {
	t := &topology{epoch: v.epoch, slots: make([]*route, slotCount)}
	byID := map[string]*route{}
	for _, m := range v.members {
		r := &route{Node: Node{Address: m.addr, Failed: m.failed}}
		r.Info, r.Answering = describe(m.addr)
		// A replica that has gone silent may have its copy by now, and be promoted.
		r.Syncing = r.Answering && r.Info.syncing()
		for _, span := range m.slots {
			for slot := span[0]; slot <= span[1]; slot++ {
				t.slots[slot] = r
				r.Slots++
			}
		}
		byID[m.id], t.routes = r, append(t.routes, r)
	}
	for _, m := range v.members {
		r, primary := byID[m.id], byID[m.follows]
		if m.follows == "" || primary == nil {
			primary = r
		} else if r.Primary = primary.Address; !r.Failed && !r.Syncing {
			primary.Copies++
			if r.Healthy() {
				primary.replicas = append(primary.replicas, r)
			}
		}
		// A replica's policy takes effect the moment it is promoted.
		if r.Evicts() && !r.Failed {
			primary.refusal = fmt.Errorf("the maxmemory-policy of Redis at %s is %s, which can drop scores silently; set it to noeviction on every node",
				r.Address, r.Info["maxmemory_policy"])
		}
	}
	if v.info["cluster_enabled"] != "1" {
		t.routes[0].Copies = v.info.onlineReplicas()
	}
	slices.SortFunc(t.routes, func(a, b *route) int { return strings.Compare(a.Address, b.Address) })
	for _, r := range t.routes {
		if r.Slots == 0 {
			continue
		}
		t.primaries = append(t.primaries, r)
		t.troubled = t.troubled || !r.Healthy() || v.info["cluster_enabled"] == "1" && len(r.replicas) < r.Copies
		if r.Failed || r.Info == nil {
			t.unserved = fmt.Errorf("the Redis primary at %s is down or out of reach and no replica has taken over; start it, or check the address it announces", r.Address)
		}
	}
	if slices.Contains(t.slots, nil) {
		t.unserved = errNoPrimary
	}
	return t
}

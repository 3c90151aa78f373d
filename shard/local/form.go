package local

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const slotCount = 16384

// form turns empty servers into a cluster.
func (c *Cluster) form(ctx context.Context) error {
	primaries, replicas := c.nodes[:c.opts.Primaries], c.nodes[c.opts.Primaries:]
	for i, n := range c.nodes {
		if _, err := n.ask(ctx, "CLUSTER", "SET-CONFIG-EPOCH", i+1); err != nil {
			return err
		}
	}
	for i, n := range primaries {
		first, next := i*slotCount/len(primaries), (i+1)*slotCount/len(primaries)
		if _, err := n.ask(ctx, "CLUSTER", "ADDSLOTSRANGE", first, next-1); err != nil {
			return err
		}
	}
	for i, n := range c.nodes {
		if err := n.meet(ctx, c.nodes[:i]); err != nil {
			return err
		}
	}
	for i, n := range replicas {
		id, err := primaries[i].ask(ctx, "CLUSTER", "MYID")
		if err != nil {
			return err
		}
		if err := poll(ctx, startPatience, func() error {
			_, err := n.ask(ctx, "CLUSTER", "REPLICATE", id)
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

// meet introduces n to each peer directly, which is seconds faster than gossip.
func (n *Node) meet(ctx context.Context, peers []*Node) error {
	for _, peer := range peers {
		if peer == n {
			continue
		}
		if _, err := n.ask(ctx, "CLUSTER", "MEET", host, peer.ports.Client, peer.ports.Bus); err != nil {
			return err
		}
	}
	return nil
}

// Wait returns once every node is up, all agree on members, roles and slots,
// and every replica has synced. It gives up after a minute without progress.
func (c *Cluster) Wait(ctx context.Context) error {
	return poll(ctx, startPatience, func() error {
		nodes := c.Nodes()
		var agreed []string
		for _, n := range nodes {
			if err := n.ready(ctx); err != nil {
				return err
			}
			view, err := n.view(ctx)
			if err != nil {
				return err
			}
			if len(view) != len(nodes) || agreed != nil && !slices.Equal(view, agreed) {
				return fmt.Errorf("%s disagrees about the cluster's members; see %s", n.Addr, n.logPath())
			}
			agreed = view
		}
		return nil
	})
}

// syncing matches either side of a first sync, and the AOF that a replica writes after it.
var syncing = regexp.MustCompile(`master_sync_in_progress:1|state=(wait_bgsave|send_bulk)|aof_rewrite_(in_progress|scheduled):1|loading:1`)

func (n *Node) ready(ctx context.Context) error {
	info, err := n.ask(ctx, "INFO", "replication", "persistence")
	if err != nil {
		return err
	}
	if syncing.MatchString(info) {
		return fmt.Errorf("%s: %w", n.Addr, errCopying)
	}
	if strings.Contains(info, "master_link_status:down") {
		return fmt.Errorf("%s has not synced with its primary; see %s", n.Addr, n.logPath())
	}
	if info, err = n.ask(ctx, "CLUSTER", "INFO"); err == nil && !strings.Contains(info, "cluster_state:ok") {
		return fmt.Errorf("%s says that the cluster is down; see %s", n.Addr, n.logPath())
	}
	return err
}

// view returns each member's id, primary and slots as n sees them, in a form that compares.
func (n *Node) view(ctx context.Context) ([]string, error) {
	table, err := n.ask(ctx, "CLUSTER", "NODES")
	if err != nil {
		return nil, err
	}
	var view []string
	for line := range strings.Lines(table) {
		line, _, _ = strings.Cut(line, "[") // Only the two nodes concerned list a migrating slot.
		fields := strings.Fields(line)
		if len(fields) < 8 {
			return nil, fmt.Errorf("%s lists a member as %q", n.Addr, line)
		}
		id, addr, flags, primary, link, slots := fields[0], fields[1], fields[2], fields[3], fields[7], fields[8:]
		if role := strings.TrimPrefix(flags, "myself,"); role != "master" && role != "slave" || link != "connected" {
			return nil, fmt.Errorf("%s sees %s as %s and %s", n.Addr, addr, flags, link)
		}
		view = append(view, fmt.Sprint(id, primary, slots))
	}
	slices.Sort(view)
	return view, nil
}

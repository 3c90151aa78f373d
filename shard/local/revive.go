package local

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"
)

// restartPause keeps a server that cannot start from using a whole core.
const restartPause = time.Second

// revive starts the node again if its run ended without our asking.
func (n *Node) revive(ended *process) {
	c := n.cluster
	n.mu.Lock()
	crashed := n.process == ended
	n.mu.Unlock()
	if !crashed || c.opts.NoRestart || !c.started.Load() {
		return
	}
	c.opts.Logger.Warn("a local Redis node stopped and will be restarted", "node", n.Addr, "cause", n.exitError(ended))
	n.handOver(c.running)
	for sleep(c.running, restartPause) == nil {
		_, err := n.launch(ended)
		if err == nil || errors.Is(err, errSuperseded) {
			return
		}
		c.opts.Logger.Error("a local Redis node cannot be restarted", "node", n.Addr, "cause", err)
	}
}

// handOver promotes the replica of a crashed primary. The primary's AOF may
// lack its last acknowledged writes, so if it came back as primary it would
// erase them from the replica too.
func (n *Node) handOver(ctx context.Context) {
	for _, peer := range n.cluster.Nodes() {
		if peer == n || !peer.follows(ctx, n) {
			continue
		}
		// An election lasts up to two node timeouts, and a lost one is held again after four.
		err := poll(ctx, max(5*n.cluster.opts.NodeTimeout, 10*time.Second), func() error {
			if !peer.follows(ctx, n) {
				return nil
			}
			if _, err := peer.ask(ctx, "CLUSTER", "FAILOVER", "FORCE"); err != nil {
				return err
			}
			return errors.Join(sleep(ctx, 250*time.Millisecond), errors.New("the other primaries did not elect it"))
		})
		if err != nil && ctx.Err() == nil {
			n.cluster.opts.Logger.Warn("a replica did not take over", "node", peer.Addr, "cause", err)
		}
		return
	}
}

// follows reports whether n is a replica of primary that has synced with it at some time.
func (n *Node) follows(ctx context.Context, primary *Node) bool {
	info, _ := n.ask(ctx, "INFO", "replication")
	return strings.Contains(info, "master_port:"+strconv.Itoa(primary.ports.Client)+"\r") &&
		!strings.Contains(info, "master_link_down_since_seconds:-1")
}

package chaos

import (
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/shard"
	"github.com/rankgate/rankgate/test/dockercluster"
)

// scenario is one fault. strike causes it under traffic and mends it again.
type scenario struct {
	name   string
	strike func(*trial)
	// everyServer marks those that depend on WAIT, which differs between servers.
	everyServer bool
	// processes runs the gateways as `rankgate serve`.
	processes bool
	// once is for a fault that leaves the cluster unfit for another round.
	once     bool
	args     []string
	sabotage shard.Sabotage
}

func TestFault(t *testing.T) {
	t.Parallel()
	for _, s := range []scenario{
		{name: "primary killed", strike: primaryKilled},
		{name: "primary killed ahead of its replica", strike: primaryKilledAhead, everyServer: true},
		{name: "primary frozen", strike: primaryFrozen, everyServer: true},
		{name: "replica lost", strike: replicaLost, everyServer: true},
		{name: "every node restarted", strike: everyNode(syscall.SIGTERM)},
		{name: "every node killed", strike: everyNode(syscall.SIGKILL), args: []string{"--appendfsync", "always"}},
		{name: "replies dropped", strike: repliesDropped, everyServer: true},
		{name: "scripts flushed", strike: scriptsFlushed},
		{name: "slots migrating", strike: slotsMigrate},
		{name: "node added and removed", strike: nodeAddedAndRemoved, once: true},
		{name: "out of memory", strike: outOfMemory},
		{name: "gateway killed", strike: gatewayKilled, processes: true},
		{name: "gateway stopped", strike: gatewayStopped, processes: true},
		{name: "Redis down at start", strike: redisDownAtStart, processes: true},
	} {
		t.Run(s.name, func(t *testing.T) {
			onServers(t, s.everyServer, func(t *testing.T, server server) {
				s.run(startProcesses(t, server, dockercluster.NodeTimeout, s.args...)).expectNoBreach()
			})
		})
	}
}

// TestNetworkCut runs on the server of the containers' image, which RANKGATE_REDIS_IMAGE can name.
func TestNetworkCut(t *testing.T) {
	t.Parallel()
	for _, s := range []scenario{{name: "primary", strike: primaryCutOff}, {name: "replica", strike: replicaCutOff}} {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			s.run(startContainers(t)).expectNoBreach()
		})
	}
}

func TestSuiteCatchesMissingSafeguard(t *testing.T) {
	t.Parallel()
	for breach, s := range map[string]scenario{
		lost:    {name: "no WAIT", strike: primaryKilledAhead, sabotage: shard.Sabotage{NoWait: true}, once: true},
		doubled: {name: "no tokens", strike: repliesDropped, sabotage: shard.Sabotage{NoTokens: true}, once: true},
	} {
		t.Run(s.name, func(t *testing.T) {
			onServers(t, false, func(t *testing.T, server server) {
				if tr := s.run(startProcesses(t, server, dockercluster.NodeTimeout)); tr.ledger.breaches[breach] == nil {
					t.Errorf("the suite did not find that %s", breach)
				}
			})
		})
	}
}

func (s scenario) run(c *cluster) *trial {
	tr := newTrial(c)
	tr.sabotage = s.sabotage
	for g, hold := range holds {
		if s.processes {
			tr.launch(g)
		} else {
			tr.gateways[g].Store(tr.serve(holding(hold)))
		}
	}
	rounds := 1
	if *long && !s.once {
		rounds = 3
	}
	tr.startTraffic()
	tr.flow()
	for range rounds {
		s.strike(tr)
		tr.flow()
	}
	tr.verify()
	tr.report()
	return tr
}

// failOver waits for the victim's replica to take over and to take writes.
func (tr *trial) failOver(v victim) {
	failed := time.Now()
	tr.failovers = append(tr.failovers, failover{v, failed, tr.promoted(v.replica)})
	tr.flow()
}

func primaryKilled(tr *trial) {
	v := tr.victim()
	tr.end(syscall.SIGKILL, v.primary)
	tr.failOver(v)
	tr.restart(v.primary)
}

// primaryKilledAhead makes sure that the primary dies with writes that its replica never got.
func primaryKilledAhead(tr *trial) {
	v := tr.victim()
	attach := tr.detach(v.replica)
	tr.flow(v.others...)
	tr.end(syscall.SIGKILL, v.primary)
	attach()
	tr.failOver(v)
	tr.restart(v.primary)
}

func primaryFrozen(tr *trial) {
	v := tr.victim()
	tr.signal(syscall.SIGSTOP, v.primary)
	tr.failOver(v)
	tr.signal(syscall.SIGCONT, v.primary)
	must(tr.t, tr.local.Wait(tr.t.Context()))
}

func primaryCutOff(tr *trial) {
	v := tr.victim()
	tr.containers.Cut(tr.t, tr.container(v.primary))
	tr.failOver(v)
	tr.containers.Heal(tr.t, tr.container(v.primary))
	tr.whole()
}

// replicaCutOff leaves the gateways hearing from a node that never learns it has been declared failed.
func replicaCutOff(tr *trial) {
	v := tr.victim()
	tr.containers.Cut(tr.t, tr.container(v.replica))
	tr.flow()
	tr.containers.Heal(tr.t, tr.container(v.replica))
	tr.whole()
}

func replicaLost(tr *trial) {
	v := tr.victim()
	tr.end(syscall.SIGKILL, v.replica)
	tr.flow()
	tr.restart(v.replica)
	// The board is verified on the replica, which must have caught up with what it missed.
	tr.whole()
	tr.do(v.replica, "cluster", "failover")
	tr.failOver(v)
}

func everyNode(sig syscall.Signal) func(*trial) {
	return func(tr *trial) {
		tr.whole()
		tr.end(sig, tr.addrs()...)
		tr.told(notApplied)
		tr.restart(tr.addrs()...)
	}
}

func repliesDropped(tr *trial) {
	tr.wire.dropEvery.Store(5)
	tr.flow()
	if !tr.sabotage.NoTokens { // whose endless repeats would overflow the score
		tr.wire.dropEvery.Store(1)
		tr.told(unknown)
	}
	if tr.wire.dropEvery.Store(0); tr.wire.dropped.Load() == 0 {
		tr.t.Error("no reply was dropped")
	}
}

func scriptsFlushed(tr *trial) {
	for range 20 {
		tr.everywhere("script", "flush")
		time.Sleep(25 * time.Millisecond)
	}
}

func outOfMemory(tr *trial) {
	t, ctx := tr.t, tr.t.Context()
	tr.createBoard("spare")
	await(t, "the spare board has a player", func() (api.Result, error) {
		return tr.witness.Submit(ctx, "spare", api.Score{Player: "ada", Region: "eu", Score: "1"})
	})
	// First the traffic itself fills a node, so that writes run on both sides of the limit.
	v := tr.victim()
	used, err := strconv.Atoi(tr.redis(v.primary).InfoMap(ctx, "memory").Item("Memory", "used_memory"))
	must(t, err)
	tr.do(v.primary, "config", "set", "maxmemory", used+50_000)
	eventually(t, "a write is refused", func() error { return refused(tr.told(notApplied).err, fault.NotApplied, "no memory left") })
	tr.flow(v.others...)

	tr.everywhere("config", "set", "maxmemory", 1)
	// A gateway that starts now has neither the definitions nor the scripts.
	tr.everywhere("script", "flush")
	late := tr.serve(holding(patience))
	_, err = late.Submit(ctx, "spare", api.Score{Player: "bob", Region: "eu", Score: "1"})
	must(t, refused(err, fault.NotApplied, "no memory left.*maxmemory"))
	_, err = late.Player(ctx, "spare", "ada", client.View{})
	must(t, err)
	must(t, late.Remove(ctx, "spare", "ada", client.View{}))
	_, err = late.Player(ctx, "spare", "ada", client.View{})
	must(t, refused(err, fault.PlayerNotFound, "ada"))
	must(t, late.DeleteBoard(ctx, "spare"))
	tr.everywhere("config", "set", "maxmemory", 0)
}

package doctor

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/shard"
)

const (
	mebibyte = 1 << 20
	// A node refuses writes a little before its figures show it full.
	full, filling = 0.98, 0.8
	// The ratio of a small server is always high, so the waste must be large too.
	wasteRatio, wasteBytes = 1.5, 64 * mebibyte
	stall                  = 100 * time.Millisecond
	slowWindow             = time.Hour
)

// where lists the nodes that have a symptom. detail, if given, describes each.
func where(nodes []shard.Inspection, has func(*shard.Inspection) bool, detail func(*shard.Inspection) string) (found roll) {
	for i := range nodes {
		switch n := &nodes[i]; {
		case !has(n):
		case detail == nil:
			found.add("%s", n.Address)
		default:
			found.add("%s (%s)", n.Address, detail(n))
		}
	}
	return found
}

func serves(n *shard.Inspection) bool { return n.Slots > 0 }
func down(n *shard.Inspection) bool   { return n.Failed || !n.Answering }

func (e *Exam) topology(nodes []shard.Inspection) {
	const check = "topology"
	lost := where(nodes, func(n *shard.Inspection) bool { return serves(n) && down(n) }, nil)
	e.name(api.LevelProblem, check, lost, "Primaries are down or out of reach, and no replica has taken over",
		"Start them, or check that the gateway can reach the address they announce. If one is gone for good, run CLUSTER FAILOVER TAKEOVER on its replica.")
	if err := e.Store.Ready(); err != nil && lost.count == 0 {
		e.problem(check, "Run `redis-cli --cluster check`, and `--cluster fix` to assign the slots.", "Some slots cannot be served: %v", err)
	}
	e.name(api.LevelWarning, check, where(nodes, func(n *shard.Inspection) bool { return !serves(n) && down(n) }, nil),
		"Nodes are down or out of reach", "Start them. If one is gone for good, run CLUSTER FORGET with its id on every other node.")
	e.name(api.LevelWarning, check, where(nodes, func(n *shard.Inspection) bool { return n.Moving > 0 }, nil),
		"Slots are migrating, and requests for them wait", "Let the resharding finish. If none is running, run `redis-cli --cluster fix`.")
	e.name(api.LevelWarning, check, where(nodes, func(n *shard.Inspection) bool { return n.Primary == "" && !serves(n) && !down(n) }, nil),
		"Primaries have no slots", "Run `redis-cli --cluster rebalance --cluster-use-empty-masters`, or make them replicas with CLUSTER REPLICATE.")
	primaries := where(nodes, serves, nil).count
	if len(nodes) == 1 && nodes[0].Info["cluster_enabled"] != "1" {
		e.pass(check, "A single server at %s, which the gateway cannot fail over", nodes[0].Address)
	} else if primaries < 3 {
		e.warn(check, "Run three primaries or more.", "The cluster has only %s, too few to vote for a failover", counted(primaries, "primary", "primaries"))
	}
	e.pass(check, "%d primaries serve every slot, and all %d nodes answer", primaries, len(nodes))
}

func (e *Exam) replicas(nodes []shard.Inspection) {
	const check = "replicas"
	// Running without any replica is a choice. Lacking one among others is a failure.
	level := api.LevelWarning
	if where(nodes, func(n *shard.Inspection) bool { return n.Primary != "" || n.Failed }, nil).count > 0 {
		level = api.LevelProblem
	}
	e.name(level, check, where(nodes, func(n *shard.Inspection) bool { return serves(n) && n.Copies == 0 }, nil),
		"Primaries are unreplicated, so their writes are acknowledged with one copy", "Start the missing replica, or add one on another machine.")
	e.name(api.LevelProblem, check, where(nodes, func(n *shard.Inspection) bool { return n.Primary != "" && !n.Healthy() && !n.Failed && !n.Syncing }, nil),
		"Replicas cannot confirm writes, which wait for them", "Check each replica's log, its masterauth and its way to the primary. Writes resume when it is back or is declared failed.")
	e.name(api.LevelWarning, check, where(nodes, func(n *shard.Inspection) bool { return n.Syncing && !down(n) }, nil),
		"Replicas are still fetching their copy", "Wait. If it lasts, check the replica's log, its masterauth, and client-output-buffer-limit on the primary.")
	e.name(api.LevelWarning, check, where(nodes, sharesHost, nil),
		"Replicas have the same host as their primary", "Move each to a primary on another machine with CLUSTER REPLICATE.")
	e.pass(check, "Every primary has a replica that confirms its writes")
}

// sharesHost spares a cluster on loopback, which has no other machine to use.
func sharesHost(n *shard.Inspection) bool {
	own, _, _ := net.SplitHostPort(n.Address)
	primary, _, _ := net.SplitHostPort(n.Primary)
	return own == primary && !net.ParseIP(own).IsLoopback()
}

func (e *Exam) persistence(nodes []shard.Inspection) {
	const check = "persistence"
	e.name(api.LevelProblem, check, where(nodes, func(n *shard.Inspection) bool { return n.Info.PersistenceFailing() }, nil),
		"The latest write to disk failed", "Free disk space or mend the data directory's permissions; the node's log has the cause.")
	e.name(api.LevelWarning, check, where(nodes, func(n *shard.Inspection) bool { return n.Info["aof_enabled"] == "0" }, nil),
		"AOF is off, so a primary that restarts loses scores and has its replica drop them too", "Run CONFIG SET appendonly yes on each, and then put it in the config file.")
	e.name(api.LevelWarning, check, where(nodes, func(n *shard.Inspection) bool { return n.Info.Number("aof_delayed_fsync") > 0 },
		func(n *shard.Inspection) string { return n.Info["aof_delayed_fsync"] + " times since it started" }),
		"Writes have waited for the disk", "Give Redis a faster disk, or one of its own.")
	fork := func(n *shard.Inspection) time.Duration {
		return time.Duration(n.Info.Number("latest_fork_usec")) * time.Microsecond
	}
	e.name(api.LevelWarning, check, where(nodes, func(n *shard.Inspection) bool { return fork(n) > 5*stall },
		func(n *shard.Inspection) string { return fork(n).Round(time.Millisecond).String() }),
		"The latest fork stalled the node", "Turn transparent huge pages off, or spread the data over more nodes.")
	e.pass(check, "AOF is on and being written on every node that answers")
}

func (e *Exam) eviction(nodes []shard.Inspection) {
	const check = "eviction"
	e.name(api.LevelProblem, check, where(nodes, func(n *shard.Inspection) bool { return n.Evicts() },
		func(n *shard.Inspection) string { return n.Info["maxmemory_policy"] }),
		"The eviction policy can drop scores, so writes are refused", "Set maxmemory-policy to noeviction on every node.")
	e.name(api.LevelWarning, check, where(nodes, func(n *shard.Inspection) bool { return n.Info.Number("evicted_keys") > 0 },
		func(n *shard.Inspection) string { return n.Info["evicted_keys"] + " keys" }),
		"Keys have been evicted", "Run `rankgate doctor --verify` on each board, and then CONFIG RESETSTAT.")
	e.pass(check, "No node evicts keys")
}

// room returns the memory that a node has in use and may use. Without maxmemory that is its machine's.
func room(n *shard.Inspection) (used, limit float64) {
	return n.Info.Number("used_memory"), cmp.Or(n.Info.Number("maxmemory"), n.Info.Number("total_system_memory"))
}

func fullness(n *shard.Inspection) float64 {
	if used, limit := room(n); limit > 0 {
		return used / limit
	}
	return 0
}

func (e *Exam) memory(nodes []shard.Inspection) {
	const advice = "Raise maxmemory, add nodes, or delete boards and old periods (a board's keep does that for you)."
	usage := func(n *shard.Inspection) string {
		used, limit := room(n)
		return fmt.Sprintf("%.0f of %.0f MiB", used/mebibyte, limit/mebibyte)
	}
	e.name(api.LevelProblem, "memory", where(nodes, func(n *shard.Inspection) bool { return fullness(n) >= full }, usage),
		"Memory is full, so scores are refused", advice)
	e.name(api.LevelWarning, "memory", where(nodes, func(n *shard.Inspection) bool { return fullness(n) >= filling && fullness(n) < full }, usage),
		"Memory is nearly full", advice)
	if len(nodes) > 0 {
		fullest := slices.MaxFunc(nodes, func(a, b shard.Inspection) int { return cmp.Compare(fullness(&a), fullness(&b)) })
		e.pass("memory", "The fullest node uses %s", usage(&fullest))
	}
	e.name(api.LevelWarning, "fragmentation", where(nodes, func(n *shard.Inspection) bool {
		return n.Info.Number("mem_fragmentation_ratio") > wasteRatio && n.Info.Number("mem_fragmentation_bytes") > wasteBytes
	}, func(n *shard.Inspection) string {
		return fmt.Sprintf("%.0f MiB", n.Info.Number("mem_fragmentation_bytes")/mebibyte)
	}), "Memory is held but not used", "Run MEMORY PURGE and set activedefrag yes; or fail over and restart the node.")
	e.pass("fragmentation", "No node holds much more memory than it uses")
}

// stalls returns a node's recent slow commands, judged by its own clock.
func stalls(n *shard.Inspection) []shard.SlowCommand {
	now := time.UnixMicro(int64(n.Info.Number("server_time_usec")))
	return slices.DeleteFunc(slices.Clone(n.Slow), func(c shard.SlowCommand) bool { return c.Took < stall || now.Sub(c.At) > slowWindow })
}

func (e *Exam) slowCommands(nodes []shard.Inspection) {
	const check = "slow_commands"
	e.name(api.LevelWarning, check, where(nodes, func(n *shard.Inspection) bool { return len(stalls(n)) > 0 }, func(n *shard.Inspection) string {
		slowest := slices.MaxFunc(stalls(n), func(a, b shard.SlowCommand) int { return cmp.Compare(a.Took, b.Took) })
		return fmt.Sprintf("%d, the slowest %.30s at %s", len(stalls(n)), slowest.Name, slowest.Took.Round(time.Millisecond))
	}), fmt.Sprintf("Commands took over %s in the last hour", stall),
		"See SLOWLOG GET on the node. Keep other programs' KEYS and large DELs off it; a slow EVALSHA usually means that it is short of CPU.")
	e.name(api.LevelWarning, check, where(nodes, func(n *shard.Inspection) bool { return n.SlowErr != nil }, nil),
		"Not checked, because SLOWLOG GET was refused or unanswered", "Grant the gateway's user +slowlog|get, or read the slow log in your provider's console.")
	e.pass(check, "No command in the slow logs took over %s in the last hour", stall)
}

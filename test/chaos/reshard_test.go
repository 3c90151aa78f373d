package chaos

import (
	"net"
	"slices"
	"time"
)

// migrate moves a slot as redis-cli does, and calls halfway while its keys lie on both nodes.
func (tr *trial) migrate(slot int, from, to string, halfway func()) {
	ctx := tr.t.Context()
	host, port, _ := net.SplitHostPort(to)
	tr.do(to, "cluster", "setslot", slot, "importing", tr.id(from))
	tr.do(from, "cluster", "setslot", slot, "migrating", tr.id(to))
	half := int(tr.redis(from).ClusterCountKeysInSlot(ctx, slot).Val()+1) / 2
	for count := half; ; count = 1000 {
		keys, err := tr.redis(from).ClusterGetKeysInSlot(ctx, slot, count).Result()
		if must(tr.t, err); len(keys) == 0 {
			break
		}
		command := []any{"migrate", host, port, "", 0, patience.Milliseconds(), "auth", tr.config.Redis.Password, "keys"}
		for _, key := range keys {
			command = append(command, key)
		}
		if tr.do(from, command...); halfway != nil {
			halfway()
			halfway = nil
		}
	}
	for _, addr := range []string{to, from} {
		tr.do(addr, "cluster", "setslot", slot, "node", tr.id(to))
	}
	must(tr.t, tr.local.Wait(ctx))
}

func briefly() { time.Sleep(100 * time.Millisecond) }

// slotsMigrate moves a partition while a new day starts, and the boards'
// definitions while the old day is being settled.
func slotsMigrate(tr *trial) {
	layout, days := tr.layout(), len(tr.days())
	moving := layout[0]
	var to string
	for _, p := range layout {
		if p.Node != moving.Node {
			to = p.Node
		}
	}
	tr.migrate(moving.Slot, moving.Node, to, func() {
		tr.clockAhead.Add(int64(24 * time.Hour))
		tr.flow(1, 2, 3, 4, 5)
		tr.told(notApplied)
	})
	meta := tr.metaSlot()
	from, _ := tr.shardOf(meta)
	if from == to {
		to = moving.Node
	}
	tr.migrate(meta, from, to, briefly)
	if tr.flow(); len(tr.days()) <= days {
		tr.t.Error("no new period started")
	}
}

// nodeAddedAndRemoved gives a new shard two partitions and the definitions, and takes them back.
func nodeAddedAndRemoved(tr *trial) {
	ctx, old := tr.t.Context(), tr.addrs()
	var added []string
	for range 2 {
		n, err := tr.local.AddNode(ctx)
		must(tr.t, err)
		added = append(added, n.Addr)
	}
	tr.do(added[1], "cluster", "replicate", tr.id(added[0]))
	must(tr.t, tr.local.Wait(ctx))
	layout := tr.layout()
	slots := slices.Compact(slices.Sorted(slices.Values([]int{layout[0].Slot, layout[1].Slot, tr.metaSlot()})))
	homes := map[int]string{}
	for _, slot := range slots {
		homes[slot], _ = tr.shardOf(slot)
		tr.migrate(slot, homes[slot], added[0], briefly)
	}
	tr.flow()
	for _, slot := range slots {
		tr.migrate(slot, added[0], homes[slot], briefly)
	}
	for _, leaving := range slices.Backward(added) {
		id := tr.id(leaving)
		for _, addr := range old {
			tr.do(addr, "cluster", "forget", id)
		}
		// Like redis-cli's del-node, this leaves it running as a cluster of one.
		tr.do(leaving, "cluster", "reset", "soft")
	}
}

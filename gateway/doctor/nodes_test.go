package doctor_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/shard/local"
)

func TestNodesGoingDown(t *testing.T) {
	t.Parallel()
	cluster := ownCluster(t, local.Options{NodeTimeout: 2 * time.Second})
	p, nodes := admit(t, cluster), cluster.Nodes()
	p.fill("cup", spec.Definition{}, 100)

	first, target := direct(t, cluster, 0), must(direct(t, cluster, 1).ClusterMyID(t.Context()).Result())
	check(t, first.Do(t.Context(), "cluster", "setslot", 0, "migrating", target).Err())
	p.finds("", api.LevelWarning, "topology", "migrating", nodes[0].Addr)
	check(t, first.Do(t.Context(), "cluster", "setslot", 0, "stable").Err())

	check(t, nodes[3].Kill())
	p.finds("", api.LevelWarning, "topology", "down", nodes[3].Addr)
	p.finds("", api.LevelProblem, "replicas", "unreplicated", nodes[0].Addr)

	check(t, nodes[0].Kill())
	p.finds("", api.LevelProblem, "topology", "no replica has taken over", nodes[0].Addr)
	p.finds("", api.LevelWarning, "partitions", "Not checked")
	p.finds("cup", api.LevelProblem, "verify", "not checked to the end")

	check(t, cluster.Stop())
	p.finds("cup", api.LevelProblem, "topology", "No Redis node answers", "check that it is running")
	admit(t, cluster).finds("", api.LevelProblem, "topology", "No Redis node answers", nodes[0].Addr)
}

func TestSettingsAndResources(t *testing.T) {
	t.Parallel()
	cluster := ownCluster(t, local.Options{Primaries: 1, NoReplicas: true})
	p, node, addr, ctx := admit(t, cluster), direct(t, cluster, 0), cluster.Addrs()[0], t.Context()
	set := func(name string, value any) { check(t, node.Do(ctx, "config", "set", name, value).Err()) }

	p.finds("", api.LevelWarning, "topology", "too few")
	p.finds("", api.LevelWarning, "replicas", "unreplicated", addr)

	set("appendonly", "no")
	p.finds("", api.LevelWarning, "persistence", "AOF is off", addr)

	set("maxmemory-policy", "allkeys-lru")
	p.finds("", api.LevelProblem, "eviction", "allkeys-lru", "noeviction", addr)
	set("maxmemory-policy", "noeviction")

	check(t, node.Eval(ctx, `for i = 1, 120000 do redis.call('SET', '{x}' .. i, string.rep('x', 1000)) end return 1`, []string{"{x}"}).Err())
	set("maxmemory", "150mb")
	p.finds("", api.LevelWarning, "memory", "nearly full", addr)
	set("maxmemory", "100mb")
	p.finds("", api.LevelProblem, "memory", "is full", addr)
	set("maxmemory", 0)

	check(t, node.Eval(ctx, `for i = 1, 120000 do if i % 4 > 0 then redis.call('DEL', '{x}' .. i) end end return 1`, []string{"{x}"}).Err())
	p.finds("", api.LevelWarning, "fragmentation", addr)

	const spin = `local function now() local t = redis.call('TIME') return t[1] * 1e6 + t[2] end
		local began = now() while now() - began < 200000 do end return 1`
	check(t, node.Eval(ctx, spin, nil, "secret-player").Err())
	if text := show(p.finds("", api.LevelWarning, "slow_commands", "EVAL", addr)); strings.Contains(text, "secret-player") {
		t.Errorf("the report repeats a command's arguments:\n%s", text)
	}

	// A directory in the snapshot's place makes saving fail, even for root.
	check(t, os.Mkdir(filepath.Join(must(node.ConfigGet(ctx, "dir").Result())["dir"], "dump.rdb"), 0o700))
	check(t, node.BgSave(ctx).Err())
	p.finds("", api.LevelProblem, "persistence", "write to disk failed", addr)

	check(t, node.Do(ctx, "acl", "setuser", "managed", "on", ">word", "~*", "+@all", "-@dangerous", "+info").Err())
	managed := admit(t, cluster, func(cfg *config.Config) { cfg.Redis.Username, cfg.Redis.Password = "managed", "word" })
	managed.finds("", api.LevelWarning, "slow_commands", "Not checked", "+slowlog|get")
	managed.finds("", api.LevelOK, "eviction")
}

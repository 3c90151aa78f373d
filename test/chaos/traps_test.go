package chaos

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/shard"
)

// quietTrial has no traffic, and no failover unless the test orders one.
func quietTrial(t *testing.T, s server) *trial { return newTrial(startProcesses(t, s, neverFails)) }

func increment(player string, by int64, id string) api.Score {
	return api.Score{Player: player, Region: "eu", Score: spec.Int(by), ID: id}
}

// add sends an increment until it is acknowledged.
func (tr *trial) add(c *client.Client, player string, by int64, id string) api.Result {
	tr.t.Helper()
	return await(tr.t, "a write is acknowledged", func() (api.Result, error) {
		return c.Submit(tr.t.Context(), boardName, increment(player, by, id))
	})
}

// addToEach gives each partition a player, whose score is the partition's number plus one.
func (tr *trial) addToEach(c *client.Client) (players []string) {
	for partition := range partitions {
		players = append(players, playerIn(partition, "p", new(0)))
		tr.add(c, players[partition], int64(partition+1), "first")
	}
	return players
}

// From Redis 7.2, WAIT succeeds at once on a connection that has written nothing.
func TestRecognisedRetryStillWaitsForTheReplica(t *testing.T) {
	onServers(t, true, func(t *testing.T, s server) {
		tr := quietTrial(t, s)
		first, second := tr.serve(holding(2*time.Second)), tr.serve(holding(2*time.Second))
		players, v := tr.addToEach(first), tr.victim()
		tr.addToEach(second)
		player := players[v.partitions[0]]
		// Frozen, not detached: WAIT must have a replica that it could wrongly count.
		tr.signal(syscall.SIGSTOP, v.replica)

		// The gateway's own retry goes out on a new connection, and is recognised by its token.
		tr.wire.dropEvery.Store(1)
		var sending sync.WaitGroup
		sending.Go(func() {
			_, err := first.Submit(t.Context(), boardName, increment(player, 100, "second"))
			if err := refused(err, fault.OutcomeUnknown, ""); err != nil {
				t.Errorf("a write that no replica has: %v", err)
			}
		})
		eventually(t, "the reply is dropped", func() error { return holdsIf(tr.wire.dropped.Load() > 0) })
		tr.wire.dropEvery.Store(0)
		sending.Wait()

		// The caller's retry through another gateway is recognised by its id.
		tr.do(v.primary, "client", "kill", "type", "normal")
		_, err := second.Submit(t.Context(), boardName, increment(player, 100, "second"))
		must(t, refused(err, fault.OutcomeUnknown, ""))

		tr.signal(syscall.SIGCONT, v.replica)
		if result, want := tr.add(second, player, 100, "second"), int64(101+v.partitions[0]); !result.Duplicate || scoreOf(result.Entry) != want {
			t.Errorf("the last repeat answered %+v, want a duplicate with score %d", result, want)
		}
	})
}

func holdsIf(condition bool) error {
	if !condition {
		return errors.New("not so yet")
	}
	return nil
}

// CLUSTER SLOTS hides a replica that has had no traffic, and a timed-out WAIT is a count, not an error.
func TestFirstWriteOfAClusterWaitsForTheReplica(t *testing.T) {
	onServers(t, false, func(t *testing.T, s server) {
		c := startProcesses(t, s, neverFails)
		tr := &trial{cluster: c, t: t, wire: newWire(c.dial)}
		for _, replica := range c.addrs()[3:] {
			c.detach(replica)
		}
		_, err := tr.serve(holding(2*time.Second)).PutBoard(t.Context(), boardName, spec.Definition{})
		must(t, refused(err, fault.OutcomeUnknown, ""))
	})
}

// WAIT reports success after a script that failed.
func TestFailedScriptIsNotAcknowledged(t *testing.T) {
	onServers(t, false, func(t *testing.T, s server) {
		tr := quietTrial(t, s)
		players, v := tr.addToEach(tr.witness), tr.victim()
		for _, key := range tr.redis(v.primary).Keys(t.Context(), "*:players").Val() {
			tr.do(v.primary, "set", key, "not a hash")
		}
		_, err := tr.witness.Submit(t.Context(), boardName, increment(players[v.partitions[0]], 1, ""))
		must(t, refused(err, fault.OutcomeUnknown, "WRONGTYPE"))
	})
}

func TestIndexNoticesARewoundLog(t *testing.T) {
	onServers(t, false, func(t *testing.T, s server) {
		tr := quietTrial(t, s)
		indexed := tr.serve(holding(shortHold))
		players, v := tr.addToEach(tr.witness), tr.victim()
		last := players[v.partitions[0]]
		tr.compareIndex(indexed, "")

		attach := tr.detach(v.replica)
		eventually(t, "the index shows a write that the replica lacks", func() error {
			if _, err := indexed.Submit(t.Context(), boardName, increment(last, 1000, "doomed")); err == nil {
				t.Fatal("a write was acknowledged without its replica")
			}
			around, err := indexed.Around(t.Context(), boardName, players[v.others[0]], 10, 10, client.View{})
			return errors.Join(err, holdsIf(err == nil && scoreOf(around.Entries[0]) > 1000))
		})
		tr.compareIndex(indexed, "")
		tr.end(syscall.SIGKILL, v.primary)
		attach()
		tr.do(v.replica, "cluster", "failover", "takeover")
		// The new primary's log now grows past where the old one ended.
		tr.add(tr.witness, last, 50, "after")

		tr.compareIndex(indexed, "")
		tr.expectNoBreach()
		if top := tr.standings(client.View{})[0]; top.Player != last || scoreOf(top) != int64(51+v.partitions[0]) {
			t.Errorf("the top is %+v, so the failover took nothing back", top)
		}
	})
}

// A frozen node is the harder case: it holds a request until the gateway's own deadline.
func TestCachedPageIsStaleThenRefusedButNeverPartial(t *testing.T) {
	onServers(t, false, func(t *testing.T, s server) {
		const ttl, maxStale = 100 * time.Millisecond, 4 * time.Second
		tr := quietTrial(t, s)
		c := tr.serve(func(cfg *config.Config) {
			cfg.Cache.TTL, cfg.Cache.MaxStale, cfg.Limits.RequestTimeout = ttl, maxStale, shortHold
		})
		top := func(q client.TopQuery) (api.Page, error) { return c.Top(t.Context(), boardName, q) }
		tr.addToEach(tr.witness)
		v := tr.victim()
		whole := await(t, "the page is cached", func() (api.Page, error) { return top(client.TopQuery{}) })
		cached := time.Now()
		tr.signal(syscall.SIGSTOP, v.primary)

		stale := 0
		eventually(t, "the page is refused", func() error {
			age := time.Since(cached)
			page, err := top(client.TopQuery{})
			if err != nil {
				return refused(err, fault.Unavailable, "Redis")
			}
			if page.Total != partitions || len(page.Entries) != partitions || !page.AsOf.Equal(whole.AsOf) || age > ttl && !page.Stale || age > ttl+maxStale {
				t.Fatalf("%s after it was read, the page is %+v", age, page)
			}
			if page.Stale {
				stale++
			}
			return errors.New("it is still served")
		})
		if stale == 0 {
			t.Error("no stale page was served")
		}
		for _, uncached := range []client.TopQuery{{Fresh: true}, {View: client.View{Region: "eu"}}} {
			_, err := top(uncached)
			must(t, refused(err, fault.Unavailable, "Redis"))
		}

		tr.signal(syscall.SIGCONT, v.primary)
		eventually(t, "the page is fresh again", func() error {
			page, err := top(client.TopQuery{})
			return errors.Join(err, holdsIf(!page.Stale && page.Total == partitions))
		})
	})
}

func TestEvictionPolicyStopsWrites(t *testing.T) {
	onServers(t, false, func(t *testing.T, s server) {
		tr := quietTrial(t, s)
		players, v := tr.addToEach(tr.witness), tr.victim()
		player := players[v.partitions[0]]
		// Like a managed service, let the gateway have no CONFIG.
		tr.everywhere("acl", "setuser", "managed", "on", ">secret", "~*", "+@all", "-config")
		c := tr.serve(func(cfg *config.Config) { cfg.Redis.Username, cfg.Redis.Password = "managed", "secret" })

		// A replica's policy counts, since it may be promoted.
		for node, policy := range map[string]string{v.primary: "allkeys-lru", v.replica: "volatile-ttl"} {
			tr.do(node, "config", "set", "maxmemory-policy", policy)
			advice := fmt.Sprintf("%s is %s.*set it to noeviction", node, policy)
			eventually(t, "writes are refused", func() error {
				_, err := c.Submit(t.Context(), boardName, increment(player, 0, ""))
				return refused(err, fault.NotApplied, advice)
			})
			_, err := c.Submit(t.Context(), boardName, increment(player, 1000, ""))
			must(t, refused(err, fault.NotApplied, advice))
			_, err = c.PutBoard(t.Context(), "new", spec.Definition{})
			must(t, refused(err, fault.NotApplied, advice))
			standing, err := c.Player(t.Context(), boardName, player, client.View{})
			if must(t, err); scoreOf(standing.Entry) > 1000 {
				t.Errorf("a refused write was applied: %+v", standing)
			}
			tr.do(node, "config", "set", "maxmemory-policy", "noeviction")
			tr.add(c, player, 1, policy)
		}
	})
}

// Requests that are held for a dead shard must not use up limits.max_requests.
func TestDeadShardLeavesRoomForTheOthers(t *testing.T) {
	onServers(t, false, func(t *testing.T, s server) {
		const maxRequests = 64
		tr := quietTrial(t, s)
		c := tr.serve(func(cfg *config.Config) {
			cfg.Limits.MaxRequests, cfg.Limits.RequestTimeout = maxRequests, 2*patience
		})
		players, v := tr.addToEach(c), tr.victim()
		tr.end(syscall.SIGKILL, v.primary)
		eventually(t, "the gateway misses the node", func() error {
			seen, err := c.Cluster(t.Context(), "")
			return errors.Join(err, holdsIf(slices.ContainsFunc(seen.Nodes, func(n api.Node) bool { return !n.Healthy })))
		})

		// Callers keep coming whether or not earlier ones were answered.
		var callers sync.WaitGroup
		for i := range 2 * maxRequests {
			callers.Go(func() {
				if i%2 == 0 {
					_, _ = c.Submit(t.Context(), boardName, increment(players[v.partitions[0]], 1, ""))
				} else {
					_, _ = c.Player(t.Context(), boardName, players[0], client.View{})
				}
			})
			time.Sleep(15 * time.Millisecond)
		}
		for _, partition := range v.others {
			tr.add(c, players[partition], 1, "second")
		}
		tr.do(v.replica, "cluster", "failover", "takeover")
		callers.Wait()
	})
}

// A repeat that finds its work done writes only a marker for WAIT to follow, which a full Redis must not refuse.
func TestRepeatStillWaitsForTheReplicaWhenRedisIsFull(t *testing.T) {
	onServers(t, true, func(t *testing.T, s server) {
		c := startProcesses(t, s, neverFails)
		// Not a gateway, whose background jobs would write on the same connection and hide the fault.
		store, err := shard.Open(shard.Options{Redis: c.config.Redis, Hold: 2 * time.Second, Now: time.Now, Logger: slog.New(slog.DiscardHandler)})
		must(t, err)
		defer store.Close()
		put := func(maxSize int) error {
			_, _, err := store.Put(t.Context(), boardName, spec.Definition{MaxSize: maxSize})
			return err
		}
		eventually(t, "the board exists", func() error { return put(10) })
		eventually(t, "the store has read it back", func() error { return put(10) })
		primary, replica := c.shardOf(c.metaSlot())
		c.signal(syscall.SIGSTOP, replica)
		// The first two tries each have a step of their own left to write.
		for range 3 {
			if put(20) == nil {
				t.Fatal("a definition that no replica has was acknowledged")
			}
			c.do(primary, "config", "set", "maxmemory", 1)
			c.do(primary, "client", "kill", "type", "normal")
		}
		c.signal(syscall.SIGCONT, replica)
		eventually(t, "the repeat is acknowledged", func() error { return put(20) })
	})
}

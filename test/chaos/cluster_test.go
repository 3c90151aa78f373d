package chaos

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/shard/local"
	"github.com/rankgate/rankgate/test/dockercluster"
	"github.com/rankgate/rankgate/test/rig"
)

type dialer = func(ctx context.Context, network, addr string) (net.Conn, error)

// cluster is an operator's hold on a Redis Cluster, of processes or of containers.
type cluster struct {
	t          *testing.T
	local      *local.Cluster
	dir        string
	containers *dockercluster.Cluster
	config     config.Config
	dial       dialer
	// log collects the gateways' logs, which a failed test prints.
	log     *os.File
	clients sync.Map
}

func newCluster(t *testing.T) *cluster {
	log, err := os.Create(filepath.Join(t.TempDir(), "gateways.log"))
	must(t, err)
	t.Cleanup(func() {
		if text, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("the gateways logged:\n%s", text[max(0, len(text)-6000):])
		}
		_ = log.Close()
	})
	return &cluster{t: t, log: log, dial: new(net.Dialer).DialContext}
}

// neverFails is a node timeout under which the cluster gives up on no node during a test.
const neverFails = 10 * time.Minute

func startProcesses(t *testing.T, s server, nodeTimeout time.Duration, args ...string) *cluster {
	c := newCluster(t)
	c.dir = t.TempDir()
	var err error
	c.local, err = local.Start(t.Context(), local.Options{Dir: c.dir, Server: s.path, NodeTimeout: nodeTimeout, NoRestart: true, Args: args})
	must(t, err)
	t.Cleanup(func() {
		for _, n := range c.local.Nodes() {
			_ = n.Kill()
		}
		_ = c.local.Stop()
	})
	c.config = rig.ConfigFor(c.local)
	return c
}

func startContainers(t *testing.T) *cluster {
	c := newCluster(t)
	c.containers = dockercluster.Start(t)
	c.config, c.dial = config.Default(), c.containers.Dial
	c.config.Redis, c.config.Keys = c.containers.Redis(), []config.Key{{Name: "admin", Key: rig.AdminKey, Role: config.Admin}}
	return c
}

func (c *cluster) redis(addr string) *redis.Client {
	known, found := c.clients.Load(addr)
	if !found {
		client := redis.NewClient(&redis.Options{
			Addr: addr, Password: c.config.Redis.Password, Dialer: c.dial, Protocol: 2, DisableIdentity: true,
			ReadTimeout: 20 * time.Second, DialerRetries: 1,
		})
		c.t.Cleanup(func() { _ = client.Close() })
		known, _ = c.clients.LoadOrStore(addr, client)
	}
	return known.(*redis.Client)
}

// do runs a command that must succeed.
func (c *cluster) do(addr string, command ...any) *redis.Cmd {
	c.t.Helper()
	reply := c.redis(addr).Do(c.t.Context(), command...)
	if reply.Err() != nil {
		c.t.Fatalf("%.3v on %s: %v", command, addr, reply.Err())
	}
	return reply
}

func (c *cluster) addrs() []string {
	if c.local != nil {
		return c.local.Addrs()
	}
	return strings.Split(c.config.Redis.Address, ",")
}

func (c *cluster) everywhere(command ...any) {
	c.t.Helper()
	for _, addr := range c.addrs() {
		c.do(addr, command...)
	}
}

func (c *cluster) id(addr string) string { return c.do(addr, "cluster", "myid").Val().(string) }

func (c *cluster) metaSlot() int {
	return int(c.do(c.addrs()[0], "cluster", "keyslot", "meta").Val().(int64))
}

// shardOf returns a slot's primary and, if it has one, its replica.
func (c *cluster) shardOf(slot int) (primary, replica string) {
	first := c.addrs()[0]
	spans, err := c.redis(first).ClusterSlots(c.t.Context()).Result() //nolint:staticcheck // the simplest reply that names a slot owner
	must(c.t, err)
	owner := spans[slices.IndexFunc(spans, func(s redis.ClusterSlot) bool { return s.Start <= slot && slot <= s.End })].Nodes[0]
	for line := range strings.Lines(c.do(first, "cluster", "nodes").Val().(string)) {
		if fields := strings.Fields(line); fields[3] == owner.ID {
			replica, _, _ = strings.Cut(fields[1], "@")
		}
	}
	return owner.Addr, replica
}

// promoted waits until a replica has become a primary, and returns when it did.
func (c *cluster) promoted(replica string) time.Time {
	return await(c.t, replica+" is promoted", func() (time.Time, error) {
		asked := time.Now()
		role, err := c.redis(replica).Do(c.t.Context(), "role").Slice()
		if err == nil && role[0] != "master" {
			err = fmt.Errorf("its role is %v", role)
		}
		return asked, err
	})
}

// detach stops a replica from receiving writes. The cluster still sees it as healthy.
func (c *cluster) detach(replica string) (attach func()) {
	c.do(replica, "config", "set", "masterauth", "wrong")
	c.do(replica, "client", "kill", "type", "master")
	return func() { c.do(replica, "config", "set", "masterauth", c.config.Redis.Password) }
}

func (c *cluster) process(addr string) *local.Node {
	return c.local.Nodes()[slices.Index(c.addrs(), addr)]
}

func (c *cluster) container(addr string) *dockercluster.Node {
	return c.containers.Nodes[slices.Index(c.addrs(), addr)]
}

func (c *cluster) signal(sig syscall.Signal, addrs ...string) {
	for _, addr := range addrs {
		must(c.t, c.process(addr).Signal(sig))
	}
}

// end signals nodes and waits until they have gone.
func (c *cluster) end(sig syscall.Signal, addrs ...string) {
	c.signal(sig, addrs...)
	for _, addr := range addrs {
		eventually(c.t, addr+" has ended", func() error {
			if c.process(addr).Signal(syscall.Signal(0)) == nil {
				return errors.New("it still runs")
			}
			return nil
		})
	}
}

// restart starts nodes from their files and waits until the cluster is whole.
func (c *cluster) restart(addrs ...string) {
	var group errgroup.Group
	for _, addr := range addrs {
		group.Go(func() error { return c.process(addr).Restart(c.t.Context()) })
	}
	must(c.t, group.Wait())
	must(c.t, c.local.Wait(c.t.Context()))
}

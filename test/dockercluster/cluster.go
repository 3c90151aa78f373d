// Package dockercluster gives tests a Redis Cluster of three primaries and three
// replicas in containers, set up by the same scripts as the compose file. The
// host talks only to ports published on 127.0.0.1, so a node can be cut off from
// its peers and still be reached.
package dockercluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/moby/moby/api/types/container"
	mobynetwork "github.com/moby/moby/api/types/network"
	"github.com/testcontainers/testcontainers-go"
	tcexec "github.com/testcontainers/testcontainers-go/exec"
	"github.com/testcontainers/testcontainers-go/network"
	"github.com/testcontainers/testcontainers-go/wait"
	"golang.org/x/sync/errgroup"

	"github.com/rankgate/rankgate/config"
)

// NodeTimeout is how long a silent node has before it is declared failed, as redis-node.sh sets it.
const NodeTimeout = 3 * time.Second

const loopback = "127.0.0.1"

// Cluster is a running cluster, removed when its test ends.
type Cluster struct {
	Password string
	// Nodes holds the three first primaries, then their replicas in the same order.
	Nodes []*Node
}

// Node is one Redis server in its container.
type Node struct {
	// Addr is the host:port that it announces. Only Cluster.Dial reaches it.
	Addr string

	container testcontainers.Container
	ip        string
	published string
}

// Start returns a cluster whose replicas have synced.
func Start(t testing.TB) *Cluster {
	t.Helper()
	Require(t)
	deploy := filepath.Join(Checkout(t), "deploy")
	image := Output(t, exec.Command(filepath.Join(deploy, "image.sh"), "redis"))
	if strings.HasPrefix(image, "rankgate-stand-in/") {
		// With no registry the reaper's image is missing too. Not t.Setenv, which forbids parallel tests.
		_ = os.Setenv("TESTCONTAINERS_RYUK_DISABLED", "true")
	}
	bridge, err := network.New(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	testcontainers.CleanupNetwork(t, bridge)

	c := &Cluster{Password: rand.Text(), Nodes: make([]*Node, 6)}
	var group errgroup.Group
	for i := range c.Nodes {
		group.Go(func() (err error) {
			c.Nodes[i], err = c.startNode(t, i+1, image, deploy, bridge)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	c.SetUp(t)
	return c
}

func (c *Cluster) startNode(t testing.TB, number int, image, deploy string, bridge *testcontainers.DockerNetwork) (*Node, error) {
	ctx, port := t.Context(), strconv.Itoa(7000+number)
	var scripts []testcontainers.ContainerFile
	for _, name := range []string{"redis-node.sh", "redis-setup.sh"} {
		scripts = append(scripts, testcontainers.ContainerFile{HostFilePath: filepath.Join(deploy, name), ContainerFilePath: "/" + name, FileMode: 0o755})
	}
	started, err := testcontainers.Run(ctx, image,
		testcontainers.WithFiles(scripts...),
		testcontainers.WithEntrypoint("/redis-node.sh"),
		testcontainers.WithCmd(strconv.Itoa(number)),
		testcontainers.WithEnv(map[string]string{"REDISCLI_AUTH": c.Password}),
		testcontainers.WithExposedPorts(port+"/tcp"),
		network.WithNetwork([]string{fmt.Sprint("redis-", number)}, bridge),
		testcontainers.WithHostConfigModifier(func(host *container.HostConfig) {
			host.CapAdd = []string{"NET_ADMIN"} // For the routes that Cut adds.
			host.PortBindings = mobynetwork.PortMap{mobynetwork.MustParsePort(port + "/tcp"): {{HostIP: netip.MustParseAddr(loopback)}}}
		}),
		testcontainers.WithWaitStrategy(wait.ForLog("to accept connections")),
	)
	testcontainers.CleanupContainer(t, started, testcontainers.StopTimeout(0))
	if err != nil {
		return nil, err
	}
	ip, err := started.ContainerIP(ctx)
	if err != nil {
		return nil, err
	}
	published, err := started.MappedPort(ctx, port+"/tcp")
	return &Node{Addr: net.JoinHostPort(ip, port), container: started, ip: ip, published: net.JoinHostPort(loopback, published.Port())}, err
}

// SetUp runs the cluster's set-up script. On a formed cluster that only waits
// until every node is back and every replica has synced.
func (c *Cluster) SetUp(t testing.TB) {
	t.Helper()
	c.Nodes[0].run(t, "timeout", "90", "/redis-setup.sh")
}

// Redis returns a gateway's settings for the cluster. Give the gateway Dial as well.
func (c *Cluster) Redis() config.Redis {
	var addrs []string
	for _, n := range c.Nodes {
		addrs = append(addrs, n.Addr)
	}
	settings := config.Default().Redis
	settings.Address, settings.Password = strings.Join(addrs, ","), c.Password
	return settings
}

// Dial connects to the published port of the node that announces addr.
func (c *Cluster) Dial(ctx context.Context, protocol, addr string) (net.Conn, error) {
	for _, n := range c.Nodes {
		if n.Addr == addr {
			return new(net.Dialer).DialContext(ctx, protocol, n.published)
		}
	}
	return nil, fmt.Errorf("no container announces %s", addr)
}

// Cut stalls every connection between n and the other nodes. Dial still reaches it.
func (c *Cluster) Cut(t testing.TB, n *Node) {
	t.Helper()
	c.route(t, n, "add")
}

// Heal undoes Cut.
func (c *Cluster) Heal(t testing.TB, n *Node) {
	t.Helper()
	c.route(t, n, "del")
}

func (c *Cluster) route(t testing.TB, n *Node, verb string) {
	t.Helper()
	var peers []string
	for _, peer := range c.Nodes {
		if peer != n {
			peers = append(peers, peer.ip)
		}
	}
	// Stopping what n sends is enough: without its acknowledgements, TCP stalls both ways.
	n.run(t, append([]string{"sh", "-ec", `for peer; do ip route ` + verb + ` blackhole "$peer"; done`, "sh"}, peers...)...)
}

// Ask runs one Redis command on the node and returns redis-cli's output.
func (n *Node) Ask(t testing.TB, command ...string) string {
	t.Helper()
	return n.run(t, append([]string{"redis-cli", "-s", "/tmp/redis.sock"}, command...)...)
}

func (n *Node) run(t testing.TB, command ...string) string {
	t.Helper()
	// Not t.Context, which has ended by the time a cleanup heals.
	code, reader, err := n.container.Exec(context.Background(), command, tcexec.Multiplexed())
	if err != nil {
		t.Fatalf("%q on %s: %v", command, n.Addr, err)
	}
	out, err := io.ReadAll(reader)
	if err != nil || code != 0 {
		t.Fatalf("%q on %s: exit %d, %v\n%s", command, n.Addr, code, err, out)
	}
	return strings.TrimSpace(string(out))
}

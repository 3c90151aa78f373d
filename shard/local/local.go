// Package local runs and supervises a Redis Cluster of real server processes on
// loopback, for `rankgate serve` and for tests.
//
// It promises that Start returns only a cluster that can already fail over, that
// a directory's data is found again on the next start whatever became of its
// ports, and that no server outlives the process that started it.
package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// Options describes a cluster. Only Dir is required.
type Options struct {
	// Dir holds the data. A cluster found there keeps the shape it has,
	// whatever Primaries and NoReplicas say.
	Dir string
	// Primaries defaults to 3. Each gets one replica unless NoReplicas is set.
	Primaries  int
	NoReplicas bool
	// Server is the executable. The default is redis-server on PATH, or else valkey-server.
	Server string
	// NodeTimeout is how long a silent node has before it is declared failed. The default is 3 s.
	NodeTimeout time.Duration
	// Args is added to each server's command line, such as "--maxmemory", "8mb".
	Args []string
	// Logger hears of crashes and restarts. The default discards them.
	Logger *slog.Logger
	// NoRestart leaves a crashed node down.
	NoRestart bool
}

// Cluster is a running local cluster. Its methods are safe for concurrent use.
type Cluster struct {
	opts     Options
	password string
	lock     *dirLock
	guard    *guard

	// running ends when Stop begins, after which no server is started.
	running  context.Context
	cancel   context.CancelFunc
	watchers sync.WaitGroup
	stop     func() error
	// started is set once Start has succeeded. A crash before that fails the start.
	started atomic.Bool

	mu     sync.Mutex
	nodes  []*Node
	claims claims
}

// portAttempts bounds the retries when another program takes a port between
// our finding it free and the server binding it.
const portAttempts = 5

// Start starts the cluster in opts.Dir, creating it if there is none. The
// context bounds the start alone: the cluster runs until Stop.
func Start(ctx context.Context, opts Options) (*Cluster, error) {
	if opts.Dir == "" || opts.Primaries < 0 {
		return nil, errors.New("a local cluster needs a data directory and at least one primary")
	}
	opts.Primaries = cmp.Or(opts.Primaries, 3)
	opts.NodeTimeout = cmp.Or(opts.NodeTimeout, 3*time.Second)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	var err error
	if opts.Server, err = findServer(ctx, opts.Server); err != nil {
		return nil, err
	}
	for attempt := 1; ; attempt++ {
		c := &Cluster{opts: opts}
		c.running, c.cancel = context.WithCancel(context.Background())
		c.stop = sync.OnceValue(c.shutDown)
		if err = c.start(ctx); err == nil {
			c.started.Store(true)
			return c, nil
		}
		_ = c.Stop() // The start's error is the one that explains.
		if !errors.Is(err, errPortTaken) || attempt == portAttempts {
			return nil, fmt.Errorf("starting the local Redis cluster: %w", err)
		}
	}
}

func (c *Cluster) start(ctx context.Context) (err error) {
	if c.lock, err = lockDir(ctx, c.opts.Dir); err != nil {
		return err
	}
	stored, err := prepare(c.opts, &c.claims)
	if err != nil {
		return err
	}
	if c.guard, err = startGuard(); err != nil {
		return err
	}
	c.password = stored.Password
	for i, ports := range stored.Nodes {
		c.nodes = append(c.nodes, c.newNode(i, ports))
	}
	group, groupCtx := errgroup.WithContext(ctx)
	for _, n := range c.nodes {
		group.Go(func() error { return n.start(groupCtx) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if !stored.Formed {
		if err := c.form(ctx); err != nil {
			return err
		}
	}
	if err := c.Wait(ctx); err != nil {
		return err
	}
	return c.save()
}

// save records the cluster as formed. The caller holds mu or is alone.
func (c *Cluster) save() error {
	stored := layout{Password: c.password, Formed: true}
	for _, n := range c.nodes {
		stored.Nodes = append(stored.Nodes, n.ports)
	}
	return stored.save(c.opts.Dir)
}

// Nodes returns every node, running or not: the first primaries, their replicas
// in the same order, and then those added. Failovers do not reorder them.
func (c *Cluster) Nodes() []*Node {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.nodes)
}

// Addrs returns the host:port of each of Nodes.
func (c *Cluster) Addrs() []string {
	var addrs []string
	for _, n := range c.Nodes() {
		addrs = append(addrs, n.Addr)
	}
	return addrs
}

// Password returns the password of every node.
func (c *Cluster) Password() string { return c.password }

// AddNode starts a primary without slots and returns once all nodes know it.
// Every other node must be up.
func (c *Cluster) AddNode(ctx context.Context) (*Node, error) {
	n, err := c.join(ctx)
	if err != nil {
		return nil, fmt.Errorf("adding a node: %w", err)
	}
	return n, c.Wait(ctx)
}

func (c *Cluster) join(ctx context.Context) (*Node, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	free, err := c.claims.claim(make([]ports, 1))
	if err != nil {
		return nil, err
	}
	n := c.newNode(len(c.nodes), free[0])
	if err := os.RemoveAll(n.dir); err != nil {
		return nil, err
	}
	if err := n.start(ctx); err != nil {
		return nil, errors.Join(err, n.Kill())
	}
	c.nodes = append(c.nodes, n)
	if err := n.meet(ctx, c.nodes); err != nil {
		return nil, err
	}
	return n, c.save()
}

// Stop has every server write its data out and exit, and frees the directory.
// Later calls return the first one's result.
func (c *Cluster) Stop() error { return c.stop() }

func (c *Cluster) shutDown() error {
	c.cancel()
	var group errgroup.Group
	for _, n := range c.Nodes() {
		group.Go(n.stop)
	}
	err := group.Wait()
	c.watchers.Wait()
	c.mu.Lock()
	c.claims.release()
	c.mu.Unlock()
	if c.guard != nil {
		c.guard.release()
	}
	if c.lock != nil {
		c.lock.release()
	}
	return err
}

package local

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"
)

// Node is one server of the cluster. It keeps its address across Restart.
type Node struct {
	// Addr is its host:port.
	Addr string

	cluster *Cluster
	dir     string
	ports   ports

	mu sync.Mutex
	// process is the run that ought to be going: nil after Kill or Stop.
	process *process
}

// process is one run of a node's server.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

func (p *process) alive() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// serverConfig is rewritten on each start. A server told to stop does so even
// if a replica lags or its first AOF is unfinished: the primary has the data.
const serverConfig = `bind %s
port %d
cluster-port %d
requirepass %s
masterauth %[4]s
cluster-enabled yes
cluster-config-file ` + peersFile + `
cluster-announce-ip %[1]s
cluster-node-timeout %[5]d
cluster-require-full-coverage no
cluster-allow-replica-migration no
appendonly yes
save ""
maxmemory-policy noeviction
repl-diskless-sync-delay 0
auto-aof-rewrite-min-size 512mb
shutdown-on-sigterm nosave now force
`

var errPortTaken = errors.New("another program took its port")

func (c *Cluster) newNode(i int, p ports) *Node {
	return &Node{Addr: address(p.Client), cluster: c, dir: nodeDir(c.opts.Dir, i), ports: p}
}

// Signal sends sig to the server. If that ends it, it counts as a crash.
func (n *Node) Signal(sig os.Signal) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.process == nil {
		return os.ErrProcessDone
	}
	return n.process.cmd.Process.Signal(sig)
}

// Kill ends the server with SIGKILL, waits until it has gone, and keeps it down until Restart.
func (n *Node) Kill() error {
	p := n.disown()
	if p == nil {
		return nil
	}
	if err := p.cmd.Process.Kill(); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	<-p.exited
	return nil
}

// Restart kills the server if it runs, starts it from its files, and returns
// once it has loaded them. Cluster.Wait waits for it to rejoin.
func (n *Node) Restart(ctx context.Context) error {
	if err := n.Kill(); err != nil {
		return err
	}
	return n.start(ctx)
}

func (n *Node) disown() *process {
	n.mu.Lock()
	defer n.mu.Unlock()
	p := n.process
	n.process = nil
	return p
}

func (n *Node) stop() error {
	p := n.disown()
	if p == nil || !p.alive() {
		return nil
	}
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	_ = p.cmd.Process.Signal(syscall.SIGCONT)
	select {
	case <-p.exited:
		return nil
	case <-time.After(stopGrace):
		_ = p.cmd.Process.Kill()
		<-p.exited
		return fmt.Errorf("the Redis server at %s was killed after ignoring a stop for %s; see %s", n.Addr, stopGrace, n.logPath())
	}
}

func (n *Node) start(ctx context.Context) error {
	p, err := n.launch(nil)
	if err != nil {
		return err
	}
	return poll(ctx, startPatience, func() error {
		if !p.alive() {
			return final{n.exitError(p)}
		}
		_, err := n.ask(ctx, "PING")
		return err
	})
}

// errSuperseded means that Kill, Restart or Stop got to the node first.
var errSuperseded = errors.New("the node has been stopped or restarted meanwhile")

// launch starts a server in place of the run given.
func (n *Node) launch(replaced *process) (*process, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	c := n.cluster
	if n.process != replaced || c.running.Err() != nil {
		return nil, errSuperseded
	}
	if err := os.MkdirAll(n.dir, 0o700); err != nil {
		return nil, err
	}
	if err := alignShards(n.dir); err != nil {
		return nil, err
	}
	config := fmt.Appendf(nil, serverConfig, host, n.ports.Client, n.ports.Bus, c.password, c.opts.NodeTimeout.Milliseconds())
	if err := os.WriteFile(filepath.Join(n.dir, "redis.conf"), config, 0o600); err != nil {
		return nil, err
	}
	_ = os.Rename(n.logPath(), n.logPath()+".1") // Keeps the last run's words; a first run has none.
	log, err := os.OpenFile(n.logPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd := exec.Command(c.opts.Server, append([]string{"redis.conf"}, c.opts.Args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = n.dir, log, log
	// Redis refuses to start under a locale that is not installed.
	cmd.Env = append(cmd.Environ(), "LC_ALL=C")
	cmd.ExtraFiles = []*os.File{c.lock.servers}
	c.guard.adopt(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, exited: make(chan struct{})}
	n.process = p
	c.watchers.Go(func() {
		_ = cmd.Wait() // The outcome is in cmd.ProcessState.
		close(p.exited)
		n.revive(p)
	})
	return p, nil
}

func (n *Node) logPath() string { return filepath.Join(n.dir, "redis.log") }

// exitError explains an exit with the server's last words.
func (n *Node) exitError(p *process) error {
	log, _ := os.ReadFile(n.logPath())
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	from := max(0, len(lines)-4)
	// A crash report gives its cause first, and ends in general advice.
	if at := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "BUG REPORT START") }); at >= 0 {
		from = at + 1
	}
	last := strings.Join(lines[from:min(from+4, len(lines))], "\n")
	if strings.Contains(last, "Address already in use") {
		return fmt.Errorf("the Redis server at %s exited: %w", n.Addr, errPortTaken)
	}
	return fmt.Errorf("the Redis server at %s ended (%s); %s says:\n%s", n.Addr, p.cmd.ProcessState, n.logPath(), last)
}

// ask runs one command that answers with text. It dials by itself because
// go-redis would retry, and log, every refusal by a server that is starting.
func (n *Node) ask(ctx context.Context, args ...any) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", n.Addr)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	client := redis.NewClient(&redis.Options{
		Dialer:   func(context.Context, string, string) (net.Conn, error) { return conn, nil },
		Addr:     n.Addr,
		Password: n.cluster.password,
		Protocol: 2, DisableIdentity: true, MaxRetries: -1, ContextTimeoutEnabled: true,
	})
	defer client.Close()
	reply, err := client.Do(ctx, args...).Text()
	if err != nil {
		return "", fmt.Errorf("%s: %w", n.Addr, err)
	}
	return reply, nil
}

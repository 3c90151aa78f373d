package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/cmd/internal/baseline"
	"github.com/rankgate/rankgate/cmd/internal/load"
)

// kind is what a server is.
type kind string

const (
	gateway        kind = "gateway"
	gatewayNoIndex kind = "gateway-no-index"
	plain          kind = "baseline"
	floor          kind = "floor"
)

func (k kind) isGateway() bool { return k == gateway || k == gatewayNoIndex }

// These tell a child of this program to be the baseline or the floor. The gateway reads the last two as well.
const (
	kindVariable     = "BENCH_SERVE"
	listenVariable   = "BENCH_LISTEN"
	redisVariable    = "RANKGATE_REDIS"
	passwordVariable = "RANKGATE_REDIS_PASSWORD"
)

const (
	startTimeout = 30 * time.Second
	stopTimeout  = 10 * time.Second
	pollInterval = 50 * time.Millisecond
)

// serveIfAsked never returns in a child that is to be a server.
func serveIfAsked() {
	var handler http.Handler
	switch kind(os.Getenv(kindVariable)) {
	case plain:
		handler = baseline.New(strings.Split(os.Getenv(redisVariable), ","), os.Getenv(passwordVariable))
	case floor:
		body, err := io.ReadAll(os.Stdin)
		if err != nil {
			log.Fatal(err)
		}
		handler = baseline.Floor(body)
	default:
		return
	}
	log.Fatal(http.ListenAndServe(os.Getenv(listenVariable), handler))
}

// server is a process under test.
type server struct {
	target load.Target
	client *client.Client
	pid    int
	// debug is the address of a gateway's profiler.
	debug string
	stop  func()
}

// server starts one of each kind on first use. The floor sends a copy of the board's top page.
func (s *stage) server(ctx context.Context, k kind, board string) (*server, error) {
	if running := s.servers[k]; running != nil {
		return running, nil
	}
	addresses, err := freeAddresses(ctx, 2)
	if err != nil {
		return nil, err
	}
	listen, started := addresses[0], &server{debug: addresses[1]}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	command := []string{self}
	env := append(os.Environ(), redisVariable+"="+strings.Join(s.cluster.Addrs(), ","), passwordVariable+"="+s.cluster.Password())
	if k.isGateway() {
		command, env = []string{s.binary, "serve", "--listen", listen}, append(env, "RANKGATE_ADMIN_KEY="+s.key)
		if s.profile != "" {
			env = append(env, "RANKGATE_DEBUG_LISTEN="+started.debug)
		}
		if k == gatewayNoIndex {
			env = append(env, indexVariable+"=false")
		}
	} else {
		env = append(env, kindVariable+"="+string(k), listenVariable+"="+listen)
	}
	var input []byte
	if k == floor {
		if input, err = s.get(ctx, s.servers[gateway].target.URL+"/v1/boards/"+board+"/top?limit=100"); err != nil {
			return nil, err
		}
	}
	if started.target, err = load.NewTarget("http://"+listen, s.key); err != nil {
		return nil, err
	}
	if started.client, err = client.New(started.target.URL, s.key); err != nil {
		return nil, err
	}

	life, end := context.WithCancel(ctx)
	process := exec.CommandContext(life, command[0], command[1:]...)
	process.Env, process.Stdin, process.Stderr = env, strings.NewReader(string(input)), s.log.Writer()
	process.Cancel, process.WaitDelay = func() error { return process.Process.Signal(syscall.SIGTERM) }, stopTimeout
	if err := process.Start(); err != nil {
		end()
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		_ = process.Wait()
		close(exited)
	}()
	started.pid = process.Process.Pid
	started.stop = func() {
		started.client.Close()
		end()
		<-exited
	}
	s.servers[k] = started
	return started, started.awaitReady(ctx, k, exited)
}

func (s *server) awaitReady(ctx context.Context, k kind, exited <-chan struct{}) error {
	conn := load.NewConn(s.target)
	defer conn.Close()
	return poll(ctx, "the "+string(k)+" to start", startTimeout, func() (bool, error) {
		select {
		case <-exited:
			return false, fmt.Errorf("the %s exited at its start", k)
		default:
			answer := conn.Do(ctx, &load.Request{Path: []byte("/readyz")})
			return answer.Status == http.StatusOK || (answer.Err == nil && !k.isGateway()), nil
		}
	})
}

func freeAddresses(ctx context.Context, n int) ([]string, error) {
	if n == 0 {
		return nil, nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	// This one stays taken while the rest are chosen.
	rest, err := freeAddresses(ctx, n-1)
	return append(rest, listener.Addr().String()), errors.Join(err, listener.Close())
}

var errTimeout = errors.New("gave up waiting")

func poll(ctx context.Context, what string, timeout time.Duration, done func() (bool, error)) error {
	for deadline := time.Now().Add(timeout); time.Now().Before(deadline); {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if err := pause(ctx, pollInterval); err != nil {
			return err
		}
	}
	return fmt.Errorf("%w for %s after %s", errTimeout, what, timeout)
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

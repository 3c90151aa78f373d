package local

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

const ownerDirVariable = "LOCAL_TEST_OWNER_DIR"

func TestMain(m *testing.M) {
	if dir := os.Getenv(ownerDirVariable); dir != "" {
		own(dir)
	}
	m.Run()
}

// own plays a gateway: it starts a cluster, prints its addresses and
// password, outlives Ctrl-C, and never calls Stop.
func own(dir string) {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	c, err := Start(context.Background(), Options{Dir: dir, Primaries: 1})
	if err != nil {
		panic(err)
	}
	fmt.Println(c.Password(), strings.Join(c.Addrs(), " "))
	_, _ = os.Stdin.Read(make([]byte, 1))
	os.Exit(0)
}

func start(t *testing.T, opts Options) *Cluster {
	t.Helper()
	began := time.Now()
	c, err := Start(t.Context(), opts)
	must(t, err)
	t.Logf("started in %s", time.Since(began).Round(time.Millisecond))
	t.Cleanup(func() { must(t, c.Stop()) })
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func connect(t *testing.T, addrs []string, password string) *redis.ClusterClient {
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: addrs, Password: password})
	t.Cleanup(func() { client.Close() })
	return client
}

const keyCount = 30

func fill(t *testing.T, client *redis.ClusterClient) {
	t.Helper()
	for i := range keyCount {
		must(t, client.Set(t.Context(), strconv.Itoa(i), i, 0).Err())
	}
}

func wantFilled(t *testing.T, c *Cluster) {
	t.Helper()
	client := connect(t, c.Addrs(), c.Password())
	for i := range keyCount {
		if got, err := client.Get(t.Context(), strconv.Itoa(i)).Int(); err != nil || got != i {
			t.Fatalf("key %d holds %d, %v", i, got, err)
		}
	}
}

func wantReplicated(t *testing.T, c *Cluster, primaries int) {
	t.Helper()
	found := 0
	for _, n := range c.Nodes() {
		info, err := n.ask(t.Context(), "INFO", "replication")
		must(t, err)
		if strings.Contains(info, "role:master") && strings.Contains(info, "state=online") {
			found++
		}
	}
	if found != primaries {
		t.Errorf("%d primaries have a replica online, want %d", found, primaries)
	}
}

// servers lists the executables to try: the default and those in RANKGATE_TEST_SERVERS.
func servers() []string {
	return append([]string{""}, filepath.SplitList(os.Getenv("RANKGATE_TEST_SERVERS"))...)
}

func TestDataSurvivesLosingEveryPort(t *testing.T) {
	t.Parallel()
	for _, server := range servers() {
		t.Run(filepath.Base(server), func(t *testing.T) {
			t.Parallel()
			opts := Options{Dir: filepath.Join(t.TempDir(), `a "quoted" dir`), Server: server}
			first := start(t, opts)
			wantReplicated(t, first, 3)
			fill(t, connect(t, first.Addrs(), first.Password()))
			must(t, first.Stop())

			for _, n := range first.Nodes() {
				for _, port := range []int{n.ports.Client, n.ports.Bus} {
					listener, err := net.Listen("tcp", address(port))
					must(t, err)
					defer listener.Close()
				}
			}
			second := start(t, opts)
			wantReplicated(t, second, 3)
			wantFilled(t, second)
		})
	}
}

func TestServersArePrivateAndDurable(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	c := start(t, Options{Dir: dir, Primaries: 1, NoReplicas: true, Args: []string{"--maxmemory", "8mb"}})
	settings, err := connect(t, c.Addrs(), c.Password()).ConfigGet(t.Context(), "*").Result()
	must(t, err)
	for name, want := range map[string]string{
		"bind": "127.0.0.1", "appendonly": "yes", "save": "", "maxmemory-policy": "noeviction",
		"cluster-require-full-coverage": "no", "maxmemory": "8388608",
	} {
		if settings[name] != want {
			t.Errorf("%s is %q, want %q", name, settings[name], want)
		}
	}
	wantError(t, connect(t, c.Addrs(), "").Ping(t.Context()).Err(), "NOAUTH")
	if args := c.Nodes()[0].process.cmd.String(); strings.Contains(args, c.Password()) {
		t.Errorf("the password is on the command line: %s", args)
	}
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), c.Password()) && info.Mode().Perm() != 0o600 {
			t.Errorf("%s holds the password with mode %s", path, info.Mode())
		}
		return nil
	}))

	_, err = Start(t.Context(), Options{Dir: dir})
	wantError(t, err, "another rankgate is using", "--data-dir")

	must(t, c.Stop())
	must(t, os.Remove(filepath.Join(dir, layoutFile)))
	_, err = Start(t.Context(), Options{Dir: dir})
	wantError(t, err, layoutFile, "restore")
}

func TestInterruptedFirstStart(t *testing.T) {
	t.Parallel()
	opts := Options{Dir: t.TempDir()}
	// A new primary refuses commands for two seconds, so this start cannot finish.
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if _, err := Start(ctx, opts); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v, want the deadline", err)
	}
	wantReplicated(t, start(t, opts), 3)
}

func TestCrashedPrimaryReturnsAsReplica(t *testing.T) {
	t.Parallel()
	c := start(t, Options{Dir: t.TempDir()})
	fill(t, connect(t, c.Addrs(), c.Password()))
	victim := c.Nodes()[0]
	must(t, victim.Signal(syscall.SIGKILL))
	must(t, poll(t.Context(), time.Minute, func() error {
		if !victim.follows(t.Context(), c.Nodes()[3]) {
			return errors.New("the crashed primary does not follow its old replica")
		}
		return nil
	}))
	must(t, c.Wait(t.Context()))
	wantFilled(t, c)
}

func TestKillRestartAndAddNode(t *testing.T) {
	t.Parallel()
	// Under everysec a busy disk puts off the AOF write, so a node with no replica may lose it to a kill.
	opts := Options{Dir: t.TempDir(), Primaries: 1, NoReplicas: true, Args: []string{"--appendfsync", "always"}}
	c := start(t, opts)
	fill(t, connect(t, c.Addrs(), c.Password()))
	n := c.Nodes()[0]
	must(t, n.Kill())
	time.Sleep(restartPause + 200*time.Millisecond)
	if _, err := n.ask(t.Context(), "PING"); err == nil {
		t.Error("a killed node came back by itself")
	}
	must(t, n.Restart(t.Context()))
	added, err := c.AddNode(t.Context())
	must(t, err)
	must(t, added.Signal(syscall.SIGSTOP))
	must(t, c.Stop())

	again := start(t, opts)
	if !slices.Equal(again.Addrs(), c.Addrs()) {
		t.Errorf("came back on %v, want %v", again.Addrs(), c.Addrs())
	}
	wantFilled(t, again)
}

func TestServersOutliveCtrlCButNotTheirOwner(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	owner := exec.Command(os.Args[0])
	owner.Env = append(os.Environ(), ownerDirVariable+"="+dir)
	owner.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	owner.Stderr = os.Stderr
	stdin, err := owner.StdinPipe()
	must(t, err)
	defer stdin.Close()
	stdout, err := owner.StdoutPipe()
	must(t, err)
	must(t, owner.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	password, addrs := strings.Fields(line)[0], strings.Fields(line)[1:]

	must(t, syscall.Kill(-owner.Process.Pid, syscall.SIGINT))
	time.Sleep(500 * time.Millisecond)
	fill(t, connect(t, addrs, password))

	must(t, syscall.Kill(-owner.Process.Pid, syscall.SIGKILL))
	_ = owner.Wait()
	// Start waits for the old servers' lock, and keeps their ports only if they have gone.
	next := start(t, Options{Dir: dir})
	if !slices.Equal(next.Addrs(), addrs) {
		t.Errorf("came back on %v, want %v", next.Addrs(), addrs)
	}
	wantFilled(t, next)
}

func TestUnusableServer(t *testing.T) {
	_, err := Start(t.Context(), Options{Dir: t.TempDir(), Args: []string{"--no-such-setting", "1"}})
	wantError(t, err, "redis.log", "no-such-setting")

	bin := t.TempDir()
	t.Setenv("PATH", bin)
	_, err = Start(t.Context(), Options{Dir: t.TempDir()})
	wantError(t, err, "redis-server, which is not on PATH", "apt-get install", "brew install", "--redis")

	old := "#!/bin/sh\necho 'Redis server v=6.2.14 sha=00000000:0'\n"
	must(t, os.WriteFile(filepath.Join(bin, "redis-server"), []byte(old), 0o700))
	_, err = Start(t.Context(), Options{Dir: t.TempDir()})
	wantError(t, err, "6.2.14", "7.0 or later")
}

// Package chaos is the fault suite. Two gateways take increments, region moves
// and reads while something fails, a ledger records every answer, and the board
// is then held to the ledger. `go test -v` prints each fault's figures.
package chaos

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rankgate/rankgate/test/rig"
)

var long = flag.Bool("long", false, "run every fault on every server, repeatedly and for longer")

func TestMain(m *testing.M) {
	// The tests mostly wait for Redis's timeouts. -parallel, which is parsed later, still wins.
	if err := flag.Set("test.parallel", "4"); err != nil {
		panic(err)
	}
	rig.Main(m)
}

// patience is how long anything may take on a busy machine. It is not a target.
const patience = 90 * time.Second

// server is a Redis or Valkey executable.
type server struct{ name, path string }

var serverVersion = regexp.MustCompile(`^(\w+).* v=(\S+)`)

// servers returns the server on PATH, and with all set those of RANKGATE_TEST_SERVERS too.
func servers(t *testing.T, all bool) (found []server) {
	t.Helper()
	paths := []string{"redis-server"}
	if _, err := exec.LookPath(paths[0]); err != nil {
		paths[0] = "valkey-server"
	}
	if all {
		paths = append(paths, filepath.SplitList(os.Getenv("RANKGATE_TEST_SERVERS"))...)
	}
	for _, path := range paths {
		out, err := exec.Command(path, "--version").Output()
		version := serverVersion.FindStringSubmatch(string(out))
		if err != nil || version == nil {
			t.Fatalf("%s --version: %q, %v", path, out, err)
		}
		found = append(found, server{strings.ToLower(version[1]) + "-" + version[2], path})
	}
	return found
}

// onServers runs a test on each of servers, in parallel.
func onServers(t *testing.T, all bool, test func(*testing.T, server)) {
	t.Parallel()
	for _, s := range servers(t, all || *long) {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			test(t, s)
		})
	}
}

// eventually waits until check passes.
func eventually(t *testing.T, what string, check func() error) {
	t.Helper()
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		if err := check(); err == nil {
			return
		} else if time.Since(began) > patience {
			t.Fatalf("waiting until %s: %v", what, err)
		}
	}
}

// await returns the first result of get that is not an error.
func await[T any](t *testing.T, what string, get func() (T, error)) (value T) {
	t.Helper()
	eventually(t, what, func() (err error) {
		value, err = get()
		return err
	})
	return value
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

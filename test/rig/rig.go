// Package rig starts real Redis clusters and gateways for tests.
package rig

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/gateway"
	"github.com/rankgate/rankgate/shard/local"
)

// AdminKey is the key of every Config.
const AdminKey = "test-admin-key"

var (
	scratch string
	started *local.Cluster

	sharedCluster = sync.OnceValues(func() (cluster *local.Cluster, err error) {
		started, err = local.Start(context.Background(), local.Options{Dir: filepath.Join(scratch, "cluster")})
		return started, err
	})
	binary = sync.OnceValues(func() (string, error) {
		path := filepath.Join(scratch, "rankgate")
		output, err := exec.CommandContext(context.Background(), "go", "build", "-o", path, "github.com/rankgate/rankgate/cmd/rankgate").CombinedOutput()
		if err != nil {
			return "", fmt.Errorf("%w: %s", err, output)
		}
		return path, nil
	})
)

// Main runs a package's tests and then stops the cluster that they shared.
func Main(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "rankgate-test-"); err != nil {
		panic(err)
	}
	code := m.Run()
	if started != nil {
		_ = started.Stop()
	}
	_ = os.RemoveAll(scratch)
	os.Exit(code)
}

// Scratch returns a directory with a short path, which is removed after the tests.
func Scratch() string { return scratch }

// Cluster returns the package's shared cluster of 3 primaries and 3 replicas. Tests must leave it healthy.
func Cluster(t testing.TB) *local.Cluster {
	t.Helper()
	if scratch == "" {
		t.Fatal("TestMain must call rig.Main")
	}
	cluster, err := sharedCluster()
	if err != nil {
		t.Fatal(err)
	}
	return cluster
}

// Config returns default settings for the shared cluster, with a key prefix that no other test has.
func Config(t testing.TB) config.Config {
	t.Helper()
	return ConfigFor(Cluster(t))
}

// ConfigFor is Config for a cluster of the test's own.
func ConfigFor(cluster *local.Cluster) config.Config {
	cfg := config.Default()
	cfg.Redis = config.Redis{Address: strings.Join(cluster.Addrs(), ","), Password: cluster.Password(), Prefix: "t" + rand.Text()[:8]}
	cfg.Keys = []config.Key{{Name: "admin", Key: AdminKey, Role: config.Admin}}
	return cfg
}

// Binary returns the path of the rankgate command, built once.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := binary()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Gateway is a gateway served in the test's own process.
type Gateway struct {
	*gateway.Gateway
	URL string
	// Stop stops it gracefully. The test's cleanup calls it too.
	Stop func()
}

// Start serves a gateway on a free port of loopback.
func Start(t testing.TB, cfg config.Config, opts gateway.Options) *Gateway {
	t.Helper()
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	}
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(cancel)
	g, err := gateway.New(ctx, cfg, opts)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	served := make(chan error, 1)
	go func() { served <- g.Serve(ctx, listener) }()
	stop := sync.OnceFunc(func() {
		cancel()
		if err := <-served; err != nil {
			t.Errorf("the gateway failed: %v", err)
		}
	})
	t.Cleanup(stop)
	return &Gateway{Gateway: g, URL: "http://" + listener.Addr().String(), Stop: stop}
}

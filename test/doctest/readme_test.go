package doctest_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/rankgate/rankgate/test/doctest"
	"github.com/rankgate/rankgate/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestREADME(t *testing.T) {
	t.Parallel()
	doctest.Examples(t, "../../README.md")[0].Check(t, serveExamples(t, t.TempDir()))
}

func TestLocalClusterFlushesBeforeItAcknowledges(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	serveExamples(t, dir)
	var cluster struct {
		Password string
		Nodes    []struct{ Port int }
	}
	if text, err := os.ReadFile(filepath.Join(dir, "cluster.json")); err != nil || json.Unmarshal(text, &cluster) != nil || len(cluster.Nodes) != 6 {
		t.Fatalf("cluster.json holds %+v, %v", cluster.Nodes, err)
	}
	for _, node := range cluster.Nodes {
		server := redis.NewClient(&redis.Options{Addr: fmt.Sprint("127.0.0.1:", node.Port), Password: cluster.Password})
		if settings, err := server.ConfigGet(t.Context(), "append*").Result(); settings["appendonly"] != "yes" || settings["appendfsync"] != "always" {
			t.Errorf("port %d has %v, %v", node.Port, settings, err)
		}
		server.Close()
	}
}

// serveExamples runs what `make run` does, on a free port, and returns its address.
func serveExamples(t *testing.T, dir string) string {
	binary := rig.Binary(t)
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	serve := exec.CommandContext(ctx, binary, "serve", "--config", "../../examples/rankgate.yaml", "--listen", "127.0.0.1:0", "--data-dir", dir)
	serve.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "RANKGATE_") })
	serve.Cancel, serve.WaitDelay = func() error { return serve.Process.Signal(os.Interrupt) }, 30*time.Second
	log, err := serve.StderrPipe()
	if err == nil {
		err = serve.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		cancel()
		_, _ = io.Copy(t.Output(), log)
		_ = serve.Wait() // it reports the interrupt
	})
	listening := regexp.MustCompile(`msg=listening url=http://(\S+)`)
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if t.Log(lines.Text()); listening.MatchString(lines.Text()) {
			return listening.FindStringSubmatch(lines.Text())[1]
		}
	}
	t.Fatal("serve ended without listening")
	return ""
}

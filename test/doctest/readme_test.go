package doctest_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rankgate/rankgate/test/doctest"
	"github.com/rankgate/rankgate/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestREADME(t *testing.T) {
	t.Parallel()
	doctest.Examples(t, "../../README.md")[0].Check(t, serveExamples(t))
}

// serveExamples runs what `make run` does, on a free port, and returns its address.
func serveExamples(t *testing.T) string {
	binary := rig.Binary(t)
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	serve := exec.CommandContext(ctx, binary, "serve", "--config", "../../examples/rankgate.yaml", "--listen", "127.0.0.1:0", "--data-dir", t.TempDir())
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

package dockercluster

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Require skips the test where Docker is not running, except in CI, where it fails.
func Require(t testing.TB) {
	t.Helper()
	out, err := exec.Command("docker", "version").CombinedOutput()
	if err != nil && os.Getenv("CI") != "" {
		t.Fatalf("CI must run the container tests, but Docker is not running: %v\n%s", err, out)
	} else if err != nil {
		t.Skipf("SKIPPED: this test needs Docker, which is not running: %v", err)
	}
}

// Checkout returns the repository's top directory.
func Checkout(t testing.TB) string {
	t.Helper()
	return filepath.Dir(Output(t, exec.Command("go", "env", "GOMOD")))
}

// Output runs a command that must succeed and returns what it printed.
func Output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s\n%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

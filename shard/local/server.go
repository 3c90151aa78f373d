package local

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
)

const installAdvice = "install Redis 7.0 or later (`sudo apt-get install redis-server` on Debian or Ubuntu, " +
	"`brew install redis` on macOS), or name a running Redis with --redis"

var serverVersion = regexp.MustCompile(`\bv=((\d+)\.\S+)`)

// findServer returns the absolute path of a server that is new enough.
func findServer(ctx context.Context, name string) (string, error) {
	if name != "" {
		return checkServer(ctx, name)
	}
	path, err := checkServer(ctx, "redis-server")
	if err != nil {
		if valkey, err := checkServer(ctx, "valkey-server"); err == nil {
			return valkey, nil
		}
	}
	return path, err
}

func checkServer(ctx context.Context, name string) (string, error) {
	path, err := exec.LookPath(name)
	if errors.Is(err, exec.ErrNotFound) {
		return "", fmt.Errorf("the local cluster needs %s, which is not on PATH: %s", name, installAdvice)
	} else if err != nil {
		return "", fmt.Errorf("%w: %s", err, installAdvice)
	}
	out, err := exec.CommandContext(ctx, path, "--version").Output()
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	version := serverVersion.FindSubmatch(out)
	if err != nil || version == nil {
		return "", fmt.Errorf("`%s --version` gave no Redis version: %s", path, installAdvice)
	}
	if major, _ := strconv.Atoi(string(version[2])); major < 7 {
		return "", fmt.Errorf("%s is version %s, which is too old: %s", path, version[1], installAdvice)
	}
	return filepath.Abs(path)
}

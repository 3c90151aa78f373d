package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// dirLock keeps a directory to one cluster. The kernel frees both locks, so
// neither goes stale.
type dirLock struct {
	// owner is held by this process alone: a second one is refused at once.
	owner *os.File
	// servers is inherited by the servers: the successor of a killed owner
	// waits until they have written their data out.
	servers *os.File
}

func lockDir(ctx context.Context, dir string) (*dirLock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("%w; choose another place with --data-dir", err)
	}
	// The short wait covers a child that has been forked but has not yet closed its copy.
	owner, err := lockFile(ctx, filepath.Join(dir, "owner.lock"), 200*time.Millisecond)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, fmt.Errorf("another rankgate is using %s; stop it, or choose another place with --data-dir", dir)
	} else if err != nil {
		return nil, fmt.Errorf("%w; choose another place with --data-dir", err)
	}
	path := filepath.Join(dir, "servers.lock")
	servers, err := lockFile(ctx, path, stopGrace+5*time.Second)
	if err != nil {
		owner.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			err = fmt.Errorf("servers of an earlier run are still using %s; stop the processes that `lsof %s` lists", dir, path)
		}
		return nil, err
	}
	return &dirLock{owner: owner, servers: servers}, nil
}

func lockFile(ctx context.Context, path string, patience time.Duration) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := poll(ctx, patience, func() error {
		return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	}); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func (l *dirLock) release() {
	l.servers.Close()
	l.owner.Close()
}

package load

import (
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// timer sleeps on a timerfd. Go's own timers wait in epoll, which rounds up to
// whole milliseconds: more than most answers take.
type timer struct {
	file  *os.File
	raw   syscall.RawConn
	ticks [8]byte
}

func newTimer() (*timer, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("create a timer: %w", err)
	}
	file := os.NewFile(uintptr(fd), "timer")
	raw, err := file.SyscallConn()
	return &timer{file: file, raw: raw}, err
}

// sleep reports false once the timer is closed.
func (t *timer) sleep(d time.Duration) bool {
	var err error
	closed := t.raw.Control(func(fd uintptr) {
		err = unix.TimerfdSettime(int(fd), 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(d))}, nil)
	})
	if closed != nil || err != nil {
		return false
	}
	_, err = t.file.Read(t.ticks[:])
	return err == nil
}

func (t *timer) close() { _ = t.file.Close() }

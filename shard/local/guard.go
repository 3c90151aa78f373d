package local

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

// stopGrace is how long a server has to write its data out before it is killed.
const stopGrace = 20 * time.Second

// guardScript waits for its input to end, which the kernel brings about however
// we exit. It then stops its own process group, so it can never hit a reused
// process id. Descriptor 3 ends when the last server has gone.
const guardScript = `trap '' HUP INT TERM
read -r _
kill -s TERM 0
kill -s CONT 0
(command -p sleep "$1"; kill -s KILL 0) &
read -r _ <&3
kill -s KILL 0`

// guard is a shell that leads the servers' process group and ends them when we
// cannot, as after SIGKILL. Being in that group also keeps a terminal's Ctrl-C
// from them, so Redis stays up while the gateway finishes its writes.
type guard struct {
	cmd      *exec.Cmd
	lifeline io.Closer
	// presence is held open by every server.
	presence *os.File
}

func startGuard() (*guard, error) {
	absence, presence, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer absence.Close()
	cmd := exec.Command("/bin/sh", "-c", guardScript, "redis-guard", strconv.Itoa(int(stopGrace.Seconds())))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.ExtraFiles = []*os.File{absence}
	lifeline, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		presence.Close()
		return nil, fmt.Errorf("starting the shell that cleans up after the servers: %w", err)
	}
	return &guard{cmd: cmd, lifeline: lifeline, presence: presence}, nil
}

// adopt puts a command that has not started yet in the guard's care.
func (g *guard) adopt(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.cmd.Process.Pid}
	cmd.ExtraFiles = append(cmd.ExtraFiles, g.presence)
}

// release ends the guard, and with it anything that the servers left running.
func (g *guard) release() {
	g.presence.Close()
	_ = syscall.Kill(-g.cmd.Process.Pid, syscall.SIGKILL) // Not yet reaped, so the id is still ours.
	g.lifeline.Close()
	_ = g.cmd.Wait()
}

package chaos

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"slices"
	"sync"
	"syscall"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/test/rig"
)

// process is a gateway run as `rankgate serve`.
type process struct {
	cmd  *exec.Cmd
	wait func() error
}

var listening = regexp.MustCompile(`msg=listening url=(\S+)`)

// launch starts a gateway as a process, and sends that gateway's traffic to it.
func (tr *trial) launch(gateway int) {
	cmd := exec.Command(rig.Binary(tr.t), "serve", "--listen", "127.0.0.1:0", "--redis", tr.config.Redis.Address)
	cmd.Env = []string{
		"RANKGATE_ADMIN_KEY=" + rig.AdminKey, "RANKGATE_REDIS_PASSWORD=" + tr.config.Redis.Password,
		"RANKGATE_REDIS_PREFIX=" + tr.config.Redis.Prefix, "RANKGATE_LIMITS_REQUEST_TIMEOUT=" + holds[gateway].String(),
	}
	stderr, err := cmd.StderrPipe()
	must(tr.t, err)
	must(tr.t, cmd.Start())
	p := &process{cmd, sync.OnceValue(cmd.Wait)}
	tr.processes[gateway] = p
	tr.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = p.wait()
	})
	for lines := bufio.NewScanner(io.TeeReader(stderr, tr.log)); lines.Scan(); {
		if url := listening.FindStringSubmatch(lines.Text()); url != nil {
			go func() { _, _ = io.Copy(tr.log, stderr) }()
			tr.gateways[gateway].Store(connect(tr.t, url[1]))
			return
		}
	}
	tr.t.Fatalf("rankgate serve ended before it listened: %v", p.wait())
}

// signalMidBatch signals a gateway while a batch is applied on some shards and
// held on another. It returns the batch, and how the process ended.
func (tr *trial) signalMidBatch(sig syscall.Signal) (batch []*write, exit error) {
	v, p, doomed := tr.victim(), tr.processes[patient], tr.client(patient)
	tr.do(v.primary, "client", "pause", patience.Milliseconds(), "write")
	batch = tr.drawBatch(patient, 600)
	var sending sync.WaitGroup
	sending.Go(func() { tr.sendBatch(batch) })
	early := batch[v.others[0]]
	eventually(tr.t, "part of the batch is applied", func() error {
		standing, err := tr.witness.Player(tr.t.Context(), boardName, early.Player, client.View{})
		if err == nil && early.timesIn(scoreOf(standing.Entry)) == 0 {
			err = errors.New("it is not there yet")
		}
		return err
	})
	must(tr.t, p.cmd.Process.Signal(sig))
	eventually(tr.t, "the gateway takes no more requests", func() error {
		if err := doomed.Ready(tr.t.Context()); !errors.Is(err, client.ErrUnreachable) {
			return errors.Join(errors.New("it still answers"), err)
		}
		return nil
	})
	tr.do(v.primary, "client", "unpause")
	sending.Wait()
	exit = p.wait()
	tr.launch(patient)
	return batch, exit
}

func gatewayKilled(tr *trial) {
	batch, _ := tr.signalMidBatch(syscall.SIGKILL)
	if slices.ContainsFunc(batch, func(w *write) bool { return w.verdict != unknown }) {
		tr.t.Error("the batch was answered, so the kill missed it")
	}
}

func gatewayStopped(tr *trial) {
	batch, exit := tr.signalMidBatch(syscall.SIGTERM)
	if at := slices.IndexFunc(batch, func(w *write) bool { return w.verdict != acknowledged }); at >= 0 {
		tr.t.Errorf("a graceful stop did not finish a batch that it had accepted: %v", batch[at].err)
	}
	if exit != nil {
		tr.t.Errorf("a graceful stop ended with %v", exit)
	}
}

func redisDownAtStart(tr *trial) {
	tr.end(syscall.SIGTERM, tr.addrs()...)
	must(tr.t, tr.processes[hasty].cmd.Process.Kill())
	tr.launch(hasty)
	if err := tr.client(hasty).Ready(tr.t.Context()); !errors.Is(err, fault.Unavailable) {
		tr.t.Errorf("without Redis, /readyz answered %v", err)
	}
	w := tr.ledger.draw(hasty, 0)
	tr.sendOne(w)
	must(tr.t, refused(w.err, fault.NotApplied, "cannot reach Redis"))
	tr.restart(tr.addrs()...)
}

// refused checks that an error has the code and names its cause.
func refused(err error, code fault.Code, cause string) error {
	if err == nil {
		return fmt.Errorf("want %s, but it succeeded", string(code))
	}
	if !errors.Is(err, code) || !regexp.MustCompile(cause).MatchString(err.Error()) {
		return fmt.Errorf("want %s, saying %q; got %w", string(code), cause, err)
	}
	return nil
}

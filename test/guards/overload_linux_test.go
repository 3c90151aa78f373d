package guards

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/test/rig"
)

var (
	fullSize = flag.Bool("full", false, "flood with ten times as many clients for five times as long")
	program  = flag.String("program", "", "the rankgate command to flood, instead of one built from this tree")
)

// memoryCap is enforced by the kernel: a gateway that asks for more dies.
const memoryCap = 1 << 30

// process starts `rankgate serve` under the cap, and returns a way to read its peak resident memory in MiB.
func process(t *testing.T, prefix string, env ...string) (caller, func() int) {
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	address, redis, path := listener.Addr().String(), rig.Config(t).Redis, *program
	_ = listener.Close()
	if path == "" {
		path = rig.Binary(t)
	}
	cmd := exec.CommandContext(t.Context(), path, "serve", "--listen", address, "--redis", redis.Address)
	// The runtime's threads count against the cap, so their number must not depend on the machine.
	cmd.Env = append(env, "GOMAXPROCS=2", "RANKGATE_ADMIN_KEY="+rig.AdminKey, "RANKGATE_REDIS_PASSWORD="+redis.Password, "RANKGATE_REDIS_PREFIX="+prefix)
	var log strings.Builder
	cmd.Stderr, cmd.SysProcAttr = &log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _ = cmd.Wait(); t.Failed() {
			t.Logf("the gateway's log:\n%.600s", log.String())
		}
	})
	if err := unix.Prlimit(cmd.Process.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: memoryCap}, nil); err != nil {
		t.Fatal(err)
	}
	c := newCaller(t, "http://"+address)
	eventually(t, "the gateway is ready", func() bool { a, _ := c.try("GET /readyz", nil); return a.status == http.StatusOK })
	return c, func() int {
		peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))))
		if peak == nil {
			t.Fatal("the gateway died")
		}
		return decode[int](string(peak[1])) >> 10
	}
}

// tally counts outcomes and how long they took.
type tally struct {
	mu    sync.Mutex
	times map[string][]time.Duration
}

// ask makes one request and counts it as served, shed, or whatever else happened.
func (tl *tally) ask(ctx context.Context, c caller, line, body string) {
	began, outcome := time.Now(), "served"
	response, err := c.open(ctx, line, strings.NewReader(body))
	if err == nil {
		// A batch that answers 200 has not been served if its items were refused.
		if start, _ := io.ReadAll(io.LimitReader(response.Body, 32)); strings.HasPrefix(string(start), `{"results":[{"error"`) {
			outcome = "items refused"
		}
		_, err = io.Copy(io.Discard, response.Body)
		_ = response.Body.Close()
	}
	switch {
	case ctx.Err() != nil:
		return
	case err != nil:
		outcome = "broken"
	case response.StatusCode == http.StatusServiceUnavailable && response.Header.Get("Retry-After") != "":
		outcome = "shed"
	case response.StatusCode != http.StatusOK:
		outcome = response.Status
	}
	tl.mu.Lock()
	if tl.times == nil {
		tl.times = map[string][]time.Duration{}
	}
	tl.times[outcome] = append(tl.times[outcome], time.Since(began))
	tl.mu.Unlock()
	if outcome != "served" {
		select { // as Retry-After asks
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

func (tl *tally) String() (text string) {
	for outcome, times := range tl.times {
		slices.Sort(times)
		text += fmt.Sprintf(" %d %s (median %s)", len(times), outcome, times[len(times)/2].Round(time.Millisecond))
	}
	return text
}

func (tl *tally) only(outcomes ...string) bool {
	for outcome := range tl.times {
		if !slices.Contains(outcomes, outcome) {
			return false
		}
	}
	return true
}

// flood is one kind of overload. act is what client number n does, until ctx ends.
type flood struct {
	name    string
	clients int
	act     func(ctx context.Context, c caller, tl *tally, n int)
	// fills is true if the flood takes every place, so that small requests are shed with the rest.
	fills bool
	// refusal is an outcome besides 503 that the flood may meet.
	refusal string
}

func repeating(line, body string) func(context.Context, caller, *tally, int) {
	var turn atomic.Int64
	return func(ctx context.Context, c caller, tl *tally, _ int) {
		for ctx.Err() == nil {
			tl.ask(ctx, c, strings.ReplaceAll(line, "#", fmt.Sprint(turn.Add(1)%200)), body)
		}
	}
}

func stalling(text ...string) func(context.Context, caller, *tally, int) {
	return func(ctx context.Context, c caller, _ *tally, n int) {
		_, _ = c.stall(ctx, append([]string{strings.ReplaceAll(text[0], "#", fmt.Sprint(n%200))}, text[1:]...)...) // the gateway may hang up
	}
}

const heavy = "/v1/boards/heavy"

func floods() []flood {
	const score = `{"player":"ada","region":"eu","score":1,"op":"incr"}`
	largest, echoed := padded(batch(api.MaxBatch, metadata(board.MaxMetadata)), api.MaxBody), batch(api.MaxBatch, "")
	return []flood{
		{name: "requests", clients: 1000, act: repeating("POST "+cup+"/scores", score), fills: true},
		{name: "stalled headers", clients: 500, act: stalling("GET /healthz HTTP/1.1\r\nPadding: " + strings.Repeat("x", 15_000))},
		{name: "stalled bodies", clients: 100, act: stalling(head("POST "+heavy+"/scores/batch", api.MaxBody), largest[:api.MaxBody-1])},
		{name: "largest bodies", clients: 100, act: repeating("POST "+heavy+"/scores/batch", largest)},
		{name: "largest pages", clients: 200, act: repeating("GET "+heavy+"/top?limit=1000&offset=#", "")},
		{name: "largest lookups", clients: 200, act: repeating("POST "+heavy+"/lookup", `{"players":`+list(api.MaxLookup, `"p#"`)+`}`)},
		// The write queue cannot weigh stored metadata, so on a slow machine some of these wait out the request timeout.
		{name: "largest write answers", clients: 20, act: repeating("POST "+heavy+"/scores/batch", echoed), refusal: "items refused"},
		{name: "unread pages", clients: 100, act: stalling(strings.Repeat(head("GET "+heavy+"/top?limit=1000&offset=#", 0), 3))},
		{name: "unread write answers", clients: 10, act: stalling(strings.Repeat(head("POST "+heavy+"/scores/batch", len(echoed))+echoed, 3))},
		{name: "unread streams", clients: 200, act: stalling(head("GET "+heavy+"/live?limit=1000&offset=#", 0))},
		{name: "unread exports", clients: 50, act: stalling(head("GET "+heavy+"/export", 0))},
		{name: "largest definitions", clients: 10, act: repeating("PUT /v1/boards/wide", `{"periods":[`+strings.Repeat(`"",`, api.MaxBody/3-10)+`""]}`), refusal: "400 Bad Request"},
	}
}

func TestOverload(t *testing.T) {
	var prefix string
	seeder, _ := start(t, keepPrefix(&prefix))
	seeder.ok("PUT "+heavy, `{"regions":["eu"]}`)
	for _, name := range []string{`"p`, `"p1`} {
		seeder.ok("POST "+heavy+"/scores/batch", strings.ReplaceAll(batch(api.MaxBatch, metadata(board.MaxMetadata)), `:"p`, ":"+name))
	}
	seeder.ok("POST "+cup+"/scores/batch", batch(100, ""))
	for _, f := range floods() {
		t.Run(f.name, func(t *testing.T) {
			var env []string
			length := time.Second
			if *fullSize {
				f.clients, length = 10*f.clients, 5*length
			}
			if f.fills {
				env = append(env, fmt.Sprint("RANKGATE_LIMITS_MAX_REQUESTS=", f.clients/10))
			}
			c, peak := process(t, prefix, env...)
			f.run(t, c, length)
			t.Logf("peak %d MiB", peak())
		})
	}
}

func (f flood) run(t *testing.T, c caller, length time.Duration) {
	ordinary := [][2]string{
		{"GET " + cup + "/top"}, {"GET " + cup + "/players/p7"}, {"POST " + cup + "/scores", `{"player":"bo","region":"eu","score":1}`},
		{"POST " + cup + "/lookup", `{"players":` + list(100, `"p#"`) + `}`}, {"POST " + cup + "/scores/batch", padded(batch(100, ""), 100<<10)},
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var excess, small, after tally
	var clients sync.WaitGroup
	crowd := newCaller(t, c.url)
	for n := range f.clients {
		clients.Go(func() { f.act(ctx, crowd, &excess, n) })
	}
	for began := time.Now(); time.Since(began) < length; time.Sleep(50 * time.Millisecond) {
		for i := 0; i < len(ordinary) && (i == 0 || !f.fills); i++ {
			small.ask(t.Context(), c, ordinary[i][0], ordinary[i][1])
		}
		c.ok("GET /healthz", "")
	}
	stop()
	clients.Wait()
	ended := time.Now()
	eventually(t, "the largest requests are served again", func() bool {
		return c.send("GET "+heavy+"/top?limit=1000&fresh=true", "").status == http.StatusOK &&
			c.send("POST "+cup+"/scores/batch", padded(batch(1, ""), api.MaxBody)).status == http.StatusOK
	})
	recovered := time.Since(ended).Round(10 * time.Millisecond)
	eventually(t, "nothing is held", func() bool {
		return c.metric("rankgate_requests_in_flight")+c.metric("rankgate_budget_used_bytes") == 0
	})
	for _, request := range ordinary {
		after.ask(t.Context(), c, request[0], request[1])
	}
	t.Logf("%d clients:%s; small requests:%s; recovered in %s", f.clients, &excess, &small, recovered)
	if f.fills && (excess.only("served") || excess.only("shed")) {
		t.Error("want some served and some shed")
	}
	if !excess.only("served", "shed", f.refusal) || !after.only("served") || !small.only("served") && !f.fills {
		t.Errorf("want only the excess to be refused, and with 503; afterwards:%s", &after)
	}
}

func TestIndexesKeepToHalfOfTheMemoryLimit(t *testing.T) {
	var prefix string
	seeder, _ := start(t, keepPrefix(&prefix))
	for n := range 60 {
		seeder.ok("POST "+cup+"/scores/batch", strings.ReplaceAll(batch(api.MaxBatch, ""), `:"p`, fmt.Sprintf(`:"%d-`, n)))
	}
	seeder.ok("GET "+cup+"/export", "")
	c, _ := process(t, prefix, "GOMEMLIMIT=2MiB")
	c.refused(fault.Unavailable, "index.max_bytes", "GET "+cup+"/export", "")
	c.ok("GET "+cup+"/players/7-7", "")
}

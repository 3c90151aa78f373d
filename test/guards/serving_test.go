package guards

import (
	"bufio"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/gateway"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/test/rig"
)

const ttl = 200 * time.Millisecond

func shortTTL(cfg *config.Config) { cfg.Cache.TTL = ttl }

// reply reads the answer on a connection that stall opened.
func reply(t *testing.T, conn net.Conn) answer {
	t.Helper()
	_ = conn.SetReadDeadline(time.Now().Add(20 * time.Second))
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return answer{response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
}

func nextEvent(stream *bufio.Reader) string {
	for {
		if data, found := strings.CutPrefix(must(stream.ReadString('\n')), "data: "); found {
			return data
		}
	}
}

func TestETagAndGzip(t *testing.T) {
	c, _ := start(t, shortTTL)
	c.ok("POST "+cup+"/scores/batch", batch(100, ""))
	const top = "GET " + cup + "/top?limit=100"
	for i, line := range []string{top, "GET " + cup + "/stats"} {
		etag := c.ok(line, "").header.Get("ETag")
		time.Sleep(ttl) // a refresh that finds no change keeps the tag
		for _, known := range []string{etag, `"other", ` + etag, strings.TrimPrefix(etag, "W/")} {
			if a := c.send(line, "", "If-None-Match", known); a.status != http.StatusNotModified || a.body != "" || a.header.Get("ETag") != etag {
				t.Errorf("%s knowing %s: got %+v", line, known, a)
			}
		}
		c.as("").refused(fault.Unauthorized, "", line, "", "If-None-Match", etag)
		c.ok("POST "+cup+"/scores", fmt.Sprintf(`{"player":%d,"region":"eu","score":500}`, i))
		eventually(t, "the tag changes", func() bool { return c.send(line, "", "If-None-Match", etag).status == http.StatusOK })
	}
	for accepted, zipped := range map[string]bool{"gzip": true, "br, GZIP;q=0.5": true, "gzip;q=0": false, "identity": false, "": false} {
		a := c.ok(top, "", "Accept-Encoding", accepted)
		if (a.header.Get("Content-Encoding") == "gzip") != zipped || a.header.Get("Vary") != "Accept-Encoding" {
			t.Fatalf("accepting %q got %v", accepted, a.header)
		}
		if zipped {
			a.body = string(must(io.ReadAll(must(gzip.NewReader(strings.NewReader(a.body))))))
		}
		if entries := decode[api.Page](a.body).Entries; len(entries) != 100 {
			t.Errorf("accepting %q got %d entries", accepted, len(entries))
		}
	}
}

func TestSubscribersShareRefreshesAndWaitForNobody(t *testing.T) {
	c, _ := start(t, shortTTL)
	c.ok("POST "+cup+"/scores/batch", batch(api.MaxBatch, metadata(board.MaxMetadata)))
	// Its pages soon fill every buffer between it and the gateway.
	must(c.stall(t.Context(), head("GET "+cup+"/live?limit=1000", 0)))
	var streams []*bufio.Reader
	for range 200 {
		response := must(c.open(t.Context(), "GET "+cup+"/live?limit=1", nil))
		defer response.Body.Close()
		streams = append(streams, bufio.NewReader(response.Body))
	}
	began, before := time.Now(), c.metric("rankgate_cache_misses_total")
	for round := range 4 {
		leader := fmt.Sprintf(`"player":"leader%d"`, round)
		c.ok("POST "+cup+"/scores", fmt.Sprintf(`{%s,"region":"eu","score":%d}`, leader, 5000+round))
		for _, stream := range streams {
			for event := ""; !strings.Contains(event, leader); {
				event = nextEvent(stream)
			}
		}
	}
	// There are two sizes of page, and jitter shortens a TTL by up to a tenth.
	if refreshes, allowed := c.metric("rankgate_cache_misses_total")-before, 2*(2+float64(time.Since(began))/(0.9*float64(ttl))); refreshes > allowed {
		t.Errorf("%.0f refreshes, where %.0f would do", refreshes, allowed)
	}
	if subscribers := c.metric("rankgate_live_subscribers"); subscribers != 201 {
		t.Errorf("%.0f subscribers are left", subscribers)
	}
}

func TestConnectionsPastTheLimitAreTold(t *testing.T) {
	c, _ := start(t, func(cfg *config.Config) { cfg.Limits.MaxConnections = 20 })
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	for range 20 {
		must(c.stall(ctx, "GET /healthz HTTP/1.1\r\n"))
	}
	late := newCaller(t, c.url)
	late.refused(fault.Unavailable, "connections", "GET "+cup+"/top", "")
	late.refused(fault.NotApplied, "connections", "POST "+cup+"/scores", ada)
	c.refused(fault.PlayerNotFound, "ada", "GET "+cup+"/players/ada", "")
	leave()
	eventually(t, "there is room", func() bool { return late.send("POST "+cup+"/scores", ada).status == http.StatusOK })
}

func TestStalledBodyIsCutOffAndSlowOneIsNot(t *testing.T) {
	t.Parallel()
	c, _ := start(t)
	body := padded(ada, 100<<10)
	sent := head("POST "+cup+"/scores", len(body)) + body[:len(body)-6]
	stalled, slow := must(c.stall(t.Context(), sent)), must(c.stall(t.Context(), sent))
	for range 6 {
		time.Sleep(time.Second)
		must(io.WriteString(slow, " "))
	}
	if a := reply(t, slow); a.status != http.StatusOK {
		t.Errorf("the slow body got %+v", a)
	}
	if err := reply(t, stalled).is(fault.InvalidRequest, "did not arrive whole"); err != nil {
		t.Error(err)
	}
}

// gated is a connection to Redis whose writes wait while the gate is locked.
type gated struct {
	net.Conn
	gate *sync.RWMutex
}

func (c gated) Write(data []byte) (int, error) {
	c.gate.RLock()
	defer c.gate.RUnlock()
	return c.Conn.Write(data)
}

func behind(gate *sync.RWMutex) gateway.Options {
	return gateway.Options{Dial: func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		return gated{conn, gate}, err
	}}
}

func TestStopFinishesAcceptedWritesAndLeavesNothing(t *testing.T) {
	cfg := rig.Config(t)
	running := goleak.IgnoreCurrent()
	var gate sync.RWMutex
	gw := rig.Start(t, cfg, behind(&gate))
	c := newCaller(t, gw.URL)
	c.ok("PUT "+cup, `{"regions":["eu"],"op":"incr","periods":["all","daily"]}`)
	c.ok("POST "+cup+"/scores/batch", batch(100, ""))
	for _, path := range []string{"/top", "/stats", "/export", "/players/p1"} {
		c.ok("GET "+cup+path, "")
	}
	stream := must(c.open(t.Context(), "GET "+cup+"/live?limit=1", nil))
	defer stream.Body.Close()

	const writes = 50
	var acknowledged atomic.Int64
	var pending sync.WaitGroup
	gate.Lock()
	for range writes {
		pending.Go(func() {
			if a, _ := c.try("POST "+cup+"/scores", strings.NewReader(ada)); a.status == http.StatusOK {
				acknowledged.Add(1)
			}
		})
	}
	eventually(t, "the writes are accepted", func() bool { return c.metric("rankgate_requests_in_flight") == writes })
	pending.Go(gw.Stop)
	if _, err := io.ReadAll(stream.Body); err != nil {
		t.Errorf("the stream did not end cleanly: %v", err)
	}
	gate.Unlock()
	pending.Wait()
	c.http.CloseIdleConnections()
	goleak.VerifyNone(t, running)

	c = newCaller(t, rig.Start(t, cfg, gateway.Options{}).URL)
	if stored := decode[struct{ Score int }](c.ok("GET "+cup+"/players/ada", "").body).Score; stored != writes || acknowledged.Load() != writes {
		t.Errorf("of %d accepted writes, %d were acknowledged and %d stored", writes, acknowledged.Load(), stored)
	}
}

func TestFullWriteQueueRefusesWholeBatchesAndTakesSingleScores(t *testing.T) {
	cfg := rig.Config(t)
	cfg.Limits.RequestTimeout = time.Minute
	var gate sync.RWMutex
	c := newCaller(t, rig.Start(t, cfg, behind(&gate)).URL)
	c.ok("PUT "+cup, `{"regions":["eu"],"op":"incr"}`)
	c.ok("POST "+cup+"/scores", ada)

	const batches = 110
	var served, shed atomic.Int64
	var pending sync.WaitGroup
	write := func(line, body string) {
		pending.Go(func() {
			if a, _ := c.try(line, strings.NewReader(body)); a.is(fault.NotApplied, "queued writes") == nil {
				shed.Add(1)
			} else if a.status == http.StatusOK && !strings.Contains(a.body, `"error"`) {
				served.Add(1)
			}
		})
	}
	placed := func(requests int64) func() bool {
		return func() bool { return int64(c.metric("rankgate_requests_in_flight"))+shed.Load() == requests }
	}
	gate.Lock()
	open := sync.OnceFunc(gate.Unlock)
	defer open()
	for i := range int64(batches) {
		write("POST "+cup+"/scores/batch", `{"scores":`+list(api.MaxBatch, ada)+`}`)
		eventually(t, "the batch is queued or refused", placed(i+1))
	}
	eventually(t, "a batch is refused", func() bool { return shed.Load() > 0 })
	write("POST "+cup+"/scores", ada)
	eventually(t, "the score is queued or refused", placed(batches+1))
	open()
	pending.Wait()
	stored := decode[struct{ Score int64 }](c.ok("GET "+cup+"/players/ada", "").body).Score
	if served.Load()+shed.Load() != batches+1 || stored != 2+(served.Load()-1)*api.MaxBatch {
		t.Errorf("%d served and %d shed, with a total of %d", served.Load(), shed.Load(), stored)
	}
}

func TestHeadIsGetWithoutTheBody(t *testing.T) {
	c, _ := start(t, func(cfg *config.Config) { cfg.Cache.TTL = time.Minute })
	for i := range 100 {
		c.ok("POST "+cup+"/scores", fmt.Sprintf(`{"player":"p%d","region":"eu","score":1}`, i))
	}
	for _, path := range []string{"/", "/healthz", "/readyz", "/openapi.yaml", cup, cup + "/top?limit=100", cup + "/players/p1", cup + "/players/nobody"} {
		get := c.send("GET "+path, "")
		// A body after the first answer would be taken for the second.
		answers := bufio.NewReader(must(c.stall(t.Context(), head("HEAD "+path, 0), head("HEAD "+path, 0))))
		for range 2 {
			got := must(http.ReadResponse(answers, &http.Request{Method: http.MethodHead}))
			if got.StatusCode != get.status || got.Header.Get("ETag") != get.header.Get("ETag") || got.Header.Get("Content-Length") != get.header.Get("Content-Length") {
				t.Errorf("HEAD %s: got %d %v, but GET has %d %v", path, got.StatusCode, got.Header, get.status, get.header)
			}
		}
	}
	if got := c.as("").send("HEAD "+cup+"/top", ""); got.status != http.StatusUnauthorized {
		t.Errorf("without a key: got %d", got.status)
	}
}

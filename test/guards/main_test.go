// Package guards tests what stands between callers and the boards: keys,
// limits, errors, caching headers, stopping and overload.
package guards

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/gateway"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const cup = "/v1/boards/cup"

// caller sends requests exactly as they are written, and never retries.
type caller struct {
	t        *testing.T
	url, key string
	http     *http.Client
}

type answer struct {
	status int
	header http.Header
	body   string
}

func newCaller(t *testing.T, url string) caller {
	transport := &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 4096}
	t.Cleanup(transport.CloseIdleConnections)
	return caller{t, url, rig.AdminKey, &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
}

// start serves a gateway that has a board "cup".
func start(t *testing.T, adjust ...func(*config.Config)) (caller, *rig.Gateway) {
	cfg := rig.Config(t)
	for _, change := range adjust {
		change(&cfg)
	}
	gw := rig.Start(t, cfg, gateway.Options{})
	c := newCaller(t, gw.URL)
	c.ok("PUT "+cup, `{"regions":["eu","na"]}`)
	return c, gw
}

func (c caller) as(key string) caller { c.key = key; return c }

// open sends "METHOD /path", with headers in pairs of name and value.
func (c caller) open(ctx context.Context, line string, body io.Reader, headers ...string) (*http.Response, error) {
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, body)
	if err != nil {
		return nil, err
	}
	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	return c.http.Do(request)
}

func (c caller) try(line string, body io.Reader, headers ...string) (answer, error) {
	ctx, cancel := context.WithTimeout(c.t.Context(), time.Minute)
	defer cancel()
	response, err := c.open(ctx, line, body, headers...)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header, string(text)}, err
}

func (c caller) send(line, body string, headers ...string) answer {
	c.t.Helper()
	a, err := c.try(line, strings.NewReader(body), headers...)
	if err != nil {
		c.t.Fatalf("%.100s: %v", line, err)
	}
	return a
}

func (c caller) ok(line, body string, headers ...string) answer {
	c.t.Helper()
	a := c.send(line, body, headers...)
	if a.status >= 300 || strings.Contains(a.body, `"error":`) {
		c.t.Fatalf("%.100s %.100s: got %d %.300s", line, body, a.status, a.body)
	}
	return a
}

// refused expects an error whose message says something.
func (c caller) refused(code fault.Code, says, line, body string, headers ...string) answer {
	c.t.Helper()
	a := c.send(line, body, headers...)
	if strings.HasPrefix(line, "HEAD ") && a.status == code.Status() {
		return a // which has no body
	}
	if err := a.is(code, says); err != nil {
		c.t.Errorf("%.100s %.100s: %v", line, body, err)
	}
	return a
}

func (a answer) is(code fault.Code, says string) error {
	var failure api.Failure
	retry := a.status == http.StatusTooManyRequests || a.status == http.StatusServiceUnavailable
	if json.Unmarshal([]byte(a.body), &failure) != nil || failure.Error == nil || failure.Error.Code != code || a.status != code.Status() ||
		!strings.Contains(failure.Error.Message, says) || len(a.body) > 1000 ||
		a.header.Get("Content-Type") != "application/json" || retry != (a.header.Get("Retry-After") != "") {
		return fmt.Errorf("want a short %s saying %q, got %d %v %.300s", string(code), says, a.status, a.header, a.body)
	}
	return nil
}

// stall opens a connection, sends text, and then neither sends nor reads.
func (c caller) stall(ctx context.Context, text ...string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", strings.TrimPrefix(c.url, "http://"))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	err = conn.(*net.TCPConn).SetReadBuffer(4096)
	for i := 0; err == nil && i < len(text); i++ {
		_, err = io.Copy(conn, io.LimitReader(strings.NewReader(text[i]), int64(len(text[i]))))
	}
	return conn, err
}

// head is a request up to its body.
func head(line string, length int) string {
	return fmt.Sprintf("%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", line, rig.AdminKey, length)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func decode[T any](text string) (value T) {
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		panic(fmt.Sprintf("%v in %.300s", err, text))
	}
	return value
}

// list joins n items, in each of which # stands for its number.
func list(n int, item string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "#", fmt.Sprint(i))
	}
	return "[" + strings.Join(items, ",") + "]"
}

// batch gives players p0, p1, ... their number as a score. more adds fields.
func batch(n int, more string) string {
	return `{"scores":` + list(n, `{"player":"p#","region":"eu","score":#`+more+`}`) + `}`
}

func metadata(bytes int) string { return `,"metadata":"` + strings.Repeat("m", bytes-2) + `"` }

func padded(body string, bytes int) string { return body + strings.Repeat(" ", bytes-len(body)) }

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// metric sums the series whose name and labels start with prefix.
func (c caller) metric(prefix string) (sum float64) {
	for line := range strings.Lines(c.ok("GET /metrics", "").body) {
		if strings.HasPrefix(line, prefix) {
			sum += decode[float64](line[strings.LastIndexByte(line, ' '):])
		}
	}
	return sum
}

func keepPrefix(prefix *string) func(*config.Config) {
	return func(cfg *config.Config) { *prefix = cfg.Redis.Prefix }
}

package front

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const maxBody = 1 << 20

// serve returns the address of a server that lasts as long as the test.
func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := &Server{
		Handler: handler, MaxConnections: 8, MaxBody: maxBody, Drain: time.Second, Logger: slog.New(slog.DiscardHandler),
		Refuse: func(w http.ResponseWriter, _ *http.Request, status int) { w.WriteHeader(status) },
	}
	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- server.Serve(ctx, &stumbling{Listener: listener}) }()
	t.Cleanup(func() {
		stop()
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	return listener.Addr().String()
}

// stumbling fails once, as a listener does while descriptors have run out.
type stumbling struct {
	net.Listener
	stumbled atomic.Bool
}

func (s *stumbling) Accept() (net.Conn, error) {
	if !s.stumbled.Swap(true) {
		return nil, errors.New("too many open files")
	}
	conn, err := s.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &ageing{TCPConn: conn.(*net.TCPConn)}, nil
}

// ageing acts as if a write deadline had run out whenever a request follows an answer.
type ageing struct {
	*net.TCPConn
	answered atomic.Bool
}

func (a *ageing) Write(p []byte) (int, error) {
	a.answered.Store(!strings.HasPrefix(string(p), "HTTP/1.1 100"))
	return a.TCPConn.Write(p)
}

func (a *ageing) Read(p []byte) (int, error) {
	n, err := a.TCPConn.Read(p)
	if n > 0 && a.answered.Swap(false) {
		_ = a.SetWriteDeadline(time.Now())
	}
	return n, err
}

type client struct {
	*net.TCPConn
	t  *testing.T
	in *bufio.Reader
}

func send(t *testing.T, address, text string) client {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	if _, err := io.WriteString(conn, text); err != nil {
		t.Fatal(err)
	}
	return client{conn.(*net.TCPConn), t, bufio.NewReader(conn)}
}

func (c client) read(method string) (status int, body string, err error) {
	c.t.Helper()
	response, err := http.ReadResponse(c.in, &http.Request{Method: method})
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), err
}

func (c client) expect(status int, body string) {
	c.t.Helper()
	if gotStatus, got, err := c.read(http.MethodGet); gotStatus != status || got != body || err != nil {
		c.t.Fatalf("got %d %.80q (%d bytes), %v; want %d %.80q", gotStatus, got, len(got), err, status, body)
	}
}

func request(line string, headers ...string) string {
	return line + " HTTP/1.1\r\nHost: h\r\n" + strings.Join(append(headers, "\r\n"), "\r\n")
}

// repeat answers /N with N bytes, in pieces of the size that the query gives.
func repeat(w http.ResponseWriter, r *http.Request) {
	n, _ := strconv.Atoi(r.URL.Path[1:])
	piece, _ := strconv.Atoi(r.URL.Query().Get("piece"))
	if r.URL.Query().Has("sized") {
		w.Header().Set("Content-Length", strconv.Itoa(n))
	}
	for ; n > 0; n -= piece {
		_, _ = io.WriteString(w, strings.Repeat("x", min(n, piece)))
	}
}

func TestPipelinedAnswersOfEverySizeKeepTheirOrder(t *testing.T) {
	var requests string
	var sizes []int
	for _, size := range []int{0, 1, maxHeld, maxHeld + 1, writeBuffer, 300_000, 2} {
		for _, query := range []string{"piece=1000", "piece=1000000", "piece=1000&sized", "piece=1000000&sized"} {
			requests, sizes = requests+request(fmt.Sprintf("GET /%d?%s", size, query)), append(sizes, size)
		}
	}
	c := send(t, serve(t, repeat), request("HEAD /50000?piece=1000")+requests)
	if status, _, err := c.read(http.MethodHead); status != http.StatusOK || err != nil {
		t.Fatalf("HEAD got %d, %v", status, err)
	}
	for _, size := range sizes {
		c.expect(http.StatusOK, strings.Repeat("x", size))
	}
}

func echo(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/unread" {
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		w.WriteHeader(http.StatusUnprocessableEntity)
		return
	}
	fmt.Fprintf(w, "%s %v %d %s", r.URL.EscapedPath(), r.Header["Tag"], r.ContentLength, body)
}

func TestNothingOfOneRequestReachesTheNext(t *testing.T) {
	long, hidden := strings.Repeat("y", 3*readAhead), request("GET /hidden")
	c := send(t, serve(t, echo), request("POST /a%2Fb//c/../+", "tag: 1", "TAG: 2", "Content-Length: 2")+"hi"+
		request("GET /plain")+
		request("POST /unread", fmt.Sprint("Content-Length: ", len(long+hidden)))+long+hidden+
		request("POST /chunks", "Transfer-Encoding: chunked", "Tag: 3")+"2\r\nab\r\n1\r\nc\r\n0\r\n\r\n"+
		request("POST /long", fmt.Sprint("Content-Length: ", len(long)))+long+
		request("POST /none")+
		request("POST /own", declaredLength+": 0", "Connection: close", "Content-Length: 2")+"hi")
	for _, want := range []string{"/a%2Fb//c/../+ [1 2] 2 hi", "/plain [] 0 ", "", "/chunks [3] -1 abc", fmt.Sprint("/long [] ", len(long), " ", long), "/none [] 0 ", "/own [] 2 hi"} {
		c.expect(http.StatusOK, want)
	}
}

func TestBodyCutShortIsAnError(t *testing.T) {
	address := serve(t, echo)
	for text, status := range map[string]int{
		request("POST /", "Content-Length: 20000") + strings.Repeat("y", 10000): http.StatusUnprocessableEntity,
		request("POST /", "Transfer-Encoding: chunked") + "2\r\nab\r\n":         http.StatusUnprocessableEntity,
		request("POST /", "Transfer-Encoding: chunked") + "5\r\nab":             http.StatusUnprocessableEntity,
		request("POST /", "Content-Length: 20") + "y":                           http.StatusBadRequest,
	} {
		c := send(t, address, text)
		_ = c.CloseWrite()
		c.expect(status, "")
	}
}

func TestRefusals(t *testing.T) {
	address := serve(t, echo)
	for text, status := range map[string]int{
		"nonsense\r\n\r\n": http.StatusBadRequest,
		request("GET /", strings.Repeat("a: b\r\n", MaxHeaderLines)+"a: b"): http.StatusRequestHeaderFieldsTooLarge,
		request("GET /100%"): http.StatusBadRequest,
		request("POST /", "Content-Length: 1", "Content-Length: 2") + "ab": http.StatusBadRequest,
		request("GET /", "Tag: "+strings.Repeat("x", 4*MaxHeader)):         http.StatusRequestHeaderFieldsTooLarge,
	} {
		c := send(t, address, text+request("GET /"))
		c.expect(status, "")
		if status, _, err := c.read(http.MethodGet); err == nil {
			t.Errorf("after %.40q the connection still answered, with %d", text, status)
		}
		c.Close()
	}
}

func TestBodyIsInvitedUnlessTooLong(t *testing.T) {
	address := serve(t, echo)
	c := send(t, address, request("POST /", "Expect: 100-continue", "Content-Length: 2"))
	c.expect(http.StatusContinue, "")
	_, _ = io.WriteString(c, "hi")
	c.expect(http.StatusOK, "/ [] 2 hi")

	c = send(t, address, request("POST /", "Expect: 100-continue", fmt.Sprint("Content-Length: ", maxBody+1))+request("GET /hidden"))
	c.expect(http.StatusOK, fmt.Sprint("/ [] ", maxBody+1, " "))
	if status, _, err := c.read(http.MethodGet); err == nil {
		t.Errorf("the body was answered as a request, with %d", status)
	}
	c.Close()
}

func TestConnectionThatWasIdleStillGetsInvitationsAndRefusals(t *testing.T) {
	c := send(t, serve(t, echo), request("GET /"))
	c.expect(http.StatusOK, "/ [] 0 ")
	_, _ = io.WriteString(c, request("POST /", "Expect: 100-continue", "Content-Length: 2"))
	c.expect(http.StatusContinue, "")
	_, _ = io.WriteString(c, "hi")
	c.expect(http.StatusOK, "/ [] 2 hi")
	_, _ = io.WriteString(c, "nonsense\r\n\r\n")
	c.expect(http.StatusBadRequest, "")
	c.Close()
}

func TestAnswerDoesNotWaitForTheNextRequest(t *testing.T) {
	c := send(t, serve(t, echo), request("GET /")+request("POST /", "Content-Length: 2")+"h")
	c.expect(http.StatusOK, "/ [] 0 ")
	_, _ = io.WriteString(c, "i")
	c.expect(http.StatusOK, "/ [] 2 hi")
}

func TestOldClientGetsNoChunks(t *testing.T) {
	answer, err := io.ReadAll(send(t, serve(t, repeat), "GET /50000?piece=1000 HTTP/1.0\r\n\r\n"))
	head, body, _ := strings.Cut(string(answer), "\r\n\r\n")
	if err != nil || body != strings.Repeat("x", 50_000) || strings.Contains(head, "Transfer-Encoding") || strings.Contains(head, "Content-Length") {
		t.Errorf("got %q and %d bytes, %v", head, len(body), err)
	}
}

func TestConnectionKeepsNoMoreThanOneRequestsHeaders(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	c, before := send(t, serve(t, func(http.ResponseWriter, *http.Request) {}), ""), heap()
	for lines := MaxHeaderLines - 3; lines >= 0; lines-- {
		_, _ = io.WriteString(c, request("GET /", strings.Repeat("a: b\r\n", lines)+"Long: "+strings.Repeat("x", 15_000)))
		c.expect(http.StatusOK, "")
	}
	if kept := heap() - before; kept > 20*MaxHeader {
		t.Errorf("%d bytes are kept", kept)
	}
}

func TestAbortedAnswerIsNotTakenForWhole(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		repeat(w, r)
		panic(http.ErrAbortHandler)
	})
	for _, size := range []int{10, 50_000} {
		if _, body, err := send(t, address, request(fmt.Sprintf("GET /%d?piece=1000", size))).read(http.MethodGet); err == nil {
			t.Errorf("%d bytes passed for a whole answer", len(body))
		}
	}
}

func TestFlushReachesTheClientAndHangingUpReachesTheHandler(t *testing.T) {
	ended := make(chan struct{})
	c := send(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		defer close(ended)
		ctx, cancel := Watch(r)
		defer cancel()
		_, _ = io.WriteString(w, "event\n")
		_ = http.NewResponseController(w).Flush()
		<-ctx.Done()
	}), request("GET /"))
	response, err := http.ReadResponse(c.in, nil)
	if err != nil {
		t.Fatal(err)
	}
	if line, err := bufio.NewReader(response.Body).ReadString('\n'); line != "event\n" {
		t.Fatalf("got %q, %v", line, err)
	}
	c.Close()
	<-ended
}

func TestWriteFailsOnceTheClientHasLeft(t *testing.T) {
	ended := make(chan struct{})
	c := send(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		defer close(ended)
		for _, err := io.WriteString(w, "x"); err == nil; {
			_, err = io.WriteString(w, "x")
		}
	}), request("GET /"))
	if _, err := c.in.ReadByte(); err != nil {
		t.Fatal(err)
	}
	c.Close()
	<-ended
}

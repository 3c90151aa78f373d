package client_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway/api"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func all[T any](list iter.Seq2[T, error]) (items []T) {
	for item, err := range list {
		items = append(items, must(item, err))
	}
	return items
}

func wantErr(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

// newBoard makes a board named after the test.
func newBoard(t *testing.T, definition spec.Definition) (*client.Client, string) {
	c := must(client.New(gatewayURL, gatewayKey))
	t.Cleanup(c.Close)
	return c, must(c.PutBoard(t.Context(), fmt.Sprint(t.Name(), time.Now().UnixNano()), definition)).Name
}

// through returns a client whose nth request goes to meddle, which may pass it on to the gateway.
func through(t *testing.T, meddle func(n int, w http.ResponseWriter, r *http.Request, gateway http.Handler), options ...client.Option) *client.Client {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(gatewayURL)))
	var count atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Accept-Encoding")
		meddle(int(count.Add(1)), w, r, proxy)
	}))
	t.Cleanup(server.Close)
	return must(client.New(server.URL, gatewayKey, options...))
}

func loseFirstAnswer(n int, w http.ResponseWriter, r *http.Request, gateway http.Handler) {
	if n == 1 {
		gateway.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	}
	gateway.ServeHTTP(w, r)
}

func refuse(w http.ResponseWriter, code fault.Code) {
	w.WriteHeader(code.Status())
	_ = json.NewEncoder(w).Encode(api.Failure{Error: &fault.Error{Code: code, Message: string(code)}})
}

func scoreOf(t *testing.T, c *client.Client, board, player string) spec.Number {
	return must(c.Player(t.Context(), board, player, client.View{})).Score
}

func TestAnyIDAndScoreComeBackExactly(t *testing.T) {
	c, board := newBoard(t, spec.Definition{})
	players := []string{"red/fox", "a/around", "a+b c", "100%", "?x=#", "...", "<&>", "名前"}
	for i, player := range players {
		score := spec.Int(1<<63 - 1 - int64(i))
		must(c.Submit(t.Context(), board, api.Score{Player: player, Score: score, Metadata: json.RawMessage(`"<b>"`)}))
		if got := must(c.Player(t.Context(), board, player, client.View{})); got.Player != player || got.Score != score || got.Rank != i+1 || string(got.Metadata) != `"<b>"` {
			t.Errorf("%q: got %+v", player, got)
		}
	}
	if got := must(c.Around(t.Context(), board, players[1], 0, 1, client.View{})).Entries; len(got) != 2 || got[0].Player != players[1] {
		t.Errorf("around: got %+v", got)
	}
	_, err := c.Submit(t.Context(), board, api.Score{Player: "bad\xff", Score: "1"})
	wantErr(t, err, fault.InvalidRequest)
	for _, player := range []string{"", ".", ".."} {
		wantErr(t, c.Remove(t.Context(), board, player, client.View{}), fault.InvalidRequest)
	}
}

func TestRefusalsMatchTheirCodes(t *testing.T) {
	c, board := newBoard(t, spec.Definition{})
	_, err := c.Top(t.Context(), "absent", client.TopQuery{})
	wantErr(t, err, fault.BoardNotFound)
	_, err = c.Submit(t.Context(), board, api.Score{Player: "ada", Region: "mars", Score: "1"})
	wantErr(t, err, fault.UnknownRegion)
	_, err = must(client.New(gatewayURL, "wrong")).Board(t.Context(), board)
	wantErr(t, err, fault.Unauthorized)
	for _, address := range []string{"", "localhost:8080", "ftp://host", "http://user:secret@host", "http://host?x"} {
		if _, err := client.New(address, ""); err == nil {
			t.Errorf("New accepted %q", address)
		}
	}
}

func TestIteratorsCrossPages(t *testing.T) {
	c, board := newBoard(t, spec.Definition{})
	var scores []api.Score
	for i := range 25 {
		scores = append(scores, api.Score{Player: fmt.Sprint("p", 25-i), Score: "7"})
	}
	if must(c.SubmitBatch(t.Context(), board, scores)); scores[0].ID != "" {
		t.Error("the caller's scores were given ids")
	}
	walk := c.Entries(t.Context(), board, client.TopQuery{Limit: 4, Offset: 2})
	for range 2 {
		if got := all(walk); !slices.EqualFunc(got, scores[2:], func(e api.Entry, s api.Score) bool { return e.Player == s.Player }) {
			t.Fatalf("got %+v", got)
		}
	}

	for _, score := range scores[:3] {
		wantErr(t, c.Ban(t.Context(), board, score.Player), nil)
	}
	paged := through(t, func(_ int, w http.ResponseWriter, r *http.Request, gateway http.Handler) {
		query := r.URL.Query()
		query.Set("limit", "2")
		r.URL.RawQuery = query.Encode()
		gateway.ServeHTTP(w, r)
	})
	if got := all(paged.Bans(t.Context(), board)); !slices.Equal(got, []api.Ban{{Player: "p23"}, {Player: "p24"}, {Player: "p25"}}) {
		t.Errorf("got bans %v", got)
	}
}

func TestLostAnswerCountsOnce(t *testing.T) {
	c, board := newBoard(t, spec.Definition{Op: spec.Incr})
	must(through(t, loseFirstAnswer).Submit(t.Context(), board, api.Score{Player: "ada", Score: "5"}))
	must(through(t, loseFirstAnswer).SubmitBatch(t.Context(), board, []api.Score{{Player: "ada", Score: "5"}, {Player: "ada", Score: "5"}}))
	_, err := through(t, loseFirstAnswer, client.WithoutAutomaticIDs()).Submit(t.Context(), board, api.Score{Player: "ada", Score: "5"})
	wantErr(t, err, fault.OutcomeUnknown)

	_, err = through(t, loseFirstAnswer, client.WithRetries(0)).Submit(t.Context(), board, api.Score{Player: "ada", Score: "5"})
	unknown, ok := errors.AsType[*client.OutcomeError](err)
	if !ok || !must(c.Submit(t.Context(), board, unknown.Scores[0])).Duplicate {
		t.Fatalf("the score of %v did not come back as a duplicate", err)
	}
	if got := scoreOf(t, c, board, "ada"); got != "25" {
		t.Errorf("five increments of 5 made %s", got)
	}
}

func TestLaterRefusalDoesNotHideAnEarlierAttempt(t *testing.T) {
	_, board := newBoard(t, spec.Definition{})
	_, err := through(t, func(n int, w http.ResponseWriter, r *http.Request, gateway http.Handler) {
		if n == 1 {
			loseFirstAnswer(n, w, r, gateway)
		}
		refuse(w, fault.NotApplied)
	}, client.WithRetries(1)).Submit(t.Context(), board, api.Score{Player: "ada", Score: "5"})
	if !errors.Is(err, fault.OutcomeUnknown) || errors.Is(err, fault.NotApplied) {
		t.Errorf("got %v", err)
	}
}

func TestRemoveIsNotRepeated(t *testing.T) {
	c, board := newBoard(t, spec.Definition{})
	must(c.Submit(t.Context(), board, api.Score{Player: "job", Score: "1"}))
	err := through(t, loseFirstAnswer).Remove(t.Context(), board, "job", client.View{})
	if !errors.Is(err, fault.OutcomeUnknown) || errors.Is(err, fault.PlayerNotFound) {
		t.Errorf("got %v", err)
	}
}

func TestUnreachedGatewayIsNoUnknownOutcome(t *testing.T) {
	gone := httptest.NewServer(nil)
	gone.Close()
	_, err := must(client.New(gone.URL, "", client.WithRetries(1))).Submit(t.Context(), "b", api.Score{Player: "ada", Score: "1"})
	if !errors.Is(err, client.ErrUnreachable) || errors.Is(err, fault.OutcomeUnknown) {
		t.Errorf("got %v", err)
	}
}

func TestRetryAfter(t *testing.T) {
	_, board := newBoard(t, spec.Definition{})
	limited := func(n int, w http.ResponseWriter, r *http.Request, gateway http.Handler) {
		if n == 1 {
			w.Header().Set("Retry-After", "3600")
			refuse(w, fault.RateLimited)
			return
		}
		gateway.ServeHTTP(w, r)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	_, err := through(t, limited).Submit(ctx, board, api.Score{Player: "ada", Score: "1"})
	wantErr(t, err, fault.RateLimited)
	_, err = through(t, limited, client.WithoutRetryAfter(), client.WithoutAutomaticIDs()).Submit(ctx, board, api.Score{Player: "ada", Score: "1"})
	wantErr(t, err, nil)
}

func TestBatchRepeatsOnlyWhatIsSafe(t *testing.T) {
	c, board := newBoard(t, spec.Definition{Op: spec.Incr})
	// The gateway takes all but the first score, and the answer for the second is lost.
	partly := func(n int, w http.ResponseWriter, r *http.Request, gateway http.Handler) {
		if n > 1 {
			gateway.ServeHTTP(w, r)
			return
		}
		var batch api.Batch
		_ = json.NewDecoder(r.Body).Decode(&batch)
		var answer struct{ Results []json.RawMessage }
		_ = json.Unmarshal(must(c.SubmitEncoded(r.Context(), board, must(json.Marshal(api.Batch{Scores: batch.Scores[1:]})))), &answer)
		fmt.Fprintf(w, `{"failed":3,"results":[{"error":{"code":"not_applied"}},{"error":{"code":"outcome_unknown"}},%s,%s]}`, answer.Results[1], answer.Results[2])
	}
	scores := []api.Score{{Player: "ada", Score: "1"}, {Player: "bo", Score: "1"}, {Player: "cy", Score: "1"}, {Player: "di", Score: "x"}}

	if answer := must(through(t, partly).SubmitBatch(t.Context(), board, scores)); answer.Failed != 1 || !errors.Is(answer.Results[3].Error, fault.InvalidScore) {
		t.Errorf("with ids: got %+v", answer)
	}
	answer, err := through(t, partly, client.WithoutAutomaticIDs()).SubmitBatch(t.Context(), board, scores)
	if unknown, ok := errors.AsType[*client.OutcomeError](err); !ok || len(unknown.Scores) != 1 || unknown.Scores[0].Player != "bo" || answer.Failed != 2 {
		t.Errorf("without ids: got %+v, %v", answer, err)
	}
	for _, player := range []string{"ada", "bo", "cy"} {
		if got := scoreOf(t, c, board, player); got != "2" {
			t.Errorf("two increments gave %s %s", player, got)
		}
	}
}

func TestBrokenExportFails(t *testing.T) {
	for _, format := range []client.Format{client.CSV, client.JSONL} {
		for _, abort := range []bool{true, false} {
			withArena()
			c := through(t, func(_ int, w http.ResponseWriter, r *http.Request, gateway http.Handler) {
				whole := httptest.NewRecorder()
				gateway.ServeHTTP(whole, r)
				w.Header().Set(api.TotalHeader, whole.Header().Get(api.TotalHeader))
				body := whole.Body.Bytes()
				_, _ = w.Write(body[:bytes.LastIndexByte(body[:len(body)-1], '\n')+1])
				if _ = http.NewResponseController(w).Flush(); abort {
					panic(http.ErrAbortHandler)
				}
			})
			export := must(c.Export(t.Context(), "arena", format, client.View{}))
			_, err := io.ReadAll(export)
			wantErr(t, errors.Join(err, export.Close()), client.ErrIncomplete)
		}
	}
}

func TestLiveFollowsChangesAcrossABrokenConnection(t *testing.T) {
	c, board := newBoard(t, spec.Definition{})
	first, cut := context.WithCancel(t.Context())
	defer cut()
	watcher := through(t, func(n int, w http.ResponseWriter, r *http.Request, gateway http.Handler) {
		if n == 1 {
			r = r.WithContext(first)
		}
		gateway.ServeHTTP(w, r)
	})
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	for page, err := range watcher.Live(ctx, board, 5, client.View{}) {
		if must(page, err).Total == 2 {
			return
		}
		if page.Total == 1 {
			cut()
		}
		must(c.Submit(ctx, board, api.Score{Player: fmt.Sprint("p", page.Total), Score: "1"}))
	}
	t.Error("the subscription ended")
}

func TestConcurrentCallersKeepTheirConnections(t *testing.T) {
	const callers, rounds = 64, 10
	c, board := newBoard(t, spec.Definition{Op: spec.Incr})
	var dials atomic.Int32
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{ConnectStart: func(string, string) { dials.Add(1) }})
	for range rounds {
		var group sync.WaitGroup
		for range callers {
			group.Go(func() { must(c.Submit(ctx, board, api.Score{Player: "ada", Score: "1"})) })
		}
		group.Wait()
	}
	if got := scoreOf(t, c, board, "ada"); got != spec.Int(callers*rounds) || dials.Load() > 2*callers {
		t.Errorf("score %s over %d connections", got, dials.Load())
	}
}

func TestRedirectDoesNotPassForSuccess(t *testing.T) {
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			http.Redirect(w, r, "/", http.StatusMovedPermanently)
		}
	}))
	defer front.Close()
	for _, options := range [][]client.Option{nil, {client.WithHTTPClient(&http.Client{})}} {
		c := must(client.New(front.URL, "", options...))
		defer c.Close()
		if err := c.Ban(t.Context(), "b", "ada"); err == nil {
			t.Errorf("with %d options: the ban seems to be made", len(options))
		}
	}
}

package importer_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/cmd/internal/importer"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/test/rig"
)

// results is five batches of rows in which most players repeat and most scores tie.
func results() string {
	random := rand.New(rand.NewPCG(5, 6))
	var file strings.Builder
	file.WriteString("player,score\n")
	for range 4500 {
		fmt.Fprintf(&file, "p%d,%d\n", random.IntN(2500), 1+random.IntN(3))
	}
	return file.String()
}

// dying returns a client of a gateway that dies in its second batch, having applied every other row of it.
func (s *site) dying() *client.Client {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(s.url)))
	var batches atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			proxy.ServeHTTP(w, r)
			return
		}
		switch batches.Add(1) {
		case 1:
			proxy.ServeHTTP(w, r)
			return
		case 2:
			var whole, part api.Batch
			_ = json.NewDecoder(r.Body).Decode(&whole)
			for _, score := range whole.Scores {
				// As with partitions, a player's rows share their fate.
				if score.Player[len(score.Player)-1]%2 == 0 {
					part.Scores = append(part.Scores, score)
				}
			}
			body := must(json.Marshal(part))
			r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
			proxy.ServeHTTP(httptest.NewRecorder(), r)
		}
		panic(http.ErrAbortHandler)
	}))
	s.Cleanup(server.Close)
	return must(client.New(server.URL, rig.AdminKey, client.WithRetries(0)))
}

func TestRunningAgainEndsAsOneWholeRun(t *testing.T) {
	s, file := newSite(t), results()
	for _, op := range []spec.Op{spec.Set, spec.Best, spec.Incr, spec.Once} {
		for _, ties := range []spec.Ties{spec.First, spec.Last} {
			options := importer.Options{Op: op}
			whole, broken := s.board(spec.Definition{Ties: ties}), s.board(spec.Definition{Ties: ties})
			must(s.load(whole, file, options))
			if _, err := s.loadThrough(t.Context(), s.dying(), broken, file, options); !errors.Is(err, fault.OutcomeUnknown) {
				t.Fatalf("%s, %s: got %v", op, ties, err)
			}
			for range 2 {
				must(s.load(broken, file, options))
				s.want(broken, s.standings(whole, ""))
			}
		}
	}
}

func TestOtherOperatorsCountAsWritesInFileOrder(t *testing.T) {
	s, file := newSite(t), results()
	for _, op := range []spec.Op{spec.Best, spec.Incr, spec.Once} {
		imported, submitted := s.board(spec.Definition{}), s.board(spec.Definition{Op: op})
		must(s.load(imported, file, importer.Options{Op: op}))
		var scores []api.Score
		for _, line := range strings.Fields(file)[1:] {
			player, score, _ := strings.Cut(line, ",")
			if scores = append(scores, api.Score{Player: player, Score: spec.Number(score)}); len(scores) == 500 {
				must(s.SubmitBatch(t.Context(), submitted, scores))
				scores = nil
			}
		}
		s.want(imported, s.standings(submitted, ""))
	}
}

func TestInterruptedIncrementsResumeAfterAnyTime(t *testing.T) {
	s, file, options := newSite(t), results(), importer.Options{Op: spec.Incr}
	whole, board := s.board(spec.Definition{}), s.board(spec.Definition{})
	must(s.load(whole, file, options))

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	if _, err := s.loadThrough(ctx, s.Client, board, file, importer.Options{Op: spec.Incr, Sent: func(int) { interrupt() }}); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	if _, err := s.load(board, file+"late,1\n", options); !errors.Is(err, fault.Conflict) {
		t.Errorf("an edited file: got %v", err)
	}
	s.ahead.Store(int64(time.Hour))
	if result := must(s.load(board, file, options)); result.Earlier != 1000 || result.Applied != 3500 {
		t.Errorf("got %+v", result)
	}
	s.want(board, s.standings(whole, ""))
}

func TestIncrementsInDoubtPastTheWindowAreNamed(t *testing.T) {
	s, file := newSite(t), results()
	board := s.board(spec.Definition{})
	if _, err := s.loadThrough(t.Context(), s.dying(), board, file, importer.Options{Op: spec.Incr}); err == nil {
		t.Fatal("the import survived its gateway")
	}
	s.ahead.Store(int64(time.Hour))
	before := s.standings(board, "")
	if _, err := s.load(board, file, importer.Options{Op: spec.Incr}); !errors.Is(err, fault.OutcomeUnknown) || !strings.Contains(err.Error(), "lines 1002 to 2001") {
		t.Errorf("got %v", err)
	}
	s.want(board, before)
	if result := must(s.load(board, file, importer.Options{Op: spec.Incr, InDoubt: importer.Skip})); result.Earlier != 2000 || result.Applied != 2500 {
		t.Errorf("got %+v", result)
	}
}

func TestIncrementsAreAddedTwiceOnlyOnRequest(t *testing.T) {
	const file = "player,score\nada,2\nada,2\n"
	s := newSite(t)
	board := s.board(spec.Definition{})
	for range 2 {
		s.journals = t.TempDir()
		must(s.load(board, file, importer.Options{Op: spec.Incr}))
		s.want(board, "ada=4")
	}
	must(s.load(board, file, importer.Options{Op: spec.Incr, Again: true}))
	s.want(board, "ada=8")

	result, err := s.load(board, "player,score\nada,9223372036854775807\nbo,1\n", importer.Options{Op: spec.Incr})
	if s.want(board, "ada=8 bo=1"); !errors.Is(err, fault.Conflict) || result.Problems[0].Line != 2 {
		t.Errorf("an overflow: got %+v, %v", result, err)
	}
}

func TestSkippedIncrementsAreNotCalledAdded(t *testing.T) {
	const file = "player,score\nada,5\nbo,7\ncy,1\n"
	s := newSite(t)
	board := s.board(spec.Definition{MaxScore: "6"})
	must(s.load(board, file, importer.Options{Op: spec.Incr, SkipBad: true}))
	must(s.PutBoard(t.Context(), board, spec.Definition{}))
	result, err := s.load(board, file, importer.Options{Op: spec.Incr})
	if s.want(board, "ada=5 cy=1"); !errors.Is(err, fault.Conflict) || result.Earlier != 2 || result.Bad != 1 || len(result.Notes) != 1 {
		t.Errorf("got %+v, %v", result, err)
	}
}

// Package seasons_test runs calendars, settlement, webhooks, clean-up,
// moderation and combine end to end, on a real cluster with an injected clock.
package seasons_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/gateway"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/test/rig"
)

func TestMain(m *testing.M) {
	// A host zone that no test's board has, so that any use of it shows.
	time.Local = time.FixedZone("host", 12*3600+45*60)
	// The tests mostly wait for the keeper's next poll.
	_ = flag.Set("test.parallel", "12")
	rig.Main(m)
}

// Most tests begin at noon on the day, and settle it at its end plus the default grace.
const (
	day       = "2027-01-02"
	noon      = "2027-01-02T12:00:00Z"
	midnight  = "2027-01-03T00:00:00Z"
	pastGrace = "2027-01-03T00:01:00Z"
	patience  = 30 * time.Second
)

func instant(text string) time.Time {
	at, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		panic(err)
	}
	return at
}

// clock stands still until it is moved.
type clock struct {
	micros atomic.Int64
	zone   *time.Location
}

func clockAt(at string) *clock {
	c := &clock{zone: time.Local}
	c.set(at)
	return c
}

func (c *clock) now() time.Time          { return time.UnixMicro(c.micros.Load()).In(c.zone) }
func (c *clock) set(at string)           { c.micros.Store(instant(at).UnixMicro()) }
func (c *clock) advance(d time.Duration) { c.micros.Add(d.Microseconds()) }

// site is one gateway, its clock and a client of it.
type site struct {
	*client.Client
	*clock
	t   testing.TB
	cfg config.Config
	gw  *rig.Gateway
}

func start(t testing.TB, cfg config.Config, c *clock, wire *wire) *site {
	t.Helper()
	opts := gateway.Options{Now: c.now}
	if wire != nil {
		opts.Dial, opts.Logger = wire.dial, slog.New(slog.DiscardHandler)
	}
	s := &site{clock: c, t: t, cfg: cfg, gw: rig.Start(t, cfg, opts)}
	s.Client = must(client.New(s.gw.URL, rig.AdminKey, client.WithoutAutomaticIDs()))
	t.Cleanup(s.Close)
	return s
}

// open starts a parallel test on a gateway with one board, "b".
func open(t *testing.T, at, definition string) *site {
	t.Helper()
	t.Parallel()
	s := start(t, rig.Config(t), clockAt(at), nil)
	s.define("b", definition)
	return s
}

// peer starts another gateway on the same data, with a clock of its own.
func (s *site) peer(at string) *site { return start(s.t, s.cfg, clockAt(at), nil) }

// must is for calls whose failure leaves nothing to test.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s *site) ok(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) refused(err, want error) {
	s.t.Helper()
	if !errors.Is(err, want) {
		s.t.Fatalf("got %v, want %s", err, want)
	}
}

func (s *site) equal(got, want any) {
	s.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.t.Fatalf("got  %v\nwant %v", got, want)
	}
}

// eventually waits for background work to make get return want.
func (s *site) eventually(get func() any, want any) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); fmt.Sprint(get()) != fmt.Sprint(want); time.Sleep(40 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.equal(get(), want)
		}
	}
}

// idle gives the keeper time to do what it should not.
func idle() { time.Sleep(1200 * time.Millisecond) }

func parsed[T any](text string) (value T) {
	err := json.Unmarshal([]byte(text), &value)
	return must(value, err)
}

func (s *site) define(board, definition string) {
	s.t.Helper()
	s.ok(failure(s.PutBoard(s.t.Context(), board, parsed[spec.Definition](definition))))
}

func (s *site) load(board string, scores []api.Score) {
	s.t.Helper()
	for chunk := range slices.Chunk(scores, api.MaxBatch) {
		answer, err := s.SubmitBatch(s.t.Context(), board, chunk)
		s.ok(err)
		for _, result := range answer.Results {
			if result.Error != nil {
				s.t.Fatal(result.Error)
			}
		}
	}
}

// scoreOf reads "player:score" or "player:score:region".
func scoreOf(text string) api.Score {
	parts := append(strings.Split(text, ":"), "")
	return api.Score{Player: parts[0], Score: spec.Number(parts[1]), Region: parts[2]}
}

// play submits scores, separated by spaces, to a board.
func (s *site) play(board, scores string) {
	s.t.Helper()
	var batch []api.Score
	for text := range strings.FieldsSeq(scores) {
		batch = append(batch, scoreOf(text))
	}
	s.load(board, batch)
}

// submit sends board "b" a score earned at the given time, or now.
func (s *site) submit(text, at string) (api.Result, error) {
	score := scoreOf(text)
	if at != "" {
		score.At = instant(at)
	}
	return s.Submit(s.t.Context(), "b", score)
}

func (s *site) entries(board, period string) (entries []api.Entry) {
	s.t.Helper()
	for entry, err := range s.Entries(s.t.Context(), board, client.TopQuery{View: client.View{Period: period}, Fresh: true}) {
		s.ok(err)
		entries = append(entries, entry)
	}
	return entries
}

func joined[T any](items []T, show func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = show(item)
	}
	return strings.Join(texts, " ")
}

func listed(entries []api.Entry) string {
	return joined(entries, func(e api.Entry) string { return e.Player + ":" + string(e.Score) })
}

// standings lists a period of board "b" as play reads it.
func (s *site) standings(period string) string {
	s.t.Helper()
	return listed(s.entries("b", period))
}

func (s *site) period(id string) api.Period {
	s.t.Helper()
	period, err := s.Period(s.t.Context(), "b", id)
	s.ok(err)
	return period
}

func (s *site) settled(id string) api.Period {
	s.t.Helper()
	s.eventually(func() any { return s.period(id).State }, api.Settled)
	return s.period(id)
}

// paid lists winners as "rank.player=payout".
func paid(p api.Period) string {
	return joined(p.Winners, func(w api.Winner) string { return fmt.Sprintf("%d.%s=%d", w.Rank, w.Player, w.Payout) })
}

func failure[T any](_ T, err error) error { return err }

func regionList(n int) string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprint("r", i)
	}
	return string(must(json.Marshal(names)))
}

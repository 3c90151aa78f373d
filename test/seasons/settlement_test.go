package seasons_test

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/gateway/season"
	"github.com/rankgate/rankgate/test/rig"
)

const (
	dailyPrize = `{"periods":["daily"],"rewards":{"top":2,"pool":11}}`
	field      = "ada:3 bo:2 cy:1"
	fieldPaid  = "1.ada=6 2.bo=5"
)

func TestMonthlyQuiz(t *testing.T) {
	s := open(t, noon, `{"op":"incr","periods":["monthly"],"rewards":{"top":50,"pool":100003,
		"tiers":[{"to_rank":1,"reward":{"badge":"gold"}},{"to_rank":52,"reward":"pin"}]}}`)
	// Everybody ends on two points, reached in the reverse of the order in which they started.
	for i := range 120 {
		s.play("b", fmt.Sprintf("p%d:1", min(i, 119-i)))
	}
	s.set("2027-02-01T00:01:00Z")
	p := s.settled("2027-01")
	s.equal([]int{p.Total, len(p.Winners)}, []int{60, 52})
	for i, w := range p.Winners {
		payout, reward := 2000, `"pin"`
		switch {
		case i == 0:
			payout, reward = 2001, `{"badge":"gold"}`
		case i < 3:
			payout = 2001
		case i >= 50:
			payout = 0
		}
		s.equal([]any{w.Rank, w.Player, w.Score, w.Payout, string(w.Reward)}, []any{i + 1, fmt.Sprint("p", 59-i), 2, payout, reward})
	}

	var crowd sync.WaitGroup
	for i := range 60 {
		crowd.Go(func() {
			rank := must(s.Player(t.Context(), "b", fmt.Sprint("p", i), client.View{Ago: 1})).Rank
			if got := must(s.Period(t.Context(), "b", "2027-01")); rank != 60-i || paid(got) != paid(p) {
				t.Errorf("p%d has rank %d and sees %s", i, rank, paid(got))
			}
		})
	}
	crowd.Wait()

	// The record keeps the rules that it was settled under.
	s.define("b", `{"op":"incr","periods":["monthly"]}`)
	s.equal(s.period("2027-01"), p)
}

func TestWinnersKeepTheirEntries(t *testing.T) {
	s := open(t, noon, `{"periods":["daily"],"order":"asc","decimals":2,"subscores":["desc"],"regions":["eu","na"],"rewards":{"top":3,"pool":100,"split":"by_score"}}`)
	s.load("b", parsed[[]api.Score](`[{"player":"Vale, Ada/é","region":"na","score":1.5,"subscores":[7],"metadata":{"car":"<red>"}},
		{"player":"bo","region":"eu","score":4.5,"subscores":[-1]}]`))
	s.set(pastGrace)
	p := s.settled(day)
	s.equal(paid(p), "1.Vale, Ada/é=75 2.bo=25")
	s.equal([]api.Entry{p.Winners[0].Entry, p.Winners[1].Entry}, s.entries("b", day))
	s.equal(strings.Contains(s.get("/v1/boards/b/periods/daily?ago=1&score_format=string"), `"score":"1.5`), true)
}

func TestASharedRankAcrossTheCutAndSeveralPages(t *testing.T) {
	s := open(t, noon, `{"periods":["daily"],"ties":"shared","rewards":{"top":2,"pool":2403}}`)
	scores := []api.Score{scoreOf("first:9"), scoreOf("last:1")}
	for i := range 1200 {
		scores = append(scores, scoreOf(fmt.Sprintf("p%d:5", i)))
	}
	s.load("b", scores)
	s.set(pastGrace)
	p := s.settled(day)
	s.equal([]any{len(p.Winners), p.Winners[0].Payout}, []any{1201, 3})
	for i, w := range p.Winners[1:] {
		s.equal([]any{w.Rank, w.Player, w.Payout}, []any{2, fmt.Sprint("p", i), 2})
	}
}

// Writers keep adding to the day through a gateway whose clock never reaches its end.
func TestWritesRacingTheClose(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*site){
		"by the clock": func(s *site) { s.set(pastGrace) },
		"on request":   func(s *site) { s.advance(time.Second); s.ok(failure(s.ClosePeriod(s.t.Context(), "b", day))) },
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t, noon, `{"op":"incr","periods":["daily"],"grace":"0s","partitions":7,"rewards":{"top":100,"pool":1000,"split":"by_score"}}`)
			sites := []*site{s, s.peer(noon)}
			var lock sync.Mutex
			var writers, warm sync.WaitGroup
			acknowledged := map[string]spec.Number{}
			for w := range 16 {
				warm.Add(1)
				writers.Go(func() {
					player := fmt.Sprint("p", w)
					for n, began := int64(1), time.Now(); time.Since(began) < patience; n++ {
						_, err := sites[min(w%4, 1)].submit(player+":1", noon)
						if n == 5 {
							warm.Done()
						}
						if errors.Is(err, fault.PeriodClosed) {
							return
						}
						lock.Lock()
						acknowledged[player] = spec.Int(must(n, err))
						lock.Unlock()
					}
				})
			}
			warm.Wait()
			end(s)
			writers.Wait()
			final, winners := map[string]spec.Number{}, map[string]spec.Number{}
			for _, w := range s.settled(day).Winners {
				winners[w.Player] = w.Score
			}
			for _, e := range s.entries("b", day) {
				final[e.Player] = e.Score
			}
			if !maps.Equal(final, acknowledged) || !maps.Equal(winners, acknowledged) {
				t.Fatalf("acknowledged %v\nstandings %v\nwinners %v", acknowledged, final, winners)
			}
		})
	}
}

// settleCutOff lets a gateway settle the day until it has sent so many round
// trips, and then has another take over. It returns how many the first sent.
func settleCutOff(t *testing.T, after int64) int64 {
	hook, cfg := newReceiver(t)
	w := new(wire)
	doomed := start(t, cfg, clockAt(noon), w)
	doomed.define("b", `{"periods":["daily"],"keep":0,"max_size":2,"partitions":2,"rewards":{"top":2,"pool":11}}`)
	doomed.play("b", field)
	var steps atomic.Int64
	var finished atomic.Bool
	w.watch(func(commands string) {
		if steps.Add(1) == after {
			w.cut.Store(true)
		}
		finished.CompareAndSwap(false, strings.Contains(commands, `"state":"delivered"`))
	})
	doomed.set(pastGrace)
	doomed.eventually(func() any { return w.cut.Load() || finished.Load() }, true)
	w.cut.Store(true)

	heir := doomed.peer(pastGrace)
	heir.advance(season.Lease + time.Second)
	p := heir.delivered(day)
	heir.equal([]any{paid(p), p.Total}, []any{fieldPaid, 2})
	heir.equal(len(hook.received()) > 0, true)
	for _, got := range hook.received() {
		heir.equal([]any{got.ID, got.Data.SettledAt, paid(got.Data.Period)}, []any{p.Webhook.ID, p.SettledAt, fieldPaid})
	}
	heir.eventually(func() any { return heir.keysNamed(":" + day + ":") }, []string{})
	heir.equal(len(heir.keys(lasting(":winners:"))), 1)
	return steps.Load()
}

func TestAGatewayCutOffAtEachStepOfSettlement(t *testing.T) {
	t.Parallel()
	steps := settleCutOff(t, 0)
	if steps < 15 {
		t.Fatalf("a settlement cannot take only %d round trips", steps)
	}
	for after := range steps {
		t.Run(fmt.Sprint(after+1), func(t *testing.T) {
			t.Parallel()
			settleCutOff(t, after+1)
		})
	}
}

func TestCatchingUpAfterEveryGatewayWasDown(t *testing.T) {
	t.Parallel()
	hook, cfg := newReceiver(t)
	s := start(t, cfg, clockAt(noon), nil)
	s.define("b", `{"periods":["daily","weekly"],"rewards":{"top":2,"pool":11}}`)
	s.play("b", field)
	s.gw.Stop()

	// Three come back at once.
	const later = "2027-01-07T09:00:00Z"
	sites := []*site{s.peer(later), s.peer(later), s.peer(later)}
	want := map[string]string{day: fieldPaid, "2027-01-03": "", "2027-01-04": "", "2027-01-05": "", "2027-01-06": "", "2026-W53": fieldPaid}
	for id := range want {
		sites[0].equal(paid(sites[0].delivered(id)), want[id])
	}
	got, ids := map[string]string{}, map[string]bool{}
	for _, webhook := range hook.received() {
		got[webhook.Data.ID], ids[webhook.ID] = paid(webhook.Data.Period), true
		s.equal(webhook.Data.SettledAt, sites[1].period(webhook.Data.ID).SettledAt)
	}
	s.equal([]any{got, len(ids)}, []any{want, len(want)})
	s.equal(len(s.keys(lasting(":winners:"))), 2)
	s.equal(sites[2].period("daily").State, api.Open)
}

func TestPeriodPaysTheRewardsThatItEndedUnder(t *testing.T) {
	const definition = `{"periods":[{"name":"s","manual":true}],"grace":"1h","rewards":{"top":%d,"pool":%d,"tiers":[{"to_rank":1,"reward":%[2]d}]}}`
	s := open(t, noon, fmt.Sprintf(definition, 1, 100))
	for _, next := range [][2]int{{2, 200}, {1, 300}} {
		s.play("b", "ada:2 bo:1")
		s.advance(time.Minute)
		s.ok(failure(s.ClosePeriod(t.Context(), "b", "s")))
		s.define("b", fmt.Sprintf(definition, 2, 7))
		s.define("b", fmt.Sprintf(definition, next[0], next[1]))
	}
	s.play("b", "ada:2 bo:1")
	s.ok(failure(s.ClosePeriod(t.Context(), "b", "s")))
	s.advance(2 * time.Hour)
	for id, want := range map[string]string{"s.1": "1.ada=100 100", "s.2": "1.ada=100 2.bo=100 200", "s.3": "1.ada=300 300"} {
		period := s.settled(id)
		s.equal(paid(period)+" "+string(period.Winners[0].Reward), want)
	}
}

func TestRestartKeepsWhatWasChangedSinceTheConfigFile(t *testing.T) {
	t.Parallel()
	cfg, c := rig.Config(t), clockAt(noon)
	startWith := func(definition string) (*site, int64) {
		cfg.Boards = map[string]spec.Definition{"b": parsed[spec.Definition](definition)}
		s := start(t, cfg, c, nil)
		return s, must(s.Board(t.Context(), "b")).Rewards.Pool
	}
	const file = `{"periods":["daily"],"rewards":{"top":1,"pool":100}}`
	s, _ := startWith(file)
	s.define("b", `{"periods":["daily"],"rewards":{"top":1,"pool":5000}}`)
	_, pool := startWith(file)
	s.equal(pool, 5000)
	_, pool = startWith(`{"periods":["daily"],"rewards":{"top":1,"pool":200}}`)
	s.equal(pool, 200)
}

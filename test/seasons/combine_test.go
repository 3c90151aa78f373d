package seasons_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/test/rig"
)

func (s *site) combine(request string) (api.Combined, error) {
	return s.Combine(s.t.Context(), "b", "", parsed[api.Combine](request))
}

func crowd(n int) (scores []api.Score) {
	for i := range n {
		scores = append(scores, scoreOf(fmt.Sprintf("p%d:%d", i, i)))
	}
	return scores
}

func TestCombineAgreesWithAModel(t *testing.T) {
	s := open(t, noon, `{"decimals":2,"partitions":4}`)
	s.define("days", `{"periods":["daily"],"partitions":2}`)
	s.define("tenths", `{"decimals":1,"order":"asc","partitions":5}`)
	random := rand.New(rand.NewPCG(1, 2))
	// Each player's weighted values, in hundredths.
	model := map[string][]int64{}
	fill := func(board, exponent string, factor int64) {
		var scores []api.Score
		for _, i := range random.Perm(1500)[:1000] {
			player, value := fmt.Sprint("p", i), random.Int64N(200)-100
			scores, model[player] = append(scores, scoreOf(fmt.Sprintf("%s:%d%s", player, value, exponent))), append(model[player], value*factor)
		}
		s.load(board, scores)
	}
	fill("days", "", 25)
	s.set(pastGrace)
	fill("days", "", 100)
	fill("tenths", "e-1", -15)
	const sources = `[{"board":"days","ago":1,"weight":0.25},{"board":"days"},{"board":"tenths","weight":-1.5}]`

	sum := func(values []int64) (total int64) {
		for _, value := range values {
			total += value
		}
		return total
	}
	for aggregate, reduce := range map[string]func([]int64) int64{"sum": sum, "min": slices.Min[[]int64], "max": slices.Max[[]int64]} {
		for mode, needed := range map[string]int{"union": 1, "intersect": 3} {
			want, got := map[string]float64{}, map[string]float64{}
			for player, values := range model {
				if len(values) >= needed {
					want[player] = float64(reduce(values)) / 100
				}
			}
			result := must(s.combine(fmt.Sprintf(`{"sources":%s,"aggregate":%q,"mode":%q}`, sources, aggregate, mode)))
			entries := s.entries("b", "")
			for i, e := range entries {
				if got[e.Player] = must(e.Score.Float64()); e.Rank != i+1 || i > 0 && got[e.Player] > got[entries[i-1].Player] {
					t.Fatalf("%s of the %s: %v is out of order", aggregate, mode, e)
				}
			}
			s.equal([]any{result.Total, got}, []any{len(want), want})
		}
	}
	// What each run replaced is freed.
	s.eventually(func() any { return len(s.keysNamed("~")) }, 2*4)
}

func TestCombineCopiesABoardToAnotherPartitionCount(t *testing.T) {
	t.Parallel()
	for _, ties := range []spec.Ties{spec.First, spec.Last, spec.Shared} {
		t.Run(string(ties), func(t *testing.T) {
			definition := fmt.Sprintf(`{"regions":%s,"ties":%q,"subscores":["asc"],"partitions":`, regionList(200), ties)
			s := open(t, noon, definition+"7}")
			s.define("old", definition+"2}")
			random, scores := rand.New(rand.NewPCG(3, 4)), crowd(1200)
			for i := range scores {
				e := &scores[i]
				e.Score, e.Subscores, e.Region = spec.Int(random.Int64N(9)), []spec.Number{spec.Int(random.Int64N(2))}, fmt.Sprint("r", random.IntN(200))
				// Many are equal in every way but their order of arrival.
				e.At, e.Metadata = s.now().Add(-time.Duration(random.IntN(3))*time.Hour), fmt.Append(nil, i)
			}
			s.load("old", scores)
			s.equal(must(s.combine(`{"sources":[{"board":"old"}]}`)), api.Combined{Period: "all", Total: 1200})
			s.equal(s.entries("b", ""), s.entries("old", ""))

			s.load("b", parsed[[]api.Score](`[{"player":"p7","region":"r199","score":99,"subscores":[0]}]`))
			p7 := must(s.Player(t.Context(), "b", "p7", client.View{}))
			s.equal([]any{p7.Rank, p7.Total}, []any{1, 1200})
		})
	}
}

func TestCombineNeverShowsAHalfFilledResult(t *testing.T) {
	s := open(t, noon, `{}`)
	s.define("source", `{}`)
	s.load("source", crowd(3000))
	s.play("b", field)
	var readers sync.WaitGroup
	var done atomic.Bool
	for _, reader := range []*site{s, s.peer(noon)} {
		readers.Go(func() {
			for last := false; !last; time.Sleep(2 * time.Millisecond) {
				last = done.Load()
				page := must(reader.Top(t.Context(), "b", client.TopQuery{Limit: 1, Fresh: true}))
				switch seen := fmt.Sprint(page.Total, " ", listed(page.Entries)); {
				case seen == "3000 p2999:5998", !last && (seen == "3 ada:3" || seen == "3000 p2999:2999"):
				default:
					t.Errorf("a reader saw %s", seen)
				}
			}
		})
	}
	must(s.combine(`{"sources":[{"board":"source"}]}`))
	must(s.combine(`{"sources":[{"board":"source"},{"board":"b"}]}`))
	done.Store(true)
	readers.Wait()
}

func TestCombineThatFailsChangesNothing(t *testing.T) {
	s := open(t, noon, `{"periods":["daily"],"regions":["eu","na"]}`)
	s.define("source", `{"regions":["eu","asia"]}`)
	s.play("b", "ada:3:eu")
	s.play("source", "bo:9223372036854775807:eu cy:1:eu")
	for request, want := range map[string]error{
		`{"sources":[]}`: fault.InvalidRequest,
		`{"sources":[{"board":"source"}],"aggregate":"avg"}`: fault.InvalidRequest,
		`{"sources":[{"board":"source"}],"mode":"diff"}`:     fault.InvalidRequest,
		`{"sources":[{"board":"missing"}]}`:                  fault.BoardNotFound,
		`{"sources":[{"board":"source","period":"weekly"}]}`: fault.PeriodNotFound,
		`{"sources":[{"board":"source","weight":2}]}`:        fault.ScoreOverflow,
		`{"sources":[{"board":"source","weight":0.5}]}`:      fault.InvalidScore,
	} {
		s.refused(failure(s.combine(request)), want)
	}
	s.play("source", "di:1:asia")
	s.refused(failure(s.combine(`{"sources":[{"board":"source"}]}`)), fault.UnknownRegion)
	s.set(pastGrace)
	s.refused(failure(s.Combine(t.Context(), "b", day, api.Combine{Sources: []api.Source{{Board: "b"}}})), fault.PeriodClosed)
	s.equal(s.standings(day), "ada:3")
	s.eventually(func() any { return s.keysNamed("~") }, []string{})
}

func TestCombineOvertakenByTheSeal(t *testing.T) {
	t.Parallel()
	w := new(wire)
	s := start(t, rig.Config(t), clockAt(noon), w)
	s.define("b", dailyPrize)
	s.define("source", `{}`)
	s.play("b", field)
	s.play("source", "late:9")
	other := s.peer(noon)
	seal := sync.OnceFunc(func() { other.set(pastGrace); other.settled(day) })
	w.watch(func(commands string) {
		if strings.Contains(commands, "hscan") {
			seal()
		}
	})
	s.refused(failure(s.combine(`{"sources":[{"board":"source"}]}`)), fault.PeriodClosed)
	s.equal([]string{s.standings(day), paid(s.period(day)), s.standings("")}, []string{field, fieldPaid, ""})
	s.eventually(func() any { return s.keysNamed("~") }, []string{})
}

func TestCombinePicksTheBetterSubscoreAndRespectsBans(t *testing.T) {
	const definition = `{"subscores":["asc"],"periods":["daily"],"rewards":{"top":2,"pool":11}}`
	s := open(t, noon, definition)
	for board, subscore := range map[string]int{"x": 40, "y": 30, "z": 50} {
		s.define(board, definition)
		s.load(board, parsed[[]api.Score](fmt.Sprintf(`[{"player":"ada","score":5,"subscores":[%d]},{"player":"cheat","score":9,"subscores":[0]}]`, subscore)))
	}
	s.load("x", parsed[[]api.Score](`[{"player":"hidden","score":7,"subscores":[0]}]`))
	s.ok(s.Ban(t.Context(), "x", "hidden"))
	s.ok(s.Ban(t.Context(), "b", "cheat"))
	for aggregate, want := range map[string]string{"sum": "[120]", "min": "[30]", "max": "[30]"} {
		s.equal(must(s.combine(`{"sources":[{"board":"x"},{"board":"y"},{"board":"z"}],"aggregate":"`+aggregate+`"}`)).Total, 1)
		s.equal(s.entries("b", "")[0].Subscores, want)
	}
	s.set(pastGrace)
	s.equal(paid(s.settled(day)), "1.ada=11")
	s.ok(s.Unban(t.Context(), "b", "cheat"))
	s.equal(s.standings(day), "cheat:9 ada:5")
}

func TestErasureDuringACombineHolds(t *testing.T) {
	admin := open(t, noon, `{"partitions":1}`)
	admin.define("source", `{"partitions":1}`)
	// Whose clock is ahead makes no difference.
	ahead := admin.peer("2027-01-02T12:00:05Z")
	ahead.play("source", "forgotten:3 returning:2 bo:1")
	admin.ok(ahead.Erase(t.Context(), "returning"))
	admin.play("source", "returning:5")
	w := new(wire)
	s := start(t, admin.cfg, admin.clock, w)
	// The player has been read from the source, and is about to be staged.
	erase := sync.OnceFunc(func() { admin.ok(admin.Erase(t.Context(), "forgotten")) })
	w.watch(func(commands string) {
		if strings.Contains(commands, "forgotten") {
			erase()
		}
	})
	s.equal(must(s.combine(`{"sources":[{"board":"source"}]}`)).Total, 2)
	s.equal(s.standings(""), "returning:5 bo:1")
}

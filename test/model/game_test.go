package model

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/gateway"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/test/rig"
)

const boardName = "b"

// game plays random moves on a board and its model. It writes through one gateway and reads through another.
type game struct {
	*testing.T
	*model
	rand           *rand.Rand
	writer, reader *client.Client
	readerURL      string
	players        int
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func connect(t *testing.T, cfg config.Config) (*client.Client, string) {
	url := rig.Start(t, cfg, gateway.Options{}).URL
	c := must(client.New(url, rig.AdminKey, client.WithRetries(0)))(t)
	t.Cleanup(c.Close)
	return c, url
}

func regionNames(n int) (regions []string) {
	for i := range n {
		regions = append(regions, fmt.Sprint("r", i))
	}
	return regions
}

func newGame(t *testing.T, cfg config.Config, def spec.Definition, players int, seed uint64) *game {
	g := &game{T: t, model: newModel(def), rand: rand.New(rand.NewPCG(seed, 0)), players: players}
	g.writer, _ = connect(t, cfg)
	g.reader, g.readerURL = connect(t, cfg)
	must(g.writer.PutBoard(t.Context(), boardName, def))(t)
	return g
}

func pick[T any](g *game, options ...T) T { return options[g.rand.IntN(len(options))] }

func (g *game) player() string {
	n := g.rand.IntN(g.players)
	return fmt.Sprint([]string{"p", "é/", "{x} +"}[n%3], n)
}

// region favours the first, as real boards do.
func (g *game) region() string { return pick(g, g.def.Regions[0], pick(g, g.def.Regions...)) }

// anyValue is mostly small, so that ties abound, and otherwise at an edge of the encoding or of int64.
func (g *game) anyValue() int64 {
	if g.rand.IntN(4) > 0 {
		return g.rand.Int64N(5) - 2
	}
	return pick[int64](g, 1, -1)<<pick(g, 8, 16, 24, 31, 32, 40, 48, 53, 56, 62, 63) + g.rand.Int64N(3) - 1
}

func (g *game) score() api.Score {
	s := api.Score{Player: g.player(), Region: g.region(), Score: g.number(g.anyValue()), Op: pick(g, spec.Best, spec.Set, spec.Incr, spec.Incr, spec.Once)}
	for range g.def.Subscores {
		s.Subscores = append(s.Subscores, g.number(pick(g, 0, 0, g.anyValue())))
	}
	if g.rand.IntN(4) == 0 {
		s.Metadata = fmt.Appendf(nil, `{"run":%d}`, g.rand.IntN(3))
	}
	if g.rand.IntN(4) == 0 {
		s.At = time.Date(pick(g, 1960, 2020), 1, 1+g.rand.IntN(2), 0, 0, 0, 0, time.UTC)
	}
	return s
}

// same compares all but the time, which the model knows only as an order.
func (g *game) same(what string, got, want []api.Entry) {
	g.Helper()
	for i := range max(len(got), len(want)) {
		if i >= len(got) || i >= len(want) {
			g.Fatalf("%s: got %d entries, want %d", what, len(got), len(want))
		}
		if got[i].AchievedAt = (time.Time{}); !reflect.DeepEqual(got[i], want[i]) {
			g.Fatalf("%s, entry %d:\n got %+v\nwant %+v", what, i, got[i], want[i])
		}
	}
}

func (g *game) equal(what string, got, want any) {
	g.Helper()
	if !reflect.DeepEqual(got, want) {
		g.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (g *game) write(n int) {
	g.Helper()
	scores := make([]api.Score, n)
	for i := range scores {
		scores[i] = g.score()
	}
	for i, result := range must(g.writer.SubmitBatch(g.Context(), boardName, scores))(g).Results {
		refusal, changed := g.submit(scores[i])
		what := fmt.Sprintf("submitting %+v", scores[i])
		if g.equal(what, cmp.Or(result.Error, &fault.Error{}).Code, refusal); refusal == "" {
			g.equal(what+": changed", result.Changed, changed)
			g.same(what, []api.Entry{result.Entry}, []api.Entry{g.entry(g.rows[scores[i].Player])})
		}
	}
}

func (g *game) move() {
	ctx, player := g.Context(), g.player()
	switch g.rand.IntN(10) {
	case 0, 1:
		_, exists := g.rows[player]
		if err := g.writer.Remove(ctx, boardName, player, client.View{}); exists && err != nil || !exists && !errors.Is(err, fault.PlayerNotFound) {
			g.Fatalf("removing %s, who exists (%v): %v", player, exists, err)
		}
		delete(g.rows, player)
	case 2:
		g.equal("ban", g.writer.Ban(ctx, boardName, player), nil)
		g.banned[player] = true
	case 3:
		for player := range g.banned {
			g.equal("unban", g.writer.Unban(ctx, boardName, player), nil)
		}
		clear(g.banned)
	case 4:
		s := g.score()
		result, err := g.writer.Submit(ctx, boardName, s, client.WithRank())
		if refusal, _ := g.submit(s); refusal != "" {
			g.equal("refused as "+string(refusal), errors.Is(err, refusal), true)
			return
		}
		g.equal("submit", err, nil)
		g.equal("ranks of a write", [2]int{result.Rank, result.RegionRank}, [2]int{rankIn(g.list(""), s.Player), rankIn(g.list(s.Region), s.Player)})
	default:
		g.write(1 + g.rand.IntN(30))
	}
}

func indexIn(list []api.Entry, player string) int {
	return slices.IndexFunc(list, func(e api.Entry) bool { return e.Player == player })
}

func rankIn(list []api.Entry, player string) int { return list[indexIn(list, player)].Rank }

func cut(list []api.Entry, from, to int) []api.Entry {
	return list[min(max(from, 0), len(list)):min(max(to, 0), len(list))]
}

// check makes every kind of read, of the board or of one region.
func (g *game) check() {
	view := client.View{Region: pick(g, "", g.region())}
	list := g.list(view.Region)
	g.checkPages(view, list)
	g.checkPlayer(view, list, g.player())
	if len(list) > 0 {
		g.checkPlayer(view, list, pick(g, list[0], list[len(list)-1], pick(g, list...)).Player)
	}
	g.checkLookup(view, list)
	g.checkScoreRank(view, list)
	g.checkStats(view, list)
}

func (g *game) checkPages(view client.View, list []api.Entry) {
	q := client.TopQuery{View: view, Fresh: true, Limit: pick(g, 1, 7, 100), Offset: pick(g, 0, g.rand.IntN(len(list)+5))}
	if g.rand.IntN(2) == 0 {
		low, high := g.anyValue(), pick(g, g.anyValue(), math.MaxInt64)
		low, high = min(low, high), max(low, high)
		q.MinScore, q.MaxScore = g.number(low), g.number(high)
		list = slices.DeleteFunc(slices.Clone(list), func(e api.Entry) bool { return g.value(e.Score) < low || g.value(e.Score) > high })
	}
	for from, pages := q.Offset, 0; pages < 3; from, pages = from+q.Limit, pages+1 {
		page, what := must(g.reader.Top(g.Context(), boardName, q))(g), fmt.Sprintf("top %+v", q)
		g.same(what, page.Entries, cut(list, from, from+q.Limit))
		g.equal(what+": total, more", []any{page.Total, page.NextCursor != ""}, []any{len(list), from+q.Limit < len(list)})
		if q.Offset, q.Cursor = 0, page.NextCursor; q.Cursor == "" {
			break
		}
	}
}

func (g *game) checkPlayer(view client.View, list []api.Entry, player string) {
	before, after := g.rand.IntN(6), g.rand.IntN(6)
	standing, err := g.reader.Player(g.Context(), boardName, player, view)
	around, aroundErr := g.reader.Around(g.Context(), boardName, player, before, after, view)
	at := indexIn(list, player)
	if at < 0 {
		g.equal("an absent player", errors.Is(err, fault.PlayerNotFound) && errors.Is(aroundErr, fault.PlayerNotFound), true)
		return
	}
	g.equal("reading "+player, errors.Join(err, aroundErr), nil)
	g.same("player", []api.Entry{standing.Entry}, list[at:at+1])
	regional := g.list(standing.Region)
	g.equal("region rank, totals", []int{standing.RegionRank, standing.Total, standing.RegionTotal, around.Total}, []int{rankIn(regional, player), len(list), len(regional), len(list)})
	from := max(min(at-before, len(list)-before-after-1), 0)
	g.same(fmt.Sprintf("around %s -%d +%d", player, before, after), around.Entries, cut(list, from, from+before+after+1))
}

func (g *game) checkLookup(view client.View, list []api.Entry) {
	players, missing := make([]string, 1+g.rand.IntN(12)), []string{}
	for i := range players {
		if players[i] = g.player(); indexIn(list, players[i]) < 0 && !slices.Contains(missing, players[i]) {
			missing = append(missing, players[i])
		}
	}
	friends := must(g.reader.Lookup(g.Context(), boardName, players, view))(g)
	g.same("lookup", friends.Entries, slices.DeleteFunc(slices.Clone(list), func(e api.Entry) bool { return !slices.Contains(players, e.Player) }))
	g.equal("missing", friends.Missing, missing)
}

func (g *game) checkScoreRank(view client.View, list []api.Entry) {
	values := []int64{g.anyValue()}
	q := client.RankQuery{View: view, Score: g.number(values[0]), Before: g.rand.IntN(4), After: g.rand.IntN(4)}
	for range g.rand.IntN(len(g.def.Subscores) + 1) {
		values, q.Subscores = append(values, 0), append(q.Subscores, "0")
	}
	better, equal := 0, 0
	for _, e := range list {
		if c := g.better(g.rows[e.Player].values, values); c > 0 {
			better++
		} else if c == 0 {
			equal++
		}
	}
	rank, place := better+equal+1, better+equal
	switch g.def.Ties {
	case spec.Last:
		rank, place = better+1, better
	case spec.Shared:
		rank = better + 1
	default:
	}
	got := must(g.reader.Rank(g.Context(), boardName, q))(g)
	g.equal(fmt.Sprintf("rank %+v", q), [2]int{got.Rank, got.Total}, [2]int{rank, len(list)})
	g.same("before a score", got.Before, cut(list, place-q.Before, place))
	g.same("after a score", got.After, cut(list, place, place+q.After))
}

func (g *game) checkStats(view client.View, list []api.Entry) {
	stats := must(g.reader.Stats(g.Context(), boardName, client.StatsQuery{View: view, Fresh: true}))(g)
	var scores []int64
	for _, e := range list {
		scores = append(scores, g.value(e.Score))
		stats.Regions[e.Region]--
	}
	for region, surplus := range stats.Regions {
		g.equal("surplus players in "+region, surplus, 0)
	}
	if g.equal("stats total", stats.Total, len(list)); len(list) == 0 {
		return
	}
	slices.Sort(scores)
	g.equal("min, median, p99, max", []spec.Number{stats.Min, stats.Percentiles["p50"], stats.Percentiles["p99"], stats.Max},
		[]spec.Number{g.number(scores[0]), g.number(scores[(len(scores)-1)/2]), g.number(scores[len(scores)-1-len(scores)/100]), g.number(scores[len(scores)-1])})
	for _, bucket := range stats.Histogram {
		within := 0
		for within < len(scores) && scores[within] >= g.value(bucket.From) && scores[within] <= g.value(bucket.To) {
			within++
		}
		g.equal(fmt.Sprint("bucket from ", bucket.From), bucket.Count, within)
		scores = scores[within:]
	}
	g.equal("scores outside the histogram", len(scores), 0)
}

func (g *game) play(rounds int) {
	for range rounds {
		g.move()
		g.check()
	}
}

// checkAll walks the whole board by cursor.
func (g *game) checkAll() {
	var got []api.Entry
	for e, err := range g.reader.Entries(g.Context(), boardName, client.TopQuery{Fresh: true, Limit: 1000}) {
		got = append(got, must(e, err)(g))
	}
	g.same("the whole board", got, g.list(""))
}

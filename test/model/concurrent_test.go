package model

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/test/rig"
)

// ladder fills a board so that player n has rank n, and then keeps changing it until the test ends.
func ladder(t *testing.T, indexed bool, regions, players int, change func(r *rand.Rand) api.Score) *game {
	cfg := rig.Config(t)
	cfg.Index.Enabled = indexed
	g := newGame(t, cfg, spec.Definition{Regions: regionNames(regions), Partitions: 5, Op: spec.Set}, players, 5)
	for from := 1; from <= players; from += 500 {
		scores := make([]api.Score, 500)
		for i := range scores {
			scores[i] = rung(from+i, "r0")
		}
		must(g.writer.SubmitBatch(t.Context(), boardName, scores))(t)
	}
	if indexed {
		g.warm()
	}
	ctx, stop := context.WithCancel(t.Context())
	var writing sync.WaitGroup
	writing.Go(func() {
		for r := rand.New(rand.NewPCG(6, 0)); ctx.Err() == nil; {
			scores := make([]api.Score, 20)
			for i := range scores {
				scores[i] = change(r)
			}
			if result, err := g.writer.SubmitBatch(ctx, boardName, scores); ctx.Err() == nil && (err != nil || result.Failed > 0) {
				t.Errorf("writing: %v, %+v", err, result)
			}
		}
	})
	t.Cleanup(func() { stop(); writing.Wait() })
	return g
}

func rung(n int, region string) api.Score {
	return api.Score{Player: fmt.Sprint("p", n), Region: region, Score: spec.Int(int64(-10 * n))}
}

func inBothModes(t *testing.T, test func(t *testing.T, indexed bool)) {
	t.Parallel()
	t.Run("scatter", func(t *testing.T) { test(t, false) })
	t.Run("index", func(t *testing.T) { test(t, true) })
}

func TestMovingPlayersAreListedExactlyOnce(t *testing.T) {
	inBothModes(t, func(t *testing.T, indexed bool) {
		g := ladder(t, indexed, 60, 1000, func(r *rand.Rand) api.Score { return rung(1+r.IntN(1000), fmt.Sprint("r", r.IntN(60)*r.IntN(2))) })
		for range 60 {
			q := client.TopQuery{Fresh: true, Limit: 300, Offset: pick(g, 0, 0, 600)}
			page := must(g.reader.Top(t.Context(), boardName, q))(t)
			g.equal("entries, total", [2]int{len(page.Entries), page.Total}, [2]int{300, 1000})
			for i, e := range page.Entries {
				g.equal("rank and player", fmt.Sprint(e.Rank, e.Player), fmt.Sprintf("%dp%[1]d", q.Offset+i+1))
			}
		}
	})
}

// A rank takes two reads by scatter, and the player may improve between them.
func TestPlayerIsNeverAheadOfThemselves(t *testing.T) {
	inBothModes(t, func(t *testing.T, indexed bool) {
		g := ladder(t, indexed, 2, 500, func(r *rand.Rand) api.Score {
			s := rung(100, fmt.Sprint("r", r.IntN(2)))
			s.Score = spec.Int(-1000 + r.Int64N(9))
			return s
		})
		for range 150 {
			g.equal("rank", must(g.reader.Player(t.Context(), boardName, "p100", client.View{}))(t).Rank, 100)
			g.equal("lookup", must(g.reader.Lookup(t.Context(), boardName, []string{"p100"}, client.View{}))(t).Entries[0].Rank, 100)
			var around []any
			for _, e := range must(g.reader.Around(t.Context(), boardName, "p100", 1, 1, client.View{}))(t).Entries {
				around = append(around, e.Rank, e.Player)
			}
			g.equal("around", around, []any{99, "p99", 100, "p100", 101, "p101"})
		}
	})
}

func TestExportHoldsEachPlayerOnceDuringWrites(t *testing.T) {
	t.Parallel()
	const players = 12_000
	g := ladder(t, false, 4, players, func(r *rand.Rand) api.Score {
		s := rung(1+r.IntN(players), fmt.Sprint("r", r.IntN(4)))
		s.Score = spec.Int(-r.Int64N(10 * players))
		return s
	})
	for range 4 {
		export := must(g.reader.Export(t.Context(), boardName, "jsonl", client.View{}))(t)
		seen, last := map[string]bool{}, int64(1)
		for lines := bufio.NewScanner(export); lines.Scan(); {
			var e api.Entry
			g.equal("line", json.Unmarshal(lines.Bytes(), &e), nil)
			if seen[e.Player] || e.Rank != len(seen)+1 || g.value(e.Score) > last {
				t.Fatalf("after %d entries and score %d: %+v", len(seen), last, e)
			}
			seen[e.Player], last = true, g.value(e.Score)
		}
		g.equal("players, closing", []any{len(seen), export.Close()}, []any{players, nil})
	}
}

func TestConcurrentIncrementsAllCount(t *testing.T) {
	t.Parallel()
	g := newGame(t, rig.Config(t), spec.Definition{Regions: regionNames(20), Op: spec.Incr}, 1, 7)
	var writers sync.WaitGroup
	for w := range 16 {
		writers.Go(func() {
			for i := range 50 {
				// Each score is sent by two writers, through different gateways.
				s := api.Score{Player: "hot", Region: fmt.Sprint("r", i%20), Score: "1", ID: fmt.Sprint(w/2, "-", i)}
				if _, err := []*client.Client{g.writer, g.reader}[w%2].Submit(t.Context(), boardName, s); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	page := must(g.reader.Top(t.Context(), boardName, client.TopQuery{Fresh: true}))(t)
	g.equal("total and score", []any{page.Total, page.Entries[0].Score}, []any{1, spec.Number("400")})
}

// Under load the index ranks a write without asking Redis again.
func TestRankOfAWriteSeesEarlierWritesAndNotItsOwnPlayer(t *testing.T) {
	inBothModes(t, func(t *testing.T, indexed bool) {
		near := func(n, by int, region string) api.Score {
			s := rung(n, region)
			s.Score = spec.Int(int64(-10*n + by))
			return s
		}
		g := ladder(t, indexed, 2, 500, func(r *rand.Rand) api.Score { return near(100, r.IntN(9), "r0") })
		ctx, stop := context.WithCancel(t.Context())
		var writers sync.WaitGroup
		defer func() { stop(); writers.Wait() }()
		for w := range 12 {
			writers.Go(func() {
				// Scores rise and fall without passing a neighbour, and the last of these players also moves.
				for n, r := 95+w%6, rand.New(rand.NewPCG(uint64(w), 0)); ctx.Err() == nil; {
					region, regionRank := "r0", n
					if n == 100 && r.IntN(2) == 0 {
						region, regionRank = "r1", 1
					}
					got, err := g.reader.Submit(ctx, boardName, near(n, r.IntN(9), region), client.WithRank())
					if ctx.Err() == nil && (err != nil || got.Rank != n || got.RegionRank != regionRank) {
						t.Errorf("p%d in %s: got %+v, %v", n, region, got, err)
						return
					}
				}
			})
		}
		for i := range 200 {
			rival := rung([]int{200, 500}[i%2], "r0")
			rival.Player = "p500"
			must(g.writer.Submit(t.Context(), boardName, rival))(t)
			g.equal("rank", must(g.reader.Submit(t.Context(), boardName, near(300, i%9, "r0"), client.WithRank()))(t).Rank, 301-i%2)
		}
	})
}

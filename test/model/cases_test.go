package model

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/test/rig"
)

func brief(entries []api.Entry) string {
	var parts []string
	for _, e := range entries {
		parts = append(parts, fmt.Sprintf("%d %s %s%s", e.Rank, e.Player, e.Score, e.Metadata))
	}
	return strings.Join(parts, ", ")
}

// send submits scores written as "player score region metadata", where the last two are optional.
func (g *game) send(scores string) {
	for score := range strings.SplitSeq(scores, ", ") {
		parts := append(strings.Fields(score), "r0")
		s := api.Score{Player: parts[0], Score: spec.Number(parts[1]), Region: parts[2]}
		if len(parts) > 4 {
			s.Metadata = []byte(parts[3])
		}
		must(g.writer.Submit(g.Context(), boardName, s))(g)
	}
}

// The faults that other leaderboards have been reported to have, each with its right answer in every view.
func TestKnownFaults(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		def          spec.Definition
		scores, want string
	}{
		"ties ordered by name":       {spec.Definition{}, "zed 40, ada 40, mo 40", "1 zed 40, 2 ada 40, 3 mo 40"},
		"shared rank restarts":       {spec.Definition{Ties: spec.Shared}, "a 9, b 7, c 7, d 7, e 1", "1 a 9, 2 b 7, 2 c 7, 2 d 7, 5 e 1"},
		"paging through a tie":       {spec.Definition{}, "g 10 r0, a 10 r1, f 10 r2, b 10 r0, e 10 r1, c 10 r2, d 10 r0", "1 g 10, 2 a 10, 3 f 10, 4 b 10, 5 e 10, 6 c 10, 7 d 10"},
		"around omits the leader":    {spec.Definition{}, "a 50, b 40, c 30, d 20, e 10", "1 a 50, 2 b 40, 3 c 30, 4 d 20, 5 e 10"},
		"zero taken for absent":      {spec.Definition{Op: spec.Set}, "ada 4, bo 0, ada 0", "1 bo 0, 2 ada 0"},
		"negative totals":            {spec.Definition{}, "a -3, b 0, c -20, d 2", "1 d 2, 2 b 0, 3 a -3, 4 c -20"},
		"large scores tie":           {spec.Definition{}, "a 9007199254740992, b 9007199254740993", "1 b 9007199254740993, 2 a 9007199254740992"},
		"keep-best inverted":         {spec.Definition{Order: spec.Asc}, "ada 62, ada 71, bo 62, bo 71, bo 58", "1 bo 58, 2 ada 62"},
		"worse run replaces data":    {spec.Definition{}, `ada 90 r0 {"run":"a"}, ada 35 r0 {"run":"b"}`, `1 ada 90{"run":"a"}`},
		"id written but never found": {spec.Definition{}, "red/fox 2, a/around 1", "1 red/fox 2, 2 a/around 1"},
	} {
		t.Run(name, func(t *testing.T) {
			c.def.Regions = regionNames(3)
			g := newGame(t, rig.Config(t), c.def, 0, 0)
			g.send(c.scores)
			ctx, want := t.Context(), strings.Split(c.want, ", ")
			var all []api.Entry
			for _, limit := range []int{2, 3, 10} {
				all = nil
				for page, err := range g.reader.Pages(ctx, boardName, client.TopQuery{Limit: limit}) {
					g.equal("page size", len(must(page, err)(t).Entries), min(limit, len(want)-len(all)))
					all = append(all, page.Entries...)
				}
				g.equal("pages", brief(all), c.want)
			}
			g.equal("past the end", brief(must(g.reader.Top(ctx, boardName, client.TopQuery{Offset: len(want) + 1}))(t).Entries), "")
			var players []string
			for i, e := range all {
				players = append([]string{e.Player}, players...)
				g.equal("own rank", brief([]api.Entry{must(g.reader.Player(ctx, boardName, e.Player, client.View{}))(t).Entry}), want[i])
				from := max(min(i-1, len(want)-3), 0)
				g.equal("around", brief(must(g.reader.Around(ctx, boardName, e.Player, 1, 1, client.View{}))(t).Entries), strings.Join(want[from:min(from+3, len(want))], ", "))
			}
			g.equal("lookup", brief(must(g.reader.Lookup(ctx, boardName, players, client.View{}))(t).Entries), c.want)
		})
	}
}

func TestKnownFaultsOverTime(t *testing.T) {
	t.Parallel()
	g := newGame(t, rig.Config(t), spec.Definition{Regions: regionNames(2)}, 0, 0)
	ctx := t.Context()
	top := func(c *client.Client, region string) string {
		return brief(must(c.Top(ctx, boardName, client.TopQuery{Fresh: true, View: client.View{Region: region}}))(t).Entries)
	}
	rank := func(player string) int { return must(g.reader.Player(ctx, boardName, player, client.View{}))(t).Rank }

	g.send("ada 30, bo 10")
	g.equal("own rank", rank("bo"), 2)
	g.send("cy 20")
	g.equal("own rank after another's write", rank("bo"), 3)

	_, err := g.writer.Submit(ctx, boardName, api.Score{Player: "di", Region: "r0"})
	g.equal("a missing score is refused", errors.Is(err, fault.InvalidScore), true)

	g.send("ada 1 r1")
	g.equal("the old region", top(g.reader, "r0"), "1 cy 20, 2 bo 10")
	g.equal("the board after a move", top(g.reader, ""), "1 ada 30, 2 cy 20, 3 bo 10")

	g.warm()
	g.equal("delete", g.writer.DeleteBoard(ctx, boardName), nil)
	must(g.writer.PutBoard(ctx, boardName, g.def))(t)
	g.writer, g.reader = g.reader, g.writer
	g.send("bo 1")
	g.equal("a recreated board", [2]string{top(g.writer, ""), top(g.reader, "")}, [2]string{"1 bo 1", "1 bo 1"})
}

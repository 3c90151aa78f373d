package timing

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway/api"
)

// operation is one row of the table.
type operation struct {
	name string
	call func() error
	// path is fetched for the HTTP figure, where the client has no call or streams the answer.
	path string
	// command is the same on the command line, where it has one. Each run turns "#" into another player.
	command string
	// once is for the operations that cannot be repeated, or whose work grows with the board.
	once bool
}

func only[T any](_ T, err error) error { return err }

func first[T any](sequence func(func(T, error) bool)) (err error) {
	sequence(func(_ T, failed error) bool { err = failed; return false })
	return err
}

func anyone() string { return player(rand.IntN(*players)) }

func reads(ctx context.Context, c *client.Client) []operation {
	view, deep := client.View{}, *players*9/10
	friends := func(n int) func() error {
		return func() error {
			ids, from := make([]string, n), rand.IntN(*players)
			for i := range ids {
				ids[i] = player((from + i) % *players)
			}
			return only(c.Lookup(ctx, name, ids, view))
		}
	}
	top := func(q client.TopQuery) func() error { return func() error { return only(c.Top(ctx, name, q)) } }
	return []operation{
		{name: "top 100, cached", call: top(client.TopQuery{Limit: 100}), command: "top b --limit 100"},
		{name: "live, first page", call: func() error { return first(c.Live(ctx, name, 10, view)) }},
		{name: "top 100, fresh", call: top(client.TopQuery{Limit: 100, Fresh: true}), command: "top b --limit 100 --fresh"},
		{name: "page at 90%, fresh", call: top(client.TopQuery{Limit: 100, Offset: deep, Fresh: true}), command: fmt.Sprint("top b --limit 100 --fresh --offset ", deep)},
		{name: "player", call: func() error { return only(c.Player(ctx, name, anyone(), view)) }, command: "rank b #"},
		{name: "around", call: func() error { return only(c.Around(ctx, name, anyone(), 5, 5, view)) }, command: "rank b # --around 5"},
		{name: "rank of a score", call: func() error { return only(c.Rank(ctx, name, client.RankQuery{Score: "100", Before: 2, After: 2})) }, command: "rank b --score 100"},
		{name: "lookup 100", call: friends(100), command: "rank b" + strings.Repeat(" #", 100)},
		{name: "lookup 2,000", call: friends(api.MaxLookup)},
		{name: "stats, fresh", call: func() error { return only(c.Stats(ctx, name, client.StatsQuery{Fresh: true})) }, command: "stats b --fresh"},
		{name: "walk 1,000 by cursor", call: func() error {
			seen := 0
			for _, err := range c.Entries(ctx, name, client.TopQuery{Limit: 100, Fresh: true}) {
				if seen++; err != nil || seen == 1000 {
					return err
				}
			}
			return nil
		}},
	}
}

func writes(ctx context.Context, c *client.Client) []operation {
	submit := func(n int, options ...client.SubmitOption) func() error {
		return func() error {
			list := scores(rand.IntN(*players), n)
			for i := range list {
				list[i].Op, list[i].Score = spec.Incr, "1"
			}
			if n == 1 {
				return only(c.Submit(ctx, name, list[0], options...))
			}
			return only(c.SubmitBatch(ctx, name, list, options...))
		}
	}
	return []operation{
		{name: "score", call: submit(1)},
		{name: "score with rank", call: submit(1, client.WithRank()), command: "submit b # 1 --op incr --region r0"},
		{name: "batch of 1,000", call: submit(api.MaxBatch)},
	}
}

func moderation(ctx context.Context, c *client.Client) []operation {
	var banned []string
	return []operation{
		{name: "remove", call: func() error { return c.Remove(ctx, name, another(), client.View{}) }, command: "remove b #"},
		{name: "erase", call: func() error { return c.Erase(ctx, another()) }, command: "erase # --yes"},
		{name: "ban", call: func() error { banned = append(banned, another()); return c.Ban(ctx, name, banned[len(banned)-1]) }, command: "ban add b #"},
		{name: "is banned", call: func() error { return only(c.Banned(ctx, name, anyone())) }, command: "ban show b #"},
		{name: "list bans", call: func() error { return first(c.Bans(ctx, name)) }, command: "ban list b"},
		{name: "lift a ban", call: func() error { banned = append(banned[1:], banned[0]); return c.Unban(ctx, name, banned[0]) }, command: "ban lift b #"},
	}
}

func upkeep(ctx context.Context, c *client.Client, def spec.Definition) []operation {
	return []operation{
		{name: "put board", call: func() error { return only(c.PutBoard(ctx, name, def)) }, command: "board update b --op best"},
		{name: "get board", call: func() error { return only(c.Board(ctx, name)) }, command: "board show b"},
		{name: "list boards", call: func() error { return first(c.Boards(ctx)) }, command: "board list"},
		{name: "list periods", call: func() error { return first(c.Periods(ctx, name, "")) }, command: "period list b"},
		{name: "close and settle", once: true, call: func() error {
			period, err := c.ClosePeriod(ctx, name, "season")
			for ; err == nil && period.State != api.Settled; time.Sleep(time.Millisecond) {
				period, err = c.Period(ctx, name, period.ID)
			}
			return err
		}, command: "period close b monthly --yes"},
		{name: "period with winners", call: func() error { return only(c.Period(ctx, name, "season.1")) }, command: "period show b season.1"},
		{name: "resend webhook", call: func() error { return only(c.ResendWebhook(ctx, name, "season.1")) }, command: "period resend b season.1"},
		{name: "access", call: func() error { return only(c.Access(ctx)) }},
		{name: "cluster", call: func() error { return only(c.Cluster(ctx, name)) }},
		{name: "doctor", call: func() error { return only(c.Doctor(ctx, "")) }, command: "doctor"},
		{name: "readyz", call: func() error { return c.Ready(ctx) }},
		{name: "healthz", path: "/healthz"},
		{name: "metrics", path: "/metrics"},
		{name: "console", path: "/"},
		{name: "openapi.yaml", path: "/openapi.yaml"},
		{name: "config check", command: "config check ../../examples/rankgate.yaml"},
	}
}

func jobs(ctx context.Context, c *client.Client, regions []string, file string) []operation {

	return []operation{
		{name: "doctor, verifying", once: true, call: func() error { return only(c.Doctor(ctx, name)) }, command: "doctor --verify b"},
		{name: "export", once: true, path: "/v1/boards/b/export", command: "export b --output " + file, call: func() error {
			export, err := c.Export(ctx, name, client.CSV, client.View{})
			if err != nil {
				return err
			}
			return errors.Join(only(io.Copy(io.Discard, export)), export.Close())
		}},
		{name: "create board", once: true, call: func() error { return only(c.PutBoard(ctx, "one", spec.Definition{Regions: regions})) }, command: "board create two --regions " + strings.Join(regions, ",")},
		{name: "combine", once: true, call: func() error {
			return only(c.Combine(ctx, "one", "", api.Combine{Sources: []api.Source{{Board: name}}}))
		}, command: "combine one b --yes"},
		{name: "delete board", once: true, call: func() error { return c.DeleteBoard(ctx, "one") }, command: "board delete b --yes"},
		{name: "import", once: true, command: "import two " + file},
		{name: "loadtest of 1 s", once: true, command: fmt.Sprint("loadtest --scenario game-day --duration 1s --warmup 0s --players ", *players, " --regions ", len(regions))},
	}
}

package seasons_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/test/rig"
)

func TestRemove(t *testing.T) {
	s := open(t, noon, `{"periods":["daily","all"],"rewards":{"top":2,"pool":11}}`)
	s.play("b", field)
	s.set(pastGrace)
	s.settled(day)
	s.play("b", field)
	all := func() []string { return []string{s.standings(day), s.standings("daily"), s.standings("all")} }

	s.ok(s.Remove(t.Context(), "b", "ada", client.View{}))
	s.equal(all(), []string{field, "bo:2 cy:1", "bo:2 cy:1"})
	s.refused(s.Remove(t.Context(), "b", "ada", client.View{}), fault.PlayerNotFound)
	s.ok(s.Remove(t.Context(), "b", "bo", client.View{Period: "all"}))
	s.ok(s.Remove(t.Context(), "b", "ada", client.View{Ago: 1}))
	s.equal(all(), []string{"bo:2 cy:1", "bo:2 cy:1", "cy:1"})
	s.equal(paid(s.period(day)), fieldPaid)
}

func TestExactlyOneCallerRemovesAPlayer(t *testing.T) {
	calendars := `"all","daily","weekly","monthly"`
	for i := range 4 {
		calendars += fmt.Sprintf(`,{"name":"m%d","manual":true}`, i)
	}
	s := open(t, noon, `{"regions":`+regionList(256)+`,"periods":[`+calendars+`]}`)
	sites := []*site{s, s.peer(noon)}
	for round := range 15 {
		s.play("b", fmt.Sprintf("job:1:r%d", round))
		var callers sync.WaitGroup
		var won atomic.Int32
		for i := range 8 {
			callers.Go(func() {
				if err := sites[i%2].Remove(t.Context(), "b", "job", client.View{}); err == nil {
					won.Add(1)
				} else if !errors.Is(err, fault.PlayerNotFound) {
					t.Error(err)
				}
			})
		}
		callers.Wait()
		s.equal(won.Load(), 1)
	}
}

func TestBanAndUnban(t *testing.T) {
	s := open(t, noon, `{"periods":["daily","all"],"regions":`+regionList(200)+`}`)
	// More periods than one step of a ban covers.
	for range 12 {
		s.load("b", parsed[[]api.Score](`[{"player":"ada","region":"r150","score":3,"metadata":[1]},{"player":"bo","region":"r2","score":3}]`))
		s.advance(24 * time.Hour)
	}
	s.settled("2027-01-13")
	everything := func() (all [][]api.Entry) {
		for n := range 12 {
			all = append(all, s.entries("b", fmt.Sprintf("2027-01-%02d", n+2)))
		}
		return append(all, s.entries("b", "all"))
	}
	bans := func() (players []string) {
		for ban, err := range s.Bans(t.Context(), "b") {
			players = append(players, must(ban, err).Player)
		}
		return players
	}
	before, other := everything(), s.peer(noon)
	for _, player := range []string{"ada", "ada", "never played"} {
		s.ok(other.Ban(t.Context(), "b", player))
	}
	for _, entries := range everything() {
		s.equal([]any{listed(entries), entries[0].Rank}, []any{"bo:3", 1})
	}
	s.equal(bans(), []string{"ada", "never played"})
	s.refused(failure(s.Player(t.Context(), "b", "ada", client.View{Period: "all"})), fault.PlayerNotFound)
	s.refused(failure(s.submit("ada:9:r1", "")), fault.PlayerBanned)
	s.refused(failure(s.submit("never played:9:r1", "")), fault.PlayerBanned)

	s.ok(other.Unban(t.Context(), "b", "ada"))
	s.equal(everything(), before)
	s.equal(bans(), []string{"never played"})
	s.ok(failure(s.submit("ada:9:r1", "")))
}

// The settling gateway is held with its winners drawn up, while a moderator acts through another.
func TestModerationRacingSettlement(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		act  func(*site) error
		want string
	}{
		"ban":    {func(s *site) error { return s.Ban(s.t.Context(), "b", "ada") }, "1.bo=6 2.cy=5"},
		"erase":  {func(s *site) error { return s.Erase(s.t.Context(), "ada") }, "1.bo=6 2.cy=5"},
		"remove": {func(s *site) error { return s.Remove(s.t.Context(), "b", "ada", client.View{Period: day}) }, "1.bo=6 2.cy=5"},
		"unban":  {func(s *site) error { return s.Unban(s.t.Context(), "b", "cleared") }, "1.cleared=6 2.ada=5"},
	} {
		for _, step := range []string{"draft", "settle"} {
			t.Run(name+" before "+step, func(t *testing.T) {
				t.Parallel()
				w := new(wire)
				s := start(t, rig.Config(t), clockAt(noon), w)
				s.define("b", dailyPrize)
				s.play("b", field+" cleared:9")
				s.ok(s.Ban(t.Context(), "b", "cleared"))
				moderator, acted := s.peer(noon), make(chan error, 1)
				act := sync.OnceFunc(func() { acted <- c.act(moderator) })
				w.watch(func(commands string) {
					if ledgerAction(commands, step) {
						act()
					}
				})
				s.set(pastGrace)
				s.equal(paid(moderator.settled(day)), c.want)
				s.ok(<-acted)
				s.equal(len(s.keysNamed(":winners:")), 1)
			})
		}
	}
}

func TestModerationOfOthersDoesNotPutSettlementOff(t *testing.T) {
	t.Parallel()
	w := new(wire)
	s := start(t, rig.Config(t), clockAt(noon), w)
	s.define("b", dailyPrize)
	s.play("b", field)
	moderator := s.peer(noon)
	w.watch(func(commands string) {
		if ledgerAction(commands, "settle") {
			must(0, errors.Join(moderator.Ban(t.Context(), "b", "cy"), moderator.Erase(t.Context(), "a stranger")))
		}
	})
	s.set(pastGrace)
	s.equal(paid(s.settled(day)), fieldPaid)
}

func TestErasureLeavesTheIDNowhere(t *testing.T) {
	const player, detail = "erase-me", "home-address"
	t.Parallel()
	hook, cfg := newReceiver(t)
	s := start(t, cfg, clockAt(noon), nil)
	s.define("b", `{"periods":["daily","weekly","all"],"inactive_after":"999h","rewards":{"top":2,"pool":11}}`)
	s.define("other", `{}`)
	s.define("copy", `{}`)
	scores := []api.Score{{Player: player, Score: "9", Metadata: []byte(`"` + detail + `"`), ID: "match"}, scoreOf("bo:2")}
	s.load("b", scores)
	s.load("other", scores)
	s.ok(failure(s.Combine(t.Context(), "copy", "", api.Combine{Sources: []api.Source{{Board: "other"}}})))
	s.ok(s.Ban(t.Context(), "other", player))
	s.set(pastGrace)
	s.delivered(day)
	s.ok(s.Ban(t.Context(), "b", player))
	s.equal(paid(s.period(day)), "1."+player+"=6 2.bo=5") // a ban does not undo a settlement
	s.equal(strings.Contains(fmt.Sprint(s.keysHolding(player)), ":winners:"), true)

	for range 2 {
		s.ok(s.Erase(t.Context(), player))
	}
	s.equal(append(s.keysHolding(player), s.keysHolding(detail)...), []string{})
	s.equal([]string{s.standings(day), s.standings("weekly"), s.standings("all"), listed(s.entries("copy", ""))}, "[bo:2 bo:2 bo:2 bo:2]")
	s.ok(failure(s.ResendWebhook(t.Context(), "b", day)))
	for _, p := range []api.Period{s.delivered(day), hook.received()[1].Data.Period} {
		w := p.Winners[0]
		s.equal([]any{paid(p), p.Total, w.Erased, w.Score, len(w.Metadata)}, []any{"1.=6 2.bo=5", 2, true, 9, 0})
	}
}

func TestErasureReachesADeadGatewaysDraft(t *testing.T) {
	t.Parallel()
	w := new(wire)
	doomed := start(t, rig.Config(t), clockAt(noon), w)
	doomed.define("b", dailyPrize)
	doomed.play("b", "erase-me:1")
	doomed.ok(doomed.Unban(t.Context(), "b", "nobody")) // loads the ledger's script, so that the first draft lands
	w.watch(func(commands string) { w.cut.CompareAndSwap(false, ledgerAction(commands, "draft")) })
	doomed.set(pastGrace)
	doomed.eventually(func() any { return len(doomed.keysNamed(":winners:")) }, 1)
	s := doomed.peer(noon)
	s.ok(s.Erase(t.Context(), "erase-me"))
	s.equal(s.keysHolding("erase-me"), []string{})
}

func TestOnlyAdminsModerate(t *testing.T) {
	t.Parallel()
	cfg, ctx := rig.Config(t), t.Context()
	cfg.Keys = append(cfg.Keys, config.Key{Name: "w", Key: "writer", Role: config.Write}, config.Key{Name: "r", Key: "reader", Role: config.Read},
		config.Key{Name: "s", Key: "scoped", Role: config.Admin, Boards: []string{"b"}})
	s := start(t, cfg, clockAt(noon), nil)
	s.define("b", dailyPrize)
	s.define("other", `{}`)
	as := func(key string) *client.Client { return must(client.New(s.gw.URL, key)) }
	writer, fromOther := as("writer"), api.Combine{Sources: []api.Source{{Board: "other"}}}
	for _, err := range []error{
		writer.Remove(ctx, "b", "ada", client.View{}), writer.Ban(ctx, "b", "ada"), writer.Unban(ctx, "b", "ada"), writer.Erase(ctx, "ada"),
		failure(writer.ClosePeriod(ctx, "b", day)), failure(writer.ResendWebhook(ctx, "b", day)), failure(writer.Combine(ctx, "b", "", fromOther)),
		as("scoped").Erase(ctx, "ada"), failure(as("scoped").Combine(ctx, "b", "", fromOther)),
	} {
		s.refused(err, fault.Forbidden)
	}
	s.ok(failure(as("reader").Period(ctx, "b", day)))
}

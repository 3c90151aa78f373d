package console_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/gateway"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/gateway/console"
	"github.com/rankgate/rankgate/test/rig"
)

func TestHandler(t *testing.T) {
	for path, want := range map[string]string{
		"/":                      "text/html",
		"/console/main.js":       "text/javascript",
		"/console/base.css":      "text/css",
		"/console/icon.svg":      "image/svg+xml",
		"/console/":              "",
		"/console/../console.go": "",
	} {
		answer := httptest.NewRecorder()
		console.Handler().ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
		kind := answer.Header().Get("Content-Type")
		if (answer.Code == http.StatusNotFound) != (want == "") || !strings.HasPrefix(kind, want) {
			t.Errorf("%s: %d %s", path, answer.Code, kind)
		}
		policy := answer.Header().Get("Content-Security-Policy")
		if !strings.HasPrefix(policy, "default-src 'none';") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s: policy %q", path, policy)
		}
	}
}

func TestAsksForAKey(t *testing.T) {
	t.Parallel()
	g := newGame(t)
	g.send(http.MethodPut, "arena", "{}")
	g.send(http.MethodPut, "arena/bans/mo", "")
	g.score("arena", api.Score{Player: "ada", Score: "1"})

	b := open(t, g.url)
	b.focuses("#key")
	b.shoot("key")
	b.signIn("wrong")
	b.mentions(".gate .error", "does not know")
	b.signIn(readKey)
	b.sees(".global .name", "ada")
	b.do(chromedp.Reload())
	b.sees("#role", "read key")
	b.mentions(".cluster", "An admin key shows")
	b.sees(".bans .name", "mo")
	b.search("ada")
	b.sees("#player td .name", "ada")
	b.counts("[data-action]", 0)
	b.shoot("one-region")

	b.press(kb.Escape)
	b.click("#sign-out")
	b.focuses("#key")
	b.await("sessionStorage.length + localStorage.length", "0")
	b.counts(".name, #boards, #search", 0)
}

// The commands that the empty states show are run as they stand.
func TestEmptyStatesLeadToAFirstScore(t *testing.T) {
	t.Parallel()
	for _, keyed := range []bool{true, false} {
		t.Run(fmt.Sprint("keyed=", keyed), func(t *testing.T) {
			cfg := rig.Config(t)
			if !keyed {
				cfg.Keys = nil
			}
			b := open(t, rig.Start(t, cfg, gateway.Options{}).URL)
			if keyed {
				b.signIn(rig.AdminKey)
			}
			for _, thing := range []string{"board", "score"} {
				b.mentions(".empty h2", "first "+thing)
				b.shoot("first-" + thing)
				command := exec.CommandContext(t.Context(), "sh")
				command.Stdin = strings.NewReader(b.eval("document.querySelector('.command pre').textContent"))
				command.Env = append(command.Environ(), "RANKGATE_KEY="+rig.AdminKey)
				if output, err := command.CombinedOutput(); err != nil || strings.Contains(string(output), `"error"`) {
					t.Fatalf("%v: %s", err, output)
				}
			}
			b.sees(".global .name", "ada")
			b.counts(".empty", 0)
		})
	}
}

func TestStandingsUpdateLive(t *testing.T) {
	t.Parallel()
	g := newGame(t)
	g.send(http.MethodPut, "arena", `{"regions":["eu","na"]}`)
	g.send(http.MethodPut, "other", "{}")
	g.score("other", api.Score{Player: "zed", Score: "1"})
	g.score("arena", api.Score{Player: "ada", Region: "eu", Score: "30"}, api.Score{Player: "bo", Region: "na", Score: "20"})

	b := g.console()
	b.sees(".global .name", "ada", "bo")
	b.sees(".global .pill", "Live")
	b.eval("document.querySelector('.global a[title=bo]').focus()")

	g.score("arena", api.Score{Player: "bo", Region: "eu", Score: "40"}, api.Score{Player: "cy", Region: "na", Score: "5"})
	b.sees(".global .name", "bo", "ada", "cy")
	b.focuses(".global a[title=bo]")
	b.sees(".regional:first-child .name", "bo", "ada")
	b.sees(".regional:last-child .name", "cy")
	b.sees(".shares strong", "66.7%", "33.3%")
	b.await("[...document.querySelectorAll('.bars li')].reduce((n, li) => n + parseInt(li.title.split(': ')[1]), 0)", "3")

	// Streams that were left open would use up the browser's six connections.
	for range 4 {
		b.choose("#boards", "other")
		b.sees(".global .name", "zed")
		b.choose("#boards", "arena")
		b.sees(".global .name", "bo", "ada", "cy")
	}
	b.sees("#trouble p")
}

func TestHiddenTabsHoldNoConnection(t *testing.T) {
	t.Parallel()
	g := newGame(t)
	g.send(http.MethodPut, "arena", "{}")
	g.score("arena", api.Score{Player: "ada", Score: "1"})
	// Headless tabs are never hidden, so the page is told that it is.
	const setHidden = "(Object.defineProperty(document, 'hidden', {value: %t, configurable: true}), " +
		"document.dispatchEvent(new Event('visibilitychange')))"

	b := g.console()
	for range 6 {
		b.sees(".global .pill", "Live")
		b.eval(fmt.Sprintf(setHidden, true))
		b = b.another(g.url)
		b.signIn(readKey)
	}
	b.sees(".global .name", "ada")
	b.eval(fmt.Sprintf(setHidden, true))
	g.score("arena", api.Score{Player: "bo", Score: "2"})
	b.eval(fmt.Sprintf(setHidden, false))
	b.sees(".global .name", "bo", "ada")
}

func TestTwoHundredRegions(t *testing.T) {
	t.Parallel()
	g := newGame(t)
	regions, scores := make([]string, 200), make([]api.Score, 200)
	for i := range regions {
		regions[i] = fmt.Sprintf("r%03d", i)
		scores[i] = api.Score{Player: fmt.Sprint("p", i), Region: regions[i], Score: spec.Int(int64(i))}
	}
	g.send(http.MethodPut, "world", `{"regions":["`+strings.Join(regions, `","`)+`"]}`)
	g.score("world", scores...)

	b := g.console()
	b.sees(".regional .name", "p0", "p1", "p2", "p3")
	b.click("[aria-label='Next regions']")
	b.sees(".regional .name", "p4", "p5", "p6", "p7")
	b.mentions(".shares [data-rest]", "195 others")
	b.shoot("regions")
	b.do(chromedp.SendKeys(chromedp.CSS(".toolbar input"), "R199"))
	b.sees(".regional .name", "p199")
	b.click("[aria-label='Next page of global standings']")
	b.sees(".global tr:first-child td:is(.is-rank, .is-player)", "13", "p187")
}

func TestNumbersAreExactAndTextIsText(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x onerror="document.title='run'">&amp; a/b?c#d+%41`
	g := newGame(t)
	g.send(http.MethodPut, "big", `{"regions":["constructor","eu"],"subscores":["desc"],"grace":"0s",
		"periods":[{"name":"cup","manual":true}],
		"rewards":{"top":1,"pool":9223372036854775807,"tiers":[{"to_rank":1,"reward":{"<b>":9007199254740993}}]}}`)
	entry := func(player string, score spec.Number) api.Score {
		return api.Score{
			Player: player, Region: "constructor", Score: score, Subscores: []spec.Number{"9007199254740993"},
			Metadata: []byte(`{"id":18446744073709551615,"note":"<script>1</script>"}`),
		}
	}
	g.score("big", entry(markup, "9223372036854775807"), entry(strings.Repeat("W", 256), "-9223372036854775808"))

	b := g.console()
	b.sees(".global .name", markup, strings.Repeat("W", 256))
	const subscore = "9,007,199,254,740,993"
	b.sees(".global td.is-score", "9,223,372,036,854,775,807"+subscore, "-9,223,372,036,854,775,808"+subscore)
	b.click(".global .player")
	b.sees("#player-name", markup)
	b.sees(".metadata", "{\n  \"id\": 18446744073709551615,\n  \"note\": \"<script>1</script>\"\n}")
	b.counts(":is(main, dialog) :is(img, b)", 0)
	b.press(kb.Escape)

	g.settle("big", "cup.1")
	b.do(chromedp.Reload())
	b.choose("#periods", "cup.1")
	b.sees("td.is-payout", "9,223,372,036,854,775,807")
	b.sees("td.is-reward", `{"<b>":9007199254740993}`)
	b.counts(".global .name", 2)
	b.shoot("extremes")
	b.usePhone()
	b.fitsPhone()
	b.shoot("extremes-phone")
}

func TestModerationByKeyboard(t *testing.T) {
	t.Parallel()
	g := newGame(t)
	g.send(http.MethodPut, "arena", "{}")
	g.score("arena", api.Score{Player: "ada", Score: "3"}, api.Score{Player: "red/fox", Score: "2"}, api.Score{Player: "cy", Score: "1"})
	b := g.console()
	ask := func(action string) {
		t.Helper()
		button := "#player [data-action=" + action + "]"
		b.counts(button, 1)
		for tabs := 0; b.eval(fmt.Sprintf("document.activeElement.matches(%q)", button)) != "true"; tabs++ {
			if tabs > 20 {
				t.Fatalf("Tab does not reach %s", button)
			}
			b.press(kb.Tab)
		}
		b.press(kb.Enter)
		b.mentions("#confirm-title", "red/fox")
	}

	b.search("red/fox")
	b.sees("#player td .name", "ada", "red/fox", "cy")
	b.sees("#player tr[aria-current] .rank", "2")
	ask("remove")
	b.shoot("confirm")
	b.press(kb.Enter) // The focus starts on Cancel.
	b.counts("#confirm", 0)
	g.send(http.MethodGet, "arena/players/red%2Ffox", "")

	for _, step := range []struct {
		action, drawer string
		standings      []string
	}{
		{"ban", "is banned", []string{"ada", "cy"}},
		{"unban", "Global rank", []string{"ada", "red/fox", "cy"}},
		{"remove", "No entry", []string{"ada", "cy"}},
	} {
		ask(step.action)
		b.press(kb.Tab + kb.Enter)
		b.mentions("#player", step.drawer)
		b.sees(".global .name", step.standings...)
	}
	b.press(kb.Escape)

	// In a URL, this id would name the board itself.
	b.search("..")
	b.mentions("#player", "cannot be an id")
	b.counts("#player [data-action]", 0)
}

func TestSaysWhenTheGatewayIsGone(t *testing.T) {
	t.Parallel()
	cfg := rig.Config(t)
	gw := rig.Start(t, cfg, gateway.Options{})
	g := game{t, gw.URL}
	g.send(http.MethodPut, "arena", "{}")
	g.score("arena", api.Score{Player: "ada", Score: "1"})
	b := g.console()
	b.sees(".global .pill", "Live")

	gw.Stop()
	b.mentions("#trouble", "Not up to date")
	b.sees(".global .pill", "Connecting")
	b.shoot("trouble")
}

func TestMapsTheClusterWhileANodeIsDown(t *testing.T) {
	t.Parallel()
	cfg := rig.Config(t)
	cfg.Limits.RequestTimeout = time.Second
	var cut atomic.Value
	var connections sync.Map
	g := game{t, rig.Start(t, cfg, gateway.Options{Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
		if cut.Load() == address {
			return nil, syscall.ECONNREFUSED
		}
		connection, err := new(net.Dialer).DialContext(ctx, network, address)
		if err == nil {
			connections.Store(connection, address)
		}
		return connection, err
	}}).URL}
	g.send(http.MethodPut, "arena", "{}")
	g.score("arena", api.Score{Player: "ada", Score: "1"})
	b := g.console()
	b.counts(".node", 3)

	// Each in turn, since one of them also holds the board's definition.
	for primary := range strings.SplitSeq(b.eval(visible(".server:first-child code")+".map((e) => e.textContent)"), ",") {
		cut.Store(primary)
		for connection, address := range connections.Range {
			if address == primary {
				connection.(net.Conn).Close()
			}
		}
		b.do(chromedp.Reload())
		b.sees("[data-down] .server.down code", primary)
		b.sees(".cluster .pill", "1 of 6 nodes down")
		b.sees("[data-down] .partitions strong", "unreachable")
		b.mentions("#trouble", "Not up to date")
		b.shoot("node-down")
	}
	cut.Store("")
	b.sees(".global .name", "ada")
}

func TestASeason(t *testing.T) {
	t.Parallel()
	g := newGame(t)
	g.send(http.MethodPut, "grand-prix", `{"regions":["eu","na","apac","latam"],"grace":"0s","timezone":"Europe/Berlin",
		"periods":[{"name":"season","manual":true},"weekly","all"],
		"rewards":{"top":50,"pool":100000,"split":"by_score","tiers":[{"to_rank":1,"reward":{"trophy":"gold"}}]}}`)
	g.crowd("grand-prix", 1)
	g.score("grand-prix", api.Score{Player: "Champion", Region: "eu", Score: "96500"})
	g.settle("grand-prix", "season.1")
	for seed := range uint64(5) {
		g.crowd("grand-prix", 2+seed)
	}
	g.score("grand-prix", api.Score{Player: "Challenger", Region: "na", Score: "97250"})
	g.send(http.MethodPut, "grand-prix/bans/speedhack_99", "")

	for range 40 {
		g.send(http.MethodGet, "grand-prix/top", "") // The players' own reads give the cache a hit rate.
	}

	b := g.console()
	b.prefer("light")
	b.sees(".global tr:first-child .name", "Challenger")
	b.sees(".podium li:first-child .name", "Champion")
	b.counts(".regional tbody tr", 20)
	b.counts(".shares li", 4)
	b.sees(".cluster .pill", "6 nodes healthy")
	b.counts(".node", 3)
	b.counts(".node .partitions li", 3)
	b.await("parseFloat(document.querySelector('.rates strong').textContent) > 0", "true")
	b.shoot("light")

	const background = "getComputedStyle(document.body).backgroundColor"
	b.await(background, "rgb(245, 246, 250)")
	b.prefer("dark")
	b.await(background, "rgb(13, 15, 23)")
	b.shoot("dark")
	b.click(".global tr:nth-child(8) .player")
	b.counts("#player tbody tr", 9)
	b.shoot("player")
	b.press(kb.Escape)
	b.prefer("light")

	b.click(".winners header a")
	b.sees(".winners .pager .note", "1–10 of 50")
	b.sees(".global tr:first-child .name", "Champion")
	b.sees(".global .pill", "Final")
	b.shoot("winners")

	b.click("[data-calendar=all]")
	b.sees(".global tr:nth-child(-n+2) .name", "Challenger", "Champion")
	b.click("[data-calendar=weekly]")
	b.mentions(".summary", "ends in")
	b.usePhone()
	b.fitsPhone()
	b.shoot("phone")
	b.await("performance.getEntriesByType('resource').every(({name}) => name.startsWith(location.origin))", "true")
}

package guards

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/gateway/api"
)

func TestLimitsAtAndPast(t *testing.T) {
	c, _ := start(t)
	c.ok("POST "+cup+"/scores", ada)
	type build func(n int) (line, body string)
	query := func(path string) build {
		return func(n int) (string, string) { return fmt.Sprint("GET ", path, n), "" }
	}
	score := func(fields func(n int) string) build {
		return func(n int) (string, string) {
			return "POST " + cup + "/scores", `{"region":"eu","score":1` + fields(n) + `}`
		}
	}
	define := func(field string, value func(n int) string) build {
		return func(n int) (string, string) { return "PUT /v1/boards/" + field, `{"` + field + `":` + value(n) + `}` }
	}
	many := func(item string) func(int) string { return func(n int) string { return list(n, item) } }
	number := func(n int) string { return fmt.Sprint(n) }
	for _, limit := range []struct {
		says    string
		at, far int
		build   build
	}{
		{"scores", 1000, 100_000, func(n int) (string, string) { return "POST " + cup + "/scores/batch", batch(n, "") }},
		{"players", 2000, 200_000, func(n int) (string, string) { return "POST " + cup + "/lookup", `{"players":` + list(n, "#") + `}` }},
		{"limit", 1000, 1 << 62, query(cup + "/top?limit=")},
		{"limit", 1000, 1 << 62, query(cup + "/bans?limit=")},
		{"limit", 1000, 1 << 62, query(cup + "/periods?limit=")},
		{"limit", 1000, 1 << 62, query("/v1/boards?limit=")},
		{"before", 500, 1 << 62, query(cup + "/players/ada/around?before=")},
		{"after", 500, 1 << 62, query(cup + "/players/ada/around?after=")},
		{"before", 500, 1 << 62, query(cup + "/rank?score=1&before=")},
		{"after", 500, 1 << 62, query(cup + "/rank?score=1&after=")},
		{"player", 256, 1 << 20, score(func(n int) string { return `,"player":"é` + strings.Repeat("x", n-2) + `"` })},
		{"player", 256, 10_000, func(n int) (string, string) { return "PUT " + cup + "/bans/" + strings.Repeat("x", n), "" }},
		{"id", 256, 1 << 20, score(func(n int) string { return `,"player":"ada","id":"` + strings.Repeat("x", n) + `"` })},
		{"metadata", 4096, 4 << 20, score(func(n int) string { return `,"player":"ada"` + metadata(n) })},
		{"metadata", 16, 2000, score(func(n int) string {
			return `,"player":"ada","metadata":` + strings.Repeat("[", n) + strings.Repeat("]", n)
		})},
		{"regions", 256, 200_000, define("regions", many(`"r#"`))},
		{"partitions", 256, 1 << 40, define("partitions", number)},
		{"periods", 8, 100_000, define("periods", many(`{"name":"s#","manual":true}`))},
		{"subscores", 4, 200_000, define("subscores", many(`"asc"`))},
		{"decimals", 9, 1 << 40, define("decimals", number)},
	} {
		c.ok(limit.build(limit.at))
		for _, n := range []int{limit.at + 1, limit.far} {
			line, body := limit.build(n)
			if a := c.send(line, body); a.is(fault.LimitExceeded, limit.says) != nil && (!strings.HasPrefix(line, "PUT /v1") || a.is(fault.InvalidBoard, limit.says) != nil) {
				t.Errorf("%s at %d: got %d %.300s", limit.says, n, a.status, a.body)
			}
		}
	}
	c.refused(fault.PlayerNotFound, "p1000", "GET "+cup+"/players/p1000", "")
	c.refused(fault.LimitExceeded, "limit", "GET "+cup+"/live?limit=1001", "")
	c.refused(fault.InvalidRequest, "depth", "POST "+cup+"/scores", `{"metadata":`+strings.Repeat("[", 4<<20))
	if a := c.send("GET /healthz", "", "Padding", strings.Repeat("x", 32<<10)); a.status != http.StatusRequestHeaderFieldsTooLarge {
		t.Errorf("large headers got %d", a.status)
	}
}

func TestBodyLimitDeclaredOrNot(t *testing.T) {
	c, _ := start(t)
	for _, size := range []int{32<<10 - 1, 32 << 10, 32<<10 + 1, 1 << 20, api.MaxBody, api.MaxBody + 1, 4 * api.MaxBody} {
		body := padded(ada, size)
		for _, reader := range []io.Reader{strings.NewReader(body), io.MultiReader(strings.NewReader(body))} {
			a := must(c.try("POST "+cup+"/scores", reader))
			if size <= api.MaxBody && a.status != http.StatusOK || size > api.MaxBody && a.is(fault.BodyTooLarge, "8 MiB") != nil {
				t.Errorf("%d bytes from a %T: got %d %s", size, reader, a.status, a.body)
			}
		}
	}
	if a := reply(t, must(c.stall(t.Context(), head("POST "+cup+"/scores", 1<<50)))); a.is(fault.BodyTooLarge, "8 MiB") != nil {
		t.Errorf("a body that was only declared got %+v", a)
	}
}

func TestEachErrorNamesItsCause(t *testing.T) {
	c, _ := start(t)
	const scores, race = "POST " + cup + "/scores", "/v1/boards/race"
	c.ok("PUT "+race, `{"max_score":10,"keep":0,"grace":"0s","periods":[{"name":"s","manual":true}]}`)
	c.ok("POST "+race+"/periods/s/close", "")
	c.ok("PUT "+cup+"/bans/cheat", "")
	c.ok(scores, `{"player":"max","region":"eu","score":9223372036854775807,"id":"m"}`)
	eventually(t, "the period expires", func() bool { return c.send("GET "+race+"/players/x?period=s.1", "").status == http.StatusGone })
	for _, wrong := range []struct {
		code             fault.Code
		says, line, body string
	}{
		{fault.InvalidRequest, "object", scores, ""},
		{fault.InvalidRequest, "JSON", scores, `{"player":`},
		{fault.InvalidRequest, "nothing after", scores, ada + "{}"},
		{fault.InvalidRequest, "JSON", "PUT " + cup, `{} x`},
		{fault.InvalidRequest, "twice", scores, `{"player":"a","region":"eu","score":1,"score":2}`},
		{fault.InvalidRequest, "Score", scores, `{"player":"a","region":"eu","Score":1}`},
		{fault.InvalidRequest, "colour", "POST " + cup + "/scores/batch", `{"scores":[],"colour":1}`},
		{fault.InvalidRequest, "colour", "POST " + cup + "/lookup", `{"players":[],"colour":1}`},
		{fault.InvalidRequest, "colour", "PUT " + cup, `{"colour":1}`},
		{fault.InvalidRequest, "colour", "PUT " + cup, `{"rewards":{"colour":1}}`},
		{fault.InvalidRequest, "colour", "PUT " + cup, `{"periods":[{"name":"s","manual":true,"colour":1}]}`},
		{fault.InvalidRequest, "colour", "POST " + cup + "/combine", `{"sources":[{"board":"race","colour":1}]}`},
		{fault.InvalidRequest, "region", scores, `{"player":"a","score":1}`},
		{fault.InvalidRequest, "at:", scores, `{"player":"a","region":"eu","score":1,"at":"` + time.Now().Add(time.Hour).Format(time.RFC3339) + `"}`},
		{fault.InvalidRequest, "limit", "GET " + cup + "/top?limit=0", ""},
		{fault.InvalidRequest, "once", "GET " + cup + "/top?limit=1&limit=2", ""},
		{fault.InvalidRequest, "offset", "GET " + cup + "/top?offset=-1", ""},
		{fault.InvalidRequest, "malformed", "GET " + cup + "/top?limit=%zz", ""},
		{fault.InvalidRequest, "format", "GET " + cup + "/export?format=xml", ""},
		{fault.InvalidBoard, "order", "PUT /v1/boards/new", `{"order":"up"}`},
		{fault.InvalidScore, "not zero", scores, `{"player":"a","region":"eu"}`},
		{fault.InvalidScore, "score", scores, `{"player":"a","region":"eu","score":1.5}`},
		{fault.InvalidCursor, "cursor", "GET " + cup + "/top?cursor=x", ""},
		{fault.UnknownRegion, "eu, na", scores, `{"player":"a","region":"mars","score":1}`},
		{fault.ScoreOutOfRange, "max_score", "POST " + race + "/scores", `{"player":"a","score":11}`},
		{fault.PlayerBanned, "banned", scores, `{"player":"cheat","region":"eu","score":1}`},
		{fault.NotFound, "route", "GET " + cup + "/top/", ""},
		{fault.NotFound, "route", "GET /V1/boards", ""},
		{fault.BoardNotFound, "none", "GET /v1/boards/none/top", ""},
		{fault.PlayerNotFound, "nobody", "GET " + cup + "/players/nobody", ""},
		{fault.PeriodNotFound, "period", "GET " + cup + "/top?period=daily", ""},
		{fault.MethodNotAllowed, "POST", "GET " + cup + "/scores", ""},
		{fault.BoardConflict, "order", "PUT " + cup, `{"regions":["eu","na"],"order":"asc"}`},
		{fault.IDConflict, "id", scores, `{"player":"max","region":"eu","score":1,"id":"m"}`},
		{fault.ScoreOverflow, "overflow", scores, `{"player":"max","region":"eu","score":1,"op":"incr"}`},
		{fault.PeriodClosed, "at:", "POST " + race + "/scores", `{"player":"a","score":1,"at":"2001-01-01T00:00:00Z"}`},
		{fault.Conflict, "never ends", "POST " + cup + "/periods/all/close", ""},
		{fault.PeriodExpired, "keep", "GET " + race + "/top?period=s.1", ""},
	} {
		c.refused(wrong.code, wrong.says, wrong.line, wrong.body)
	}
	c.refused(fault.PlayerNotFound, "ada", "GET "+cup+"/players/ada", "")
}

func TestEveryChangeRefusesAnUnknownField(t *testing.T) {
	c, gw := start(t)
	for _, route := range gw.Routes() {
		if method, _, _ := strings.Cut(route, " "); method != http.MethodGet && method != http.MethodHead {
			c.refused(fault.InvalidRequest, "dry_run", fill(route, "cup"), `{"dry_run":true}`)
		}
	}
	c.ok("PUT "+cup+"/bans/ada", "{}")
}

func TestEveryRouteRefusesAnUnknownParameter(t *testing.T) {
	c, gw := start(t)
	for _, route := range gw.Routes() {
		if needs(route) > 0 {
			c.refused(fault.InvalidRequest, "colour", fill(route, "cup")+"?colour=red", "")
		}
	}
	c.ok("GET "+cup, "")
}

package guards

import (
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/gateway"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/test/rig"
)

const ada = `{"player":"ada","region":"eu","score":1}`

func withKeys(keys ...config.Key) func(*config.Config) {
	return func(cfg *config.Config) { cfg.Keys = append(cfg.Keys, keys...) }
}

func noKeys(cfg *config.Config) { cfg.Keys = nil }

// fill gives a route's parameters values.
func fill(route, board string) string {
	return strings.NewReplacer(":board", board, ":player", "ada", ":period", "all", "*file", "main.js").Replace(route)
}

// needs is the manual's rule, from 0 for anyone to 3 for admin. A new route falls under it too.
func needs(route string) int {
	method, path, _ := strings.Cut(route, " ")
	switch {
	case !strings.HasPrefix(path, "/v1/") && path != "/metrics":
		return 0
	case path == "/v1/cluster" || path == "/v1/doctor":
		return 3
	case method == http.MethodGet || method == http.MethodHead || strings.HasSuffix(path, "/lookup"):
		return 1
	case strings.Contains(path, "/scores"):
		return 2
	}
	return 3
}

func TestEveryRouteNeedsItsRole(t *testing.T) {
	c, gw := start(t, withKeys(config.Key{Key: "r", Role: config.Read}, config.Key{Key: "w", Role: config.Write}))
	for _, route := range gw.Routes() {
		for has, key := range []string{"", "r", "w", rig.AdminKey} {
			switch line := fill(route, "-none"); {
			case has >= needs(route):
				if a := c.as(key).send(line, ""); a.status == http.StatusUnauthorized || a.status == http.StatusForbidden || a.status >= 500 {
					t.Errorf("%s with key %q: %d %s", route, key, a.status, a.body)
				}
			case has > 0:
				c.as(key).refused(fault.Forbidden, "role", line, "")
			case c.as(key).refused(fault.Unauthorized, "Bearer", line, "").header.Get("WWW-Authenticate") != "Bearer":
				t.Errorf("%s does not name the scheme", route)
			}
		}
	}
	for _, wrong := range []string{"Bearer", "Bearer R", "Bearer rr", "Basic r", "r"} {
		c.refused(fault.Unauthorized, "key", "GET "+cup, "", "Authorization", wrong)
	}
	c.ok("GET "+cup, "", "Authorization", "bearer r")
	for _, path := range []string{"/top", "/stats"} {
		c.as("r").refused(fault.Forbidden, "fresh", "GET "+cup+path+"?fresh=true", "")
		c.as("w").ok("GET "+cup+path+"?fresh=true", "")
	}
}

func TestKeyKeepsToItsBoards(t *testing.T) {
	c, gw := start(t, withKeys(config.Key{Key: "k", Role: config.Admin, Boards: []string{"race-*"}}))
	scoped := c.as("k")
	scoped.ok("PUT /v1/boards/race-1", "{}")
	for _, route := range gw.Routes() {
		for _, name := range []string{"cup", "absent", "%63up", "Race-1", "race-1%2F..%2Fcup"} {
			if strings.Contains(route, ":board") {
				scoped.refused(fault.Forbidden, "race-*", fill(route, name), "")
			}
		}
	}
	scoped.refused(fault.Forbidden, "race-*", "GET /v1/cluster?board=cup", "")
	scoped.refused(fault.Forbidden, "race-*", "GET /v1/doctor?verify=cup", "")
	scoped.refused(fault.Forbidden, "race-*", "POST /v1/boards/race-1/combine", `{"sources":[{"board":"cup"}]}`)
	scoped.refused(fault.Forbidden, "every board", "DELETE /v1/players/ada", "")
	if page := decode[api.Boards](scoped.ok("GET /v1/boards?limit=1", "").body); len(page.Boards) != 1 || page.Boards[0].Name != "race-1" || page.NextCursor != "" {
		t.Errorf("the key sees %+v", page)
	}
}

func TestKeyKeepsToItsRegions(t *testing.T) {
	c, _ := start(t, withKeys(config.Key{Key: "k", Role: config.Write, Regions: []string{"eu"}}))
	c = c.as("k")
	c.ok("POST "+cup+"/scores", `{"player":"ada","region":"EU","score":1}`)
	c.refused(fault.Forbidden, "region", "POST "+cup+"/scores", `{"player":"bo","region":"NA","score":1}`)
	mixed := decode[api.BatchResult](c.send("POST "+cup+"/scores/batch", `{"scores":[{"player":"bo","region":"na","score":1},`+ada+`]}`).body)
	if mixed.Failed != 1 || mixed.Results[0].Error.Code != fault.Forbidden {
		t.Errorf("got %+v", mixed)
	}
	c.refused(fault.PlayerNotFound, "bo", "GET "+cup+"/players/bo", "")
	c.ok("GET "+cup+"/top?region=na", "")
}

func TestKeyKeepsToItsRate(t *testing.T) {
	c, _ := start(t, withKeys(config.Key{Key: "k", Role: config.Write, Rate: 2}))
	began, served := time.Now(), 0
	for range 30 {
		a := c.as("k").send("POST "+cup+"/scores", `{"player":"ada","region":"eu","score":1,"op":"incr"}`)
		if a.status == http.StatusOK {
			served++
		} else if err := a.is(fault.RateLimited, "nothing was applied"); err != nil {
			t.Fatal(err)
		}
	}
	if allowed := 2 + 2*time.Since(began).Seconds(); served < 2 || float64(served) > allowed {
		t.Errorf("%d were served where the rate allows %.1f", served, allowed)
	}
	if stored := decode[struct{ Score int }](c.ok("GET "+cup+"/players/ada", "").body); stored.Score != served {
		t.Errorf("%d were served, and %d applied", served, stored.Score)
	}
	eventually(t, "the key is served again", func() bool { return c.as("k").send("GET "+cup, "").status == http.StatusOK })
}

func TestOpenGatewayRefusesForeignPages(t *testing.T) {
	c, gw := start(t, noKeys, func(cfg *config.Config) { cfg.CORSOrigins = []string{"*", "https://game.example"} })
	c = c.as("")
	for _, foreign := range [][]string{
		{"Host", "other.example"}, {"Host", "localhost.other.example"}, {"Host", "127.0.0.1.other.example"}, {"Host", "other.example", "Origin", "https://game.example"},
		{"Origin", "https://other.example"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:1"},
		{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"},
	} {
		for _, route := range gw.Routes() {
			if needs(route) > 0 {
				c.refused(fault.Forbidden, "without keys", fill(route, "cup"), ada, foreign...)
			}
		}
	}
	c.refused(fault.PlayerNotFound, "ada", "GET "+cup+"/players/ada", "")
	for _, own := range [][]string{
		{}, {"Host", "LOCALHOST:1"}, {"Host", "[::1]:1"}, {"Origin", c.url, "Sec-Fetch-Site", "same-origin"}, {"Sec-Fetch-Site", "none"},
		{"Origin", "https://game.example", "Sec-Fetch-Site", "cross-site"},
	} {
		c.ok("POST "+cup+"/scores", ada, own...)
	}
}

// exposed is a loopback listener that claims another address.
type exposed struct {
	net.Listener
	ip string
}

func (l exposed) Addr() net.Addr { return &net.TCPAddr{IP: net.ParseIP(l.ip), Port: 1} }

func TestOpenGatewayListensOnlyOnLoopback(t *testing.T) {
	for _, ip := range []string{"0.0.0.0", "::", "192.0.2.1"} {
		cfg := rig.Config(t)
		noKeys(&cfg)
		listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
		if err := must(gateway.New(t.Context(), cfg, gateway.Options{})).Serve(t.Context(), exposed{listener, ip}); err == nil || !strings.Contains(err.Error(), "RANKGATE_ADMIN_KEY") {
			t.Errorf("on %s got %v", ip, err)
		}
	}
}

func TestCORS(t *testing.T) {
	const origin = "https://game.example"
	for _, listed := range [][]string{nil, {"https://other.example"}, {origin}, {"*"}} {
		c, _ := start(t, func(cfg *config.Config) { cfg.CORSOrigins = listed })
		want := ""
		if slices.Contains(listed, origin) || slices.Contains(listed, "*") {
			want = origin
		}
		preflight := c.as("").send("OPTIONS "+cup+"/scores", "", "Origin", origin, "Access-Control-Request-Method", "POST")
		if granted := preflight.status == http.StatusNoContent && strings.Contains(preflight.header.Get("Access-Control-Allow-Methods"), "POST") &&
			strings.Contains(preflight.header.Get("Access-Control-Allow-Headers"), "Authorization"); granted != (want != "") {
			t.Errorf("with %q the preflight got %+v", listed, preflight)
		}
		for _, a := range []answer{preflight, c.ok("GET "+cup+"/top", "", "Origin", origin), c.as("").send("GET "+cup, "", "Origin", origin), c.send("GET /none", "", "Origin", origin)} {
			if a.header.Get("Access-Control-Allow-Origin") != want || slices.Contains(a.header["Vary"], "Origin") != (listed != nil) {
				t.Errorf("with %q got %+v", listed, a)
			}
		}
	}
}

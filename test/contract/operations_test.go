package contract

import (
	"bytes"
	"context"
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/gateway"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/test/rig"
)

const patience = 20 * time.Second

// TestOperations plays a board's life, then checks that it has met every
// documented success and query parameter.
func TestOperations(t *testing.T) {
	webhooks := make(chan []byte, 16)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil {
			webhooks <- body
		}
	}))
	t.Cleanup(receiver.Close)
	cfg := rig.Config(t)
	cfg.Webhook = config.Webhook{URL: receiver.URL, Secret: "whsec_" + base64.StdEncoding.EncodeToString(make([]byte, 32))}
	cfg.Cache.TTL = time.Minute // An ETag must outlast a slow machine.
	c := newCaller(t, rig.Start(t, cfg, gateway.Options{}).URL)

	boards(c)
	writes(c)
	reads(c)
	seasons(c, webhooks)
	moderation(c)
	service(c)

	for route, operation := range operations(c.doc) {
		for status := range operation.Responses.Map() {
			if status < "400" && !c.seen[operation.OperationID+" "+status] {
				t.Errorf("%s never answered %s", route, status)
			}
		}
		for _, name := range queryNames(operation) {
			if !c.seen[operation.OperationID+" "+name] {
				t.Errorf("%s was never sent %s", route, name)
			}
		}
	}
}

func queryNames(operation *openapi3.Operation) (names []string) {
	for _, parameter := range operation.Parameters {
		if parameter.Value.In == openapi3.ParameterInQuery {
			names = append(names, parameter.Value.Name)
		}
	}
	slices.Sort(names)
	return names
}

const cup = "/v1/boards/cup"

func boards(c caller) {
	c.ok(201, "PUT "+cup+` {"regions":["EU","na"],"order":"desc","op":"best","ties":"shared","decimals":2,
		"subscores":["asc"],"min_score":-5,"max_score":"1000.5","timezone":"Europe/Berlin","grace":"0s","keep":5,
		"max_size":1000,"inactive_after":"30d","partitions":4,
		"periods":[{"name":"round","manual":true},"all","daily",{"name":"friday","cron":"0 18 * * FRI"},
			{"name":"launch","start":"2020-01-01T00:00:00Z","end":"2100-01-01T00:00:00Z"}],
		"rewards":{"top":2,"pool":1001,"split":"by_score","tiers":[{"to_rank":1,"reward":{"trophy":"gold"}}]}}`)
	c.ok(200, "PUT "+cup+"?score_format=string "+string(c.ok(200, "GET "+cup+"?score_format=string").body))
	c.ok(201, "PUT /v1/boards/plain {}")
	c.ok(201, "PUT /v1/boards/doomed")
	page := decode[api.Boards](c.t, c.ok(200, "GET /v1/boards?limit=1").body)
	c.ok(200, "GET /v1/boards?cursor="+url.QueryEscape(page.NextCursor))
	c.ok(204, "DELETE /v1/boards/doomed")

	c.refused(fault.InvalidBoard, `PUT /v1/boards/bad {"decimals":10}`)
	c.refused(fault.InvalidRequest, `PUT /v1/boards/bad {"colour":"red"}`)
	c.refused(fault.BoardConflict, `PUT /v1/boards/plain {"order":"asc"}`)
}

func writes(c caller) {
	const full = `{"player":"ada","region":"eu","score":120.25,"subscores":[3],"op":"set","metadata":{"car":"red"},"id":"m1"}`
	c.ok(200, "POST "+cup+"/scores?rank=true "+full)
	correction := strings.Replace(full, "m1", "fix", 1)
	c.ok(200, "POST "+cup+"/scores?calendar=all "+correction)
	c.ok(200, "POST "+cup+`/scores/batch?calendar=all {"scores":[`+correction+"]}")
	c.ok(200, "POST "+cup+"/scores?score_format=string "+full)
	c.with("Idempotency-Key", "m2").ok(200, "POST "+cup+`/scores {"player":7,"region":"na","score":"5e1","subscores":[0]}`)
	c.ok(200, "POST "+cup+`/scores/batch?rank=true&score_format=string {"scores":[
		{"player":"red/fox","region":"eu","score":0,"subscores":[1],"metadata":[1]},
		{"player":"bo","region":"na","score":90,"subscores":[1],"at":"2021-01-01T00:00:00Z"},
		{"player":"cy","region":"mars","score":1,"subscores":[1]}]}`)

	const plain = "POST /v1/boards/plain/scores "
	c.ok(200, plain+`{"player":"max","score":9223372036854775807}`)
	c.refused(fault.ScoreOverflow, plain+`{"player":"max","score":1,"op":"incr"}`)
	c.refused(fault.InvalidScore, plain+`{"player":"ada","score":1.5}`)
	c.refused(fault.UnknownRegion, plain+`{"player":"ada","score":1,"region":"mars"}`)
	c.refused(fault.BodyTooLarge, plain+strings.Repeat(" ", api.MaxBody)+"{}")
	c.refused(fault.IDConflict, "POST "+cup+"/scores "+strings.Replace(full, "120", "121", 1))
	c.refused(fault.ScoreOutOfRange, "POST "+cup+`/scores {"player":"ada","region":"eu","score":-6,"subscores":[0]}`)
	c.refused(fault.LimitExceeded, "POST "+cup+`/scores/batch {"scores":[`+strings.Repeat(full+",", api.MaxBatch)+full+"]}")
}

func reads(c caller) {
	// Each read is made with no options, with all the common ones, and of an empty period.
	for _, query := range []string{"", "period=round&ago=0&region=eu&score_format=string", "period=daily&ago=1"} {
		c.ok(200, "GET "+cup+"/top?"+query)
		c.ok(200, "GET "+cup+"/stats?"+query)
		c.ok(200, "GET "+cup+"/rank?score=60&subscores=1&before=1&after=1&"+query)
		c.ok(200, "POST "+cup+"/lookup?"+query+` {"players":["ada",7,"nobody"]}`)
		c.ok(200, "GET "+cup+"/export?format=csv&"+query)
		c.fits("Page", c.ok(200, "GET "+cup+"/live?limit=2&offset=0&min_score=-1&max_score=500&"+query).body)
		for line := range bytes.Lines(c.ok(200, "GET "+cup+"/export?format=jsonl&"+query).body) {
			c.fits("ExportLine", line)
		}
		if !strings.Contains(query, "daily") {
			c.ok(200, "GET "+cup+"/players/ada?"+query)
			c.ok(200, "GET "+cup+"/players/red%2Ffox/around?before=1&after=1&"+query)
		}
	}
	page := decode[api.Page](c.t, c.ok(200, "GET "+cup+"/top?limit=1&offset=1&min_score=-1&max_score=999.5").body)
	c.ok(200, "GET "+cup+"/top?cursor="+url.QueryEscape(page.NextCursor))
	for _, cached := range []string{"/top", "/stats"} {
		c.with("If-None-Match", c.ok(200, "GET "+cup+cached).header.Get("ETag")).ok(304, "GET "+cup+cached)
		c.ok(200, "GET "+cup+cached+"?fresh=true")
	}

	c.refused(fault.InvalidCursor, "GET "+cup+"/top?cursor=!")
	c.refused(fault.LimitExceeded, "GET "+cup+"/top?limit=1001")
	c.refused(fault.PeriodNotFound, "GET "+cup+"/top?period=monthly")
	c.refused(fault.PlayerNotFound, "GET "+cup+"/players/nobody")
	c.refused(fault.PlayerNotFound, "GET "+cup+"/players/nobody/around")
}

func seasons(c caller, webhooks <-chan []byte) {
	c.refused(fault.Conflict, "POST "+cup+"/periods/round/webhook")
	c.ok(200, "POST "+cup+"/periods/round/close?score_format=string")
	select {
	case event := <-webhooks:
		c.fits("Event", event)
	case <-time.After(patience):
		c.t.Fatal("no webhook came")
	}
	c.ok(200, "GET "+cup+"/periods/round.1")
	c.ok(200, "GET "+cup+"/periods/round?ago=1&score_format=string")
	c.ok(202, "POST "+cup+"/periods/round/webhook?ago=1")
	c.ok(200, "GET "+cup+"/periods?score_format=string")
	page := decode[api.Periods](c.t, c.ok(200, "GET "+cup+"/periods?calendar=round&limit=1").body)
	c.ok(200, "GET "+cup+"/periods?calendar=round&cursor="+url.QueryEscape(page.NextCursor))
	c.refused(fault.PeriodNotFound, "GET "+cup+"/periods/round.9")

	c.ok(201, `PUT /v1/boards/today {"periods":["daily"]}`)
	c.refused(fault.PeriodClosed, `POST /v1/boards/today/scores {"player":"ada","score":1,"at":"2021-01-01T00:00:00Z"}`)

	c.ok(201, "PUT /v1/boards/copy {}")
	c.ok(200, `POST /v1/boards/copy/combine?period=all {"aggregate":"max","mode":"union",
		"sources":[{"board":"plain","period":"all","weight":1}]}`)
}

func moderation(c caller) {
	for _, player := range []string{"bo", "red%2Ffox"} {
		c.ok(204, "PUT "+cup+"/bans/"+player)
	}
	c.refused(fault.PlayerBanned, "POST "+cup+`/scores {"player":"bo","region":"na","score":1,"subscores":[0]}`)
	page := decode[api.Bans](c.t, c.ok(200, "GET "+cup+"/bans?limit=1").body)
	c.ok(200, "GET "+cup+"/bans?cursor="+url.QueryEscape(page.NextCursor))
	c.ok(200, "GET "+cup+"/bans/bo")
	c.ok(204, "DELETE "+cup+"/bans/bo")

	c.ok(204, "DELETE "+cup+"/players/7?period=launch&ago=0")
	c.ok(204, "DELETE "+cup+"/players/7")
	c.refused(fault.PlayerNotFound, "DELETE "+cup+"/players/7")

	c.ok(204, "DELETE /v1/players/ada")
	if winners := decode[api.Period](c.t, c.ok(200, "GET "+cup+"/periods/round.1").body).Winners; len(winners) == 0 || !winners[0].Erased {
		c.t.Errorf("no erased winner was held to the document: %+v", winners)
	}
}

func service(c caller) {
	for _, path := range []string{"/v1/access", "/v1/cluster", "/v1/cluster?board=cup", "/v1/doctor", "/v1/doctor?verify=cup", "/metrics"} {
		c.ok(200, "GET "+path)
	}
	c.refused(fault.BoardNotFound, "GET /v1/cluster?board=nowhere")
	c.refused(fault.BoardNotFound, "GET /v1/doctor?verify=nowhere")
	c = c.as("")
	c.ok(200, "GET /healthz")
	c.ok(200, "GET /readyz")
	if !bytes.Equal(c.ok(200, "GET /openapi.yaml").body, api.OpenAPI) {
		c.t.Error("the gateway serves another document")
	}
}

// TestRefusals tries on every operation the refusals that they all share.
func TestRefusals(t *testing.T) {
	const readKey, slowKey = "contract-test-read-key", "contract-test-slow-key"
	cfg := rig.Config(t)
	cfg.Keys = append(cfg.Keys,
		config.Key{Name: "read", Key: readKey, Role: config.Read, Boards: []string{"no*"}},
		config.Key{Name: "slow", Key: slowKey, Role: config.Admin, Rate: 0.001})
	c := newCaller(t, rig.Start(t, cfg, gateway.Options{}).URL)
	c.ok(201, "PUT /v1/boards/real {}")
	c.as(readKey).ok(200, "GET /v1/access")
	c.as(slowKey).ok(200, "GET /v1/access")

	bodies := map[string]string{
		"submitScore":   `{"player":"ada","score":1}`,
		"submitBatch":   `{"scores":[{"player":"ada","score":1}]}`,
		"lookupPlayers": `{"players":["ada"]}`,
		"combineBoards": `{"sources":[{"board":"real"}]}`,
	}
	for route, operation := range operations(c.doc) {
		if operation.Security != nil {
			continue
		}
		on := func(board string) string {
			return strings.NewReplacer("{board}", board, "{player}", "ada", "{period}", "all").Replace(route)
		}
		c.as("unknown").refused(fault.Unauthorized, on("real"))
		c.as(slowKey).refused(fault.RateLimited, on("real"))
		// The refusal of an unknown parameter lists the known ones.
		message := c.refused(fault.InvalidRequest, on("real")+"?colour=red")
		_, known, _ := strings.Cut(message, "takes ")
		if want := queryNames(operation); len(want) > 0 && !slices.Equal(slices.Sorted(strings.SplitSeq(known, ", ")), want) {
			t.Errorf("%s documents %q, but says: %s", route, want, message)
		}
		if !strings.Contains(operation.Description, "`read` role") && !strings.Contains(operation.Description, "any key") {
			c.as(readKey).refused(fault.Forbidden, on("nowhere"))
		}
		if strings.Contains(route, "{board}") {
			c.as(readKey).refused(fault.Forbidden, on("real"))
		}
		if strings.Contains(route, "{board}") && operation.Responses.Status(http.StatusNotFound) != nil {
			c.refused(fault.BoardNotFound, on("nowhere")+" "+bodies[operation.OperationID])
		}
	}
}

func TestExpiredPeriod(t *testing.T) {
	c := newCaller(t, rig.Start(t, rig.Config(t), gateway.Options{}).URL)
	c.ok(201, "PUT "+cup+` {"periods":[{"name":"round","manual":true}],"grace":"0s","keep":0}`)
	c.ok(200, "POST "+cup+`/scores {"player":"ada","score":1}`)
	c.ok(200, "POST "+cup+"/periods/round/close")
	for start := time.Now(); !decode[api.Period](t, c.ok(200, "GET "+cup+"/periods/round.1").body).Expired; {
		if time.Since(start) > patience {
			t.Fatal("the period did not expire")
		}
		time.Sleep(50 * time.Millisecond)
	}
	for _, read := range []string{"top?", "live?", "stats?", "export?", "rank?score=1&", "players/ada?", "players/ada/around?"} {
		c.refused(fault.PeriodExpired, "GET "+cup+"/"+read+"period=round.1")
	}
}

func TestRedisIsUnreachable(t *testing.T) {
	cfg := rig.Config(t)
	cfg.Limits.RequestTimeout = 200 * time.Millisecond
	refuse := func(context.Context, string, string) (net.Conn, error) { return nil, syscall.ECONNREFUSED }
	c := newCaller(t, rig.Start(t, cfg, gateway.Options{Dial: refuse}).URL)
	c.ok(200, "GET /healthz")
	c.refused(fault.Unavailable, "GET /readyz")
	c.refused(fault.Unavailable, "GET "+cup+"/top")
	c.refused(fault.NotApplied, "POST "+cup+`/scores {"player":"ada","score":1}`)
}

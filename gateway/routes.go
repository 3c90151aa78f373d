package gateway

import (
	"context"
	"log/slog"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/gateway/console"
)

// route is one operation of the API.
type route struct {
	method, path string
	needs        role
	handle       func(*Gateway, *request) error
	// params lists the query parameters it takes, separated by spaces.
	params string
	pace   pace
}

// pace is how long a route may take.
type pace int

const (
	// brief requests end by the request timeout, even if the caller leaves.
	brief pace = iota
	// long requests run until they are done or the caller leaves.
	long
	// endless requests are long ones that cost little, so many may be open.
	endless
)

const (
	inPeriod = "period ago score_format "
	inRegion = inPeriod + "region "
	inSpan   = inRegion + "limit offset min_score max_score "
	paged    = "limit cursor "
)

func routes() []route {
	const (
		get, put, post, del = http.MethodGet, http.MethodPut, http.MethodPost, http.MethodDelete
		b                   = "/v1/boards/:board"
	)
	return []route{
		{get, "/v1/boards", reader, (*Gateway).listBoards, paged, brief},
		{put, b, admin, (*Gateway).putBoard, "score_format", brief},
		{get, b, reader, (*Gateway).getBoard, "score_format", brief},
		{del, b, admin, bodiless((*Gateway).deleteBoard), "", brief},

		{post, b + "/scores", writer, (*Gateway).postScore, "rank calendar score_format", brief},
		{post, b + "/scores/batch", writer, (*Gateway).postBatch, "rank calendar score_format", brief},

		{get, b + "/top", reader, (*Gateway).top, inSpan + "cursor fresh", brief},
		{get, b + "/live", reader, (*Gateway).live, inSpan, endless},
		{get, b + "/stats", reader, (*Gateway).stats, inRegion + "fresh", brief},
		{get, b + "/players/:player", reader, (*Gateway).player, inRegion, brief},
		{get, b + "/players/:player/around", reader, (*Gateway).around, inRegion + "before after", brief},
		{post, b + "/lookup", reader, (*Gateway).lookup, inRegion, brief},
		{get, b + "/rank", reader, (*Gateway).rankOfScore, inRegion + "score subscores before after", brief},
		{get, b + "/export", reader, (*Gateway).export, inRegion + "format", long},

		{get, b + "/periods", reader, (*Gateway).listPeriods, paged + "calendar score_format", brief},
		{get, b + "/periods/:period", reader, (*Gateway).getPeriod, "ago score_format", brief},
		{post, b + "/periods/:period/close", admin, bodiless((*Gateway).closePeriod), "score_format", brief},
		{post, b + "/periods/:period/webhook", admin, bodiless((*Gateway).resendWebhook), "ago", brief},
		{post, b + "/combine", admin, (*Gateway).combine, "period", long},

		{del, b + "/players/:player", admin, bodiless((*Gateway).removePlayer), "period ago", brief},
		{get, b + "/bans", reader, (*Gateway).listBans, paged, brief},
		{get, b + "/bans/:player", reader, (*Gateway).getBan, "", brief},
		{put, b + "/bans/:player", admin, bodiless((*Gateway).ban), "", brief},
		{del, b + "/bans/:player", admin, bodiless((*Gateway).unban), "", brief},
		{del, "/v1/players/:player", admin, bodiless((*Gateway).erasePlayer), "", long},

		{get, "/v1/access", reader, (*Gateway).describeAccess, "", brief},
		{get, "/v1/cluster", admin, (*Gateway).cluster, "board", brief},
		{get, "/v1/doctor", admin, (*Gateway).doctor, "verify", long},
		{get, "/metrics", reader, (*Gateway).serveMetrics, "", brief},
		{get, "/healthz", anyone, (*Gateway).healthy, "", brief},
		{get, "/readyz", anyone, (*Gateway).ready, "", brief},
	}
}

// bodiless refuses fields that would otherwise go unheeded, such as {"period":"daily"} on a removal.
func bodiless(handle func(*Gateway, *request) error) func(*Gateway, *request) error {
	return func(g *Gateway, r *request) error {
		if err := r.decode(&struct{}{}); err != nil {
			return err
		}
		return handle(g, r)
	}
}

func init() { gin.SetMode(gin.ReleaseMode) }

func (g *Gateway) newEngine() *gin.Engine {
	engine := gin.New()
	// Route on the path as sent, or a player "a/around" would reach another route.
	// Gin's own unescaping would turn "+" into a space.
	engine.UseEscapedPath, engine.UnescapePathValues = true, false
	engine.RedirectTrailingSlash, engine.HandleMethodNotAllowed, engine.ForwardedByClientIP = false, true, false
	reads := []string{http.MethodGet, http.MethodHead}
	for _, r := range routes() {
		if r.method == http.MethodGet && r.pace == brief {
			engine.Match(reads, r.path, g.handler(r))
		} else {
			engine.Handle(r.method, r.path, g.handler(r))
		}
	}
	page := gin.WrapH(console.Handler())
	engine.Match(reads, "/", page)
	engine.Match(reads, "/console/*file", page)
	engine.Match(reads, "/openapi.yaml", func(c *gin.Context) { c.Data(http.StatusOK, "application/yaml", api.OpenAPI) })
	engine.NoRoute(func(c *gin.Context) {
		g.allowOrigin(c)
		g.fail(&request{c: c}, fault.New(fault.NotFound, "there is no route %.200q; /openapi.yaml lists them. Percent-encode a player id that holds a slash", c.Request.URL.EscapedPath()))
	})
	engine.NoMethod(func(c *gin.Context) {
		if !g.preflight(c) {
			g.fail(&request{c: c}, fault.New(fault.MethodNotAllowed, "this path takes %s, not %.20s", c.Writer.Header().Get("Allow"), c.Request.Method))
		}
	})
	return engine
}

// handler wraps a route in what every request goes through.
func (g *Gateway) handler(rt route) gin.HandlerFunc {
	params, latency := strings.Fields(rt.params), g.metrics.latency.WithLabelValues(rt.method+" "+rt.path)
	writes := rt.method != http.MethodGet && rt.needs > reader
	operational := !strings.HasPrefix(rt.path, "/v1/") || slices.Contains([]string{"/v1/access", "/v1/cluster", "/v1/doctor"}, rt.path)
	traced := g.logger.Enabled(context.Background(), slog.LevelDebug)
	return func(c *gin.Context) {
		began := time.Now()
		r := &request{g: g, c: c, writes: writes, pace: rt.pace, began: began}
		defer g.finish(r)
		err := r.admit(rt.needs, params, operational)
		if err == nil {
			err = rt.handle(g, r)
		}
		if err != nil {
			g.fail(r, err)
		}
		if rt.pace != endless {
			latency.Observe(time.Since(began).Seconds())
		}
		if traced {
			g.logger.Debug("request", "method", rt.method, "route", rt.path, "board", r.board, "status", c.Writer.Status(), "took", time.Since(began))
		}
	}
}

// finish frees what a request holds, and turns a panic into an answer.
func (g *Gateway) finish(r *request) {
	r.release()
	if cause := recover(); cause == http.ErrAbortHandler { //nolint:errorlint // net/http compares it so
		panic(cause)
	} else if cause != nil {
		g.logger.Error("panic", "route", r.c.FullPath(), "cause", cause, "stack", string(debug.Stack()))
		g.fail(r, errInternal)
	}
}

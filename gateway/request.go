package gateway

import (
	"context"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/gateway/front"
	"github.com/rankgate/rankgate/shard"
)

// request is one call of a route, checked and taken apart.
type request struct {
	g      *Gateway
	c      *gin.Context
	writes bool
	pace   pace
	began  time.Time

	key                   *key
	board, player, period string
	query                 url.Values
	body                  []byte
	// quoted is true if scores are to be written as strings.
	quoted bool
	// invalid is the first parameter found wrong.
	invalid error

	held
	ctx    context.Context //nolint:containedctx // made only if the request needs it
	cancel context.CancelFunc
}

// admit runs the checks that come before any work, cheapest first.
func (r *request) admit(needs role, params []string, operational bool) (err error) {
	g := r.g
	if r.key, err = g.authenticate(r.c, needs); err != nil {
		return err
	}
	if err := r.readPath(); err != nil {
		return err
	}
	if err := r.readQuery(params); err != nil {
		return err
	}
	if !operational && !g.prepared.Load() {
		return g.notReady()
	}
	// Only routes behind a key take a body, so a stranger cannot hold the budget for them.
	if request := r.c.Request; request.ContentLength != 0 && request.Method != http.MethodGet && request.Method != http.MethodHead {
		if err := r.readBody(); err != nil {
			return err
		}
	}
	if r.pace != brief {
		ctx, cancel := front.Watch(r.c.Request)
		detach := context.AfterFunc(g.stopping, cancel)
		r.ctx, r.cancel = ctx, func() { detach(); cancel() }
	} else if operational {
		return nil
	}
	return r.enter()
}

func (r *request) readPath() error {
	for _, param := range r.c.Params {
		// The server has already refused a path that cannot be unescaped.
		value, _ := url.PathUnescape(param.Value)
		switch param.Key {
		case "board":
			if r.board = value; !r.key.covers(value) {
				return r.key.outOfScope(value)
			}
		case "period":
			r.period = value
		case "player":
			if r.player = value; board.CheckPlayer(value) != nil {
				return board.CheckPlayer(value)
			}
		}
	}
	return nil
}

func (r *request) readQuery(allowed []string) (err error) {
	raw := r.c.Request.URL.RawQuery
	if raw == "" {
		return nil
	}
	if r.query, err = url.ParseQuery(raw); err != nil {
		return invalid("the query string is malformed: %v", err)
	}
	for name, values := range r.query {
		switch {
		case !slices.Contains(allowed, name):
			return invalid("%.60q is not a query parameter of this route, which takes %s", name, orNone(allowed))
		case len(values) > 1:
			return invalid("%s: is given %d times; give it once", name, len(values))
		}
	}
	r.quoted = r.choice("score_format", "number", "string") == "string"
	if period := r.query.Get("period"); period != "" {
		r.period = period
	}
	return r.invalid
}

func orNone(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(names, ", ")
}

func invalid(format string, args ...any) error {
	return fault.New(fault.InvalidRequest, format, args...)
}

func (r *request) refuse(err error) {
	if r.invalid == nil {
		r.invalid = err
	}
}

// number reads an integer parameter. A bad one is noted in r.invalid.
func (r *request) number(name string, otherwise, low, high int) int {
	if !r.query.Has(name) {
		return otherwise
	}
	text := r.query.Get(name)
	value, err := strconv.Atoi(text)
	if value > high {
		r.refuse(fault.New(fault.LimitExceeded, "%s: %.30s is more than the limit of %d", name, text, high))
	} else if err != nil || value < low {
		r.refuse(invalid("%s: %.30q must be a whole number from %d to %d", name, text, low, high))
	}
	return min(max(value, low), high)
}

// choice reads a parameter that defaults to the first option. A bad one is noted in r.invalid.
func (r *request) choice(name string, options ...string) string {
	if !r.query.Has(name) {
		return options[0]
	}
	value := r.query.Get(name)
	if !slices.Contains(options, value) {
		r.refuse(invalid("%s: %.30q is not one of %s", name, value, strings.Join(options, ", ")))
	}
	return value
}

func (r *request) flag(name string) bool { return r.choice(name, "false", "true") == "true" }

func (r *request) offset() int { return r.number("offset", 0, 0, math.MaxInt64/2) }

// context is made on first use for a brief request, so that an answer from the cache starts no timer.
func (r *request) context() context.Context {
	if r.ctx == nil {
		// It outlasts a caller who hangs up, and must not leave a batch half sent.
		r.ctx = r.g.deadlines.after(r.g.holdTime())
	}
	return r.ctx
}

func (r *request) allowWrite(until time.Time) {
	_ = http.NewResponseController(r.c.Writer).SetWriteDeadline(until) // fails only on a closed connection
}

// using calls use with the request's board, at a version that Redis accepts.
func (r *request) using(use func(*board.Board) error) error {
	if r.invalid != nil {
		return r.invalid
	}
	// The store bounds each call itself, and the board is nearly always cached.
	return r.g.store.Using(context.Background(), r.board, use)
}

// usingLatest is using for an answer that no partition would check.
func (r *request) usingLatest(use func(*board.Board) error) error {
	if r.invalid != nil {
		return r.invalid
	}
	return r.g.store.UsingLatest(r.context(), r.board, use)
}

// scope is the entries that a read concerns.
type scope struct {
	shard.Dataset
	period *board.Period
	region int
}

// reading calls read with the period and region that the request names.
func (r *request) reading(read func(scope) error) error {
	ago := r.number("ago", 0, 0, board.MaxAgo)
	return r.using(func(b *board.Board) (err error) {
		s := scope{region: board.AllRegions}
		if s.period, err = b.ReadablePeriod(r.period, ago, r.g.now()); err != nil {
			return err
		}
		if s.Dataset = shard.DatasetOf(b, s.period.ID); r.query.Has("region") {
			if s.region, err = b.Region(r.query.Get("region")); err != nil {
				return err
			}
		}
		return read(s)
	})
}

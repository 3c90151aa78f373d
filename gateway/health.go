package gateway

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/gateway/api"
)

func (g *Gateway) healthy(r *request) error {
	return r.sendJSON(http.StatusOK, api.Health{Status: "ok"})
}

// ready holds while any shard can be reached. A failed shard fails on every
// gateway alike, so taking them all out of rotation would stop the others too.
func (g *Gateway) ready(r *request) error {
	if !g.prepared.Load() || g.stopping.Err() != nil || g.store.Reachable() != nil {
		return g.notReady()
	}
	if g.store.Ready() != nil {
		return r.sendJSON(http.StatusOK, api.Health{Status: "degraded"})
	}
	return g.healthy(r)
}

func (g *Gateway) notReady() error {
	return fault.From(cmp.Or(g.store.Ready(), errors.New("the gateway is starting or stopping; if this lasts, its log says why")), fault.Unavailable)
}

package gateway

import (
	"cmp"
	"crypto/sha256"
	"math"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"
	"golang.org/x/time/rate"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/gateway/api"
)

// role is what a route needs and what a key has. Each includes those before it.
type role int

const (
	anyone role = iota
	reader
	writer
	admin
)

var roleNames = []config.Role{reader: config.Read, writer: config.Write, admin: config.Admin}

type key struct {
	config.Key
	role    role
	limiter *rate.Limiter
}

// everything is the caller of a gateway that has no keys.
var everything = &key{role: admin}

// keyring finds keys by their hash, so the time it takes tells nothing of them.
type keyring map[[sha256.Size]byte]*key

func newKeyring(keys []config.Key) keyring {
	ring := keyring{}
	for _, given := range keys {
		k := &key{Key: given, role: role(slices.Index(roleNames, given.Role))}
		if given.Rate > 0 {
			k.limiter = rate.NewLimiter(rate.Limit(given.Rate), int(math.Ceil(given.Rate)))
		}
		ring[sha256.Sum256([]byte(given.Key))] = k
	}
	return ring
}

func (ring keyring) open() bool { return len(ring) == 0 }

func (g *Gateway) authenticate(c *gin.Context, needs role) (*key, error) {
	listed := g.allowOrigin(c)
	if needs == anyone {
		return everything, nil
	}
	if g.keys.open() {
		return everything, refuseForeign(c.Request, listed)
	}
	scheme, token, _ := strings.Cut(header(c.Request, "Authorization"), " ")
	k := g.keys[sha256.Sum256([]byte(strings.TrimSpace(token)))]
	switch {
	case !strings.EqualFold(scheme, "Bearer"):
		return nil, fault.New(fault.Unauthorized, `this gateway needs a key: send the header "Authorization: Bearer KEY"`)
	case k == nil:
		return nil, fault.New(fault.Unauthorized, "the key in the Authorization header is not one of this gateway's keys")
	case k.role < needs:
		return nil, fault.New(fault.Forbidden, "this needs a key with the %s role, and yours has %s", roleNames[needs], k.Role)
	case k.limiter != nil && !k.limiter.Allow():
		return nil, fault.New(fault.RateLimited, "this key may make %g requests a second; nothing was applied", k.Rate)
	}
	return k, nil
}

// header is Header.Get for a name that is already canonical.
func header(request *http.Request, name string) string {
	if values := request.Header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// refuseForeign keeps web pages away from a gateway that has no keys: those
// of another site, and those that have pointed their own name at loopback.
func refuseForeign(request *http.Request, originListed bool) error {
	if !config.Loopback((&url.URL{Host: request.Host}).Hostname()) {
		return fault.New(fault.Forbidden, "a gateway without keys answers only to localhost, not to Host %.80q; set RANKGATE_ADMIN_KEY to serve other names", request.Host)
	}
	origin, site := header(request, "Origin"), cmp.Or(header(request, "Sec-Fetch-Site"), "none")
	if !originListed && (origin != "" && origin != "http://"+request.Host || site != "none" && site != "same-origin") {
		return fault.New(fault.Forbidden, "a gateway without keys refuses requests from other sites' pages; list the origin in cors_origins")
	}
	return nil
}

// allowOrigin adds the CORS headers for a listed origin, and reports whether it is one.
func (g *Gateway) allowOrigin(c *gin.Context) bool {
	origins := g.cfg.CORSOrigins
	if len(origins) == 0 {
		return false
	}
	c.Writer.Header().Add("Vary", "Origin")
	origin := header(c.Request, "Origin")
	// Without keys, "*" would hand the gateway to every page on the web.
	if origin == "" || !slices.Contains(origins, origin) && (g.keys.open() || !slices.Contains(origins, "*")) {
		return false
	}
	c.Header("Access-Control-Allow-Origin", origin)
	c.Header("Access-Control-Expose-Headers", "ETag, Retry-After, "+api.TotalHeader+", "+api.PeriodHeader)
	return true
}

// preflight answers a browser's question about a listed origin, and reports whether this was one.
func (g *Gateway) preflight(c *gin.Context) bool {
	if !g.allowOrigin(c) || c.Request.Method != http.MethodOptions {
		return false
	}
	c.Header("Access-Control-Allow-Methods", c.Writer.Header().Get("Allow"))
	c.Header("Access-Control-Allow-Headers", "Authorization, Content-Type, Idempotency-Key, If-None-Match")
	c.Header("Access-Control-Max-Age", "600")
	c.AbortWithStatus(http.StatusNoContent)
	return true
}

func (k *key) covers(board string) bool {
	return len(k.Boards) == 0 || slices.ContainsFunc(k.Boards, func(pattern string) bool {
		matched, _ := path.Match(pattern, board) // config has checked the pattern
		return matched
	})
}

func (k *key) outOfScope(board string) error {
	return fault.New(fault.Forbidden, "this key is for boards matching %s, not %.130q", strings.Join(k.Boards, ", "), board)
}

func (k *key) mayWrite(region string) error {
	if len(k.Regions) > 0 && !slices.Contains(k.Regions, region) {
		return fault.New(fault.Forbidden, "region: this key may write to %s, not %s", strings.Join(k.Regions, ", "), region)
	}
	return nil
}

func (g *Gateway) describeAccess(r *request) error {
	return r.sendJSON(http.StatusOK, api.Access{
		Role: string(roleNames[r.key.role]), Open: g.keys.open(), Boards: r.key.Boards, Regions: r.key.Regions,
		IDWindow: spec.Duration(g.cfg.IdempotencyWindow),
	})
}

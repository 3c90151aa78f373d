// Package api is the wire format of the gateway: the bodies of its requests
// and answers, its limits, and the OpenAPI description that tests hold them to.
package api

import (
	"time"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
)

// The limits of one request.
const (
	MaxBody    = 8 << 20
	MaxBatch   = 1000
	MaxLimit   = 1000
	MaxAround  = 500
	MaxLookup  = 2000
	MaxSources = 64
)

// Failure is the body of every answer that is not a success.
type Failure struct {
	Error *fault.Error `json:"error"`
}

// Board is a definition with its defaults filled in. A PUT may send one back as it was read.
type Board struct {
	Name string `json:"name,omitzero"`
	spec.Definition
	CreatedAt time.Time `json:"created_at,omitzero"`
}

// Boards is a page of GET /v1/boards, in order of name.
type Boards struct {
	Boards     []Board `json:"boards"`
	NextCursor string  `json:"next_cursor,omitzero"`
}

// Ban is one banned player.
type Ban struct {
	Player string `json:"player"`
}

// BanState answers GET .../bans/{player}.
type BanState struct {
	Player string `json:"player"`
	Banned bool   `json:"banned"`
}

// Bans is a page of GET .../bans, in order of player.
type Bans struct {
	Bans       []Ban  `json:"bans"`
	NextCursor string `json:"next_cursor,omitzero"`
}

// Access answers GET /v1/access: what the caller's key may do.
type Access struct {
	// Role is "read", "write" or "admin".
	Role string `json:"role"`
	// Open is true when the gateway has no keys.
	Open    bool     `json:"open"`
	Boards  []string `json:"boards,omitzero"`
	Regions []string `json:"regions,omitzero"`
	// IDWindow is how long the gateway remembers a write's id.
	IDWindow spec.Duration `json:"id_window"`
}

// Health answers /healthz and /readyz.
type Health struct {
	Status string `json:"status"`
}

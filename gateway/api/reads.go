package api

import (
	"encoding/json"
	"time"

	"github.com/rankgate/rankgate/board/spec"
)

// Entry is one player's standing in one period.
type Entry struct {
	Rank       int             `json:"rank,omitzero"`
	Player     string          `json:"player"`
	Region     string          `json:"region"`
	Score      spec.Number     `json:"score"`
	Subscores  []spec.Number   `json:"subscores,omitzero"`
	AchievedAt time.Time       `json:"achieved_at"`
	Metadata   json.RawMessage `json:"metadata,omitzero"`
}

// Page answers GET .../top, and is the data of each "top" event of GET .../live.
type Page struct {
	Entries    []Entry   `json:"entries"`
	Total      int       `json:"total"`
	Period     string    `json:"period"`
	NextCursor string    `json:"next_cursor,omitzero"`
	AsOf       time.Time `json:"as_of"`
	Stale      bool      `json:"stale"`
}

// Standing answers GET .../players/{player}.
type Standing struct {
	Entry
	RegionRank  int `json:"region_rank"`
	Total       int `json:"total"`
	RegionTotal int `json:"region_total"`
	// TopPercent is 100 × Rank / Total, rounded up to two places.
	TopPercent float64 `json:"top_percent"`
	Period     string  `json:"period"`
}

// Around answers GET .../players/{player}/around.
type Around struct {
	Entries []Entry `json:"entries"`
	Total   int     `json:"total"`
	Period  string  `json:"period"`
}

// Lookup is the body of POST .../lookup.
type Lookup struct {
	Players []string `json:"players"`
}

// Friends answers a Lookup, in rank order.
type Friends struct {
	Entries []Entry  `json:"entries"`
	Missing []string `json:"missing"`
	Total   int      `json:"total"`
	Period  string   `json:"period"`
}

// ScoreRank answers GET .../rank. Before and After are the present entries on
// either side, best first, with their present ranks.
type ScoreRank struct {
	Rank   int     `json:"rank"`
	Total  int     `json:"total"`
	Before []Entry `json:"before,omitzero"`
	After  []Entry `json:"after,omitzero"`
	Period string  `json:"period"`
}

// Stats answers GET .../stats.
type Stats struct {
	Total int `json:"total"`
	// Regions counts the players of each region.
	Regions map[string]int `json:"regions"`
	// Min and Max are absent on an empty board.
	Min spec.Number `json:"min,omitzero"`
	Max spec.Number `json:"max,omitzero"`
	// Percentiles maps "p10", "p25", "p50", "p75", "p90" and "p99" to the
	// lowest score that so many percent of the scores do not exceed.
	Percentiles map[string]spec.Number `json:"percentiles"`
	Histogram   []Bucket               `json:"histogram"`
	Period      string                 `json:"period"`
	AsOf        time.Time              `json:"as_of"`
	Stale       bool                   `json:"stale"`
}

// Bucket counts the scores from From to To, both included.
type Bucket struct {
	From  spec.Number `json:"from"`
	To    spec.Number `json:"to"`
	Count int         `json:"count"`
}

package api

import (
	"encoding/json"
	"time"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
)

// Score is one submitted score.
type Score struct {
	Player    string          `json:"player"`
	Region    string          `json:"region,omitzero"`
	Score     spec.Number     `json:"score,omitzero"`
	Subscores []spec.Number   `json:"subscores,omitzero"`
	Op        spec.Op         `json:"op,omitzero"`
	Metadata  json.RawMessage `json:"metadata,omitzero"`
	At        time.Time       `json:"at,omitzero"`
	ID        string          `json:"id,omitzero"`
}

// Batch is the body of POST .../scores/batch.
type Batch struct {
	Scores []Score `json:"scores"`
}

// Result is what became of a score: the entry as it now stands in the first
// period that took it. Rank and RegionRank are set only with ?rank=true.
type Result struct {
	Entry
	RegionRank int    `json:"region_rank,omitzero"`
	Period     string `json:"period"`
	Changed    bool   `json:"changed"`
	Duplicate  bool   `json:"duplicate"`
	// Periods is set when the board has several calendars.
	Periods []PeriodResult `json:"periods,omitzero"`
	// Error is set, and nothing else, for a refused item of a batch.
	Error *fault.Error `json:"error,omitzero"`
}

// PeriodResult is what a score did in one period. A closed one has no score.
type PeriodResult struct {
	Period     string        `json:"period"`
	Closed     bool          `json:"closed,omitzero"`
	Changed    bool          `json:"changed"`
	Score      spec.Number   `json:"score,omitzero"`
	Subscores  []spec.Number `json:"subscores,omitzero"`
	Rank       int           `json:"rank,omitzero"`
	RegionRank int           `json:"region_rank,omitzero"`
}

// BatchResult answers a batch, item for item.
type BatchResult struct {
	Results []Result `json:"results"`
	Failed  int      `json:"failed"`
}

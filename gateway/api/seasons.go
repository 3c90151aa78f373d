package api

import (
	"encoding/json"
	"time"

	"github.com/rankgate/rankgate/board/spec"
)

// The states of a period.
const (
	Open    = "open"
	Closing = "closing"
	Settled = "settled"
)

// The states of a webhook delivery.
const (
	Pending   = "pending"
	Delivered = "delivered"
)

// Period describes one period. The "all" period has neither Start nor End, and
// an open manual one has no End.
type Period struct {
	ID       string    `json:"id"`
	Calendar string    `json:"calendar"`
	Start    time.Time `json:"start,omitzero"`
	End      time.Time `json:"end,omitzero"`
	State    string    `json:"state"`
	Total    int       `json:"total"`
	// Expired is true once keep has dropped the entries. The winners stay.
	Expired   bool      `json:"expired,omitzero"`
	SettledAt time.Time `json:"settled_at,omitzero"`
	// Winners is given for one settled period, and left out of the list of periods.
	Winners []Winner  `json:"winners,omitzero"`
	Webhook *Delivery `json:"webhook,omitzero"`
}

// Periods is a page of GET .../periods, newest first.
type Periods struct {
	Periods    []Period `json:"periods"`
	NextCursor string   `json:"next_cursor,omitzero"`
}

// Winner is an entry with its prizes. An erased winner has an empty Player.
type Winner struct {
	Entry
	Payout int64           `json:"payout"`
	Reward json.RawMessage `json:"reward,omitzero"`
	Erased bool            `json:"erased,omitzero"`
}

// Delivery is the state of a period's webhook.
type Delivery struct {
	ID          string    `json:"id"`
	State       string    `json:"state"`
	Attempts    int       `json:"attempts"`
	LastError   string    `json:"last_error,omitzero"`
	NextAttempt time.Time `json:"next_attempt,omitzero"`
	DeliveredAt time.Time `json:"delivered_at,omitzero"`
}

// PeriodSettled is the Type of the Event that a settlement sends.
const PeriodSettled = "period.settled"

// Event is the body of a webhook.
type Event struct {
	Type      string     `json:"type"`
	Timestamp time.Time  `json:"timestamp"`
	Data      Settlement `json:"data"`
}

// Settlement is a settled period and the board it belongs to.
type Settlement struct {
	Board string `json:"board"`
	Period
}

// Combine is the body of POST .../combine.
type Combine struct {
	Sources []Source `json:"sources"`
	// Aggregate is "sum" (the default), "min" or "max".
	Aggregate string `json:"aggregate,omitzero"`
	// Mode is "union" (the default) or "intersect".
	Mode string `json:"mode,omitzero"`
}

// Source is one period of one board. Period and Ago are as in a read; Weight defaults to 1.
type Source struct {
	Board  string      `json:"board"`
	Period string      `json:"period,omitzero"`
	Ago    int         `json:"ago,omitzero"`
	Weight spec.Number `json:"weight,omitzero"`
}

// Combined answers a Combine.
type Combined struct {
	Period string `json:"period"`
	Total  int    `json:"total"`
}

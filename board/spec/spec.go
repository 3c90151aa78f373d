// Package spec is a board's definition as its owner writes it, in a request or
// the config file. It holds no rules and needs only the standard library, so
// the Go client can share it.
package spec

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"
)

// Order says which end of a column is better.
type Order string

// The orders.
const (
	Desc Order = "desc"
	Asc  Order = "asc"
)

// Op says how a submitted score meets the stored one.
type Op string

// The operators.
const (
	Best Op = "best"
	Set  Op = "set"
	Incr Op = "incr"
	Once Op = "once"
)

// Ops lists the operators. The write script numbers them in this order.
var Ops = []Op{Best, Set, Incr, Once}

// Ties says how equal scores rank.
type Ties string

// The tie rules.
const (
	First  Ties = "first"
	Last   Ties = "last"
	Shared Ties = "shared"
)

// Split says how a pool is divided among its winners.
type Split string

// The splits.
const (
	Equal   Split = "equal"
	ByScore Split = "by_score"
)

// The calendars that need only their name.
const (
	All     = "all"
	Daily   = "daily"
	Weekly  = "weekly"
	Monthly = "monthly"
)

// Definition describes a board. A zero field takes its default.
type Definition struct {
	Regions       []string   `json:"regions,omitzero"`
	Order         Order      `json:"order,omitzero"`
	Op            Op         `json:"op,omitzero"`
	Ties          Ties       `json:"ties,omitzero"`
	Decimals      int        `json:"decimals"`
	Subscores     []Order    `json:"subscores,omitzero"`
	MinScore      Number     `json:"min_score,omitzero"`
	MaxScore      Number     `json:"max_score,omitzero"`
	Periods       []Calendar `json:"periods,omitzero"`
	Timezone      string     `json:"timezone,omitzero"`
	Grace         *Duration  `json:"grace,omitzero"`
	Keep          *int       `json:"keep,omitzero"`
	MaxSize       int        `json:"max_size,omitzero"`
	InactiveAfter Duration   `json:"inactive_after,omitzero"`
	Rewards       *Rewards   `json:"rewards,omitzero"`
	Partitions    int        `json:"partitions,omitzero"`
}

// Rewards says what a period's winners get: shares of a pool, tier rewards, or both.
type Rewards struct {
	Top   int    `json:"top,omitzero"`
	Pool  int64  `json:"pool,omitzero"`
	Split Split  `json:"split,omitzero"`
	Tiers []Tier `json:"tiers,omitzero"`
}

// Tier gives Reward to the ranks after the previous tier, down to ToRank.
type Tier struct {
	ToRank int             `json:"to_rank"`
	Reward json.RawMessage `json:"reward"`
}

// Calendar cuts time into periods. With only a Name it is All, Daily, Weekly
// or Monthly, and is written as that bare string.
type Calendar struct {
	Name   string    `json:"name"`
	Cron   string    `json:"cron,omitzero"`
	Start  time.Time `json:"start,omitzero"`
	End    time.Time `json:"end,omitzero"`
	Manual bool      `json:"manual,omitzero"`
}

// calendarFields is Calendar without its JSON methods.
type calendarFields Calendar

// Bare reports whether the calendar is given by its name alone.
func (c Calendar) Bare() bool { return c == Calendar{Name: c.Name} }

// MarshalJSON writes a bare calendar as a string.
func (c Calendar) MarshalJSON() ([]byte, error) {
	if c.Bare() {
		return json.Marshal(c.Name)
	}
	return json.Marshal(calendarFields(c))
}

// UnmarshalJSON reads a name or an object, refusing unknown fields.
func (c *Calendar) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &c.Name) == nil {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode((*calendarFields)(c)); err != nil {
		return fmt.Errorf("a calendar is a name, or an object with name and one of cron, manual, or start and end: %w", err)
	}
	return nil
}

// Package model holds the gateway to a plain sorted list.
package model

import (
	"cmp"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// row is an entry of the model. It shares no code with the gateway.
type row struct {
	player, region, metadata string
	values                   []int64
	// at is an explicit time in the past, or else far in the future: undated scores are the latest.
	at, arrival int64
}

type model struct {
	def      spec.Definition
	rows     map[string]row
	banned   map[string]bool
	arrivals int64
}

func newModel(def spec.Definition) *model {
	return &model{def: def, rows: map[string]row{}, banned: map[string]bool{}}
}

// better is positive if a's values beat b's, over as many as b has.
func (m *model) better(a, b []int64) int {
	for i, order := range append([]spec.Order{m.def.Order}, m.def.Subscores...)[:len(b)] {
		if c := cmp.Compare(a[i], b[i]); c != 0 && order == spec.Asc {
			return -c
		} else if c != 0 {
			return c
		}
	}
	return 0
}

func (m *model) number(value int64) spec.Number {
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(m.def.Decimals)), nil)
	return spec.Number(new(big.Rat).SetFrac(big.NewInt(value), unit).FloatString(m.def.Decimals))
}

func (m *model) value(number spec.Number) int64 {
	value, _ := spec.Number(strings.Replace(string(number), ".", "", 1)).Int64()
	return value
}

// submit returns the refusal that a score should get, and whether it changes anything.
func (m *model) submit(s api.Score) (refusal fault.Code, changed bool) {
	if m.banned[s.Player] {
		return fault.PlayerBanned, false
	}
	m.arrivals++
	next := row{s.Player, s.Region, string(s.Metadata), []int64{m.value(s.Score)}, time.Hour.Microseconds()<<20 + m.arrivals, m.arrivals}
	for _, number := range s.Subscores {
		next.values = append(next.values, m.value(number))
	}
	if !s.At.IsZero() {
		next.at = s.At.UnixMicro()
	}
	old, exists := m.rows[s.Player]
	if exists {
		next.metadata = cmp.Or(next.metadata, old.metadata)
		if s.Op == spec.Incr {
			for i := range next.values {
				sum := new(big.Int).Add(big.NewInt(next.values[i]), big.NewInt(old.values[i]))
				if !sum.IsInt64() {
					return fault.ScoreOverflow, false
				}
				next.values[i] = sum.Int64()
			}
		}
		if s.Op == spec.Once || s.Op == spec.Best && m.better(next.values, old.values) <= 0 {
			next.values, next.metadata = old.values, old.metadata
		}
		if slices.Equal(next.values, old.values) || s.Op == spec.Incr && next.at < old.at {
			next.at, next.arrival = old.at, old.arrival
		}
	}
	m.rows[s.Player] = next
	return "", !exists || next.region != old.region || next.metadata != old.metadata || !slices.Equal(next.values, old.values)
}

func (m *model) entry(r row) api.Entry {
	e := api.Entry{Player: r.player, Region: r.region, Score: m.number(r.values[0])}
	for _, value := range r.values[1:] {
		e.Subscores = append(e.Subscores, m.number(value))
	}
	if r.metadata != "" {
		e.Metadata = []byte(r.metadata)
	}
	return e
}

// list returns the standings of a region, or with "" of the board.
func (m *model) list(region string) []api.Entry {
	var rows []row
	for _, r := range m.rows {
		if !m.banned[r.player] && cmp.Or(region, r.region) == r.region {
			rows = append(rows, r)
		}
	}
	slices.SortFunc(rows, func(a, b row) int {
		earlier := cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.arrival, b.arrival))
		if m.def.Ties == spec.Last {
			earlier = -earlier
		}
		return cmp.Or(m.better(b.values, a.values), earlier)
	})
	entries := make([]api.Entry, len(rows))
	for i, r := range rows {
		entries[i] = m.entry(r)
		if entries[i].Rank = i + 1; m.def.Ties == spec.Shared && i > 0 && slices.Equal(r.values, rows[i-1].values) {
			entries[i].Rank = entries[i-1].Rank
		}
	}
	return entries
}

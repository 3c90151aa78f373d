package workload

import (
	"fmt"
	"iter"
	"sync/atomic"

	"github.com/rankgate/rankgate/gateway/api"
)

// outcome is what an answer says of one increment.
type outcome int

const (
	applied outcome = iota
	// appliedNext was acknowledged for NextSeason.
	appliedNext
	unknown
	refused
)

const maxExamples = 10

// Ledger counts, for each player of one board, the increments that were
// acknowledged and those whose outcome is unknown.
type Ledger struct {
	population Population
	counts     [][refused]atomic.Int64
}

// NewLedger starts from a board that was just seeded.
func NewLedger(population Population) *Ledger {
	return &Ledger{population: population, counts: make([][refused]atomic.Int64, population.Players)}
}

func (l *Ledger) note(result outcome, players ...int) {
	if l == nil || result == refused {
		return
	}
	for _, player := range players {
		l.counts[player][result].Add(1)
	}
}

// Verdict compares a board with its ledger.
type Verdict struct {
	OK bool `json:"ok"`
	// Entries is how many were read back.
	Entries      int   `json:"entries"`
	Acknowledged int64 `json:"acknowledged"`
	// Unknown counts increments with no definite answer. Each may be there once, or not at all.
	Unknown int64 `json:"unknown"`
	// UnknownApplied is how many of those were there.
	UnknownApplied int64 `json:"unknown_applied"`
	Mismatches     int   `json:"mismatches"`
	// Examples describes the first few mismatches.
	Examples []string `json:"examples,omitzero"`
}

type audit struct {
	*Ledger
	Verdict
	// surplus is how many of a player's unknown increments the periods read so far account for.
	surplus map[int]int64
}

// Verify reads the seeded period in rank order, then NextSeason if that is given too.
func (l *Ledger) Verify(periods ...iter.Seq2[api.Entry, error]) (Verdict, error) {
	a := audit{Ledger: l, surplus: map[int]int64{}}
	for i, entries := range periods {
		if err := a.period(outcome(i), entries); err != nil {
			return Verdict{}, err
		}
	}
	for player := range l.counts {
		a.Acknowledged += l.counts[player][applied].Load() + l.counts[player][appliedNext].Load()
		a.Unknown += l.counts[player][unknown].Load()
	}
	a.OK = a.Mismatches == 0
	return a.Verdict, nil
}

func (a *audit) mismatch(player, format string, args ...any) {
	a.Mismatches++
	if len(a.Examples) < maxExamples {
		a.Examples = append(a.Examples, fmt.Sprintf("%q ", player)+fmt.Sprintf(format, args...))
	}
}

func (a *audit) period(period outcome, entries iter.Seq2[api.Entry, error]) error {
	seen := make([]bool, len(a.counts))
	var position int
	var above int64
	for entry, err := range entries {
		if err != nil {
			return err
		}
		position++
		player, ours := a.population.number(entry.Player)
		score, err := entry.Score.Int64()
		switch {
		case !ours:
			a.mismatch(entry.Player, "is on the board, but was never sent")
		case seen[player]:
			a.mismatch(entry.Player, "is listed twice")
		case err != nil:
			a.mismatch(entry.Player, "has the score %q, which is not whole", entry.Score)
		case entry.Rank != position || (position > 1 && score > above):
			a.mismatch(entry.Player, "is out of order: rank %d and score %d at position %d, below score %d", entry.Rank, score, position, above)
		default:
			a.entry(period, player, entry, score)
		}
		if ours {
			seen[player] = true
		}
		above = score
	}
	a.Entries += position
	for player := range seen {
		if !seen[player] && (period == applied || a.counts[player][period].Load() > 0) {
			a.mismatch(string(appendPlayer(nil, player)), "is missing")
		}
	}
	return nil
}

func (a *audit) entry(period outcome, player int, entry api.Entry, score int64) {
	acknowledged := a.counts[player][period].Load()
	want := acknowledged * step(player)
	if period == applied {
		want += firstScore(player)
	}
	open := a.counts[player][unknown].Load() - a.surplus[player]
	extra := (score - want) / step(player)
	region := string(appendRegion(nil, a.population.region(player)))
	switch {
	case entry.Region != region:
		a.mismatch(entry.Player, "is in region %q, not %q", entry.Region, region)
	case score < want || extra > open || score != want+extra*step(player):
		a.mismatch(entry.Player, "has %d, not %d (increments of %d: %d acknowledged, %d unknown)", score, want, step(player), acknowledged, open)
	case period == appliedNext && score == 0:
		a.mismatch(entry.Player, "is in %s, but never scored there", NextSeason)
	case extra > 0:
		a.surplus[player] += extra
		a.UnknownApplied += extra
	}
}

package board

import (
	"slices"
	"time"

	"github.com/rankgate/rankgate/board/spec"
)

// Terms are the parts of a definition that decide who wins what. An ended period keeps its own.
type Terms struct {
	Rewards       *spec.Rewards `json:"rewards,omitzero"`
	InactiveAfter spec.Duration `json:"inactive_after,omitzero"`
}

// Promise is the terms of the periods that end by Through.
type Promise struct {
	Through time.Time `json:"through"`
	Terms
}

func termsOf(def spec.Definition) Terms { return Terms{def.Rewards, def.InactiveAfter} }

// Terms returns those in force when a period ended, or now if it has not.
func (b *Board) Terms(p *Period) Terms {
	for _, promise := range p.Calendar.progress.Promised {
		if p.Ended(promise.Through) {
			return promise.Terms
		}
	}
	return termsOf(b.Definition)
}

// promise keeps the board's terms for the periods that have ended, before they change.
func (b *Board) promise(next *Stored, now time.Time) {
	now = b.Now(now)
	for _, c := range b.Calendars {
		p, progress := c.At(now), c.progress
		if !p.Ended(now) {
			p = p.Previous()
		}
		if p == nil || p.Predates() || slices.ContainsFunc(progress.Promised, func(earlier Promise) bool { return p.Ended(earlier.Through) }) {
			continue
		}
		// Periods are settled in order, so those before the last one sealed are done with.
		open := slices.DeleteFunc(slices.Clone(progress.Promised), func(earlier Promise) bool { return earlier.Through.Before(progress.Sealed) })
		progress.Promised = append(open, Promise{p.End, termsOf(b.Definition)})
		next.Progress[c.Name] = progress
	}
}

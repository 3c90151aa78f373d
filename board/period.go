package board

import (
	"slices"
	"strings"
	"time"

	"github.com/rankgate/rankgate/board/fault"
)

// MaxAgo is how many periods a read may count back.
const MaxAgo = 1000

// Now returns a gateway's time, moved past the board's latest close and seal.
// A gateway whose clock lags then writes to the period that has since opened.
func (b *Board) Now(clock time.Time) time.Time {
	if closed := b.LastClose(); clock.Before(closed) {
		clock = closed
	}
	for _, c := range b.Calendars {
		if clock.Before(c.progress.Sealed) {
			clock = c.progress.Sealed
		}
	}
	return clock
}

// LastClose is when a period was last ended on request, or the zero time.
func (b *Board) LastClose() (last time.Time) {
	for _, c := range b.Calendars {
		if closes := c.progress.Closes; len(closes) > 0 && last.Before(closes[len(closes)-1]) {
			last = closes[len(closes)-1]
		}
	}
	return last
}

// Calendar returns the calendar with this name, or nil.
func (b *Board) Calendar(name string) *Calendar {
	for _, c := range b.Calendars {
		if c.Name == name {
			return c
		}
	}
	return nil
}

// Chosen returns the calendar with this name alone, or all of them if it is empty.
func (b *Board) Chosen(name string) ([]*Calendar, error) {
	if name == "" {
		return b.Calendars, nil
	} else if c := b.Calendar(name); c != nil {
		return []*Calendar{c}, nil
	}
	names := make([]string, len(b.Calendars))
	for i, c := range b.Calendars {
		names[i] = c.Name
	}
	return nil, fault.New(fault.PeriodNotFound, "calendar: %.70q is not one of this board's calendars, which are %s", name, strings.Join(names, ", "))
}

// PeriodByID returns the period with this id, or nil.
func (b *Board) PeriodByID(id string) *Period {
	for _, c := range b.Calendars {
		if p := c.byID(id); p != nil {
			return p
		}
	}
	return nil
}

// Period resolves a read's period: nothing, a calendar's name or an id, then ago periods back.
func (b *Board) Period(name string, ago int, now time.Time) (*Period, error) {
	calendar := b.Calendars[0]
	if name != "" {
		calendar = b.Calendar(name)
	}
	var p *Period
	if calendar != nil {
		p = calendar.At(b.Now(now))
	} else if p = b.PeriodByID(name); p == nil {
		var known []string
		for _, c := range b.Calendars {
			known = append(known, c.Name+" (now "+c.At(b.Now(now)).ID+")")
		}
		return nil, fault.New(fault.PeriodNotFound, "period: %.70q is neither a calendar of this board nor the id of one of its periods; the calendars are %s", name, strings.Join(known, ", "))
	}
	if ago < 0 || ago > MaxAgo {
		return nil, badRequest("ago: must be from 0 to %d", MaxAgo)
	}
	for range ago {
		previous := p.Previous()
		if previous == nil {
			return nil, fault.New(fault.PeriodNotFound, "ago: calendar %q has no period before %s", p.Calendar.Name, p.ID)
		}
		p = previous
	}
	return p, nil
}

// ReadablePeriod is Period for a read of entries, which an expired period has lost.
func (b *Board) ReadablePeriod(name string, ago int, now time.Time) (*Period, error) {
	p, err := b.Period(name, ago, now)
	if err == nil && p.Expired() {
		return nil, fault.New(fault.PeriodExpired, "period: the entries of %s were dropped under the board's keep; its winners are still at .../periods/%[1]s", p.ID)
	}
	return p, err
}

func (b *Board) advance(c *Calendar, change func(*Progress)) (*Board, error) {
	return b.revise(func(s *Stored) {
		progress := s.Progress[c.Name]
		change(&progress)
		s.Progress[c.Name] = progress
	})
}

// Close returns the version in which a period ends now, or b if it has already ended.
func (b *Board) Close(p *Period, now time.Time) (*Board, error) {
	now = b.Now(now).UTC().Truncate(time.Microsecond)
	switch {
	case p.End.IsZero() && !p.Calendar.Manual:
		return nil, fault.New(fault.Conflict, `period "all" never ends; for seasons that end on request, add a calendar such as {"name":"season","manual":true}`)
	case p.Ended(now):
		return b, nil
	case now.Before(p.Start) && !p.Calendar.Manual:
		return nil, fault.New(fault.Conflict, "period %s cannot be closed before it starts, at %s", p.ID, p.Start.Format(time.RFC3339))
	case !now.After(p.Start):
		now = p.Start.Add(time.Microsecond)
	}
	// No two closes share an instant, so the last one known tells which were.
	if last := b.LastClose(); !now.After(last) {
		now = last.Add(time.Microsecond)
	}
	return b.advance(p.Calendar, func(progress *Progress) { progress.Closes = append(slices.Clip(progress.Closes), now) })
}

// Seal returns the version in which p and those before it take no scores.
func (b *Board) Seal(p *Period) (*Board, error) {
	if p.Sealed() {
		return b, nil
	}
	return b.advance(p.Calendar, func(progress *Progress) { progress.Sealed = p.End })
}

// Expire returns the version in which p and those before it have no entries.
func (b *Board) Expire(p *Period) (*Board, error) {
	if p.Expired() {
		return b, nil
	}
	return b.advance(p.Calendar, func(progress *Progress) { progress.Expired = p.End })
}

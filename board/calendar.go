package board

import (
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rankgate/rankgate/board/spec"
)

// lastYear bounds the ids of periods, so that every end can be written in RFC 3339.
const lastYear = 9000

// Progress is what has happened to a calendar. It is part of the board's
// version, so a partition that has seen a seal refuses every gateway that has not.
type Progress struct {
	// Added is when the calendar joined the board.
	Added time.Time `json:"added"`
	// Since falls in the first period that could take a score.
	Since time.Time `json:"since"`
	// Closes holds the times at which periods were ended on request, in order.
	Closes []time.Time `json:"closes,omitzero"`
	// Periods that end by Sealed take no more scores.
	Sealed time.Time `json:"sealed,omitzero"`
	// Periods that end by Expired have lost their entries to keep.
	Expired time.Time `json:"expired,omitzero"`
	// Promised holds, in order, the terms that were changed while ended periods awaited settlement.
	Promised []Promise `json:"promised,omitzero"`
}

// Calendar cuts time into periods.
type Calendar struct {
	spec.Calendar
	progress Progress
	zone     *time.Location
	grace    time.Duration
	rhythm   *rhythm
	// recent spares nearly every request the date arithmetic.
	recent atomic.Pointer[Period]
}

// Period is one span of a calendar. A zero End has not been set.
type Period struct {
	ID         string
	Calendar   *Calendar
	Start, End time.Time
	// The calendar picks this period from one instant until another, where zero
	// is unbounded. They differ from Start and End around an early close.
	from, until time.Time
}

func newCalendar(given spec.Calendar, zone *time.Location, grace time.Duration, progress Progress) (c *Calendar, err error) {
	c = &Calendar{Calendar: given, progress: progress, zone: zone, grace: grace}
	if given.Cron != "" {
		c.rhythm, err = cronRhythm(given)
	} else if given.Bare() {
		c.rhythm = datedRhythm(given.Name, zone)
	}
	return c, err
}

// At returns the period that an instant belongs to. A fixed window is the
// period of every instant, though it takes scores only for its own.
func (c *Calendar) At(at time.Time) *Period {
	if p := c.recent.Load(); p != nil && !at.Before(p.from) && (p.until.IsZero() || at.Before(p.until)) {
		return p
	}
	p := c.compute(at)
	c.recent.Store(p)
	return p
}

// AsKnown is At for a gateway that knew of no close after lastClose. A score that raced
// the close of a manual period, or was dated a little ahead, lies in it though it is later.
func (c *Calendar) AsKnown(at, lastClose time.Time) *Period {
	if c.Manual && lastClose.Before(at) {
		at = lastClose
	}
	return c.At(at)
}

func (c *Calendar) compute(at time.Time) *Period {
	closes := c.progress.Closes
	if c.Manual {
		return c.manual(sort.Search(len(closes), func(i int) bool { return closes[i].After(at) }))
	}
	p := &Period{ID: c.Name, Calendar: c, Start: c.Start, End: c.End}
	if c.rhythm != nil {
		p.Start, p.End = c.rhythm.span(at, c.zone)
		p.ID, p.from, p.until = c.rhythm.id(p.Start), p.Start, p.End
	}
	if i := slices.IndexFunc(closes, p.Start.Before); i >= 0 && closes[i].Before(p.End) {
		p.End = closes[i]
	}
	return p
}

// manual returns the period that follows so many closes.
func (c *Calendar) manual(closed int) *Period {
	p := &Period{ID: c.Name + "." + strconv.Itoa(closed+1), Calendar: c, Start: c.progress.Added}
	if closed > 0 {
		p.Start = c.progress.Closes[closed-1]
		p.from = p.Start
	}
	if closed < len(c.progress.Closes) {
		p.End = c.progress.Closes[closed]
		p.until = p.End
	}
	return p
}

// byID returns the calendar's period with this id, or nil.
func (c *Calendar) byID(id string) *Period {
	var p *Period
	switch {
	case c.Manual:
		if n, err := strconv.Atoi(strings.TrimPrefix(id, c.Name+".")); err == nil && n >= 1 && n <= len(c.progress.Closes)+1 {
			p = c.manual(n - 1)
		}
	case c.rhythm != nil:
		if at, err := c.rhythm.parse(id); err == nil && at.After(earliest) && at.Year() <= lastYear {
			p = c.compute(at)
		}
	default:
		p = c.At(earliest)
	}
	if p == nil || p.ID != id {
		return nil
	}
	return p
}

// First returns the earliest period that could take a score.
func (c *Calendar) First() *Period { return c.compute(c.progress.Since) }

// Next returns the period after p, or nil.
func (p *Period) Next() *Period {
	if p.until.IsZero() {
		return nil
	}
	return p.Calendar.compute(p.until)
}

// Previous returns the period before p, or nil.
func (p *Period) Previous() *Period {
	if !p.from.After(earliest) {
		return nil
	}
	// Only a period whose id can be read back.
	if previous := p.Calendar.compute(p.from.Add(-time.Microsecond)); previous.Start.After(earliest) {
		return previous
	}
	return nil
}

// Predates reports whether the period was over before its calendar began.
func (p *Period) Predates() bool {
	return !p.until.IsZero() && !p.until.After(p.Calendar.progress.Since)
}

// Ended reports whether the period is over at the given time.
func (p *Period) Ended(now time.Time) bool { return !p.End.IsZero() && !now.Before(p.End) }

// Sealed reports whether no score can change the period any more.
func (p *Period) Sealed() bool { return p.Ended(p.Calendar.progress.Sealed) || p.Predates() }

// Expired reports whether keep has dropped the period's entries.
func (p *Period) Expired() bool { return p.Ended(p.Calendar.progress.Expired) }

// SealsAt is when the period's grace runs out. It needs an End.
func (p *Period) SealsAt() time.Time { return p.End.Add(p.Calendar.grace) }

// Writable reports whether the period still takes changes, late ones included.
func (p *Period) Writable(now time.Time) bool {
	return p.End.IsZero() || !p.Sealed() && now.Before(p.SealsAt())
}

// Takes reports whether the period takes, now, a score earned at the given time.
func (p *Period) Takes(at, now time.Time) bool {
	return p.End.IsZero() || p.Writable(now) && at.Before(p.End) && (p.Calendar.Manual || !at.Before(p.Start))
}

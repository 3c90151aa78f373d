package board

import (
	"fmt"
	"sort"
	"strings"
	"time"

	"github.com/gdgvda/cron"

	"github.com/rankgate/rankgate/board/spec"
)

// rhythm is a repeating calendar on the wall clock. Its times are readings of
// that clock, held in UTC so that their arithmetic knows no daylight saving.
type rhythm struct {
	// floor returns the last boundary at or before a reading.
	floor func(wall time.Time) time.Time
	// next returns the boundary after a boundary.
	next func(wall time.Time) time.Time
	// id names the period that starts at an instant.
	id func(start time.Time) string
	// parse returns an instant in the period with this id, if it is one.
	parse func(id string) (time.Time, error)
}

const cronStamp = "20060102T150405Z"

func midnight(wall time.Time) time.Time { return wall.Truncate(24 * time.Hour) }

func monday(wall time.Time) time.Time {
	return midnight(wall).AddDate(0, 0, -(int(wall.Weekday())+6)%7)
}

func datedRhythm(name string, zone *time.Location) *rhythm {
	dated := func(layout string, months, days int, floor func(time.Time) time.Time) *rhythm {
		return &rhythm{
			floor: floor,
			next:  func(wall time.Time) time.Time { return wall.AddDate(0, months, days) },
			id:    func(start time.Time) string { return start.In(zone).Format(layout) },
			parse: func(id string) (time.Time, error) {
				wall, err := time.Parse(layout, id)
				return instant(wall, zone), err
			},
		}
	}
	switch name {
	case spec.Daily:
		return dated(time.DateOnly, 0, 1, midnight)
	case spec.Monthly:
		return dated("2006-01", 1, 0, func(wall time.Time) time.Time { return midnight(wall).AddDate(0, 0, 1-wall.Day()) })
	case spec.Weekly:
		weekly := dated("", 0, 7, monday)
		weekly.id = func(start time.Time) string {
			year, week := start.In(zone).ISOWeek()
			return fmt.Sprintf("%04d-W%02d", year, week)
		}
		weekly.parse = func(id string) (time.Time, error) {
			var year, week int
			_, err := fmt.Sscanf(id, "%4d-W%2d", &year, &week)
			// 4 January is always in week 1.
			return instant(time.Date(year, 1, 4+7*(week-1), 0, 0, 0, 0, time.UTC), zone), err
		}
		return weekly
	}
	return nil
}

func cronRhythm(c spec.Calendar) (*rhythm, error) {
	parser, err := cron.NewDefaultParser(cron.StandardOptions | cron.SecondOptional)
	if err != nil {
		return nil, err
	}
	if strings.Contains(c.Cron, "TZ=") || strings.Contains(c.Cron, "@every") || len(c.Cron) > 200 {
		return nil, invalid(`periods: cron of %q must name times of the clock, such as "0 18 * * FRI"; its zone is the board's timezone`, c.Name)
	}
	schedule, err := parser.Parse(c.Cron)
	if err != nil {
		return nil, invalid(`periods: cron of %q is not an expression such as "0 18 * * FRI": %v`, c.Name, err)
	}
	if schedule.Next(time.Unix(0, 0).UTC()).IsZero() {
		return nil, invalid("periods: cron of %q names a date that never comes", c.Name)
	}
	// The parser looks five years ahead. Rarer dates are cut at that length.
	const horizon = 5 * 366 * 24 * time.Hour
	next := func(wall time.Time) time.Time {
		if after := schedule.Next(wall); !after.IsZero() {
			return after
		}
		return wall.Add(horizon)
	}
	return &rhythm{
		next: next,
		// A schedule only looks forward, so bisect for how far back to look from.
		floor: func(wall time.Time) time.Time {
			from := func(seconds int) time.Time { return next(wall.Add(-time.Duration(seconds) * time.Second)) }
			return from(sort.Search(int(2*horizon/time.Second), func(seconds int) bool { return !from(seconds).After(wall) }))
		},
		id:    func(start time.Time) string { return c.Name + "." + start.UTC().Format(cronStamp) },
		parse: func(id string) (time.Time, error) { return time.Parse(cronStamp, strings.TrimPrefix(id, c.Name+".")) },
	}, nil
}

// span returns the boundaries around an instant.
func (r *rhythm) span(at time.Time, zone *time.Location) (start, end time.Time) {
	wall := r.floor(at.UTC().Add(offset(at, zone)))
	end = instant(wall, zone)
	// In a repeated hour the clock reads earlier than boundaries already passed.
	for !end.After(at) {
		wall = r.next(wall)
		start, end = end, instant(wall, zone)
	}
	return start, end
}

func offset(at time.Time, zone *time.Location) time.Duration {
	_, seconds := at.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

// instant returns the first moment at which the zone's clock reads wall or
// later. time.Date promises neither side of a skipped or repeated hour.
func instant(wall time.Time, zone *time.Location) time.Time {
	before, after := offset(wall.AddDate(0, 0, -1), zone), offset(wall.AddDate(0, 0, 1), zone)
	for _, shift := range []time.Duration{before, after} {
		if at := wall.Add(-shift); offset(at, zone) == shift {
			return at
		}
	}
	jump, _ := wall.Add(-before).In(zone).ZoneBounds()
	return jump.UTC()
}

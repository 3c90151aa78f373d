package board_test

import (
	"errors"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
)

var (
	dailyCalendar   = spec.Calendar{Name: spec.Daily}
	weeklyCalendar  = spec.Calendar{Name: spec.Weekly}
	monthlyCalendar = spec.Calendar{Name: spec.Monthly}
	manualCalendar  = spec.Calendar{Name: "season", Manual: true}
	windowCalendar  = spec.Calendar{Name: "cup", Start: rfc3339("2027-01-10T00:00:00Z"), End: rfc3339("2027-01-20T00:00:00Z")}
	calendarsBegan  = rfc3339("2027-01-02T10:00:00Z")
)

func cronCalendar(expression string) spec.Calendar { return spec.Calendar{Name: "c", Cron: expression} }

func rfc3339(text string) time.Time {
	at, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		panic(err)
	}
	return at
}

func withCalendars(t rapid.TB, zone string, calendars ...spec.Calendar) *board.Board {
	t.Helper()
	b, err := board.New("b", spec.Definition{Timezone: zone, Periods: calendars}, calendarsBegan)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestPeriodBounds(t *testing.T) {
	for _, c := range []struct {
		name, zone     string
		calendar       spec.Calendar
		id, start, end string
	}{
		{"23 hours", "Europe/Berlin", dailyCalendar, "2025-03-30", "2025-03-29T23:00:00Z", "2025-03-30T22:00:00Z"},
		{"25 hours", "Europe/Berlin", dailyCalendar, "2025-10-26", "2025-10-25T22:00:00Z", "2025-10-26T23:00:00Z"},
		{"month that changes offset", "Europe/Berlin", monthlyCalendar, "2025-03", "2025-02-28T23:00:00Z", "2025-03-31T22:00:00Z"},
		{"half-hour zone", "Asia/Kolkata", dailyCalendar, "2027-01-02", "2027-01-01T18:30:00Z", "2027-01-02T18:30:00Z"},
		{"half-hour change", "Australia/Lord_Howe", dailyCalendar, "2025-10-05", "2025-10-04T13:30:00Z", "2025-10-05T13:00:00Z"},
		{"skipped midnight", "America/Sao_Paulo", dailyCalendar, "2018-11-04", "2018-11-04T03:00:00Z", "2018-11-05T02:00:00Z"},
		{"repeated midnight", "America/Havana", dailyCalendar, "2024-11-03", "2024-11-03T04:00:00Z", "2024-11-04T05:00:00Z"},
		{"back into yesterday", "America/St_Johns", dailyCalendar, "2010-11-07", "2010-11-07T02:30:00Z", "2010-11-08T03:30:00Z"},
		{"after a skipped day", "Pacific/Apia", dailyCalendar, "2011-12-31", "2011-12-30T10:00:00Z", "2011-12-31T10:00:00Z"},
		{"week 53", "UTC", weeklyCalendar, "2026-W53", "2026-12-28T00:00:00Z", "2027-01-04T00:00:00Z"},
		{"week 1 from December", "UTC", weeklyCalendar, "2026-W01", "2025-12-29T00:00:00Z", "2026-01-05T00:00:00Z"},
		{"leap day", "UTC", dailyCalendar, "2028-02-29", "2028-02-29T00:00:00Z", "2028-03-01T00:00:00Z"},
		{"leap month", "UTC", monthlyCalendar, "2028-02", "2028-02-01T00:00:00Z", "2028-03-01T00:00:00Z"},
		{"cron", "America/New_York", cronCalendar("0 18 * * FRI"), "c.20250307T230000Z", "2025-03-07T23:00:00Z", "2025-03-14T22:00:00Z"},
		{"cron in a skipped hour", "Europe/Berlin", cronCalendar("30 2 * * *"), "c.20250330T010000Z", "2025-03-30T01:00:00Z", "2025-03-31T00:30:00Z"},
		{"cron in a repeated hour", "Europe/Berlin", cronCalendar("30 2 * * *"), "c.20251026T003000Z", "2025-10-26T00:30:00Z", "2025-10-27T01:30:00Z"},
		{"hourly in a repeated hour", "Europe/Berlin", cronCalendar("@hourly"), "c.20251026T000000Z", "2025-10-26T00:00:00Z", "2025-10-26T02:00:00Z"},
		{"cron with seconds", "UTC", cronCalendar("*/10 * * * * *"), "c.20270102T100010Z", "2027-01-02T10:00:10Z", "2027-01-02T10:00:20Z"},
		{"cron on leap days", "UTC", cronCalendar("0 0 29 2 *"), "c.20280229T000000Z", "2028-02-29T00:00:00Z", "2032-02-29T00:00:00Z"},
		{"window", "Asia/Tokyo", windowCalendar, "cup", "2027-01-10T00:00:00Z", "2027-01-20T00:00:00Z"},
	} {
		t.Run(c.name, func(t *testing.T) {
			start, end := rfc3339(c.start), rfc3339(c.end)
			for _, at := range []time.Time{start, start.Add(end.Sub(start) / 2), start.Add(2 * time.Minute), end.Add(-time.Microsecond)} {
				if !at.Before(end) {
					continue
				}
				b := withCalendars(t, c.zone, c.calendar)
				for _, p := range []*board.Period{b.Calendars[0].At(at), b.PeriodByID(c.id)} {
					if p == nil || p.ID != c.id || !p.Start.Equal(start) || !p.End.Equal(end) {
						t.Fatalf("at %s: got %+v, want %s from %s to %s", at, p, c.id, start, end)
					}
				}
			}
		})
	}
}

// Every instant lies in one period, which its id names and which meets its neighbours.
func TestPeriodsTileTime(t *testing.T) {
	zones := []string{
		"UTC", "Europe/Berlin", "America/Sao_Paulo", "America/Havana", "America/St_Johns", "Asia/Kathmandu", "Asia/Tehran",
		"Australia/Lord_Howe", "Pacific/Apia", "Pacific/Kiritimati", "Pacific/Kwajalein", "Africa/Casablanca", "Antarctica/Troll",
	}
	calendars := []spec.Calendar{
		dailyCalendar, weeklyCalendar, monthlyCalendar,
		cronCalendar("*/15 * * * *"), cronCalendar("30 2 * * *"), cronCalendar("0 0 * * SUN"), cronCalendar("0 0 31 * *"), cronCalendar("59 23 L * *"),
	}
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom(zones).Draw(t, "zone")
		zone, _ := time.LoadLocation(name)
		at := time.Unix(rapid.Int64Range(0, 2_100_000_000).Draw(t, "second"), 0)
		if change, _ := at.In(zone).ZoneBounds(); change.Year() > 1960 {
			at = change
		}
		at = at.Add(time.Duration(rapid.Int64Range(-3*3600e6, 3*3600e6).Draw(t, "microseconds")) * time.Microsecond)
		for _, calendar := range calendars {
			b := withCalendars(t, name, calendar)
			p := b.Calendars[0].At(at)
			if at.Before(p.Start) || !at.Before(p.End) {
				t.Fatalf("%v: %s is not in %+v", calendar, at, p)
			}
			if named := b.PeriodByID(p.ID); named == nil || !named.Start.Equal(p.Start) || !named.End.Equal(p.End) {
				t.Fatalf("%v: the id of %+v names %+v", calendar, p, named)
			}
			next, previous := p.Next(), p.Previous()
			if !next.Start.Equal(p.End) || !previous.End.Equal(p.Start) || next.ID <= p.ID || previous.ID >= p.ID || next.Previous().ID != p.ID {
				t.Fatalf("%v: %+v, %+v and %+v do not follow one another", calendar, previous, p, next)
			}
		}
	})
}

func TestIDsOfNoPeriod(t *testing.T) {
	b := withCalendars(t, "Pacific/Apia", dailyCalendar, weeklyCalendar, monthlyCalendar, manualCalendar, cronCalendar("0 0 * * *"))
	for _, id := range []string{
		"all", "2027-02-29", "2027-W53", "2027-W00", "2027-W1", "2027-13", "2027-1", "2011-12-30", "1899-01", "9999-12-31", "9999-W52",
		"season.0", "season.2", "season.01", "season.+1", "1", "c.20270102T100001Z", "20270102T110000Z", "2027-01-02~x",
	} {
		if _, err := b.Period(id, 0, calendarsBegan); !errors.Is(err, fault.PeriodNotFound) {
			t.Errorf("%s: got %v", id, err)
		}
	}
}

func TestCronThatIsRefused(t *testing.T) {
	for _, expression := range []string{"soon", "0 0 30 2 *", "@every 1h", "TZ=UTC 0 0 * * *", "CRON_TZ=UTC", "61 * * * *", "*/0 * * * *", " "} {
		if err := board.Check("b", spec.Definition{Periods: []spec.Calendar{cronCalendar(expression)}}); !errors.Is(err, fault.InvalidBoard) {
			t.Errorf("%q: got %v", expression, err)
		}
	}
}

func TestGraceAndSeal(t *testing.T) {
	b := withCalendars(t, "UTC", dailyCalendar)
	p := b.PeriodByID("2027-01-02")
	last := p.End.Add(-time.Microsecond)
	if !p.Takes(last, last.Add(time.Minute)) || p.Takes(last, p.End.Add(time.Minute)) || p.Takes(p.End, p.End) {
		t.Error("a period takes its own scores until exactly the end of its grace")
	}
	if b.PeriodByID("2027-01-01").Takes(p.Start.Add(-time.Hour), p.Start) {
		t.Error("a period from before the board took a score")
	}
	sealed, err := b.Seal(p)
	if err != nil {
		t.Fatal(err)
	}
	if sealed.PeriodByID(p.ID).Takes(p.Start, p.Start) || !sealed.Now(p.Start).Equal(p.End) || sealed.PeriodByID("2027-01-03").Sealed() {
		t.Error("a seal must hold against a slow clock, and for its own period only")
	}
	longer, err := sealed.Update(spec.Definition{Periods: b.Definition.Periods, Grace: new(spec.Duration(time.Hour))}, p.SealsAt())
	if err != nil || longer.PeriodByID(p.ID).Writable(p.SealsAt()) {
		t.Errorf("a longer grace reopened a sealed period (%v)", err)
	}
}

// However the closing gateways' clocks disagree, manual periods follow one another and none is empty.
func TestManualPeriodsUnderSkewedClocks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := withCalendars(t, "UTC", manualCalendar)
		for _, skew := range rapid.SliceOfN(rapid.IntRange(-5, 5), 1, 8).Draw(t, "skews") {
			clock := calendarsBegan.Add(time.Duration(skew) * time.Second)
			open, err := b.Period("season", 0, clock)
			if err != nil || !open.End.IsZero() {
				t.Fatalf("the current period is %+v (%v)", open, err)
			}
			if b, err = b.Close(open, clock); err != nil {
				t.Fatal(err)
			}
			closed := b.PeriodByID(open.ID)
			if !closed.End.After(closed.Start) || !closed.Next().Start.Equal(closed.End) || closed.Next().Previous().ID != open.ID {
				t.Fatalf("%+v is followed by %+v", closed, closed.Next())
			}
			if again, err := b.Close(closed, clock); again != b {
				t.Fatalf("a second close changed the board (%v)", err)
			}
		}
	})
}

func FuzzPeriodID(f *testing.F) {
	for _, id := range []string{"all", "cup", "2027-01-02", "2026-W53", "2027-01", "season.1", "c.20270101T170000Z", "9999-12-31", "9000-12", "1900-W01", "-001-W-1"} {
		f.Add(id)
	}
	b := withCalendars(f, "Europe/Berlin", spec.Calendar{Name: spec.All}, dailyCalendar, weeklyCalendar, monthlyCalendar,
		manualCalendar, windowCalendar, cronCalendar("0 18 * * FRI"))
	f.Fuzz(func(t *testing.T, id string) {
		p := b.PeriodByID(id)
		if p == nil {
			return
		}
		if p.ID != id || p.Calendar.At(p.Start).ID != id || board.PeriodOf(id) != id {
			t.Fatalf("%q names %+v", id, p)
		}
		if _, err := p.End.MarshalJSON(); err != nil {
			t.Fatal(err)
		}
	})
}

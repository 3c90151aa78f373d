package seasons_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/test/rig"
)

func (s *site) get(path string) string {
	request := must(http.NewRequestWithContext(s.t.Context(), http.MethodGet, s.gw.URL+path, nil))
	request.Header.Set("Authorization", "Bearer "+rig.AdminKey)
	response := must(http.DefaultClient.Do(request))
	defer response.Body.Close()
	return string(must(io.ReadAll(response.Body)))
}

func TestPeriodsTurnOnTheBoardsClock(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, zone, calendar, id, start, end, next string }{
		{"spring forward", "Europe/Berlin", `"daily"`, "2025-03-30", "2025-03-29T23:00:00Z", "2025-03-30T22:00:00Z", "2025-03-31"},
		{"fall back", "America/New_York", `"daily"`, "2025-11-02", "2025-11-02T04:00:00Z", "2025-11-03T05:00:00Z", "2025-11-03"},
		{"month", "Europe/Berlin", `"monthly"`, "2025-03", "2025-02-28T23:00:00Z", "2025-03-31T22:00:00Z", "2025-04"},
		{"half-hour zone", "Asia/Kolkata", `"daily"`, "2027-01-02", "2027-01-01T18:30:00Z", "2027-01-02T18:30:00Z", "2027-01-03"},
		{"week 53", "UTC", `"weekly"`, "2026-W53", "2026-12-28T00:00:00Z", "2027-01-04T00:00:00Z", "2027-W01"},
		{"week 1 from December", "UTC", `"weekly"`, "2026-W01", "2025-12-29T00:00:00Z", "2026-01-05T00:00:00Z", "2026-W02"},
		{"leap day", "UTC", `"daily"`, "2028-02-29", "2028-02-29T00:00:00Z", "2028-03-01T00:00:00Z", "2028-03-01"},
		{"cron", "America/New_York", `{"name":"c","cron":"0 18 * * FRI"}`, "c.20250307T230000Z", "2025-03-07T23:00:00Z", "2025-03-14T22:00:00Z", "c.20250314T220000Z"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := open(t, c.start, fmt.Sprintf(`{"timezone":%q,"periods":[%s],"rewards":{"top":2,"pool":11}}`, c.zone, c.calendar))
			s.equal(must(s.submit("ada:1", "")).Period, c.id)
			s.set(c.end)
			s.advance(-time.Second)
			s.equal(must(s.submit("bo:2", "")).Period, c.id)
			s.set(c.end)
			s.equal(s.standings(""), "")
			s.equal(must(s.submit("cy:3", "")).Period, c.next)
			s.advance(time.Minute)
			p := s.settled(c.id)
			s.equal([]any{p.Start, p.End, p.Total, paid(p)}, []any{instant(c.start), instant(c.end), 2, "1.bo=6 2.ada=5"})
			s.equal(s.standings(""), "cy:3")
		})
	}
}

func TestGatewaysInOtherZonesWithClocksApart(t *testing.T) {
	t.Parallel()
	cfg, early, late := rig.Config(t), clockAt("2027-01-02T23:59:57Z"), clockAt("2027-01-03T00:00:02Z")
	early.zone, late.zone = must(time.LoadLocation("Pacific/Kiritimati")), must(time.LoadLocation("America/Los_Angeles"))
	slow, fast := start(t, cfg, early, nil), start(t, cfg, late, nil)
	slow.define("b", `{"periods":["daily"],"grace":"3s","rewards":{"top":5,"pool":10}}`)
	slow.equal(must(slow.submit("ada:1", "")).Period, day)
	fast.equal(must(fast.submit("bo:2", "")).Period, "2027-01-03")
	fast.advance(time.Second)
	fast.equal(paid(fast.settled(day)), "1.ada=10")

	// By the slow clock the day has not even ended.
	slow.refused(failure(slow.submit("cy:9", "2027-01-02T23:59:56Z")), fault.PeriodClosed)
	slow.equal(must(slow.submit("cy:3", "")).Period, "2027-01-03")
	for _, s := range []*site{slow, fast} {
		s.equal(s.standings(day), "ada:1")
		s.equal(s.standings(""), "cy:3 bo:2")
		s.equal(paid(s.period(day)), "1.ada=10")
	}
}

func TestLateScoresAndSeveralCalendars(t *testing.T) {
	s := open(t, noon, `{"op":"incr","periods":["daily","weekly","all"]}`)
	outcome := func(r api.Result) string {
		return joined(r.Periods, func(p api.PeriodResult) string { return fmt.Sprintf("%s:%s:%t", p.Period, p.Score, p.Closed) })
	}
	s.equal(outcome(must(s.submit("ada:1", ""))), "2027-01-02:1:false 2026-W53:1:false all:1:false")
	s.set("2027-01-03T00:00:59Z")
	s.equal(s.period(day).State, api.Closing)
	s.equal(outcome(must(s.submit("ada:2", noon))), "2027-01-02:3:false 2026-W53:3:false all:3:false")
	s.set(pastGrace)
	s.equal(outcome(must(s.submit("ada:4", noon))), "2027-01-02::true 2026-W53:7:false all:7:false")

	// An overflow in the week leaves the new day untouched too.
	s.refused(failure(s.submit("ada:9223372036854775807", "")), fault.ScoreOverflow)
	s.equal([]string{s.standings("daily"), s.standings(day), s.standings("weekly")}, []string{"", "ada:3", "ada:7"})
}

func TestFixedWindow(t *testing.T) {
	s := open(t, noon, `{"periods":[{"name":"cup","start":"2027-01-02T14:00:00+01:00","end":"2027-01-03T00:00:00Z"}],"rewards":{"top":1,"pool":5}}`)
	s.refused(failure(s.submit("ada:1", "")), fault.PeriodClosed)
	s.refused(failure(s.ClosePeriod(t.Context(), "b", "cup")), fault.Conflict)
	s.advance(time.Hour)
	s.equal(must(s.submit("ada:1", "")).Period, "cup")
	s.set(midnight)
	s.refused(failure(s.submit("bo:2", "")), fault.PeriodClosed)
	s.ok(failure(s.submit("cy:3", "2027-01-02T23:59:59Z")))
	s.set(pastGrace)
	s.equal(paid(s.settled("cup")), "1.cy=5")
	s.equal(s.standings(""), "cy:3 ada:1")
}

func TestCloseOnRequest(t *testing.T) {
	s := open(t, noon, `{"periods":[{"name":"season","manual":true},"daily","all"],"grace":"0s","rewards":{"top":1,"pool":5}}`)
	behind := s.peer("2027-01-02T11:59:55Z")
	behind.play("b", "ada:1")
	s.advance(time.Second)
	s.equal(must(s.ClosePeriod(t.Context(), "b", "season")).ID, "season.1")
	behind.equal(must(behind.submit("bo:2", "")).Period, "season.2")
	s.equal(paid(s.settled("season.1")), "1.ada=5")

	// Naming the id again closes nothing more.
	s.equal(must(s.ClosePeriod(t.Context(), "b", "season.1")).State, api.Settled)
	s.equal([]string{s.period("season").ID, s.period("season").State}, []string{"season.2", api.Open})
	s.refused(failure(s.ClosePeriod(t.Context(), "b", "all")), fault.Conflict)

	// A dated period closed early leaves a gap until the next begins.
	s.advance(time.Second)
	s.equal(must(s.ClosePeriod(t.Context(), "b", "daily")).End, s.now().UTC())
	s.equal(must(behind.submit("cy:3", "")).Periods[1].Closed, true)
	s.equal(paid(s.settled(day)), "1.bo=5")
	s.set(midnight)
	s.equal(must(s.submit("cy:3", "")).Periods[1].Changed, true)
}

func TestEveryReadServesAClosedPeriod(t *testing.T) {
	s := open(t, noon, `{"periods":["daily"],"regions":["eu","na"]}`)
	s.play("b", "ada:30:eu bo:20:na cy:10:eu")
	s.set(pastGrace)
	s.play("b", "cy:99:na")
	s.equal(s.settled(day).Total, 3)
	for _, view := range []client.View{{Period: day}, {Period: "daily", Ago: 1}} {
		ctx := t.Context()
		top, cy := must(s.Top(ctx, "b", client.TopQuery{View: view})), must(s.Player(ctx, "b", "cy", view))
		s.equal([]any{top.Period, listed(top.Entries), cy.Rank, cy.RegionRank}, []any{day, "ada:30 bo:20 cy:10", 3, 2})
		s.equal(listed(must(s.Around(ctx, "b", "cy", 1, 0, view)).Entries), "bo:20 cy:10")
		s.equal(listed(must(s.Lookup(ctx, "b", []string{"cy", "ada"}, view)).Entries), "ada:30 cy:10")
		s.equal(must(s.Rank(ctx, "b", client.RankQuery{View: view, Score: "25"})).Rank, 2)
		s.equal(must(s.Stats(ctx, "b", client.StatsQuery{View: view})).Regions, map[string]int{"eu": 2, "na": 1})
		export := must(s.Export(ctx, "b", client.CSV, view))
		s.equal(strings.Contains(string(must(io.ReadAll(export))), "\n3,cy,eu,10,"), true)
		s.ok(export.Close())
		for page, err := range s.Live(ctx, "b", 10, view) {
			s.equal(listed(must(page, err).Entries), "ada:30 bo:20 cy:10")
			break
		}
	}
}

func TestAnIDRepeatedAfterItsPeriodTurnedOrClosed(t *testing.T) {
	s := open(t, "2027-01-02T23:59:59Z", `{"op":"incr","periods":["daily"]}`)
	scores := []api.Score{{Player: "ada", Score: "5", ID: "undated"}, {Player: "bo", Score: "5", ID: "dated", At: s.now()}}
	s.load("b", scores)
	repeat := func() {
		for _, score := range scores {
			r := must(s.Submit(t.Context(), "b", score))
			s.equal([]any{r.Duplicate, r.Changed, r.Period, r.Score}, []any{true, false, day, 5})
		}
		s.equal([]string{s.standings(day), s.standings("")}, []string{"ada:5 bo:5", ""})
	}
	s.set(midnight)
	repeat()
	s.set(pastGrace)
	s.settled(day)
	repeat()

	// A refusal does not use up its id.
	scores[1].ID = "late"
	for range 2 {
		s.refused(failure(s.Submit(t.Context(), "b", scores[1])), fault.PeriodClosed)
	}
}

func TestRepeatWhoseEntryCannotBeReadIsNotAnsweredWithAGuess(t *testing.T) {
	t.Parallel()
	cfg, w := rig.Config(t), new(wire)
	cfg.Limits.RequestTimeout = 2 * time.Second
	s := start(t, cfg, clockAt("2027-01-02T23:59:59Z"), w)
	s.define("b", `{"op":"incr","periods":["daily"],"grace":"1h"}`)
	score := api.Score{Player: "ada", Score: "5", ID: "second"}
	s.load("b", []api.Score{scoreOf("ada:10"), score})
	s.set(midnight)
	w.watch(func(commands string) { w.cut.Store(w.cut.Load() || strings.Contains(commands, day+":players")) })
	impatient := must(client.New(s.gw.URL, rig.AdminKey, client.WithRetries(0)))
	defer impatient.Close()
	s.refused(failure(impatient.Submit(t.Context(), "b", score)), fault.OutcomeUnknown)

	w.watch(func(string) {})
	w.cut.Store(false)
	r := must(s.Submit(t.Context(), "b", score))
	s.equal([]any{r.Duplicate, r.Period, r.Score}, []any{true, day, 15})
}

func TestFastClockDoesNotCutTheGraceShort(t *testing.T) {
	s := open(t, "2027-01-02T23:59:00Z", `{"periods":["daily"],"rewards":{"top":1,"pool":10}}`)
	s.play("b", "ada:1")
	w := &wire{lead: 10 * time.Minute}
	fast := start(t, s.cfg, clockAt("2027-01-03T00:09:00Z"), w)
	polled := w.polls.Load()
	s.eventually(func() any { return w.polls.Load() > polled+2 }, true)
	s.equal(must(s.submit("bo:2", "")).Period, day)

	fast.advance(3 * time.Minute)
	s.equal(paid(fast.settled(day)), "1.bo=10")
}

func TestCloseIsDatedByTheClockThatDatesScores(t *testing.T) {
	t.Parallel()
	s := start(t, rig.Config(t), clockAt(noon), &wire{lead: 2 * time.Minute})
	s.define("b", `{"periods":[{"name":"season","manual":true}]}`)
	s.advance(time.Hour)
	s.equal(must(s.ClosePeriod(t.Context(), "b", "season")).End, instant("2027-01-02T13:00:00Z"))
	s.equal(must(s.submit("ada:1", "2027-01-02T12:59:58Z")).Period, "season.1")
}

func TestListOfPeriods(t *testing.T) {
	s := open(t, noon, `{"periods":["daily","weekly","all",{"name":"season","manual":true}]}`)
	s.play("b", "ada:1")
	s.set(midnight)
	s.ok(failure(s.ClosePeriod(t.Context(), "b", "season")))
	s.set("2027-01-04T00:00:30Z")
	s.settled(day)
	s.settled("season.1")
	const want = "all:open:1 season.2:open:0 2027-W01:open:0 2027-01-04:open:0 2027-01-03:closing:0 2026-W53:closing:1 2027-01-02:settled:1 season.1:settled:1"
	for _, limit := range []int{1, 3, 100} {
		var periods []api.Period
		for cursor, more := "", true; more; more = cursor != "" {
			page := parsed[api.Periods](s.get(fmt.Sprintf("/v1/boards/b/periods?limit=%d&cursor=%s", limit, cursor)))
			periods, cursor = append(periods, page.Periods...), page.NextCursor
		}
		s.equal(joined(periods, func(p api.Period) string { return fmt.Sprintf("%s:%s:%d", p.ID, p.State, p.Total) }), want)
	}
	weeks := parsed[api.Periods](s.get("/v1/boards/b/periods?calendar=weekly")).Periods
	s.equal(joined(weeks, func(p api.Period) string { return p.ID }), "2027-W01 2026-W53")
	s.refused(failure(s.Period(t.Context(), "b", "2027-01")), fault.PeriodNotFound)
}

func TestWriteToOneCalendar(t *testing.T) {
	s := open(t, noon, `{"periods":["all","daily"]}`)
	result := must(s.Submit(t.Context(), "b", scoreOf("ada:5"), client.WithCalendar("daily"), client.WithRank()))
	s.equal([]any{result.Period, result.Rank, s.standings("daily"), s.standings("all")}, []any{day, 1, "ada:5", ""})
	s.refused(failure(s.Submit(t.Context(), "b", scoreOf("bo:5"), client.WithCalendar("weekly"))), fault.PeriodNotFound)
	once := api.Score{Player: "cy", Score: "1", ID: "fix"}
	s.ok(failure(s.Submit(t.Context(), "b", once, client.WithCalendar("daily"))))
	s.equal(must(s.Submit(t.Context(), "b", once, client.WithCalendar("daily"))).Duplicate, true)
	s.refused(failure(s.Submit(t.Context(), "b", once, client.WithCalendar("all"))), fault.IDConflict)
	s.refused(failure(s.Submit(t.Context(), "b", once)), fault.IDConflict)
	s.peer(noon).define("b", `{"periods":["all","daily","weekly"]}`)
	s.ok(failure(s.SubmitBatch(t.Context(), "b", []api.Score{scoreOf("bo:5")}, client.WithCalendar("weekly"))))
	s.equal([]any{s.standings("weekly"), s.standings("all")}, []any{"bo:5", ""})
}

func TestAnIDRepeatedAfterTheBoardWasUpdated(t *testing.T) {
	s := open(t, noon, `{"op":"incr","subscores":["asc"]}`)
	score := api.Score{Player: "ada", Score: "5", ID: "m1"}
	s.load("b", []api.Score{score})
	other := s.peer(noon)
	for update, refusal := range map[string]error{
		`"op":"incr","max_score":3`: fault.ScoreOutOfRange, `"op":"incr","min_score":6`: fault.ScoreOutOfRange, `"op":"set"`: fault.InvalidScore,
	} {
		s.define("b", `{"subscores":["asc"],`+update+`}`)
		r := must(other.Submit(t.Context(), "b", score))
		s.equal([]any{r.Duplicate, r.Score}, []any{true, 5})
		s.refused(failure(other.Submit(t.Context(), "b", api.Score{Player: "ada", Score: "5", ID: "m2"})), refusal)
	}
	s.define("b", `{"subscores":["asc"],"op":"incr","regions":["default","eu"]}`)
	s.equal(must(other.Submit(t.Context(), "b", score)).Duplicate, true)
	s.refused(failure(other.Submit(t.Context(), "b", api.Score{Player: "ada", Score: "5", ID: "m2"})), fault.InvalidRequest)
	s.equal(s.standings(""), "ada:5")
}

func TestRepeatBetweenTwoClosesAtOneInstant(t *testing.T) {
	s := open(t, noon, `{"op":"incr","periods":[{"name":"a","manual":true},{"name":"z","manual":true}]}`)
	s.advance(time.Second)
	s.ok(failure(s.ClosePeriod(t.Context(), "b", "z.1")))
	score := api.Score{Player: "ada", Score: "5", ID: "m"}
	s.load("b", []api.Score{score})
	s.ok(failure(s.ClosePeriod(t.Context(), "b", "a.1")))
	s.equal(must(s.Submit(t.Context(), "b", score)).Period, "a.1")
}

func TestRepeatNamesTheManualPeriodThatTookIt(t *testing.T) {
	s := open(t, noon, `{"op":"incr","periods":[{"name":"s","manual":true}]}`)
	for _, period := range []string{"s.1", "s.2"} {
		s.play("b", "ada:100")
		ahead := api.Score{Player: "ada", Score: "5", ID: period, At: s.now().Add(2 * time.Second)}
		s.load("b", []api.Score{ahead})
		s.ok(failure(s.ClosePeriod(t.Context(), "b", period)))
		r := must(s.Submit(t.Context(), "b", ahead))
		s.equal([]any{r.Duplicate, r.Period, r.Score}, []any{true, period, 105})
		s.advance(time.Second)
	}
}

package seasons_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway/api"
)

func (s *site) becomes(period, standings string) {
	s.t.Helper()
	s.eventually(func() any { return s.standings(period) }, standings)
}

func TestKeep(t *testing.T) {
	const definition = `{"periods":["daily","monthly"],"rewards":{"top":2,"pool":11}%s}`
	s := open(t, noon, fmt.Sprintf(definition, ""))
	for range 3 {
		s.play("b", field)
		s.advance(24 * time.Hour)
	}
	s.settled("2027-01-04")
	s.equal(s.standings(day), field) // nothing goes unless asked
	behind := s.peer(noon)
	behind.equal(behind.standings(day), field)

	s.define("b", fmt.Sprintf(definition, `,"keep":2`))
	s.eventually(func() any { return s.keysNamed(":" + day + ":") }, []string{})
	behind.refused(failure(behind.Player(t.Context(), "b", "ada", client.View{Period: day})), fault.PeriodExpired)
	p := s.period(day)
	s.equal([]any{p.Expired, p.Total, paid(p)}, []any{true, 3, fieldPaid})
	s.equal([]string{s.standings("2027-01-03"), s.standings("2027-01-04"), s.standings("monthly")}, []string{field, field, field})

	s.advance(24 * time.Hour)
	s.eventually(func() any { return s.keysNamed(":2027-01-03:") }, []string{})
	s.equal(s.standings("2027-01-04"), field)
}

func TestMaxSize(t *testing.T) {
	const definition = `{"periods":["all","daily"],"regions":["r0","r1","r2"],"order":"asc"%s}`
	s := open(t, noon, fmt.Sprintf(definition, ""))
	var scores []api.Score
	for i := range 3000 {
		scores = append(scores, scoreOf(fmt.Sprintf("p%d:%d:r%d", i, i/2, i%3)))
	}
	s.load("b", scores)
	s.define("b", fmt.Sprintf(definition, `,"max_size":3`))
	s.becomes("all", "p0:0 p1:0 p2:1")
	s.becomes("daily", "p0:0 p1:0 p2:1")
	s.refused(failure(s.Player(t.Context(), "b", "p3", client.View{})), fault.PlayerNotFound)

	s.play("b", "ada:-1:r0 bo:7:r1")
	s.becomes("all", "ada:-1 p0:0 p1:0")

	s.ok(s.Ban(t.Context(), "b", "ada"))
	s.play("b", "bo:7:r1")
	idle()
	s.ok(s.Unban(t.Context(), "b", "ada"))
	s.becomes("all", "ada:-1 p0:0 p1:0")

	// What arrives at the last moment is trimmed before it is settled.
	s.play("b", "cy:-2:r2")
	s.set(pastGrace)
	s.equal([]any{s.settled(day).Total, s.standings(day)}, []any{3, "cy:-2 ada:-1 p0:0"})
}

func TestInactiveAfter(t *testing.T) {
	s := open(t, noon, `{"inactive_after":"1h"}`)
	s.load("b", crowd(1500))
	s.play("b", field)
	s.advance(40 * time.Minute)
	s.play("b", "bo:1") // a losing score is activity too
	s.advance(19 * time.Minute)
	idle()
	s.equal(len(s.entries("b", "")), 1503)
	s.advance(2 * time.Minute)
	s.becomes("", "bo:2")
	s.advance(40 * time.Minute)
	s.becomes("", "")
	s.equal(s.keysNamed(":all:"), []string{})
}

func TestInactiveAfterEnabledLater(t *testing.T) {
	s := open(t, noon, `{}`)
	s.play("b", field)
	s.advance(100 * time.Hour)
	s.define("b", `{"inactive_after":"1h"}`)
	s.advance(59 * time.Minute)
	s.play("b", "cy:1")
	idle()
	s.equal(s.standings(""), field)
	s.advance(2 * time.Minute)
	s.becomes("", "cy:1")
}

func TestInactivityIsJudgedAtThePeriodsEnd(t *testing.T) {
	const definition = `{"periods":["daily"],"grace":"6h","inactive_after":"1h","rewards":{"top":2,"pool":11}}`
	t.Parallel()
	for name, through := range map[string]func(*site){
		"during the grace": func(s *site) { s.set("2027-01-03T05:00:00Z"); s.becomes(day, field); idle() },
		"after an outage":  func(s *site) { s.gw.Stop() },
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t, "2027-01-02T22:45:00Z", definition)
			s.play("b", "quiet:9")
			s.advance(45 * time.Minute)
			s.play("b", field)
			through(s)
			s = s.peer("2027-01-03T06:00:00Z")
			s.equal([]string{paid(s.settled(day)), s.standings(day)}, []string{fieldPaid, field})
		})
	}
}

func TestDeletingABoardLeavesNoKeys(t *testing.T) {
	t.Parallel()
	_, cfg := newReceiver(t)
	s := start(t, cfg, clockAt(noon), nil)
	s.define("b", `{"periods":["daily","all"],"regions":`+regionList(200)+`,"partitions":5,"inactive_after":"100h","rewards":{"top":2,"pool":11}}`)
	s.play("b", "ada:3:r0 bo:2:r199 cy:1:r77")
	s.ok(s.Ban(t.Context(), "b", "cy"))
	s.ok(failure(s.Combine(t.Context(), "b", "all", api.Combine{Sources: []api.Source{{Board: "b"}}})))
	s.set(pastGrace)
	s.delivered(day)
	s.ok(s.DeleteBoard(t.Context(), "b"))
	s.refused(failure(s.Period(t.Context(), "b", day)), fault.BoardNotFound)
	s.advance(2 * time.Hour) // past the combine's sweep
	s.eventually(func() any { return s.keys(lasting("")) }, []string{"format"})
	s.equal(s.keysHolding("ada"), []string{})

	s.set(noon)
	s.define("b", dailyPrize)
	s.play("b", "cy:1")
	s.equal([]string{s.standings(day), s.period(day).State}, []string{"cy:1", api.Open})
}

func TestMaxSizeSparesThoseWhoShareARewardedRank(t *testing.T) {
	s := open(t, noon, `{"periods":["daily"],"ties":"shared","max_size":3,"rewards":{"top":3,"pool":100}}`)
	s.play("b", "ada:9 bo:8 cy:7 di:7 ed:6")
	s.becomes("", "ada:9 bo:8 cy:7 di:7")
	s.set(pastGrace)
	s.equal(paid(s.settled(day)), "1.ada=25 2.bo=25 3.cy=25 3.di=25")
}

func TestTimeUnderABanIsNotInactivity(t *testing.T) {
	s := open(t, noon, `{"inactive_after":"1h"}`)
	s.play("b", "ada:5 bo:3")
	s.ok(s.Ban(t.Context(), "b", "ada"))
	s.advance(61 * time.Minute)
	s.becomes("", "")
	s.advance(50 * time.Minute)
	s.ok(s.Unban(t.Context(), "b", "ada"))
	s.advance(59 * time.Minute)
	idle()
	s.equal(s.standings(""), "ada:5")
	s.advance(2 * time.Minute)
	s.becomes("", "")
}

func TestShorterInactivityDoesNotReachAnEndedPeriod(t *testing.T) {
	const definition = `{"periods":["daily"],"grace":"1h","inactive_after":%q,"rewards":{"top":1,"pool":100}}`
	s := open(t, "2027-01-02T21:00:00Z", fmt.Sprintf(definition, "1h"))
	s.play("b", "ada:9")
	s.set("2027-01-02T23:30:00Z")
	s.play("b", "bo:1")
	s.set("2027-01-03T00:10:00Z")
	s.define("b", fmt.Sprintf(definition, "10m"))
	s.advance(time.Hour)
	s.equal(paid(s.settled(day)), "1.bo=100")
}

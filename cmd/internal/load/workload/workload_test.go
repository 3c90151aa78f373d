package workload

import (
	"cmp"
	"io"
	"iter"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/cmd/internal/load"
	"github.com/rankgate/rankgate/gateway/api"
)

var three = Population{Boards: []string{"b"}, Players: 3, Regions: 2}

func entryOf(player int, score int64) api.Entry {
	return api.Entry{Player: string(appendPlayer(nil, player)), Region: string(appendRegion(nil, three.region(player))), Score: spec.Int(score)}
}

// seeded is the board on which player 0 has so many increments, in order of player.
func seeded(increments int64) []api.Entry {
	return []api.Entry{entryOf(0, firstScore(0)+increments*step(0)), entryOf(1, firstScore(1)), entryOf(2, firstScore(2))}
}

func ranked(entries []api.Entry) iter.Seq2[api.Entry, error] {
	score := func(e api.Entry) float64 { n, _ := e.Score.Float64(); return n }
	slices.SortFunc(entries, func(a, b api.Entry) int { return cmp.Compare(score(b), score(a)) })
	return func(yield func(api.Entry, error) bool) {
		for i, entry := range entries {
			if entry.Rank = cmp.Or(entry.Rank, i+1); !yield(entry, nil) {
				return
			}
		}
	}
}

func TestVerify(t *testing.T) {
	edited := func(edit func(*api.Entry)) []api.Entry { board := seeded(2); edit(&board[1]); return board }
	next := func(increments int64) []api.Entry { return []api.Entry{entryOf(0, increments*step(0))} }
	// Player 0 has two increments acknowledged, one more in the next season, one unknown and one refused.
	for name, c := range map[string]struct {
		first, next []api.Entry
		applied     int64
		mismatch    string
	}{
		"unknown absent":         {seeded(2), next(1), 0, ""},
		"unknown applied":        {seeded(3), next(1), 1, ""},
		"unknown in next season": {seeded(2), next(2), 1, ""},
		"unknown in both":        {seeded(3), next(2), 1, "0 unknown"},
		"lost":                   {seeded(1), next(1), 0, "2 acknowledged"},
		"doubled":                {seeded(4), next(1), 0, "2 acknowledged"},
		"lost in next season":    {seeded(2), nil, 0, "missing"},
		"player missing":         {seeded(2)[:2], next(1), 0, "missing"},
		"listed twice":           {append(seeded(2), seeded(2)[1]), next(1), 0, "twice"},
		"stranger":               {append(seeded(2), entryOf(3, 1)), next(1), 0, "never sent"},
		"never scored":           {seeded(2), append(next(1), entryOf(1, 0)), 0, "never scored"},
		"off by one":             {edited(func(e *api.Entry) { e.Score = spec.Int(firstScore(1) + 1) }), next(1), 0, "0 acknowledged"},
		"moved":                  {edited(func(e *api.Entry) { e.Region = "r9" }), next(1), 0, "region"},
		"wrong rank":             {edited(func(e *api.Entry) { e.Rank = 9 }), next(1), 0, "out of order"},
	} {
		ledger := NewLedger(three)
		for _, result := range []outcome{applied, applied, appliedNext, unknown, refused} {
			ledger.note(result, 0)
		}
		v, err := ledger.Verify(ranked(c.first), ranked(c.next))
		if err != nil || v.OK != (c.mismatch == "") || !strings.Contains(strings.Join(v.Examples, ""), c.mismatch) ||
			v.Acknowledged != 3 || v.Unknown != 1 || v.UnknownApplied != c.applied {
			t.Errorf("%s: %+v, %v", name, v, err)
		}
	}
}

func TestAnswersReachTheLedger(t *testing.T) {
	failure := func(code string) string { return `{"error":{"code":"` + code + `","message":""}}` }
	answer := func(status int, body string) load.Answer {
		return load.Answer{Status: status, Body: []byte(body), Sent: true}
	}
	partly := `{"results":[` + strings.Repeat(`{},`, BatchSize-2) + failure("not_applied") + "," + failure("outcome_unknown") + `],"failed":2}`
	for _, c := range []struct {
		operation Operation
		answer    load.Answer
		failure   string
		want      [3]int64
	}{
		{Increment, answer(200, `{"period":"season.1"}`), "", [3]int64{applied: 1}},
		{Increment, answer(200, `{"period":"season.2"}`), "", [3]int64{appliedNext: 1}},
		{Increment, answer(503, failure("not_applied")), "503 not_applied", [3]int64{}},
		{Increment, answer(429, failure("rate_limited")), "429 rate_limited", [3]int64{}},
		{Increment, answer(503, failure("outcome_unknown")), "503 outcome_unknown", [3]int64{unknown: 1}},
		{Increment, answer(502, "<html>"), "502 Bad Gateway", [3]int64{unknown: 1}},
		{Increment, load.Answer{Err: io.EOF, Sent: true}, "connection_lost", [3]int64{unknown: 1}},
		{Increment, load.Answer{Err: io.EOF}, "cannot_connect", [3]int64{}},
		{Rank, answer(503, failure("unavailable")), "503 unavailable", [3]int64{}},
		{Batch, answer(200, `{"results":[],"failed":0}`), "", [3]int64{applied: BatchSize}},
		{Batch, answer(200, partly), "item outcome_unknown", [3]int64{applied: BatchSize - 2, unknown: 1}},
		{Batch, answer(200, "junk"), "200 malformed_answer", [3]int64{unknown: BatchSize}},
	} {
		one := Population{Boards: []string{"b"}, Players: 1, Regions: 1, Zipf: true}
		ledger := NewLedger(one)
		source := one.Sources(c.operation.Alone(), ledger)()
		source.Next(&load.Request{})
		got, counts := source.Done(c.answer), &ledger.counts[0]
		if noted := [3]int64{counts[0].Load(), counts[1].Load(), counts[2].Load()}; got != c.failure || noted != c.want {
			t.Errorf("%s answered %.40s: %q %v, want %q %v", c.operation.Name, c.answer.Body, got, noted, c.failure, c.want)
		}
	}
}

func TestRegionShares(t *testing.T) {
	for skew, want := range map[float64][4]float64{0: {0.25, 0.25, 0.25, 0.25}, 0.7: {0.7, 0.1, 0.1, 0.1}, 1: {1}} {
		p := Population{Players: 100_000, Regions: 4, Skew: skew}
		var got [4]float64
		for player := range p.Players {
			got[p.region(player)] += 1e-5
		}
		if !slices.EqualFunc(got[:], want[:], func(a, b float64) bool { return math.Abs(a-b) < 0.01 }) {
			t.Errorf("skew %v: shares %v, want %v", skew, got, want)
		}
	}
}

func TestZipfFavoursAFew(t *testing.T) {
	for zipf, bounds := range map[bool][2]int{false: {0, 100}, true: {4000, 7000}} {
		s := Population{Players: 100_000, Zipf: zipf}.Sources(GameDay, nil)().(*source)
		busiest := 0
		for range 10_000 {
			if s.player() < 100 {
				busiest++
			}
		}
		if busiest < bounds[0] || busiest > bounds[1] {
			t.Errorf("zipf %v: 100 players sent %d of 10,000 requests", zipf, busiest)
		}
	}
}

func TestIDsHave14Bytes(t *testing.T) {
	p := Population{Players: MaxPlayers}
	for _, player := range []int{0, MaxPlayers - 1} {
		id := string(appendPlayer(nil, player))
		if back, ok := p.number(id); len(id) != 14 || !ok || back != player {
			t.Errorf("player %d is %q, read back as %d", player, id, back)
		}
	}
}

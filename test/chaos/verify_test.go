package chaos

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway/api"
)

// verify ends the traffic and enters every broken promise in the ledger.
func (tr *trial) verify() {
	tr.stopTraffic()
	tr.repeatUnknown()
	standings := tr.standings(client.View{})
	entries := map[string]api.Entry{}
	for _, e := range standings {
		entries[e.Player] = e
	}
	tr.ledger.audit(entries)
	tr.compareDays(entries)
	for g := range tr.gateways {
		tr.compareIndex(tr.client(g), "")
		for _, region := range regions {
			tr.compareIndex(tr.client(g), region)
		}
	}
	tr.compareStructures()
}

// repeatUnknown does what outcome_unknown asks of a caller, through the other gateway.
func (tr *trial) repeatUnknown() {
	for _, w := range tr.ledger.writes {
		if w.verdict == unknown && w.ID != "" {
			await(tr.t, "a repeat is acknowledged", func() (api.Result, error) {
				return tr.client(1-w.gateway).Submit(tr.t.Context(), boardName, w.Score)
			})
			w.repeated = true
		}
	}
}

// standings reads a whole list from Redis.
func (tr *trial) standings(view client.View) []api.Entry {
	entries := await(tr.t, "the standings are read", func() (entries []api.Entry, _ error) {
		for e, err := range tr.witness.Entries(tr.t.Context(), boardName, client.TopQuery{View: view, Fresh: true}) {
			if err != nil {
				return nil, err
			}
			entries = append(entries, e)
		}
		return entries, nil
	})
	if err := inOrder(entries); err != nil {
		tr.ledger.breach(wrongRead, "the standings of %+v: %v", view, err)
	}
	return entries
}

func (tr *trial) days() []string {
	return await(tr.t, "the days are listed", func() (ids []string, _ error) {
		for day, err := range tr.witness.Periods(tr.t.Context(), boardName, spec.Daily) {
			if err != nil {
				return nil, err
			}
			ids = append(ids, day.ID)
		}
		return ids, nil
	})
}

// compareDays checks that each player's days add up to their all-time score.
func (tr *trial) compareDays(entries map[string]api.Entry) {
	rest := map[string]int64{}
	for player, e := range entries {
		rest[player] = scoreOf(e)
	}
	for _, day := range tr.days() {
		for _, e := range tr.standings(client.View{Period: day}) {
			rest[e.Player] -= scoreOf(e)
		}
	}
	for player, difference := range rest {
		if difference != 0 {
			tr.ledger.breach(torn, "the days of %s differ from the total by %o", player, difference)
		}
	}
}

// compareIndex checks every rank in a gateway's index against scatter and against the list.
func (tr *trial) compareIndex(indexed *client.Client, region string) {
	ctx, view := tr.t.Context(), client.View{Region: region}
	standings := tr.standings(view)
	for listed := range slices.Chunk(standings, 1000) {
		var players []string
		for _, e := range listed {
			players = append(players, e.Player)
		}
		compare := func(source string, c *client.Client) error {
			found, err := c.Lookup(ctx, boardName, players, view)
			if diff := cmp.Diff(listed, found.Entries); err == nil && (diff != "" || found.Total != len(standings)) {
				tr.ledger.breach(wrongRead, "%s counts %d of %d players in %q, and differs from the list by:\n%.600s", source, found.Total, len(standings), region, diff)
			}
			return err
		}
		eventually(tr.t, "scatter answers", func() error { return compare("scatter", tr.witness) })
		eventually(tr.t, "the index answers", func() error {
			before, errBefore := indexed.Cluster(ctx, "")
			err := compare("the index", indexed)
			after, errAfter := indexed.Cluster(ctx, "")
			if after.Index.Hits == before.Index.Hits || after.Index.Misses != before.Index.Misses {
				return errors.Join(errors.New("scatter answered in its place"), err)
			}
			return errors.Join(errBefore, err, errAfter)
		})
	}
}

// compareStructures has the doctor check the board's sorted sets against its hashes.
func (tr *trial) compareStructures() {
	report := await(tr.t, "the doctor answers", func() (api.Report, error) { return tr.witness.Doctor(tr.t.Context(), boardName) })
	checked := false
	for _, finding := range report.Findings {
		if finding.Check != "verify" {
			continue
		}
		if checked = true; finding.Level != api.LevelOK {
			tr.ledger.breach(damaged, "%s", finding.Message)
		}
	}
	if !checked {
		tr.t.Fatalf("the doctor did not verify the board: %+v", report)
	}
}

// failover is a promotion that followed a fault.
type failover struct {
	victim
	failed, promoted time.Time
}

// resumeTarget is how soon after a promotion writes should resume. Only the long form fails on it.
const resumeTarget = 2 * time.Second

// longestGap returns the longest that either gateway went without acknowledging
// a write to one of the partitions, from one time to its first after another.
func (l *ledger) longestGap(among []int, from, to time.Time) (longest time.Duration) {
	writes := l.find(func(w *write) bool {
		return w.verdict == acknowledged && w.answered.After(from) && slices.Contains(among, w.partition)
	})
	slices.SortFunc(writes, func(a, b write) int { return a.answered.Compare(b.answered) })
	last := map[[2]int]time.Time{}
	for _, w := range writes {
		lane := [2]int{w.gateway, w.partition}
		previous, seen := last[lane]
		if !seen {
			previous = from
		}
		if !previous.After(to) {
			longest, last[lane] = max(longest, w.answered.Sub(previous)), w.answered
		}
	}
	return longest.Round(time.Millisecond)
}

// report prints the trial's figures.
func (tr *trial) report() {
	l := tr.ledger
	var told [2][unknown + 1]int
	var slowest time.Duration
	for _, w := range l.writes {
		if told[w.gateway][w.verdict]++; w.verdict == acknowledged {
			slowest = max(slowest, w.answered.Sub(w.sent))
		}
	}
	figures := fmt.Sprintf("acknowledged %d, lost %d, doubled %d, slowest %s", told[patient][acknowledged]+told[hasty][acknowledged],
		len(l.breaches[lost]), len(l.breaches[doubled]), slowest.Round(time.Millisecond))
	for g, hold := range holds {
		figures += fmt.Sprintf("; holding %s: not_applied %d, outcome_unknown %d", hold, told[g][notApplied], told[g][unknown])
	}
	figures += fmt.Sprintf("; reads %d, refused %d, wrong %d", tr.reads.Load(), tr.refusedReads.Load(), len(l.breaches[wrongRead]))
	for _, f := range tr.failovers {
		resumed := l.longestGap(f.partitions, f.promoted, f.promoted)
		figures += fmt.Sprintf("; promoted after %s, resumed %s later, other shards paused %s",
			f.promoted.Sub(f.failed).Round(time.Millisecond), resumed, l.longestGap(f.others, f.failed, f.promoted))
		if *long && resumed > resumeTarget {
			tr.t.Errorf("writes resumed %s after a promotion; the target is %s", resumed, resumeTarget)
		}
	}
	tr.t.Logf("%s: %s", tr.t.Name(), figures)
}

// expectNoBreach fails the test for each kind of promise that was broken.
func (tr *trial) expectNoBreach() {
	for _, kind := range slices.Sorted(maps.Keys(tr.ledger.breaches)) {
		cases := tr.ledger.breaches[kind]
		tr.t.Errorf("%s, %d times, such as %q", kind, len(cases), cases[:min(len(cases), 3)])
	}
}

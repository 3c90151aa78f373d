package shard

import (
	"slices"
	"time"
)

// clockSlack is the lead that clocks in step can have.
const clockSlack = 250 * time.Millisecond

// Now is the time for jobs: the gateway's own, less any lead that its host's clock has on
// every Redis node. A seal cannot be undone, so one fast clock must not cut a grace short.
func (s *Store) Now() time.Time { return s.opts.Now().Add(-time.Duration(s.lead.Load())) }

// noteLead takes the smallest lead that the nodes have last shown.
func (w *watcher) noteLead() {
	var leads []time.Duration
	for _, p := range w.probes {
		if p.answering {
			leads = append(leads, p.lead)
		}
	}
	if len(leads) == 0 {
		return
	}
	lead := slices.Min(leads)
	if lead < clockSlack {
		lead = 0
	}
	if w.store.lead.Swap(int64(lead)) == 0 && lead > 0 {
		w.store.opts.Logger.Warn("this host's clock is ahead of every Redis node's, so periods are sealed by theirs; bring the clocks into step", "lead", lead)
	}
}

package index

import (
	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/gateway/ranking"
)

// source serves one view from a tree that is at the same instant as its entries.
type source struct {
	tree    *tree
	entries []board.Entry
}

func (s *source) Read(probes []ranking.Probe, w ranking.Window) (ranking.Reading, error) {
	reading := ranking.Reading{Counts: make([]int, len(probes))}
	for i, probe := range probes {
		reading.Counts[i] = s.tree.ahead(probe.Region, probe.Bound)
		if probe.Owner > 0 && probe.Counts(s.entries[probe.Owner-1]) {
			reading.Counts[i]--
		}
	}
	if w.Before+w.After > 0 {
		ahead := s.tree.ahead(w.Region, w.Bound)
		before := min(w.Before, ahead)
		entries := s.tree.slice(w.Region, ahead-before, before+w.After)
		reading.Before, reading.After = entries[:before:before], entries[before:]
	}
	return reading, nil
}

func (s *source) Seek(region, offset int) (bound string, ahead int, err error) {
	if ahead = min(offset, s.tree.size(region)); ahead == 0 {
		return board.Top, 0, nil
	}
	return s.tree.slice(region, ahead-1, 1)[0].Member, ahead, nil
}

package shard

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	calmPoll     = time.Second
	troubledPoll = 100 * time.Millisecond
	// stragglerWait is how long a reading waits for other nodes once one has answered.
	stragglerWait = 150 * time.Millisecond
)

// watcher follows the cluster. Only its goroutine replaces the topology.
type watcher struct {
	store  *Store
	probes map[string]*probe
	links  map[linkName]*link
	// calm is true when every node is in its place.
	calm bool
	// retries is the store's count at the last reading.
	retries uint64
}

// probe asks one address for its view, one question at a time.
type probe struct {
	client *redis.Client
	// answer is set while a question is out.
	answer    chan view
	info      Info
	lead      time.Duration
	answering bool
}

// linkName includes the role, so a change of role closes the node's
// connections and frees whatever waits on a deposed primary. One that is silent
// stays listed as a primary, and shows it only by having no slots.
type linkName struct {
	addr, primary string
	hasSlots      bool
}

func (w *watcher) run() {
	defer w.close()
	for {
		select {
		case <-w.store.life.Done():
			return
		case <-time.After(troubledPoll):
		}
		if w.calm {
			select {
			case <-w.store.life.Done():
				return
			case <-w.store.trouble:
			case <-time.After(calmPoll - troubledPoll):
			}
		}
		_ = w.refresh() // kept for Ready
	}
}

func (w *watcher) close() {
	for _, p := range w.probes {
		_ = p.client.Close()
	}
	for _, l := range w.links {
		l.close()
	}
}

func (w *watcher) refresh() error {
	s := w.store
	best, complete, err := w.survey()
	if best == nil {
		err = s.advise(cmp.Or(err, context.DeadlineExceeded))
		if s.unreachable.Swap(&err) == nil && len(w.links) > 0 {
			s.opts.Logger.Error("lost Redis", "error", err)
		}
		w.calm = false
		return err
	}
	if s.unreachable.Swap(nil) != nil {
		s.opts.Logger.Info("reached Redis")
	}
	w.noteLead()
	// An older view wins only when no node that might know better is still to answer.
	if best.epoch >= s.topology.Load().epoch || complete {
		w.install(best)
	}
	return nil
}

// survey asks every known address and returns the most trustworthy view.
func (w *watcher) survey() (best *view, complete bool, err error) {
	s := w.store
	addresses := slices.Clone(s.seeds)
	for _, r := range s.topology.Load().routes {
		addresses = append(addresses, r.Address)
	}
	maps.DeleteFunc(w.probes, func(addr string, p *probe) bool {
		gone := !slices.Contains(addresses, addr)
		if gone {
			_ = p.client.Close()
		}
		return gone
	})
	answered, asked := make(chan view, len(addresses)), 0
	for _, addr := range slices.Compact(slices.Sorted(slices.Values(addresses))) {
		if w.probes[addr] == nil {
			w.probes[addr] = &probe{client: s.connect(addr, false)}
		}
		if w.probes[addr].start(s.life, answered) {
			asked++
		}
	}
	complete = asked == len(w.probes)
	var patience <-chan time.Time
	for ; asked > 0; asked-- {
		select {
		case v := <-answered:
			w.probes[v.addr].note(v)
			if v.err != nil {
				err = v.err
			} else if !v.slotted && s.topology.Load().primaries != nil {
				// A removed node runs on as a cluster of one. Believing it would forget the others.
				err = cmp.Or(err, errNoPrimary)
			} else if v.better(best) {
				best = &v
			}
			if best != nil && patience == nil {
				patience = time.After(stragglerWait)
			}
		case <-patience:
			return best, false, err
		case <-s.life.Done():
			return best, false, err
		}
	}
	return best, complete, err
}

// start asks for a view, unless the previous question is still out.
func (p *probe) start(ctx context.Context, answered chan<- view) bool {
	if p.answer != nil {
		select {
		case late := <-p.answer:
			p.note(late)
		default:
			p.answering = false
			return false
		}
	}
	answer := make(chan view, 1)
	p.answer = answer
	go func() {
		v := ask(ctx, p.client)
		answer <- v
		answered <- v
	}()
	return true
}

func (p *probe) note(v view) {
	p.answer, p.answering = nil, v.info != nil
	if p.answering {
		p.info, p.lead = v.info, v.lead
	}
}

func (w *watcher) install(v *view) {
	s := w.store
	previous := s.topology.Load()
	t := newTopology(v, func(addr string) (Info, bool) {
		if p := w.probes[addr]; p != nil {
			return p.info, p.answering
		}
		return nil, false
	})
	links := map[linkName]*link{}
	w.calm = t.unserved == nil
	unasked := false
	for _, r := range t.routes {
		name := linkName{r.Address, r.Primary, r.Slots > 0}
		if r.link = cmp.Or(links[name], w.links[name]); r.link == nil {
			r.link = s.newLink(r.Address, r.Primary != "")
		}
		links[name] = r.link
		w.calm = w.calm && (r.Failed || r.Answering && !r.Syncing && w.probes[r.Address].answer == nil)
		unasked = unasked || w.probes[r.Address] == nil
	}
	retries := s.Retries()
	t.troubled, w.retries = t.troubled || retries > w.retries, retries
	s.topology.Store(t)
	for name, l := range w.links {
		if links[name] == nil {
			l.close()
		}
	}
	w.links = links
	w.report(previous, t)
	// The first view comes from a seed. Hear the other nodes before any write depends on them.
	if unasked && previous.routes == nil {
		_ = w.refresh()
	}
}

// report logs what an operator would want to know about a change of topology.
func (w *watcher) report(previous, t *topology) {
	for _, r := range t.primaries {
		i := slices.IndexFunc(previous.primaries, func(old *route) bool { return old.Address == r.Address })
		log := w.store.opts.Logger.With("primary", r.Address)
		switch {
		case r.refusal != nil && (i < 0 || previous.primaries[i].refusal == nil):
			log.Error("refusing writes", "error", r.refusal)
		case i < 0 && previous.routes != nil:
			log.Warn("a new Redis primary has taken slots", "replicas", r.Copies)
		case i >= 0 && r.Copies < previous.primaries[i].Copies:
			log.Warn("a replica is gone; writes go on with fewer copies", "replicas", r.Copies)
		case i >= 0 && r.Copies > previous.primaries[i].Copies:
			log.Info("a replica is in place", "replicas", r.Copies)
		}
	}
}

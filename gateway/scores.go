package gateway

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/gateway/api"
)

func (g *Gateway) postScore(r *request) error {
	items, ranked := make([]item, 1), r.flag("rank")
	it := &items[0]
	if err := r.parse(func(p *parser) { it.err = p.score(&it.submission) }); err != nil || it.err != nil {
		return cmp.Or(err, it.err)
	}
	if id := header(r.c.Request, "Idempotency-Key"); id != "" {
		if it.submission.ID = cmp.Or(it.submission.ID, id); it.submission.ID != id {
			return invalid("id: differs from the Idempotency-Key header; send one of them, or the same in both")
		}
	}
	if err := g.submit(r, items, ranked); err != nil || it.err != nil {
		return cmp.Or(err, it.err)
	}
	return r.sendBuilt(func(dst []byte) []byte { return it.appendResult(dst, r.quoted) })
}

// batchIDs makes ids of a batch's Idempotency-Key. They do not depend on the
// other players' items, so a retry may reorder those or leave them out.
type batchIDs struct {
	key  string
	seen map[string]int
}

func (ids *batchIDs) next(player string) string {
	if ids.seen == nil {
		ids.seen = map[string]int{}
	}
	// A key that is too long stays so, to be refused.
	if ids.seen[player]++; ids.seen[player] == 1 || len(ids.key) > board.MaxID {
		return ids.key
	}
	return fmt.Sprintf("%x#%d", sha256.Sum256([]byte(ids.key)), ids.seen[player])
}

func (g *Gateway) postBatch(r *request) error {
	items, ranked := make([]item, 0, min(bytes.Count(r.body, []byte(`"player"`)), api.MaxBatch)), r.flag("rank")
	ids := batchIDs{key: header(r.c.Request, "Idempotency-Key")}
	if err := r.parse(func(p *parser) {
		p.list("scores", api.MaxBatch, func() {
			items = append(items, item{})
			it := &items[len(items)-1]
			if it.err = p.score(&it.submission); ids.key != "" && cmp.Or(it.submission.ID, ids.key) == ids.key {
				it.submission.ID = cmp.Or(it.submission.ID, ids.next(it.submission.Player))
			}
		})
	}); err != nil {
		return err
	}
	if err := g.submit(r, items, ranked); err != nil {
		return err
	}
	return r.sendBuilt(func(dst []byte) []byte {
		failed, size := 0, 0
		for i := range items {
			if outcomes := items[i].outcomes; len(outcomes) > 0 {
				size += written(&outcomes[0].Entry) + 64*len(outcomes)
			}
		}
		dst = append(slices.Grow(dst, size), `{"results":[`...)
		for i := range items {
			if i > 0 {
				dst = append(dst, ',')
			}
			if err := items[i].err; err != nil {
				_, body := g.failure(err, true)
				dst, failed = append(dst, body...), failed+1
			} else {
				dst = items[i].appendResult(dst, r.quoted)
			}
		}
		return append(appendInt(dst, `],"failed":`, failed), '}')
	})
}

// appendResult writes an api.Result.
func (it *item) appendResult(dst []byte, quoted bool) []byte {
	e := encoder{it.board, quoted}
	main := it.outcomes[0]
	if at := slices.IndexFunc(it.outcomes, func(o outcome) bool { return o.Member != "" }); at >= 0 {
		main = it.outcomes[at]
	} else {
		// The write is a repeat and its entry has since gone, so echo what was sent.
		main.Entry = board.Entry{Member: e.Member(it.change.Fields), Region: it.change.Region}
	}
	if dst = e.open(dst, main.Ranked); main.RegionRank > 0 {
		dst = appendInt(dst, `,"region_rank":`, main.RegionRank)
	}
	dst = appendText(dst, `,"period":`, main.period.ID)
	dst = appendBool(dst, `,"changed":`, slices.ContainsFunc(it.outcomes, func(o outcome) bool { return o.changed }))
	if dst = appendBool(dst, `,"duplicate":`, it.change.Duplicate); len(it.outcomes) > 1 {
		dst = appendList(dst, `,"periods":`, it.outcomes, e.outcome)
	}
	return append(dst, '}')
}

// outcome writes an api.PeriodResult.
func (e encoder) outcome(dst []byte, o outcome) []byte {
	dst = appendBool(appendText(dst, `{"period":`, o.period.ID), `,"changed":`, o.changed)
	if o.Member != "" {
		f := e.Fields(o.Member)
		dst = e.values(dst, &f.Values)
	} else if !o.open {
		dst = appendBool(dst, `,"closed":`, true)
	}
	if o.Rank > 0 {
		dst = appendInt(appendInt(dst, `,"rank":`, o.Rank), `,"region_rank":`, o.RegionRank)
	}
	return append(dst, '}')
}

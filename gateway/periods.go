package gateway

import (
	"context"
	"net/http"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/shard"
)

// calendars returns the one that the request names, or else all.
func (r *request) calendars(b *board.Board) ([]*board.Calendar, error) {
	return b.Chosen(r.query.Get("calendar"))
}

// inPeriod calls use with the period that the request names.
func (r *request) inPeriod(use func(*board.Board, *board.Period) error) error {
	ago := r.number("ago", 0, 0, board.MaxAgo)
	return r.usingLatest(func(b *board.Board) error {
		p, err := b.Period(r.period, ago, r.g.now())
		if err != nil {
			return err
		}
		// A retry must not move on to the period that a close has just opened.
		r.period, ago = p.ID, 0
		return use(b, p)
	})
}

// answerInPeriod answers with what use makes of that period.
func answerInPeriod[T any](r *request, status int, use func(*board.Board, *board.Period) (T, error)) error {
	return r.inPeriod(func(b *board.Board, p *board.Period) error {
		answer, err := use(b, p)
		if err != nil {
			return err
		}
		return r.sendJSON(status, answer)
	})
}

func (g *Gateway) getPeriod(r *request) error {
	quoted := r.quoted
	return r.inPeriod(func(b *board.Board, p *board.Period) error {
		records, err := g.store.Records(r.context(), b, p.ID)
		if err != nil {
			return err
		}
		record := records[0]
		if record.Settlement == nil {
			period, err := g.keeper.Describe(r.context(), b, p, record)
			if err != nil {
				return err
			}
			return r.sendJSON(http.StatusOK, period)
		}
		// Every player asks for the winners at once. The key holds all that can change them, so the cached answer is exact.
		key := appendKeyPart(appendKeyPart(g.cacheKey('w', scope{Dataset: shard.Dataset{Board: b, Name: p.ID}}), record.Blanked), record.Delivery)
		snap, _, err := cached(g, appendKeyNumbers(key, bit(quoted)), func(ctx context.Context) (body []byte, size int, err error) {
			room, err := g.refreshing(record.Settlement.Winners)
			defer room.shrink(0)
			var period api.Period
			if err == nil {
				period, err = g.keeper.Describe(ctx, b, p, record)
			}
			if err == nil {
				body, err = marshal(period, quoted)
			}
			return append(body, '\n'), len(body), err
		})
		if err != nil {
			return err
		}
		return r.send(http.StatusOK, snap.content)
	})
}

func (g *Gateway) closePeriod(r *request) error {
	return answerInPeriod(r, http.StatusOK, func(b *board.Board, p *board.Period) (api.Period, error) { return g.keeper.Close(r.context(), b, p) })
}

func (g *Gateway) resendWebhook(r *request) error {
	return answerInPeriod(r, http.StatusAccepted, func(b *board.Board, p *board.Period) (api.Delivery, error) { return g.keeper.Resend(r.context(), b, p) })
}

func (g *Gateway) combine(r *request) error {
	var given api.Combine
	if err := r.decode(&given); err != nil {
		return err
	}
	for _, source := range given.Sources {
		if source.Board == "" {
			return invalid("sources: each needs a board")
		}
		if !r.key.covers(source.Board) {
			return r.key.outOfScope(source.Board)
		}
	}
	return answerInPeriod(r, http.StatusOK, func(b *board.Board, p *board.Period) (api.Combined, error) {
		return g.keeper.Combine(r.context(), b, p, given)
	})
}

func (g *Gateway) listPeriods(r *request) error {
	const owner = "periods"
	last, limit, _ := r.paging(owner)
	return r.usingLatest(func(b *board.Board) error {
		calendars, err := r.calendars(b)
		if err != nil {
			return err
		}
		after := b.PeriodByID(last)
		if last != "" && after == nil {
			return errCursor
		}
		page, err := g.keeper.Periods(r.context(), b, calendars, after, limit)
		if err != nil {
			return err
		}
		if page.NextCursor != "" {
			page.NextCursor = encodeCursor(owner, "", page.NextCursor)
		}
		return r.sendJSON(http.StatusOK, page)
	})
}

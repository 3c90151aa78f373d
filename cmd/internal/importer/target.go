package importer

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway/api"
)

// target is the board as the gateway would judge a score now, rebuilt from its answers.
type target struct {
	*board.Board
	// written holds the calendars that take the rows.
	written []*board.Calendar
	access  api.Access
	banned  map[string]bool
	// now is the gateway's clock when the import began; began is this machine's.
	now, began time.Time
}

func learnTarget(ctx context.Context, gateway *client.Client, name, calendar string) (*target, error) {
	stored, err := gateway.Board(ctx, name)
	if err != nil {
		return nil, err
	}
	t := &target{banned: map[string]bool{}}
	if t.access, err = gateway.Access(ctx); err != nil {
		return nil, err
	}
	if t.access.Role == "read" {
		return nil, fault.New(fault.Forbidden, "an import needs a write or admin key")
	}
	if t.Board, err = board.New(name, stored.Definition, stored.CreatedAt); err != nil {
		return nil, err
	}
	for _, calendar := range stored.Periods {
		if err := t.learnCloses(ctx, gateway, calendar.Name); err != nil {
			return nil, err
		}
	}
	if t.written, err = t.Chosen(calendar); err != nil {
		return nil, err
	}
	for ban, err := range gateway.Bans(ctx, name) {
		if err != nil {
			return nil, err
		}
		t.banned[ban.Player] = true
	}
	page, err := gateway.Top(ctx, name, client.TopQuery{Limit: 1, Fresh: true})
	t.now, t.began = t.Now(page.AsOf), time.Now()
	return t, err
}

// learnCloses repeats the recent closes that the definition alone does not foretell.
func (t *target) learnCloses(ctx context.Context, gateway *client.Client, calendar string) (err error) {
	if calendar == spec.All {
		return nil
	}
	var ended []api.Period
	for period, err := range gateway.Periods(ctx, t.Name, calendar) {
		if err != nil {
			return err
		}
		if period.State != api.Open {
			ended = append(ended, period)
		}
		if period.State == api.Settled {
			break
		}
	}
	for _, period := range slices.Backward(ended) {
		last := period.End.Add(-time.Microsecond)
		if t.Board, err = t.Close(t.Calendar(calendar).At(last), period.End); err != nil {
			return err
		}
		if period.State == api.Settled {
			if t.Board, err = t.Seal(t.Calendar(calendar).At(last)); err != nil {
				return err
			}
		}
	}
	return nil
}

// clock is the gateway's present time.
func (t *target) clock() time.Time { return t.now.Add(time.Since(t.began)) }

// appendPeriods names the periods that take a score earned at the given time, and lists the calendars that do not.
func (t *target) appendPeriods(ids []byte, closed []int, at time.Time) ([]byte, []int) {
	for c, calendar := range t.written {
		if period := calendar.At(at); period.Takes(at, t.now) {
			ids = append(append(ids, period.ID...), ' ')
		} else {
			closed = append(closed, c)
		}
	}
	return ids, closed
}

// samePeriods reports whether scores earned at the two times would go to the same periods.
func (t *target) samePeriods(a, b time.Time) bool {
	first, _ := t.appendPeriods(nil, nil, a)
	second, _ := t.appendPeriods(nil, nil, b)
	return slices.Equal(first, second)
}

// admit applies the rules that depend on the key and on the board's state.
func (t *target) admit(w *board.Write, periods []byte) error {
	region := t.Definition.Regions[w.Region]
	switch {
	case t.banned[w.Player]:
		return invalid("player: %q is banned from this board", w.Player)
	case len(t.access.Regions) > 0 && !slices.ContainsFunc(t.access.Regions, func(allowed string) bool { return strings.EqualFold(allowed, region) }):
		return invalid("region: this key may not write to %q", region)
	case len(periods) == 0 && w.Dated:
		return invalid("at: %s is in no period that still takes scores; --ignore at counts the rows as earned now", w.Time().Format(time.RFC3339))
	case len(periods) == 0:
		return invalid("the board has no period that takes scores now")
	}
	return nil
}

package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rankgate/rankgate/board/fault"
)

// The choices of Options.InDoubt.
const (
	Resend = "resend"
	Skip   = "skip"
)

var errInDoubt = fault.New(fault.OutcomeUnknown, "check one of their players, then run again with --in-doubt resend or --in-doubt skip")

// sendIncrements sends one batch at a time and notes each in the journal
// first. So at most one is ever in doubt, and its ids make it safe to repeat.
func (r *run) sendIncrements(ctx context.Context, spool *spool, journal *journal) error {
	if r.InDoubt == Skip && r.forgotten(journal) {
		journal.Added = journal.Sent
	}
	for items, err := range r.batches(spool) {
		if err = errors.Join(err, ctx.Err()); err != nil {
			return errors.Join(err, journal.save())
		}
		all := len(items)
		items = slices.DeleteFunc(items, func(item item) bool { return item.number <= journal.Added })
		r.result.Earlier += all - len(items)
		if r.advance(all - len(items)); len(items) == 0 {
			continue
		}

		last := items[len(items)-1]
		if r.forgotten(journal) && r.InDoubt != Resend {
			return fmt.Errorf("the last run was cut off while adding lines %d to %d, and the gateway no longer remembers whether they arrived; %w",
				items[0].line, last.line, errInDoubt)
		}
		if journal.Added >= journal.Sent || r.forgotten(journal) {
			journal.SentAt = r.target.clock()
		}
		journal.Sent = max(journal.Sent, last.number)
		if err := journal.save(); err != nil {
			return err
		}
		b := r.encode(items, journal)
		r.deliver(ctx, b)
		if err := r.land(b); err != nil {
			return err
		}
		journal.Added = last.number
	}
	journal.Done = true
	return journal.save()
}

// forgotten reports whether rows are in doubt whose ids the gateway may have dropped by the time they arrive.
func (r *run) forgotten(journal *journal) bool {
	window := time.Duration(r.target.access.IDWindow)
	return journal.Added < journal.Sent && r.target.clock().Sub(journal.SentAt) > window-min(window/4, batchTimeout)
}

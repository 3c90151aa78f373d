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
		journal.Added, journal.Taken = journal.Sent, journal.Taken+journal.Flying
	}
	// missed becomes the number of good rows that earlier runs passed over without adding them.
	missed := -journal.Taken
	for items, err := range r.batches(spool) {
		if err = errors.Join(err, ctx.Err()); err != nil {
			return errors.Join(err, journal.save())
		}
		all := len(items)
		items = slices.DeleteFunc(items, func(item item) bool { return item.number <= journal.Added })
		r.result.Earlier, missed = r.result.Earlier+all-len(items), missed+all-len(items)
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
		journal.Sent, journal.Flying = max(journal.Sent, last.number), len(items)
		if err := journal.save(); err != nil {
			return err
		}
		b, bad := r.encode(items, journal), r.result.Bad
		r.deliver(ctx, b)
		if err := r.land(b); err != nil {
			return err
		}
		journal.Added, journal.Taken = last.number, journal.Taken+len(items)-(r.result.Bad-bad)
	}
	if missed > 0 {
		r.result.Earlier, r.result.Bad = r.result.Earlier-missed, r.result.Bad+missed
		r.note("not added: %d of the rows, which an earlier run named as bad; import them from a file of their own", missed)
	}
	journal.Done = true
	return journal.save()
}

// forgotten reports whether rows are in doubt whose ids the gateway may have dropped by the time they arrive.
func (r *run) forgotten(journal *journal) bool {
	window := time.Duration(r.target.access.IDWindow)
	return journal.Added < journal.Sent && r.target.clock().Sub(journal.SentAt) > window-min(window/4, batchTimeout)
}

// Package importer loads scores into a board from a file or a Redis sorted set.
//
// It works in two steps. The first checks every row by the board's own rules
// and spools the good ones to a temporary file; the second sends the spool. So
// a bad row stops the import before anything is applied, what is sent is what
// was checked, and the rows are never all in memory. An import that was cut
// off can be run again, and ends as if it had run once.
package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
)

const listedProblems = 20

// Options says how to read and apply the rows. The zero Options sets scores
// from columns with the usual names.
type Options struct {
	Op      spec.Op
	Columns Columns
	// Calendar, unless empty, is the only one that takes the rows.
	Calendar string
	// Region is for the rows that name none.
	Region string
	// Decimal is the decimal mark of a table, Point or Comma, or empty to learn it from the numbers.
	Decimal string
	// Zone is the zone of times that name none.
	Zone *time.Location
	// TimeFormat is one of TimeFormats, for times that do not start with the year.
	TimeFormat string
	// Literal takes ids and numbers as they stand, even if they look damaged.
	Literal bool

	// SkipBad applies the good rows although some are bad.
	SkipBad bool
	// DryRun stops after the check.
	DryRun bool
	// Again forgets earlier runs with the same rows.
	Again bool
	// InDoubt is Resend or Skip, for increments of which neither side knows whether they were added.
	InDoubt string
	// Journals is the directory that remembers unfinished imports and finished increments.
	Journals string

	// Sending is told when the check has passed, and Sent of each further batch of rows.
	Sending func(rows int)
	Sent    func(rows int)
	// Skipped is told of each bad row under SkipBad.
	Skipped func(Problem)
}

// Problem is a bad row.
type Problem struct {
	// Line is the row's first line in a file, or its rank in a sorted set.
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// Result counts what became of the rows.
type Result struct {
	Rows int `json:"rows"`
	// Applied rows were taken by the board in this run; Changed ones altered an entry.
	Applied int `json:"applied"`
	Changed int `json:"changed"`
	// Earlier rows are increments that a previous run added.
	Earlier int `json:"earlier"`
	// Superseded rows gave way to a later row of the same player.
	Superseded int `json:"superseded"`
	Bad        int `json:"bad"`
	// Problems holds the first few of the bad rows.
	Problems []Problem `json:"problems,omitzero"`
	// Notes names what was in the source but not imported, such as other columns.
	Notes []string `json:"notes,omitzero"`
}

// row is one record of a source, as text. If err is set it could not be read.
type row struct {
	line                                int
	player, region, score, at, metadata string
	subscores                           []string
	err                                 error
}

// Source is where rows come from: File or SortedSet.
type Source struct {
	// name tells an edited file from another one.
	name string
	each func(ctx context.Context, run *run, visit func(*row) error) error
}

// run is one import under way.
type run struct {
	Options
	gateway *client.Client
	target  *target
	result  Result
	// defaulted is true if nobody asked for the rows to be set.
	defaulted bool
	// reached names the calendars that take some row.
	reached []string
}

// Run imports source into a board. The result is meaningful even with an error.
func Run(ctx context.Context, gateway *client.Client, board string, source Source, options Options) (Result, error) {
	r := &run{Options: options, gateway: gateway, defaulted: options.Op == ""}
	r.Op = cmp.Or(r.Op, spec.Set)
	err := r.run(ctx, board, source)
	return r.result, err
}

func (r *run) run(ctx context.Context, board string, source Source) (err error) {
	if r.target, err = learnTarget(ctx, r.gateway, board, r.Calendar); err != nil {
		return err
	}
	spool, err := newSpool()
	if err != nil {
		return err
	}
	defer spool.close()

	digest, err := r.check(ctx, source, spool)
	if err == nil && r.result.Bad > 0 && !r.SkipBad {
		err = invalid("%d of %d rows are bad; mend them, or leave them out with --skip-bad", r.result.Bad, r.result.Rows)
	} else if err == nil && r.result.Bad > 0 && r.result.Bad == r.result.Rows {
		err = invalid("every row is bad")
	} else if err == nil {
		err = r.checkCalendars(ctx, digest)
	}
	if err != nil {
		return fmt.Errorf("nothing was imported: %w", err)
	}
	if r.DryRun {
		return nil
	}

	journal, err := r.openJournal(source.name, digest)
	if err != nil {
		return err
	}
	bad := r.result.Bad
	if err := r.send(ctx, spool, journal); err != nil {
		if errors.Is(err, errInDoubt) {
			return err
		}
		return fmt.Errorf("the import stopped after %d rows: %w\nRun the same command again to finish it", r.result.Applied+r.result.Earlier, err)
	}
	if r.result.Bad > bad && !r.SkipBad {
		return fault.New(fault.Conflict, "%d rows passed the check but were not taken; the other rows were imported", r.result.Bad-bad)
	}
	return nil
}

func (r *run) reject(line int, err error) {
	problem := Problem{line, err.Error()}
	if r.result.Bad++; r.result.Bad <= listedProblems {
		r.result.Problems = append(r.result.Problems, problem)
	}
	if r.SkipBad && r.Skipped != nil {
		r.Skipped(problem)
	}
}

func (r *run) note(format string, args ...any) {
	r.result.Notes = append(r.result.Notes, fmt.Sprintf(format, args...))
}

func invalid(format string, args ...any) error {
	return fault.New(fault.InvalidRequest, format, args...)
}

package importer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway/api"
)

// check reads the whole source and spools its good rows. The digest stands for
// the rows, good or bad, and is the same whenever the same import is run.
func (r *run) check(ctx context.Context, source Source, spool *spool) ([]byte, error) {
	digest, seed := sha256.New(), maphash.MakeSeed()
	var text, periods []byte
	var closed []int
	missed := make([]int, len(r.target.written))
	err := source.each(ctx, r, func(row *row) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		r.result.Rows++
		row.region = cmp.Or(row.region, r.Region)
		text = appendCells(appendCells(text[:0], row.player, row.region, row.score, row.at, row.metadata), row.subscores...)
		digest.Write(text)

		write, err := r.accept(row)
		if err == nil {
			periods, closed = r.target.appendPeriods(periods[:0], closed[:0], write.Time())
			err = r.target.admit(&write, periods)
		}
		if err != nil {
			r.reject(row.line, err)
			return nil
		}

		for _, c := range closed {
			missed[c]++
		}

		text = r.appendScore(text[:0], &write)
		item := item{number: r.result.Rows, line: row.line, player: maphash.String(seed, write.Player), dated: write.Dated, json: text}
		if write.Dated {
			item.tie = maphash.Comparable(seed, board.Fields{Values: write.Values, At: write.At})
		}
		if r.Op == spec.Set {
			spool.repeats.add(&item, write.Player, periods)
		}
		return spool.add(&item)
	})
	if err != nil {
		return nil, err
	}
	for c, rows := range missed {
		if rows < r.result.Rows-r.result.Bad {
			r.reached = append(r.reached, r.target.written[c].Name)
		}
		if rows > 0 {
			r.note("not imported into calendar %q, where their period is closed: %d of the rows; they count in the board's other calendars", r.target.written[c].Name, rows)
		}
	}
	r.result.Superseded, err = spool.finish(r.result.Rows)
	return digest.Sum(nil), err
}

// checkCalendars keeps one period's standings from being set over the different ones of the other calendars.
func (r *run) checkCalendars(ctx context.Context, digest []byte) error {
	// The run that this one goes on from may itself have made them differ.
	if previous, _ := r.resumable(digest); previous != nil || !r.defaulted || len(r.reached) < 2 {
		return nil
	}
	var first api.Stats
	for i, calendar := range r.reached {
		stats, err := r.gateway.Stats(ctx, r.target.Name, client.StatsQuery{View: client.View{Period: calendar}, Fresh: true})
		if err != nil {
			return err
		}
		if i == 0 {
			first = stats
		} else if !slices.Equal(stats.Histogram, first.Histogram) || !maps.Equal(stats.Percentiles, first.Percentiles) {
			return invalid("the calendars %s hold different scores, and the rows would replace them in each; "+
				"name one with --calendar, or give --op set if that is meant", strings.Join(r.reached, ", "))
		}
	}
	r.note("the rows feed several calendars (%s); --calendar keeps them to one", strings.Join(r.reached, ", "))
	return nil
}

func appendCells(dst []byte, cells ...string) []byte {
	for _, cell := range cells {
		dst = append(binary.AppendUvarint(dst, uint64(len(cell))), cell...)
	}
	return dst
}

func (r *run) accept(row *row) (write board.Write, err error) {
	if row.err != nil {
		return write, row.err
	}
	submission := board.Submission{Player: row.player, Region: row.region, Score: spec.Number(row.score), Op: r.Op}
	for _, subscore := range row.subscores {
		submission.Subscores = append(submission.Subscores, spec.Number(subscore))
	}
	if row.metadata != "" {
		submission.Metadata = []byte(row.metadata)
	}
	if row.at != "" {
		if submission.At, err = r.parseTime(row.at); err != nil {
			return write, err
		}
	}
	return r.target.Accept(submission, r.target.now)
}

// appendScore writes an api.Score without its closing brace, for the sender to complete.
func (r *run) appendScore(dst []byte, w *board.Write) []byte {
	definition := &r.target.Definition
	// Accept has refused invalid UTF-8, the only text that AppendQuote fails on.
	dst, _ = jsontext.AppendQuote(append(dst, `{"player":`...), w.Player)
	if len(definition.Regions) > 1 {
		dst, _ = jsontext.AppendQuote(append(dst, `,"region":`...), definition.Regions[w.Region])
	}
	dst = append(append(dst, `,"op":"`...), w.Op...)
	dst = board.AppendScore(append(dst, `","score":`...), w.Values[0], definition.Decimals)
	if len(definition.Subscores) > 0 {
		dst = append(dst, `,"subscores":[`...)
		for _, value := range w.Values[1:r.target.Columns()] {
			dst = append(board.AppendScore(dst, value, definition.Decimals), ',')
		}
		dst[len(dst)-1] = ']'
	}
	if w.Metadata != "" {
		dst = append(append(dst, `,"metadata":`...), w.Metadata...)
	}
	if w.Dated {
		dst = appendAt(dst, w.Time())
	}
	return dst
}

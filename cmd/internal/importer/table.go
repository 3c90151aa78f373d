package importer

import (
	"bufio"
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/gateway/api"
)

// lookahead is how many rows may show the decimal mark before the first is judged.
const lookahead = 1000

// table reads the rows under a header.
type table struct {
	header
	numbers
	records *csv.Reader
	// input is refilled before each row, so that a lone quote cannot swallow the file.
	input    io.LimitedReader
	exactIDs bool
	// sum adds up the scores so far, in the board's units, without those of totals.
	sum int64
	// lead is the first row, if it is named like a total, and leadScore its score.
	lead      row
	leadScore int64
}

func (r *run) readTable(text *bufio.Reader, head []byte, names naming, visit func(*row) error) error {
	h, err := findHeader(head, names)
	if err != nil {
		return err
	}
	if strings.Trim(string(head[:h.offset]), delimiters+" \r\n") != "" {
		r.note("not imported: the text above the header on line %d", h.line+1)
	}
	var others []string
	for i, name := range h.names {
		if h.fields[i] == unused {
			others = append(others, name)
		}
	}
	r.noteUnused(others)

	t := &table{header: h, exactIDs: r.Literal || h.exported(), input: io.LimitedReader{R: text, N: rowBytes}}
	t.numbers = numbers{mark: map[string]byte{Point: '.', Comma: ','}[r.Decimal], usual: '.', decimals: r.target.Definition.Decimals, literal: r.Literal}
	if h.delimiter == ';' {
		t.usual = ','
	}
	t.records = h.reader(&t.input)
	if _, err := text.Discard(h.offset); err != nil {
		return err
	}
	if _, err := t.records.Read(); err != nil {
		return invalid("line %d: the header cannot be read: %v", h.line+1, err)
	}
	return t.each(visit)
}

func (t *table) each(visit func(*row) error) error {
	rows := make([]row, 0, lookahead)
	for {
		next, err := t.next()
		if err == nil {
			rows = append(rows, next)
		} else if !errors.Is(err, io.EOF) {
			return err
		}
		if err == nil && len(rows) < lookahead {
			continue
		}
		for i := 0; i < len(rows) && t.mark == 0; i++ {
			t.learn(&rows[i])
		}
		for i := range rows {
			t.clean(&rows[i])
			t.checkTotal(&rows[i])
			if err := visit(&rows[i]); err != nil {
				return err
			}
		}
		if rows = rows[:0]; err != nil && t.leadScore != 0 && t.sum == t.leadScore {
			return invalid("line %d: %v", t.lead.line, totalRow(t.lead.player, "below"))
		} else if err != nil {
			return nil
		}
	}
}

// next returns the next row that is not blank. Broken quoting that runs over
// several lines is an error of the file: skipping it would drop good rows unseen.
func (t *table) next() (row, error) {
	for {
		t.input.N = rowBytes
		cells, err := t.records.Read()
		malformed, _ := errors.AsType[*csv.ParseError](err)
		switch {
		case malformed != nil && malformed.StartLine == malformed.Line && t.input.N > 0:
			return row{line: t.line + malformed.Line, err: invalid(`a cell that holds a quote must be in quotes, with its own doubled: "a ""b"""`)}, nil
		case malformed != nil:
			return row{}, invalid("line %d: a quote opens here and is not closed properly", t.line+malformed.StartLine)
		case err != nil:
			return row{}, err
		}
		line, _ := t.records.FieldPos(0)
		if line += t.line; t.input.N == 0 {
			return row{}, invalid("line %d is longer than %d bytes", line, rowBytes)
		}
		if t.records.LazyQuotes && slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, "\t") }) {
			return row{}, invalid("line %d: a quote opens here and is not closed properly", line)
		}
		if slices.ContainsFunc(cells, filled) {
			return t.row(line, cells), nil
		}
	}
}

func filled(cell string) bool { return strings.TrimSpace(cell) != "" }

// spills reports whether a comma in a number may have pushed its end into a column that is not read.
func (t *table) spills(cells []string) bool {
	for i := 1; t.delimiter == ',' && i < len(t.fields); i++ {
		if t.fields[i] == unused && t.fields[i-1] == scoreField && splitNumber.MatchString(cells[i-1]+","+cells[i]) {
			return !t.literal
		}
	}
	return false
}

func (t *table) row(line int, cells []string) row {
	r := row{line: line}
	if len(cells) > len(t.fields) && (slices.ContainsFunc(cells[len(t.fields):], filled) || t.spills(cells)) {
		r.fail(invalid("the row has %d cells and the header %d; put a cell that holds %q in quotes", len(cells), len(t.fields), t.delimiter))
	}
	for i, f := range t.fields {
		if f == unused {
			continue
		}
		cell := ""
		if i < len(cells) {
			cell = cells[i]
		}
		if f != playerField || t.padded && !t.literal {
			cell = strings.TrimSpace(cell)
		}
		switch {
		case !utf8.ValidString(cell):
			r.fail(invalid("%s: %.40q is not UTF-8; save the file as CSV UTF-8", t.names[i], cell))
		case f == playerField:
			r.fail(t.checkID(cell))
			fallthrough
		case f == metadataField:
			if !t.literal {
				cell = api.UnescapeCell(cell)
			}
			r.put(f, cell)
		case f != subscoresField:
			r.put(f, cell)
		case strings.HasPrefix(cell, "["):
			r.fail(putSubscores(&r, []byte(cell)))
		case cell != "":
			r.put(firstSubscore, cell)
		}
	}
	return r
}

var (
	// A spreadsheet shows a number of twelve digits or more like this, and saves what it shows.
	shortenedID = regexp.MustCompile(`^[1-9]([.,]\d+)?[eE]\+\d{2,3}$`)
	totalLabel  = regexp.MustCompile(`(?i)^(grand )?(totals?|totale|totaal|sum|summe|somme|suma|gesamt|итого|合計|合计|합계):?$`)
	splitNumber = regexp.MustCompile(`^-?[1-9]\d{0,2},\d{3}(\.\d+)?$`)
	errorValue  = regexp.MustCompile(`^#(N/A|(REF|VALUE|DIV/0|NUM|NULL|SPILL|ERROR)!|NAME\?|#{3,})$`)
)

func (t *table) checkID(id string) error {
	const remedy = "or take ids as they stand with --literal"
	switch {
	case t.literal || id == "":
	case strings.Contains(id, "+") && shortenedID.MatchString(id):
		return invalid("player: %q is an id that a spreadsheet has shortened, and its digits are lost; go back to the source and keep the column as text, %s", id, remedy)
	case id[0] == '#' && errorValue.MatchString(id), strings.HasPrefix(id, `="`):
		return invalid("player: %.60q is a spreadsheet's error or formula; put the id there, %s", id, remedy)
	case t.exactIDs:
	case strings.ContainsRune(id, utf8.RuneError):
		return invalid("player: %.60q has lost a character in a change of encoding; mend it, %s", id, remedy)
	case strings.TrimSpace(id) != id:
		return invalid("player: %.60q has a space at one end, which makes it another player; remove it, %s", id, remedy)
	}
	return nil
}

// checkTotal keeps a sheet's total row from leading the board.
func (t *table) checkTotal(r *row) {
	score, _ := board.ParseScore("score", spec.Number(r.score), t.decimals)
	suspect := score != 0 && !t.exactIDs && (t.sum == 0 || score == t.sum || score == t.sum+t.leadScore) && totalLabel.MatchString(r.player)
	switch {
	case suspect && t.sum == 0 && t.leadScore == 0:
		t.lead, t.leadScore = *r, score
	case suspect && t.sum == 0 && score == t.leadScore:
		r.fail(totalRow(r.player, "below"))
	case suspect && t.sum != 0:
		r.fail(totalRow(r.player, "above"))
	default:
		t.sum += score
	}
}

func totalRow(label, where string) error {
	return invalid("player: %q has the sum of the rows %s; remove the row, or take ids as they stand with --literal", label, where)
}

package importer

import (
	"bytes"
	"encoding/csv"
	"io"
	"slices"
	"strings"
)

const delimiters = ",;\t|"

// header is the first line of a table that names the required columns.
type header struct {
	// offset and line count what lies above it.
	offset, line int
	delimiter    rune
	names        []string
	fields       []field
	// padded is true when spaces surround the names, and so the cells.
	padded bool
}

// findHeader tries each line with each delimiter, which passes over titles and "sep=;" alike.
func findHeader(head []byte, names naming) (header, error) {
	var nearest header
	nearestMissing, nearestScore, offset, number := "", -1, 0, 0
	for line := range bytes.Lines(head) {
		for _, delimiter := range delimiters {
			candidate := parseHeader(line, delimiter, names)
			candidate.offset, candidate.line = offset, number
			missing, score := "", min(len(candidate.names), 2)
			for f, name := range slices.Backward(names.required[:]) {
				if slices.Contains(candidate.fields, field(f)) && field(f) != unused {
					score += 2
				} else if name != "" {
					missing = name
				}
			}
			if missing == "" {
				return candidate, candidate.checkDistinct()
			}
			if score > nearestScore {
				nearest, nearestMissing, nearestScore = candidate, missing, score
			}
		}
		offset, number = offset+len(line), number+1
	}
	return nearest, invalid("no header names a column %q; line %d has %.40q. Name other columns with --player-column, --score-column and their like",
		nearestMissing, nearest.line+1, nearest.names[:min(len(nearest.names), listedProblems)])
}

func parseHeader(line []byte, delimiter rune, names naming) header {
	h := header{delimiter: delimiter}
	h.padded = bytes.Contains(line, []byte(string(delimiter)+" ")) || bytes.Contains(line, []byte(" "+string(delimiter)))
	reader := h.reader(bytes.NewReader(line))
	reader.LazyQuotes = true
	h.names, _ = reader.Read()
	for _, name := range h.names {
		h.fields = append(h.fields, names.fields[fold(name)])
	}
	return h
}

func (h *header) reader(text io.Reader) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = h.delimiter, -1, true
	reader.TrimLeadingSpace = h.padded && h.delimiter != '\t'
	// Most programs write TSV without quoting, so a quote inside a cell is only a quote.
	reader.LazyQuotes = h.delimiter == '\t'
	return reader
}

func (h *header) checkDistinct() error {
	for i, f := range h.fields {
		same := func(other field) bool { return other == f || min(f, other) == subscoresField }
		if j := slices.IndexFunc(h.fields[:i], same); f != unused && j >= 0 {
			return invalid("line %d: columns %d and %d, %q and %q, mean the same; rename one", h.line+1, j+1, i+1, h.names[j], h.names[i])
		}
	}
	return nil
}

// exported reports whether this is the header of an export, whose ids are exact to the last space.
func (h *header) exported() bool {
	names := strings.Join(h.names, string(h.delimiter))
	return strings.HasPrefix(names, "rank,player,region,score,") && strings.HasSuffix(names, ",at,metadata")
}

package importer

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rankgate/rankgate/board"
)

// Columns names the columns of a table, or the keys of JSON Lines, where they
// are not called by the usual names.
type Columns struct {
	Player, Region, Score, At, Metadata string
	Subscores                           []string
	// Ignore lists columns to pass over, whatever they are called.
	Ignore []string
}

// field is what a column is for.
type field int

const (
	unused field = iota
	playerField
	regionField
	scoreField
	atField
	metadataField
	// subscoresField holds all of them; each of the fields after it holds one.
	subscoresField
	firstSubscore
	fieldCount = firstSubscore + board.MaxSubscores
)

// naming maps the folded names of columns to their fields.
type naming struct {
	fields map[string]field
	// required has the name of each field that a header must hold.
	required [fieldCount]string
}

var nameFiller = strings.NewReplacer(" ", "", "_", "", "-", "", "\u00a0", "")

// fold makes "Subscore 1" and "subscore_1" the same name.
func fold(name string) string { return nameFiller.Replace(strings.ToLower(strings.TrimSpace(name))) }

func (c Columns) naming() (naming, error) {
	if len(c.Subscores) > board.MaxSubscores {
		return naming{}, invalid("--subscore-columns names %d columns; a board has at most %d", len(c.Subscores), board.MaxSubscores)
	}
	n := naming{fields: map[string]field{
		"player": playerField, "region": regionField, "score": scoreField,
		"at": atField, "achievedat": atField, "metadata": metadataField,
	}}
	if len(c.Subscores) == 0 {
		n.fields["subscores"], n.fields["subscore"] = subscoresField, firstSubscore
		for i := range board.MaxSubscores {
			n.fields["subscore"+strconv.Itoa(i+1)] = firstSubscore + field(i)
		}
	}
	n.required = [fieldCount]string{playerField: c.Player, regionField: c.Region, scoreField: c.Score, atField: c.At, metadataField: c.Metadata}
	copy(n.required[firstSubscore:], c.Subscores)
	for name, f := range n.fields {
		if n.required[f] != "" || slices.ContainsFunc(c.Ignore, func(ignored string) bool { return fold(ignored) == name }) {
			delete(n.fields, name)
		}
	}
	for f, name := range n.required {
		if other := n.fields[fold(name)]; name != "" && n.required[other] != "" {
			return n, invalid("column %q is named for two purposes", name)
		} else if name != "" {
			n.fields[fold(name)] = field(f)
		}
	}
	for f, usual := range map[field]string{playerField: "player", scoreField: "score"} {
		if n.required[f] == "" {
			n.required[f] = usual
		}
	}
	return n, nil
}

// put stores a cell in its place in the row.
func (r *row) put(f field, cell string) {
	switch f {
	case playerField:
		r.player = cell
	case regionField:
		r.region = cell
	case scoreField:
		r.score = cell
	case atField:
		r.at = cell
	case metadataField:
		r.metadata = cell
	default:
		for len(r.subscores) <= int(f-firstSubscore) {
			r.subscores = append(r.subscores, "")
		}
		r.subscores[f-firstSubscore] = cell
	}
}

// fail keeps the first thing found wrong with a row.
func (r *row) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// noteUnused reports columns that were passed over, except an export's rank and those ignored on request.
func (r *run) noteUnused(names []string) {
	names = slices.DeleteFunc(names, func(name string) bool {
		return fold(name) == "" || fold(name) == "rank" || slices.Contains(r.Columns.Ignore, name)
	})
	if len(names) > 0 {
		r.note("not imported: %.40q", names[:min(len(names), listedProblems)])
	}
}

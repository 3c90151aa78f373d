package importer

import (
	"regexp"
	"strconv"
	"strings"
)

// The choices of Options.Decimal.
const (
	Point = "point"
	Comma = "comma"
)

// numbers turns a table's numbers into plain decimals. A file has one decimal
// mark, which is given or else shown by the first number that has only one reading.
type numbers struct {
	mark byte
	// usual is the mark that goes with the table's delimiter.
	usual    byte
	decimals int
	literal  bool
}

var (
	withPoint = regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}(([, ]\d{3})+|(,\d\d)+,\d{3}))(\.\d+)?$`)
	withComma = regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}([. ]\d{3})+)(,\d+)?$`)
	exponent  = regexp.MustCompile(`^[-+]?\d(?:[.,](\d+))?[eE]\+(\d{1,3})$`)

	typography = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "'", " ", "\u2019", " ")
	fromPoint  = strings.NewReplacer(",", "", " ", "")
	fromComma  = strings.NewReplacer(".", "", " ", "", ",", ".")
)

func digits(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

func whole(cell string) bool { return digits(strings.TrimPrefix(cell, "-")) }

func (n *numbers) learn(r *row) {
	for _, cell := range append([]string{r.score}, r.subscores...) {
		if n.mark != 0 || r.err != nil || whole(cell) {
			continue
		}
		cell = typography.Replace(cell)
		if point, comma := withPoint.MatchString(cell), withComma.MatchString(cell); point && !comma {
			n.mark = '.'
		} else if comma && !point {
			n.mark = ','
		}
	}
}

// clean rewrites the row's numbers, or fails it.
func (n *numbers) clean(r *row) {
	var err error
	r.score, err = n.plain("score", r.score)
	r.fail(err)
	for i := range r.subscores {
		r.subscores[i], err = n.plain("subscores", r.subscores[i])
		r.fail(err)
	}
}

// plain leaves what is no number at all for the board to name.
func (n *numbers) plain(name, cell string) (string, error) {
	if before, after, _ := strings.Cut(cell, "."); whole(cell) || n.mark == '.' && whole(before) && digits(after) {
		return cell, nil
	}
	if parts := exponent.FindStringSubmatch(cell); parts != nil {
		if power, _ := strconv.Atoi(parts[2]); len(parts[1]) < power+n.decimals && !n.literal {
			return cell, invalid("%s: %q is a number that a spreadsheet may have shortened; have it show all digits, or take numbers as they stand with --literal", name, cell)
		}
		return strings.Replace(cell, ",", ".", 1), nil
	}
	text := typography.Replace(cell)
	point, comma := withPoint.MatchString(text), withComma.MatchString(text)
	mark := n.mark
	if mark == 0 && n.decimals >= 3 && strings.IndexByte(text, n.usual) >= 0 {
		mark = n.usual
	}
	switch {
	case !point && !comma:
		return cell, nil
	case point && (mark == '.' || !strings.ContainsAny(text, ".,")):
		return fromPoint.Replace(text), nil
	case comma && mark == ',':
		return fromComma.Replace(text), nil
	case mark == 0:
		return cell, invalid("%s: %.40q may be %.40s or %.40s; say which with --decimal point or --decimal comma", name, cell, fromPoint.Replace(text), fromComma.Replace(text))
	}
	return cell, invalid("%s: %.40q does not fit the file's decimal mark, %q", name, cell, mark)
}

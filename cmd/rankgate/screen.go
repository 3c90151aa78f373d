package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// screen composes text for a person. Whatever goes in is made printable, so
// ids and metadata cannot move the cursor or forge a row.
type screen struct{ bytes.Buffer }

func (s *screen) line(format string, args ...any) {
	s.WriteString(printable(fmt.Sprintf(format, args...)) + "\n")
}

// table aligns rows under a header, if there is one. A heading that starts
// with ">" aligns its column right. A column without any value is left out.
func (s *screen) table(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	widths := make([]int, len(rows[0]))
	right := make([]bool, len(widths))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], uniseg.StringWidth(printable(cell)))
		}
	}
	if header != nil {
		titles := make([]string, len(header))
		for i := range header {
			if titles[i], right[i] = strings.CutPrefix(header[i], ">"); widths[i] > 0 {
				widths[i] = max(widths[i], len(titles[i]))
			}
		}
		rows = append([][]string{titles}, rows...)
	}
	for _, row := range rows {
		var cells []string
		for i, cell := range row {
			if widths[i] == 0 {
				continue
			}
			cell = printable(cell)
			if padding := strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell)); right[i] {
				cells = append(cells, padding+cell)
			} else {
				cells = append(cells, cell+padding)
			}
		}
		s.WriteString(strings.TrimRight(strings.Join(cells, "  "), " ") + "\n")
	}
}

// printable spells out the characters that a terminal would act on or that
// would reorder a line. The spelling is JSON's, so JSON text keeps its meaning.
func printable(text string) string {
	text = strings.ToValidUTF8(text, string(unicode.ReplacementChar))
	if !strings.ContainsFunc(text, steersTerminal) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if steersTerminal(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

func steersTerminal(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// printJSON writes one value on one line.
func printJSON(w io.Writer, value any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := fmt.Fprintln(w, printable(strings.TrimSuffix(text.String(), "\n")))
	return err
}

// counted writes "1 player" or "2 players".
func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// printLines copies text to a terminal.
func printLines(w io.Writer, text io.Reader) error {
	lines := bufio.NewScanner(text)
	for lines.Scan() {
		if _, err := fmt.Fprintln(w, printable(lines.Text())); err != nil {
			return err
		}
	}
	return lines.Err()
}

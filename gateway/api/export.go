package api

import (
	"regexp"
	"strings"
)

// TotalHeader carries the number of entries that a whole export holds.
const TotalHeader = "Rankgate-Total"

// PeriodHeader names the period that an export holds.
const PeriodHeader = "Rankgate-Period"

// EscapeCell puts an apostrophe before text that a spreadsheet would run as a
// formula or that looks like its damage (#N/A, 7.66E+16), and before text that
// already looks escaped, so UnescapeCell is exact.
func EscapeCell(text string) string {
	if formula(text) {
		return "'" + text
	}
	return text
}

// UnescapeCell undoes EscapeCell.
func UnescapeCell(cell string) string {
	if formula(cell) {
		return strings.TrimPrefix(cell, "'")
	}
	return cell
}

// rounded matches an id that only looks as if a spreadsheet had made a float of it.
var rounded = regexp.MustCompile(`^[0-9]([.,][0-9]+)?[eE]\+[0-9]+$`)

func formula(text string) bool {
	text = strings.TrimLeft(text, "' ")
	return strings.IndexAny(text, "=+-@#") == 0 || strings.Contains(text, "+") && rounded.MatchString(text)
}

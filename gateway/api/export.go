package api

import "strings"

// TotalHeader carries the number of entries that a whole export holds.
const TotalHeader = "Rankgate-Total"

// PeriodHeader names the period that an export holds.
const PeriodHeader = "Rankgate-Period"

// EscapeCell puts an apostrophe before text that a spreadsheet would run as a
// formula, and before text that already looks escaped, so UnescapeCell is exact.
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

func formula(text string) bool {
	return strings.IndexAny(strings.TrimLeft(text, "' "), "=+-@") == 0
}

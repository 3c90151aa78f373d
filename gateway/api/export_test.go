package api_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rankgate/rankgate/gateway/api"
)

func TestEscapeCell(t *testing.T) {
	for text, want := range map[string]string{
		"":                  "",
		"ada":               "ada",
		"a=b":               "a=b",
		"o'neil":            "o'neil",
		"'":                 "'",
		"'tis":              "'tis",
		`{"car":"="}`:       `{"car":"="}`,
		"=SUM(A1:A9)":       "'=SUM(A1:A9)",
		"+49":               "'+49",
		"-1":                "'-1",
		"@ada":              "'@ada",
		"#N/A":              "'#N/A",
		"7.66E+16":          "'7.66E+16",
		"7,66e+16":          "'7,66e+16",
		"76561198000000001": "76561198000000001",
		"  =1+1":            "'  =1+1",
		"'=1+1":             "''=1+1",
		"' '=1+1":           "'' '=1+1",
	} {
		if got := api.EscapeCell(text); got != want {
			t.Errorf("EscapeCell(%q) = %q, want %q", text, got, want)
		}
		if got := api.UnescapeCell(want); got != text {
			t.Errorf("UnescapeCell(%q) = %q, want %q", want, got, text)
		}
	}
}

// A file from elsewhere has cells that were never escaped.
func TestUnescapeCellKeepsBareFormulas(t *testing.T) {
	for _, cell := range []string{"=1+1", "-1", "@ada", " '=1"} {
		if got := api.UnescapeCell(cell); got != cell {
			t.Errorf("UnescapeCell(%q) = %q", cell, got)
		}
	}
}

func TestEscapedCellsAreInertAndRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune(`' =+-@#"é1E.`))).Draw(t, "text")
		cell := api.EscapeCell(text)
		if strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 {
			t.Errorf("a spreadsheet would run %q", cell)
		}
		if got := api.UnescapeCell(cell); got != text {
			t.Errorf("%q came back as %q", text, got)
		}
	})
}

package board

import (
	"math"
	"math/big"
	"regexp"
	"strings"
	"testing"

	"github.com/rankgate/rankgate/board/spec"
)

func TestParseScore(t *testing.T) {
	for _, c := range []struct {
		text     spec.Number
		decimals int
		want     int64
		refusal  string
	}{
		{"5", 0, 5, ""}, {"5.0", 0, 5, ""}, {"5e0", 0, 5, ""}, {"50e-1", 0, 5, ""}, {"0.5E1", 0, 5, ""},
		{"-0", 2, 0, ""}, {"0e999999", 0, 0, ""}, {"-0.01", 2, -1, ""}, {"129.72", 2, 12972, ""},
		{"9007199254740993", 0, 9007199254740993, ""},
		{"9223372036854775807", 0, math.MaxInt64, ""}, {"-9223372036.854775808", 9, math.MinInt64, ""},
		{"9223372036854775808", 0, 0, "outside"}, {"1e19", 0, 0, "outside"}, {"1e99999999", 0, 0, "outside"},
		{"1.005", 2, 0, "decimals"}, {"1e-99999999", 9, 0, "decimals"},
		{"", 0, 0, "not a decimal"}, {"NaN", 0, 0, "not a decimal"}, {"0x10", 0, 0, "not a decimal"},
		{"1,5", 1, 0, "not a decimal"}, {"1.2.3", 3, 0, "not a decimal"}, {" 1", 0, 0, "not a decimal"}, {"1_0", 0, 0, "not a decimal"},
	} {
		got, err := ParseScore("score", c.text, c.decimals)
		if c.refusal == "" && (err != nil || got != c.want) || c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) {
			t.Errorf("%q with %d decimals: got %d, %v; want %d, %q", c.text, c.decimals, got, err, c.want, c.refusal)
		}
	}
}

var modestDecimal = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$`)

// FuzzParseScore holds the parser to exact rational arithmetic.
func FuzzParseScore(f *testing.F) {
	for _, text := range []string{"5", "-3.50", "1e3", "12e-1", "9223372036854775807", ".5", "+7.", "x"} {
		f.Add(text, uint8(2))
	}
	f.Fuzz(func(t *testing.T, text string, places uint8) {
		decimals := int(places) % (MaxDecimals + 1)
		got, err := ParseScore("score", spec.Number(text), decimals)
		if err == nil {
			if again, err := ParseScore("score", FormatScore(got, decimals), decimals); err != nil || again != got {
				t.Fatalf("%d formats as %s, which reads as %d, %v", got, FormatScore(got, decimals), again, err)
			}
		}
		if !modestDecimal.MatchString(text) {
			if err == nil && !strings.ContainsAny(text, "eE") {
				t.Fatalf("%q was accepted as %d", text, got)
			}
			return
		}
		want, _ := new(big.Rat).SetString(text)
		want.Mul(want, big.NewRat(int64(math.Pow10(decimals)), 1))
		if exact := want.IsInt() && want.Num().IsInt64(); exact != (err == nil) || exact && got != want.Num().Int64() {
			t.Fatalf("%q with %d decimals: got %d, %v; want %s", text, decimals, got, err, want)
		}
	})
}

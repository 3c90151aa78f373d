package board

import (
	"math"
	"strconv"
	"strings"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
)

// ParseScore reads a decimal number exactly, as a count of 10^-decimals units.
// It refuses what would need rounding. The error names field.
func ParseScore(field string, number spec.Number, decimals int) (int64, error) {
	text := string(number)
	if decimals == 0 {
		if value, err := strconv.ParseInt(text, 10, 64); err == nil {
			return value, nil
		}
	}
	sign, digits, exponent, ok := splitDecimal(text)
	if !ok {
		return 0, fault.New(fault.InvalidScore, "%s: %.40q is not a decimal number such as 120 or -3.5", field, text)
	}
	if digits == "" {
		return 0, nil
	}
	exponent += decimals
	if exponent < 0 {
		return 0, fault.New(fault.InvalidScore, "%s: %.40s has more than the board's %d decimals, and scores are never rounded", field, text, decimals)
	}
	// Twenty zeros already overflow, however large the exponent.
	value, err := strconv.ParseInt(sign+digits+strings.Repeat("0", min(exponent, 20)), 10, 64)
	if err != nil {
		return 0, fault.New(fault.InvalidScore, "%s: %.40s is outside the range from %s to %s", field, text,
			FormatScore(math.MinInt64, decimals), FormatScore(math.MaxInt64, decimals))
	}
	return value, nil
}

// splitDecimal writes text as sign, digits × 10^exponent, with no trailing zero in digits.
func splitDecimal(text string) (sign, digits string, exponent int, ok bool) {
	if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+") {
		sign, text = text[:1], text[1:]
	}
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		power, err := strconv.ParseInt(text[at+1:], 10, 30)
		if err != nil {
			return "", "", 0, false
		}
		text, exponent = text[:at], int(power)
	}
	whole, fraction, _ := strings.Cut(text, ".")
	all := whole + fraction
	if all == "" || strings.Trim(all, "0123456789") != "" {
		return "", "", 0, false
	}
	digits = strings.TrimRight(all, "0")
	return sign, digits, exponent - len(fraction) + len(all) - len(digits), true
}

// AppendScore writes a value with all of the board's decimal places.
func AppendScore(dst []byte, value int64, decimals int) []byte {
	if decimals == 0 {
		return strconv.AppendInt(dst, value, 10)
	}
	size := uint64(value)
	if value < 0 {
		dst, size = append(dst, '-'), -size
	}
	unit := uint64(math.Pow10(decimals))
	dst = strconv.AppendUint(dst, size/unit, 10)
	// Adding the unit pads the fraction with zeros; its leading 1 becomes the point.
	point := len(dst)
	dst = strconv.AppendUint(dst, size%unit+unit, 10)
	dst[point] = '.'
	return dst
}

// FormatScore is AppendScore as a Number.
func FormatScore(value int64, decimals int) spec.Number {
	return spec.Number(AppendScore(nil, value, decimals))
}

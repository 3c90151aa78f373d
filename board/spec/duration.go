package spec

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Duration is a length of time written as "90s", "1h30m" or "30d".
type Duration time.Duration

const day = 24 * time.Hour

var daysThenRest = regexp.MustCompile(`^(?:(\d{1,4})d)?(.*)$`)

// UnmarshalText reads Go's duration syntax, led by whole days if wanted.
func (d *Duration) UnmarshalText(text []byte) error {
	if parts := daysThenRest.FindStringSubmatch(string(text)); parts != nil && len(text) > 0 {
		days, _ := time.ParseDuration(cmp.Or(parts[1], "0") + "h")
		if rest, err := time.ParseDuration(cmp.Or(parts[2], "0")); err == nil {
			*d = Duration(24*days + rest)
			return nil
		}
	}
	return fmt.Errorf(`%.40q is not a duration such as "90s", "1h30m" or "30d"`, text)
}

// MarshalText writes the duration without trailing zero units.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func (d Duration) String() string {
	if length := time.Duration(d); length > day && length%day == 0 && length < 10000*day {
		return fmt.Sprintf("%dd", length/day)
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(time.Duration(d).String())
}

package importer

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// TimeFormats lists the values of Options.TimeFormat: day or month first, and
// seconds or milliseconds since 1970.
func TimeFormats() []string { return []string{"dmy", "mdy", "unix", "unixms"} }

var datedText = regexp.MustCompile(`^(\d{1,4})[-/.](\d{1,2})[-/.](\d{1,4})(?:(?:T|,? +)(\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M)?) ?(Z|UTC|[-+]\d\d(?::?\d\d)?)?)?$`)

func (r *run) parseTime(text string) (time.Time, error) {
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		at, err = r.parseLoosely(text)
	}
	// The zero time would pass for a row without one.
	if err == nil && at.IsZero() {
		return at, invalid("at: %.40q is a placeholder; leave the cell empty instead", text)
	}
	return at, err
}

func (r *run) parseLoosely(text string) (time.Time, error) {
	if count, err := strconv.ParseInt(text, 10, 48); err == nil {
		switch r.TimeFormat {
		case "unix":
			return time.Unix(count, 0), nil
		case "unixms":
			return time.UnixMilli(count), nil
		}
		return time.Time{}, invalid("at: %q is a bare number; if it counts from 1970, say in what with --time-format unix or unixms", text)
	}
	unreadable := func() (time.Time, error) {
		return time.Time{}, invalid("at: %.40q is not a time such as 2027-01-02T10:00:00Z", text)
	}
	parts := datedText.FindStringSubmatch(strings.ToUpper(strings.ReplaceAll(text, "\u202f", " ")))
	if parts == nil {
		return unreadable()
	}
	layout, clock, zone := "2006 1 2", strings.ReplaceAll(parts[4], " ", ""), parts[5]
	if len(parts[1]) < 4 {
		if layout = map[string]string{"dmy": "2 1 2006", "mdy": "1 2 2006"}[r.TimeFormat]; layout == "" {
			return time.Time{}, invalid("at: %q does not start with the year; say whether day or month comes first with --time-format dmy or mdy", text)
		}
	}
	if clock != "" {
		clockLayout := " 15:04" + strings.Repeat(":05", strings.Count(clock, ":")-1)
		if strings.HasSuffix(clock, "M") {
			clockLayout = strings.Replace(clockLayout, "15", "3", 1) + "PM"
		}
		layout += clockLayout
	}
	reading := strings.TrimSpace(strings.Join(parts[1:4], " ") + " " + clock)
	if len(zone) > 1 && zone != "UTC" {
		layout, reading = layout+"-0700", reading+(strings.ReplaceAll(zone, ":", "") + "00")[:5]
	}
	at, err := time.Parse(layout, reading)
	switch {
	case err != nil:
		return unreadable()
	case zone != "":
		return at, nil
	case r.Zone == nil:
		return at, invalid("at: %q names no time zone; give one with --timezone, such as UTC or Europe/Berlin", text)
	}
	return inZone(text, at, r.Zone)
}

// inZone finds the one instant at which the zone's clocks show wall.
func inZone(text string, wall time.Time, zone *time.Location) (time.Time, error) {
	var found []time.Time
	for _, days := range []int{-1, 1} {
		_, offset := wall.AddDate(0, 0, days).In(zone).Zone()
		at := wall.Add(-time.Duration(offset) * time.Second)
		if _, actual := at.In(zone).Zone(); actual == offset && (found == nil || !at.Equal(found[0])) {
			found = append(found, at)
		}
	}
	if len(found) != 1 {
		return wall, invalid("at: the clocks of %s changed at %q, so it came twice or never; add its offset", zone, text)
	}
	return found[0], nil
}

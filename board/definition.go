package board

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
)

// The limits of a definition.
const (
	MaxRegions    = 256
	MaxPartitions = 256
	MaxCalendars  = 8
	MaxSubscores  = 4
	MaxDecimals   = 9
	maxTiers      = 100
	maxGrace      = 366 * 24 * time.Hour
)

// Lengths are checked apart, since counted repeats take milliseconds to compile at every start.
var (
	boardName    = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.:-]*$`)
	regionName   = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN_.: -]*$`)
	calendarName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]*$`)
	datedID      = regexp.MustCompile(`^\d{4}-(\d\d|W\d\d|\d\d-\d\d)$`)
)

func invalid(format string, args ...any) error { return fault.New(fault.InvalidBoard, format, args...) }

// CheckName reports whether a board may have this name.
func CheckName(name string) error {
	if len(name) > 128 || !boardName.MatchString(name) {
		return invalid(`board name %.60q must be 1 to 128 letters, digits or "-_.:", starting with a letter or digit`, name)
	}
	return nil
}

func oneOf[T ~string](field string, value T, allowed ...T) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return invalid("%s: %.40q is not one of %s", field, value, choices(allowed))
}

func choices[T ~string](allowed []T) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(allowed), "[]"), " ", ", ")
}

func counted(field string, count, low, high int) error {
	if count < low || count > high {
		return invalid("%s: must have from %d to %d items, not %d", field, low, high, count)
	}
	return nil
}

func between(field string, value, low, high int) error {
	if value < low || value > high {
		return invalid("%s: must be from %d to %d, not %d", field, low, high, value)
	}
	return nil
}

// normalize fills in the defaults and checks each field.
func normalize(def spec.Definition) (spec.Definition, error) {
	def.Order = cmp.Or(def.Order, spec.Desc)
	def.Op = cmp.Or(def.Op, spec.Best)
	def.Ties = cmp.Or(def.Ties, spec.First)
	def.Timezone = cmp.Or(def.Timezone, "UTC")
	def.Grace = cmp.Or(def.Grace, new(spec.Duration(time.Minute)))
	def.Subscores = append([]spec.Order{}, def.Subscores...)
	if def.Regions == nil {
		def.Regions = []string{"default"}
	}
	if def.Periods == nil {
		def.Periods = []spec.Calendar{{Name: spec.All}}
	}
	problems := []error{
		oneOf("order", def.Order, spec.Desc, spec.Asc),
		oneOf("op", def.Op, spec.Ops...),
		oneOf("ties", def.Ties, spec.First, spec.Last, spec.Shared),
		between("decimals", def.Decimals, 0, MaxDecimals),
		counted("subscores", len(def.Subscores), 0, MaxSubscores),
		between("partitions", cmp.Or(def.Partitions, 1), 1, MaxPartitions),
		between("keep", *cmp.Or(def.Keep, new(0)), 0, math.MaxInt32),
		between("max_size", cmp.Or(def.MaxSize, 1), 1, math.MaxInt32),
		normalizeRegions(&def),
		normalizeCalendars(&def),
		normalizeRewards(&def),
	}
	for _, order := range def.Subscores {
		problems = append(problems, oneOf("subscores", order, spec.Desc, spec.Asc))
	}
	if grace := time.Duration(*def.Grace); grace < 0 || grace > maxGrace {
		problems = append(problems, invalid("grace: must be from 0s to %s", spec.Duration(maxGrace)))
	}
	if def.InactiveAfter != 0 && time.Duration(def.InactiveAfter) < time.Second {
		problems = append(problems, invalid("inactive_after: must be at least 1s"))
	}
	if err := cmp.Or(problems...); err != nil {
		return def, err
	}
	low, high, err := bounds(def)
	if def.MinScore != "" {
		def.MinScore = FormatScore(low, def.Decimals)
	}
	if def.MaxScore != "" {
		def.MaxScore = FormatScore(high, def.Decimals)
	}
	return def, err
}

func bounds(def spec.Definition) (low, high int64, err error) {
	low, high = math.MinInt64, math.MaxInt64
	if def.MinScore != "" {
		low, err = ParseScore("min_score", def.MinScore, def.Decimals)
	}
	if def.MaxScore != "" && err == nil {
		high, err = ParseScore("max_score", def.MaxScore, def.Decimals)
	}
	if err != nil {
		return 0, 0, invalid("%v", err)
	}
	if low > high {
		return 0, 0, invalid("min_score: %s is above max_score %s", def.MinScore, def.MaxScore)
	}
	return low, high, nil
}

func normalizeRegions(def *spec.Definition) error {
	if err := counted("regions", len(def.Regions), 1, MaxRegions); err != nil {
		return err
	}
	def.Regions = slices.Clone(def.Regions)
	for i, given := range def.Regions {
		region := strings.ToLower(given)
		if utf8.RuneCountInString(region) > 64 || !regionName.MatchString(region) || strings.HasSuffix(region, " ") {
			return invalid(`regions: %.70q must be 1 to 64 letters, digits, inner spaces or "-_.:", starting with a letter or digit`, given)
		}
		if slices.Contains(def.Regions[:i], region) {
			return invalid("regions: %q is listed twice (case does not matter)", region)
		}
		def.Regions[i] = region
	}
	return nil
}

func normalizeCalendars(def *spec.Definition) error {
	if err := counted("periods", len(def.Periods), 1, MaxCalendars); err != nil {
		return err
	}
	def.Periods = slices.Clone(def.Periods)
	hasDated := slices.ContainsFunc(def.Periods, func(c spec.Calendar) bool { return c.Bare() && c.Name != spec.All })
	for i := range def.Periods {
		c := &def.Periods[i]
		c.Start, c.End = c.Start.UTC().Truncate(time.Microsecond), c.End.UTC().Truncate(time.Microsecond)
		builtIn := slices.Contains([]string{spec.All, spec.Daily, spec.Weekly, spec.Monthly}, c.Name)
		window := !c.Start.IsZero() || !c.End.IsZero()
		switch {
		case slices.ContainsFunc(def.Periods[:i], func(other spec.Calendar) bool { return other.Name == c.Name }):
			return invalid("periods: calendar %q is listed twice", c.Name)
		case c.Bare() && !builtIn:
			return invalid(`periods: %.70q is not "all", "daily", "weekly" or "monthly"; a calendar of your own needs cron, manual, or start and end`, c.Name)
		case c.Bare():
		case c.Name == spec.All || hasDated && datedID.MatchString(c.Name):
			return invalid("periods: the name %q is the id of another period; choose a different one", c.Name)
		case len(c.Name) > 64 || !calendarName.MatchString(c.Name):
			return invalid(`periods: name %.70q must be 1 to 64 letters, digits, "-" or "_", starting with a letter or digit`, c.Name)
		case c.Manual && c.Cron != "" || window && (c.Manual || c.Cron != ""):
			return invalid("periods: calendar %q takes only one of cron, manual, or start and end", c.Name)
		case window && (c.Start.Before(earliest) || !c.Start.Before(c.End)):
			return invalid("periods: calendar %q needs a start (in 1900 or later) and an end after it", c.Name)
		}
	}
	return nil
}

func normalizeRewards(def *spec.Definition) error {
	if def.Rewards == nil {
		return nil
	}
	r := *def.Rewards
	r.Tiers = slices.Clone(r.Tiers)
	def.Rewards = &r
	if r.Top == 0 && (len(r.Tiers) == 0 || r.Pool != 0 || r.Split != "") {
		return invalid("rewards: give top (with pool and split), or tiers, or both")
	}
	if r.Pool < 0 {
		return invalid("rewards.pool: must not be negative")
	}
	if r.Top != 0 {
		r.Split = cmp.Or(r.Split, spec.Equal)
		if err := cmp.Or(between("rewards.top", r.Top, 1, MaxWinners), oneOf("rewards.split", r.Split, spec.Equal, spec.ByScore)); err != nil {
			return err
		}
	}
	if err := counted("rewards.tiers", len(r.Tiers), 0, maxTiers); err != nil {
		return err
	}
	previous := 0
	for i, tier := range r.Tiers {
		if err := between("rewards.tiers.to_rank (rising from tier to tier)", tier.ToRank, previous+1, MaxWinners); err != nil {
			return err
		}
		reward, err := compactJSON("rewards.tiers.reward", tier.Reward)
		if err != nil {
			return invalid("%v", err)
		}
		if reward == "" {
			return invalid("rewards.tiers: the tier to rank %d has no reward", tier.ToRank)
		}
		previous, r.Tiers[i].Reward = tier.ToRank, []byte(reward)
	}
	if places := max(r.Top, previous); def.MaxSize != 0 && def.MaxSize < places {
		return invalid("max_size: %d would trim players from the %d rewarded places", def.MaxSize, places)
	}
	return nil
}

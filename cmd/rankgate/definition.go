package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	strictjson "github.com/go-json-experiment/json"
	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/gateway/api"
)

var operators = texts[string](spec.Ops)

const calendarHelp = `--periods may be given several times. Each is one of:
  all,daily,weekly,monthly    any of these calendars
  NAME=manual                 periods that 'rankgate period close' ends
  NAME=START/END              one window, between two times such as 2027-01-02T10:00:00Z
  'NAME=0 18 * * FRI'         a new period at each time of a cron expression`

// definitionField is a flag that edits a definition. The empty value restores the default.
type definitionField struct {
	name, usage string
	set         func(d *spec.Definition, value string) error
}

// definitionFlags gives cmd a flag for each field, and returns what applies the ones given.
func definitionFlags(cmd *cobra.Command) func(*spec.Definition) error {
	flags := cmd.Flags()
	flags.SortFlags = false
	file := flags.StringP("file", "f", "", "read the definition from a JSON `FILE`, or - for standard input")
	fields := definitionFields()
	values := make([]*[]string, len(fields))
	for i, field := range fields {
		values[i] = flags.StringArray(field.name, nil, field.usage)
	}
	return func(d *spec.Definition) error {
		if *file != "" {
			if err := readDefinition(cmd, *file, d); err != nil {
				return err
			}
		}
		for i, field := range fields {
			if len(*values[i]) == 0 {
				continue
			}
			// A list flag replaces the list, and then adds to it each time it is given.
			for _, value := range append([]string{""}, *values[i]...) {
				if err := field.set(d, value); err != nil {
					return misuse("--%s %q: %v", field.name, value, err)
				}
			}
		}
		if r := d.Rewards; r != nil && r.Top == 0 && r.Pool == 0 && len(r.Tiers) == 0 && (r.Split == "" || !flags.Changed("reward-split")) {
			d.Rewards = nil
		}
		return nil
	}
}

func readDefinition(cmd *cobra.Command, path string, d *spec.Definition) error {
	input, err := openInput(cmd, path)
	if err != nil {
		return err
	}
	defer input.Close()
	var board api.Board
	text := transform.NewReader(input, unicode.BOMOverride(transform.Nop))
	if err := strictjson.UnmarshalRead(text, &board, strictjson.RejectUnknownMembers(true)); err != nil {
		return fault.New(fault.InvalidBoard, "%s is not a board's definition in JSON: %v", path, err)
	}
	*d = board.Definition
	return nil
}

func definitionFields() []definitionField {
	type def = spec.Definition
	rewards := func(d *def) *spec.Rewards {
		if d.Rewards == nil {
			d.Rewards = &spec.Rewards{}
		}
		return d.Rewards
	}
	return []definitionField{
		{"regions", "comma-separated `NAMES` of the regions", func(d *def, v string) error { return setList(&d.Regions, v) }},
		{"order", "the `ORDER`: desc (default), or asc where lower is better", func(d *def, v string) error { return setText(&d.Order, v) }},
		{"op", "the `OP` by which a score meets the stored one: best (default), set, incr or once", func(d *def, v string) error { return setText(&d.Op, cmp.Or(v, string(spec.Best))) }},
		{"ties", "the `RULE` for equal scores: first (default), last or shared", func(d *def, v string) error { return setText(&d.Ties, v) }},
		{"decimals", "`N` decimal places, 0 to 9", func(d *def, v string) error { return setInt(&d.Decimals, v) }},
		{"subscores", "the `ORDERS` of up to 4 further columns, such as desc,asc", func(d *def, v string) error { return setList(&d.Subscores, v) }},
		{"min-score", "refuse a `SCORE` below this", func(d *def, v string) error { return setText(&d.MinScore, v) }},
		{"max-score", "refuse a `SCORE` above this", func(d *def, v string) error { return setText(&d.MaxScore, v) }},
		{"periods", "the `CALENDARS` that each score feeds; reads default to the first (default all)", setCalendars},
		{"timezone", "the calendars' IANA `ZONE` (default UTC)", func(d *def, v string) error { return setText(&d.Timezone, v) }},
		{"grace", "the `DURATION` for which an ended period takes late scores (default 1m)", func(d *def, v string) error {
			return setOptional(&d.Grace, v, setDuration)
		}},
		{"keep", "keep the entries of `N` closed periods of each calendar (default all)", func(d *def, v string) error {
			return setOptional(&d.Keep, v, setInt)
		}},
		{"max-size", "trim each period to its best `N` players", func(d *def, v string) error { return setInt(&d.MaxSize, v) }},
		{"inactive-after", "drop players who have not submitted for a `DURATION` such as 30d", func(d *def, v string) error {
			return setDuration(&d.InactiveAfter, v)
		}},
		{"reward-top", "the best `N` share the pool", func(d *def, v string) error { return setInt(&rewards(d).Top, v) }},
		{"reward-pool", "the whole `AMOUNT` that they share", func(d *def, v string) error { return setInt(&rewards(d).Pool, v) }},
		{"reward-split", "`HOW` they share it: equal or by_score", func(d *def, v string) error { return setText(&rewards(d).Split, v) }},
		{"reward-tier", "`RANK=JSON`, the reward down to that rank; give it once for each tier", func(d *def, v string) error {
			return setTier(rewards(d), v)
		}},
		{"partitions", "spread the players over `N` partitions (default one per primary)", func(d *def, v string) error { return setInt(&d.Partitions, v) }},
	}
}

func setText[T ~string](field *T, value string) error {
	*field = T(value)
	return nil
}

func setList[T ~string](field *[]T, value string) error {
	if value == "" {
		*field = nil
		return nil
	}
	for item := range strings.SplitSeq(value, ",") {
		*field = append(*field, T(strings.TrimSpace(item)))
	}
	return nil
}

func setInt[T int | int64](field *T, value string) error {
	n, err := strconv.ParseInt(value, 10, 64)
	if *field = T(n); err != nil && value != "" {
		return errors.New("must be a whole number")
	}
	return nil
}

func setDuration(field *spec.Duration, value string) error {
	if *field = 0; value == "" {
		return nil
	}
	return field.UnmarshalText([]byte(value))
}

func setOptional[T any](field **T, value string, set func(*T, string) error) error {
	if *field = nil; value == "" {
		return nil
	}
	*field = new(T)
	return set(*field, value)
}

func setTier(rewards *spec.Rewards, value string) error {
	if value == "" {
		rewards.Tiers = nil
		return nil
	}
	rank, reward, _ := strings.Cut(value, "=")
	toRank, err := strconv.Atoi(rank)
	if err != nil || !json.Valid([]byte(reward)) {
		return errors.New(`must be a rank and JSON, such as '3={"badge":"podium"}'`)
	}
	rewards.Tiers = append(rewards.Tiers, spec.Tier{ToRank: toRank, Reward: json.RawMessage(reward)})
	return nil
}

func setCalendars(d *spec.Definition, value string) (err error) {
	if value == "" {
		d.Periods = nil
		return nil
	}
	names, rule, ruled := strings.Cut(value, "=")
	for name := range strings.SplitSeq(names, ",") {
		d.Periods = append(d.Periods, spec.Calendar{Name: strings.TrimSpace(name)})
	}
	switch last := &d.Periods[len(d.Periods)-1]; {
	case !ruled:
	case rule == "manual":
		last.Manual = true
	case strings.Contains(rule, ":"):
		start, end, _ := strings.Cut(rule, "/")
		if last.Start, err = parseMoment(start); err == nil {
			last.End, err = parseMoment(end)
		}
	default:
		last.Cron = rule
	}
	return err
}

// formatCalendar writes a calendar as --periods takes it.
func formatCalendar(c spec.Calendar) string {
	switch {
	case c.Bare():
		return c.Name
	case c.Manual:
		return c.Name + "=manual"
	case c.Cron != "":
		return c.Name + "=" + c.Cron
	}
	return c.Name + "=" + c.Start.Format(time.RFC3339Nano) + "/" + c.End.Format(time.RFC3339Nano)
}

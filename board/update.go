package board

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
)

// Update returns the version of the board with a new definition, or b itself
// if nothing differs. It refuses to change what stored entries mean.
func (b *Board) Update(def spec.Definition, now time.Time) (*Board, error) {
	if err := Check(b.Name, def); err != nil {
		return nil, err
	}
	def, _ = normalize(def)
	old := b.Definition
	def.Partitions = cmp.Or(def.Partitions, old.Partitions)
	if conflicts := conflicts(old, def); len(conflicts) > 0 {
		return nil, fault.New(fault.BoardConflict,
			"this would change the meaning of stored entries: %s. An omitted field takes its default, so send the whole definition, or create a new board",
			strings.Join(conflicts, "; "))
	}
	// Entries name their region by index, so new regions go last.
	added := slices.DeleteFunc(def.Regions, func(region string) bool { return slices.Contains(old.Regions, region) })
	def.Regions = slices.Concat(old.Regions, added)
	if reflect.DeepEqual(old, def) {
		return b, nil
	}
	return b.revise(func(s *Stored) { s.define(def, now) })
}

func conflicts(old, def spec.Definition) (found []string) {
	fixed := func(field string, was, is any) {
		if !reflect.DeepEqual(was, is) {
			found = append(found, fmt.Sprintf("%s is %v and cannot become %v", field, was, is))
		}
	}
	fixed("order", old.Order, def.Order)
	fixed("ties", old.Ties, def.Ties)
	fixed("decimals", old.Decimals, def.Decimals)
	fixed("subscores", old.Subscores, def.Subscores)
	fixed("partitions", old.Partitions, def.Partitions)
	fixed("timezone", old.Timezone, def.Timezone)
	if i := slices.IndexFunc(old.Regions, func(region string) bool { return !slices.Contains(def.Regions, region) }); i >= 0 {
		found = append(found, fmt.Sprintf("regions cannot drop %q", old.Regions[i]))
	}
	for _, calendar := range old.Periods {
		if !slices.Contains(def.Periods, calendar) {
			found = append(found, fmt.Sprintf("periods cannot drop or alter calendar %q", calendar.Name))
		}
	}
	return found
}

// WithAdditions returns def with the board's regions and calendars that it lacks.
// They cannot be dropped, so a config file that predates them must not be refused.
func (b *Board) WithAdditions(def spec.Definition) spec.Definition {
	def, _ = normalize(def) // Update reports what is wrong
	for _, region := range b.Definition.Regions {
		if !slices.Contains(def.Regions, region) {
			def.Regions = append(def.Regions, region)
		}
	}
	for _, calendar := range b.Definition.Periods {
		if !slices.ContainsFunc(def.Periods, func(c spec.Calendar) bool { return c.Name == calendar.Name }) {
			def.Periods = append(def.Periods, calendar)
		}
	}
	return def
}

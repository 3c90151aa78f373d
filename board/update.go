package board

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
)

// Update returns the version of the board with a new definition, or b itself
// if nothing differs. It refuses to change what stored entries mean.
func (b *Board) Update(def spec.Definition, now time.Time) (*Board, error) {
	if err := Check(b.Name, def); err != nil {
		return nil, err
	}
	old := b.Definition
	// Falling back to best would silently swallow the increments that follow.
	def.Op = cmp.Or(def.Op, old.Op)
	def, _ = normalize(def)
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
	return b.revise(func(s *Stored) {
		if !reflect.DeepEqual(termsOf(old), termsOf(def)) {
			b.promise(s, now)
		}
		s.define(def, now)
	})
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

// Declare is Update for a definition from a config file. One that has been applied
// already changes nothing, so a restart does not undo what was done through the API since.
func (b *Board) Declare(def spec.Definition, now time.Time) (*Board, error) {
	def, err := normalize(def)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(def)
	digest := strconv.FormatUint(xxhash.Sum64(text), 36)
	if err != nil || digest == b.Declared {
		return b, err
	}
	// Regions and calendars cannot be dropped, so a file that predates some must not be refused.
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
	if b, err = b.Update(def, now); err != nil {
		return nil, err
	}
	return b.revise(func(s *Stored) { s.Declared = digest })
}

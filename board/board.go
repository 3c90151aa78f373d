// Package board holds the rules of a leaderboard and does no I/O: definitions,
// scores, the sort keys whose byte order is rank order, calendars and payouts.
package board

import (
	"maps"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // a board's zone must load on a host that has no zone data

	"github.com/cespare/xxhash/v2"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
)

// AllRegions stands where a region's index is expected and means the whole board.
const AllRegions = -1

// Stored is the durable form of a board.
type Stored struct {
	Name string `json:"name"`
	// Generation tells a recreated board from the one it replaced.
	Generation string `json:"generation"`
	// Version rises with each change. Partitions refuse callers with an older one.
	Version   int64     `json:"version"`
	CreatedAt time.Time `json:"created_at"`
	// Definition has its defaults filled in. A region's index never changes.
	Definition spec.Definition `json:"definition"`
	// Tags holds each partition's hash tag.
	Tags     []string            `json:"tags"`
	Progress map[string]Progress `json:"progress"`
	// InactiveSince is when inactive_after was set; nobody's activity was noted before.
	InactiveSince time.Time `json:"inactive_since,omitzero"`
	// Declared is a digest of the definition that a config file last gave.
	Declared string `json:"declared,omitzero"`
	// Datasets names the data of each period that a combine has filled.
	Datasets map[string]string `json:"datasets,omitzero"`
}

// Board is one version of a board, ready for use. It is never modified.
type Board struct {
	Stored
	Calendars []*Calendar

	regions            map[string]int
	orders             []spec.Order
	minScore, maxScore int64
}

// New checks a definition and makes the first version of its board. Generation
// and Tags are the store's to fill.
func New(name string, def spec.Definition, now time.Time) (*Board, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	def, err := normalize(def)
	if err != nil {
		return nil, err
	}
	stored := Stored{Name: name, Version: 1, CreatedAt: now.UTC().Truncate(time.Microsecond)}
	stored.define(def, now)
	return Open(stored)
}

// Check reports what is wrong with a board's name or definition.
func Check(name string, def spec.Definition) error {
	_, err := New(name, def, time.Now())
	return err
}

// Open readies a stored board.
func Open(stored Stored) (*Board, error) {
	def := stored.Definition
	b := &Board{
		Stored:  stored,
		regions: make(map[string]int, len(def.Regions)),
		orders:  append([]spec.Order{def.Order}, def.Subscores...),
	}
	for i, region := range def.Regions {
		b.regions[region] = i
	}
	var err error
	if b.minScore, b.maxScore, err = bounds(def); err != nil {
		return nil, err
	}
	zone, err := time.LoadLocation(def.Timezone)
	// "Local" and "localtime" would let the host's zone matter.
	if err != nil || strings.HasPrefix(strings.ToLower(def.Timezone), "local") {
		return nil, invalid(`timezone: %.60q is not an IANA name such as "UTC" or "Europe/Berlin"`, def.Timezone)
	}
	for _, given := range def.Periods {
		calendar, err := newCalendar(given, zone, time.Duration(*def.Grace), stored.Progress[given.Name])
		if err != nil {
			return nil, err
		}
		b.Calendars = append(b.Calendars, calendar)
	}
	return b, nil
}

// define installs a definition and starts the clocks of whatever is new in it.
func (s *Stored) define(def spec.Definition, now time.Time) {
	now = now.UTC().Truncate(time.Microsecond)
	if s.Progress == nil {
		s.Progress = map[string]Progress{}
	}
	for _, calendar := range def.Periods {
		if _, known := s.Progress[calendar.Name]; !known {
			s.Progress[calendar.Name] = Progress{Added: now, Since: now.Add(-time.Duration(*def.Grace))}
		}
	}
	if s.Definition.InactiveAfter == 0 && def.InactiveAfter != 0 {
		s.InactiveSince = now
	}
	s.Definition = def
}

// revise returns the next version of the board.
func (b *Board) revise(change func(*Stored)) (*Board, error) {
	next := b.Stored
	next.Version++
	next.Progress = maps.Clone(next.Progress)
	change(&next)
	return Open(next)
}

// Dataset names the stored entries of a period.
func (b *Board) Dataset(period string) string {
	if dataset, filled := b.Datasets[period]; filled {
		return dataset
	}
	return period
}

// Staging names a dataset that can later take a period's place.
func Staging(period, nonce string) string { return period + "~" + nonce }

// PeriodOf returns the id of the period that a dataset belongs to.
func PeriodOf(dataset string) string {
	period, _, _ := strings.Cut(dataset, "~")
	return period
}

// WithDataset returns the version in which dataset holds its period's entries.
func (b *Board) WithDataset(dataset string) (*Board, error) {
	return b.revise(func(s *Stored) {
		s.Datasets = map[string]string{}
		maps.Copy(s.Datasets, b.Datasets)
		s.Datasets[PeriodOf(dataset)] = dataset
	})
}

// Partition returns the partition that holds a player: XXH64 of the id, modulo the count.
func (b *Board) Partition(player string) int {
	return int(xxhash.Sum64String(player) % uint64(len(b.Tags)))
}

// Region returns the index of a region, in whatever case it is named.
func (b *Board) Region(name string) (int, error) {
	if index, known := b.regions[strings.ToLower(name)]; known {
		return index, nil
	}
	return 0, fault.New(fault.UnknownRegion, "region: %.70q is not a region of this board; use one of %s", name, b.regionList())
}

func (b *Board) regionList() string {
	const shown = 12
	regions := b.Definition.Regions
	if len(regions) > shown {
		regions = append(slices.Clip(regions[:shown]), "...")
	}
	return strings.Join(regions, ", ")
}

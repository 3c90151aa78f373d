package shard

import (
	"context"
)

// Flaw is a way in which stored entries can disagree.
type Flaw int

// The flaws. All but the last have the numbers that verify.lua knows.
const (
	// Malformed is a record or member that no gateway could have written.
	Malformed Flaw = 1 + iota
	// Unlisted is a record whose member is not in its region's ranking.
	Unlisted
	// Orphaned is a member that its player's record does not describe.
	Orphaned
	// Shown is the listed entry of a banned player.
	Shown
	// Hidden is the hidden entry of a player who is not banned.
	Hidden
	// Unregistered is a dataset that its partition does not know it has.
	Unregistered
	// Misplaced is a record in another partition than its player's.
	Misplaced
)

// Damage is one flaw. Player is empty where none can be named.
type Damage struct {
	Flaw   Flaw
	Player string
}

// Records stands where Step expects a region, and means the players' records.
const Records = -1

// Step is a small part of one partition to verify.
type Step struct {
	Partition int
	// Region is the ranking to walk, or Records.
	Region int
	// Cursor is "0" at the start of a walk. If it is empty, the records of Players are checked instead.
	Cursor  string
	Players []string
}

// Verdict is the result of a Step. A walk may report an entry twice.
type Verdict struct {
	// Cursor is "0" at the end of the walk.
	Cursor  string
	Records int
	Damage  []Damage
	// Even is true at the end of the records if, at that instant, as many were shown as there were members.
	Even bool
}

// Verify checks a step at one instant. It changes nothing.
func (s *Store) Verify(ctx context.Context, d Dataset, step Step) (Verdict, error) {
	b, p := d.Board, partitionOf(d.Board, step.Partition)
	keys := s.keys.partition(p)
	declared := []string{keys.state(), keys.bans(), keys.datasets(), keys.players(d.Name)}
	for region := range b.Definition.Regions {
		declared = append(declared, keys.ranking(d.Name, region))
	}
	args := []any{b.Version, d.Name, b.Columns(), step.Region, step.Cursor}
	for _, player := range step.Players {
		args = append(args, player)
	}
	reply, err := s.one(ctx, read, verifyScript.call(p.tag, declared, args...))
	if err != nil {
		return Verdict{}, err
	}
	parts := list(reply)
	if parts == nil {
		return Verdict{}, ErrStale
	}
	verdict := Verdict{Cursor: text(parts[0]), Records: len(list(parts[1])), Even: integer(parts[3]) == 1}
	for _, player := range texts(parts[1]) {
		if b.Partition(player) != step.Partition {
			verdict.Damage = append(verdict.Damage, Damage{Misplaced, player})
		}
	}
	for flaws := list(parts[2]); len(flaws) > 0; flaws = flaws[2:] {
		verdict.Damage = append(verdict.Damage, Damage{Flaw(integer(flaws[0])), text(flaws[1])})
	}
	return verdict, nil
}

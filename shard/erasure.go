package shard

import (
	"context"
	"time"
)

// Erasure is the note of a player's latest erasure: empty, Unfinished, or a name of its own once it is complete.
type Erasure string

// Unfinished is an erasure that is under way or was cut short.
const Unfinished Erasure = "unfinished"

// erasureLife outlasts an erasure, and any chunk of a combine that was read during it.
const erasureLife = 10 * time.Minute

// Erasing calls erase between the two notes that tell a combine of it.
func (s *Store) Erasing(ctx context.Context, player string, erase func() error) error {
	note := func(state string) error {
		_, err := s.one(ctx, write, noteScript.call(metaTag, []string{s.keys.erasure(player)}, state, erasureLife.Milliseconds()))
		return err
	}
	if err := note(string(Unfinished)); err != nil {
		return err
	}
	if err := erase(); err != nil {
		return err
	}
	return Partly(note(nonce()))
}

// Erasures returns the note of each player, of whom there is at least one.
func (s *Store) Erasures(ctx context.Context, players []string) (notes []Erasure, err error) {
	c := plain(metaTag, "mget")
	for _, player := range players {
		c.args = append(c.args, s.keys.erasure(player))
	}
	reply, err := s.one(ctx, read, c)
	for _, note := range list(reply) {
		notes = append(notes, Erasure(text(note)))
	}
	return notes, err
}

package shard

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/spec"
)

// winnerChunk keeps each command on winners short, even with the largest metadata.
const winnerChunk = 200

// Settlement is the record of a settled period. It is written once.
type Settlement struct {
	SettledAt time.Time `json:"settled_at"`
	Total     int       `json:"total"`
	Winners   int       `json:"winners"`
	// Tiers are the rewards as they stood.
	Tiers []spec.Tier `json:"tiers,omitzero"`
	// List names the winners' key.
	List string `json:"list"`
}

// Winner is one row of a settlement. Once erased, Member has lost its player.
type Winner struct {
	Rank     int    `json:"rank"`
	Member   []byte `json:"member"`
	Region   int    `json:"region"`
	Metadata string `json:"metadata,omitzero"`
	Payout   int64  `json:"payout"`
}

// Record is a period's part of the ledger.
type Record struct {
	// Settlement is nil until the period is settled.
	Settlement *Settlement
	// Delivery is the state of its webhook as it was stored, or empty.
	Delivery string
	// Blanked counts the erased winners of the whole board.
	Blanked string
}

func (s *Store) ledger(ctx context.Context, b *board.Board, winners, action string, args ...any) (bool, error) {
	keys := []string{s.keys.boards(), s.keys.ledger(b.Generation), s.keys.winnerLists(b.Generation), s.keys.winners(b.Generation, winners), s.keys.jobs(), s.keys.moderations(b.Generation)}
	reply, err := s.one(ctx, write, ledgerScript.call(metaTag, keys, append([]any{b.Name, `"generation":"` + b.Generation + `"`, action}, args...)...))
	return integer(reply) == 1, err
}

// Excluded records that a player has been banned, removed or erased, so that
// no settlement drawn up before it can be written with them among its winners.
func (s *Store) Excluded(ctx context.Context, b *board.Board, player string) error {
	_, err := s.ledger(ctx, b, "", "moderated", playerField(b, player))
	return Partly(err)
}

// Restored records that a ban has been lifted, so that no settlement drawn up before it can be written.
func (s *Store) Restored(ctx context.Context, b *board.Board) error {
	_, err := s.ledger(ctx, b, "", "moderated", "")
	return Partly(err)
}

// LastSettled returns the id of a calendar's latest settled period, if any,
// and the revision that the next settlement must quote.
func (s *Store) LastSettled(ctx context.Context, b *board.Board, calendar string) (period, revision string, err error) {
	reply, err := s.one(ctx, readConfirmed, plain(metaTag, "hmget", s.keys.ledger(b.Generation), "last:"+calendar, "revision"))
	if err != nil {
		return "", "", err
	}
	return text(list(reply)[0]), text(list(reply)[1]), nil
}

// Settle writes a period's record, and with it the webhook's first state and
// job unless delivery is empty. It reports false, and writes nothing, if the
// period is already settled or a moderator may have changed its winners since revision.
func (s *Store) Settle(ctx context.Context, b *board.Board, p *board.Period, revision string, total int, winners []Winner, delivery string) (bool, error) {
	settlement := Settlement{SettledAt: s.Now().UTC().Truncate(time.Microsecond), Total: total, Winners: len(winners), List: nonce()}
	if rewards := b.Terms(p).Rewards; rewards != nil {
		settlement.Tiers = rewards.Tiers
	}
	var fields []any
	for position, winner := range winners {
		row, err := json.Marshal(winner)
		if err != nil {
			return false, err
		}
		fields = append(fields, position, row, playerField(b, b.Player(string(winner.Member))), position)
	}
	for chunk := range slices.Chunk(fields, 4*winnerChunk) {
		if drafted, err := s.ledger(ctx, b, settlement.List, "draft", append([]any{revision, settlement.List}, chunk...)...); !drafted {
			return false, err
		}
	}
	record, err := json.Marshal(settlement)
	if err != nil {
		return false, err
	}
	return s.ledger(ctx, b, settlement.List, "settle", revision, p.ID, record, p.Calendar.Name,
		settlement.List, 2*len(winners), delivery, NewJob(Notify, b, p.ID).member(), millis(s.Now()))
}

// playerField is hashed, because the note of an erasure outlives the erasure.
func playerField(b *board.Board, player string) string {
	return "player:" + hashed(b.Generation+player)
}

// Records returns the ledger's part for each period. Prizes are paid on it, so
// it holds only what replicas have confirmed.
func (s *Store) Records(ctx context.Context, b *board.Board, periods ...string) ([]Record, error) {
	c := plain(metaTag, "hmget", s.keys.ledger(b.Generation), "blanked")
	for _, period := range periods {
		c.args = append(c.args, "period:"+period, "webhook:"+period)
	}
	reply, err := s.one(ctx, readConfirmed, c)
	if err != nil {
		return nil, err
	}
	records := make([]Record, len(periods))
	for i, values := 0, texts(reply)[1:]; i < len(records) && err == nil; i++ {
		if records[i].Delivery, records[i].Blanked = values[2*i+1], text(list(reply)[0]); values[2*i] != "" {
			err = json.Unmarshal([]byte(values[2*i]), &records[i].Settlement)
		}
	}
	return records, err
}

// Winners returns a settlement's rows in listing order.
func (s *Store) Winners(ctx context.Context, b *board.Board, settlement *Settlement) ([]Winner, error) {
	winners := make([]Winner, settlement.Winners)
	for from := 0; from < len(winners); from += winnerChunk {
		c := plain(metaTag, "hmget", s.keys.winners(b.Generation, settlement.List))
		for position := from; position < min(from+winnerChunk, len(winners)); position++ {
			c.args = append(c.args, position)
		}
		reply, err := s.one(ctx, read, c)
		if err != nil {
			return nil, err
		}
		for i, row := range texts(reply) {
			if row == "" {
				return nil, ErrStale // the board is being purged
			}
			if err := json.Unmarshal([]byte(row), &winners[from+i]); err != nil {
				return nil, err
			}
		}
	}
	return winners, nil
}

// ExpectWebhooks tells every gateway, for a while, that settlements are to be announced.
func (s *Store) ExpectWebhooks(ctx context.Context, length time.Duration) error {
	_, err := s.one(ctx, write, plain(metaTag, "set", s.keys.webhook(), "", "px", length.Milliseconds()))
	return err
}

// WebhooksExpected reports whether any gateway has lately called ExpectWebhooks.
func (s *Store) WebhooksExpected(ctx context.Context) (bool, error) {
	reply, err := s.one(ctx, read, plain(metaTag, "exists", s.keys.webhook()))
	return integer(reply) == 1, err
}

// SetDelivery replaces the state of a period's webhook if it is still old, or
// whatever it is if old is empty. With send it also makes its job due now.
func (s *Store) SetDelivery(ctx context.Context, b *board.Board, period, old, delivery string, send bool) (bool, error) {
	job := ""
	if send {
		job = NewJob(Notify, b, period).member()
	}
	return s.ledger(ctx, b, "", "deliver", period, old, delivery, job, millis(s.Now()))
}

// BlankWinner takes a player's id and metadata out of every settlement of a board.
func (s *Store) BlankWinner(ctx context.Context, b *board.Board, player string) error {
	return s.scan(ctx, metaTag, "sscan", s.keys.winnerLists(b.Generation), func(lists []string) error {
		commands := make([]*command, len(lists))
		for i, name := range lists {
			commands[i] = plain(metaTag, "hget", s.keys.winners(b.Generation, name), playerField(b, player))
		}
		positions, err := s.do(ctx, readConfirmed, commands...)
		for i := 0; err == nil && i < len(positions); i++ {
			if position, absent := strconv.Atoi(text(positions[i])); absent == nil {
				err = s.blank(ctx, b, lists[i], player, position)
			}
		}
		return err
	})
}

func (s *Store) blank(ctx context.Context, b *board.Board, name, player string, position int) error {
	reply, err := s.one(ctx, read, plain(metaTag, "hget", s.keys.winners(b.Generation, name), position))
	if reply == nil {
		return err
	}
	var winner Winner
	if err := json.Unmarshal([]byte(text(reply)), &winner); err != nil {
		return err
	}
	winner.Member, winner.Metadata = winner.Member[:len(winner.Member)-len(b.Player(string(winner.Member)))], ""
	row, err := json.Marshal(winner)
	if err == nil {
		_, err = s.ledger(ctx, b, name, "blank", playerField(b, player), position, row)
	}
	return err
}

func (s *Store) purgeLedger(ctx context.Context, b *board.Board) error {
	if err := s.scan(ctx, metaTag, "sscan", s.keys.winnerLists(b.Generation), func(lists []string) error {
		c := plain(metaTag, "unlink")
		for _, name := range lists {
			c.args = append(c.args, s.keys.winners(b.Generation, name))
		}
		_, err := s.one(ctx, write, c)
		return err
	}); err != nil {
		return err
	}
	_, err := s.do(ctx, write,
		plain(metaTag, "unlink", s.keys.winnerLists(b.Generation), s.keys.ledger(b.Generation), s.keys.moderations(b.Generation)),
		plain(metaTag, "zrem", s.keys.jobs(), NewJob(Settle, b, "").member(), NewJob(Tidy, b, "").member()))
	return err
}

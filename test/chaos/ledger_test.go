package chaos

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway/api"
)

// A player's nth write adds 8^n, so each octal digit of the score tells how
// often one write was applied, and a loss cannot hide behind a double count.
const (
	digitBits    = 3
	playerWrites = 20
	// activePlayers in a partition are few, so that both gateways write to the same ones at once.
	activePlayers = 3
	partitions    = 6
)

var regions = []string{"eu", "us", "asia"}

// verdict is what the caller of a write was told.
type verdict int

const (
	pending verdict = iota
	acknowledged
	notApplied
	unknown
)

// write is one line of the ledger.
type write struct {
	api.Score
	digit              int
	gateway, partition int
	sent, answered     time.Time
	verdict            verdict
	err                error
	// repeated is true once an unknown write has been acknowledged under its id.
	repeated bool
}

func (w *write) timesIn(score int64) int64 { return score >> (digitBits * w.digit) % (1 << digitBits) }

// The ways in which a promise can be broken.
const (
	lost      = "an acknowledged write is lost"
	doubled   = "a write is counted twice"
	phantom   = "a write is there that was not applied"
	misplaced = "a player is in the wrong region"
	torn      = "a write is in only some of its periods"
	wrongRead = "a read is wrong"
	wrongCode = "an answer is none of those promised"
	damaged   = "the sorted sets and the hash disagree"
)

// ledger records every write and every broken promise.
type ledger struct {
	mu       sync.Mutex
	random   *rand.Rand
	writes   []*write
	players  map[string][]*write
	active   [partitions][activePlayers]string
	named    int
	listed   map[string]bool // players with an acknowledged write
	breaches map[string][]string
}

func newLedger() *ledger {
	return &ledger{random: rand.New(rand.NewPCG(5, 5)), players: map[string][]*write{}, listed: map[string]bool{}, breaches: map[string][]string{}}
}

func partitionOf(player string) int {
	return (&board.Board{Stored: board.Stored{Tags: make([]string, partitions)}}).Partition(player)
}

// playerIn returns the first name after prefix+*n that belongs to a partition.
func playerIn(partition int, prefix string, n *int) string {
	for {
		*n++
		if player := prefix + strconv.Itoa(*n); partitionOf(player) == partition {
			return player
		}
	}
}

// draw enters a new write. Most move their player, and half have an id.
func (l *ledger) draw(gateway, partition int) *write {
	l.mu.Lock()
	defer l.mu.Unlock()
	player := &l.active[partition][l.random.IntN(activePlayers)]
	if *player == "" || len(l.players[*player]) == playerWrites {
		*player = playerIn(partition, "p", &l.named)
	}
	w := &write{digit: len(l.players[*player]), gateway: gateway, partition: partition, sent: time.Now()}
	w.Score = api.Score{Player: *player, Region: regions[l.random.IntN(len(regions))], Score: spec.Int(1 << (digitBits * w.digit))}
	if l.random.IntN(2) == 0 {
		w.ID = strconv.Itoa(w.digit)
	}
	l.writes, l.players[*player] = append(l.writes, w), append(l.players[*player], w)
	return w
}

func (l *ledger) record(w *write, err error) {
	told := unknown
	switch {
	case err == nil:
		told = acknowledged
	case errors.Is(err, fault.OutcomeUnknown):
	case errors.Is(err, fault.NotApplied), errors.Is(err, client.ErrUnreachable): // never connected
		told = notApplied
	default:
		l.breach(wrongCode, "write %d of %s: %v", w.digit, w.Player, err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if w.verdict, w.err, w.answered = told, err, time.Now(); told == acknowledged {
		l.listed[w.Player] = true
	}
}

func (l *ledger) breach(kind, format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.breaches[kind] = append(l.breaches[kind], fmt.Sprintf(format, args...))
}

// find returns copies of the writes that match, oldest first.
func (l *ledger) find(match func(*write) bool) (found []write) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, w := range l.writes {
		if match(w) {
			found = append(found, *w)
		}
	}
	return found
}

// promise is the least that a read which begins now must show.
type promise struct {
	player string
	writes []*write
	total  int
}

// promised picks a player who is being written to.
func (l *ledger) promised() promise {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := promise{player: l.active[l.random.IntN(partitions)][l.random.IntN(activePlayers)], total: len(l.listed)}
	for _, w := range l.players[p.player] {
		if w.verdict == acknowledged {
			p.writes = append(p.writes, w)
		}
	}
	return p
}

// audit holds the final entries to what each writer was told. Traffic must have ended.
func (l *ledger) audit(entries map[string]api.Entry) {
	for player := range entries {
		if l.players[player] == nil {
			l.breach(phantom, "nobody wrote to %s", player)
		}
	}
	for player, writes := range l.players {
		score := scoreOf(entries[player])
		var applied []*write
		for _, w := range writes {
			times := w.timesIn(score)
			switch {
			case times > 1:
				l.breach(doubled, "write %d of %s is there %d times (%v)", w.digit, player, times, w.err)
			case times == 0 && (w.verdict == acknowledged || w.repeated):
				l.breach(lost, "write %d of %s, answered at %s", w.digit, player, w.answered.Format(time.StampMilli))
			case times == 1 && w.verdict == notApplied:
				l.breach(phantom, "write %d of %s (%v)", w.digit, player, w.err)
			}
			if times > 0 {
				applied = append(applied, w)
			}
		}
		if score>>(digitBits*len(writes)) != 0 {
			l.breach(phantom, "%s has %o after %d writes", player, score, len(writes))
		}
		if region := entries[player].Region; len(applied) > 0 && !mayBeLast(region, applied) {
			l.breach(misplaced, "%s is in %s", player, region)
		}
	}
}

// mayBeLast reports whether some write to the region is not known to precede another write.
func mayBeLast(region string, applied []*write) bool {
	return slices.ContainsFunc(applied, func(w *write) bool {
		return w.Region == region && (w.verdict != acknowledged ||
			!slices.ContainsFunc(applied, func(later *write) bool { return later.sent.After(w.answered) }))
	})
}

// scoreOf is 0 for a player who is not listed.
func scoreOf(entry api.Entry) int64 {
	score, _ := entry.Score.Int64()
	return score
}

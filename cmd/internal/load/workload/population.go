// Package workload is the traffic of a made-up game: its players, the mixes of
// requests they send, and a ledger that knows what their board must then hold.
// A player's region, first score and increment follow from their number alone.
package workload

import (
	"strconv"
	"strings"

	"github.com/rankgate/rankgate/board/spec"
)

// MaxPlayers is the largest population.
const MaxPlayers = 100_000_000

const (
	idPrefix = "user-"
	// idBase gives every id nine digits, and so 14 bytes.
	idBase = 100_000_000
)

// Population is the players of a board.
type Population struct {
	// Boards each hold every player. A request picks one at random.
	Boards  []string
	Players int
	Regions int
	// Skew is the share of the players in the first region. At 0 all regions are equal.
	Skew float64
	// Zipf makes a few players send most of the requests.
	Zipf bool
}

// Definition describes a board for the population, with every default left on.
func (p Population) Definition() spec.Definition {
	definition := spec.Definition{Op: spec.Incr}
	for region := range p.Regions {
		definition.Regions = append(definition.Regions, string(appendRegion(nil, region)))
	}
	return definition
}

// scatter is the SplitMix64 finaliser. Each trait gives unrelated values.
func scatter(player int, trait uint64) uint64 {
	x := uint64(player)<<2 + trait + 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func fraction(player int, trait uint64) float64 {
	return float64(scatter(player, trait)>>11) / (1 << 53)
}

const maxFirstScore = 1_000_000

func firstScore(player int) int64 { return int64(fraction(player, 0) * maxFirstScore) }

// step is what each of a player's increments adds, so a score tells how many were applied.
func step(player int) int64 { return 1 + int64(fraction(player, 1)*100) }

func (p Population) region(player int) int {
	switch {
	case p.Skew == 0:
		return int(fraction(player, 2) * float64(p.Regions))
	case p.Regions == 1 || fraction(player, 3) < p.Skew:
		return 0
	default:
		return 1 + int(fraction(player, 2)*float64(p.Regions-1))
	}
}

func appendRegion(out []byte, region int) []byte {
	return strconv.AppendInt(append(out, 'r'), int64(region+1), 10)
}

func appendPlayer(out []byte, player int) []byte {
	return strconv.AppendInt(append(out, idPrefix...), int64(idBase+player), 10)
}

// number undoes appendPlayer.
func (p Population) number(id string) (player int, ok bool) {
	n, err := strconv.Atoi(strings.TrimPrefix(id, idPrefix))
	player = n - idBase
	return player, err == nil && player >= 0 && player < p.Players && string(appendPlayer(nil, player)) == id
}

// appendScore leaves the JSON object open for more fields.
func (p Population) appendScore(out []byte, player int, score int64) []byte {
	out = appendPlayer(append(out, `{"player":"`...), player)
	out = appendRegion(append(out, `","region":"`...), p.region(player))
	return strconv.AppendInt(append(out, `","score":`...), score, 10)
}

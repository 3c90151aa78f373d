package board

import (
	"math/big"
	"slices"

	"github.com/rankgate/rankgate/board/spec"
)

// MaxWinners bounds a settlement. A tie that runs past it is cut in listing order.
const MaxWinners = 100_000

// Place is a winner's rank and score.
type Place struct {
	Rank  int
	Score int64
}

// RewardedRanks is the last rank that wins anything in a period.
func (b *Board) RewardedRanks(p *Period) int {
	r := b.Terms(p).Rewards
	if r == nil {
		return 0
	}
	if len(r.Tiers) == 0 {
		return r.Top
	}
	return max(r.Top, r.Tiers[len(r.Tiers)-1].ToRank)
}

// Reward returns the tier reward of a rank, or nil.
func Reward(tiers []spec.Tier, rank int) []byte {
	for _, tier := range tiers {
		if rank <= tier.ToRank {
			return tier.Reward
		}
	}
	return nil
}

// Payouts divides the whole pool among the places, in listing order, whose rank
// is within the top. Each gets its share rounded down; the units left over go
// to the largest remainders, and among equals to the earlier listed.
func (b *Board) Payouts(r *spec.Rewards, places []Place) []int64 {
	payouts := make([]int64, len(places))
	paid := 0
	for paid < len(places) && places[paid].Rank <= r.Top {
		paid++
	}
	if paid == 0 {
		return payouts
	}
	weights, total := b.weights(r.Split, places[:paid])
	left := r.Pool
	remainders, order := make([]big.Int, paid), make([]int, paid)
	for i, weight := range weights {
		share, _ := weight.QuoRem(weight.Mul(weight, big.NewInt(r.Pool)), total, &remainders[i])
		payouts[i], order[i] = share.Int64(), i
		left -= payouts[i]
	}
	slices.SortStableFunc(order, func(i, j int) int { return remainders[j].Cmp(&remainders[i]) })
	for _, i := range order[:left] {
		payouts[i]++
	}
	return payouts
}

func (b *Board) weights(split spec.Split, places []Place) (weights []*big.Int, total *big.Int) {
	best, worst := places[0].Score, places[len(places)-1].Score
	total = new(big.Int)
	for _, place := range places {
		weight := big.NewInt(1)
		switch {
		case split == spec.Equal:
		case b.Ascending(0):
			// Mirror the scores: the best weighs what the worst scored.
			weight.Sub(big.NewInt(worst), big.NewInt(place.Score))
			weight.Add(weight, big.NewInt(max(best, 1)))
		case best > 0:
			weight.SetInt64(max(place.Score, 0))
		}
		weights = append(weights, weight)
		total.Add(total, weight)
	}
	return weights, total
}

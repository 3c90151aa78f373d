package board_test

import (
	"math"
	"math/big"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/spec"
)

// payoutsOf ranks scores, which are in listing order, with shared ties, and pays them.
func payoutsOf(t rapid.TB, order spec.Order, rewards spec.Rewards, scores []int64) ([]board.Place, []int64) {
	t.Helper()
	b, err := board.New("b", spec.Definition{Order: order, Ties: spec.Shared, Rewards: &rewards}, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	places := make([]board.Place, len(scores))
	for i, score := range scores {
		places[i] = board.Place{Rank: slices.Index(scores, score) + 1, Score: score}
	}
	return places, b.Payouts(b.Definition.Rewards, places)
}

// docs/seasons.md shows these rows.
func TestPayoutRules(t *testing.T) {
	for _, c := range []struct {
		name         string
		order        spec.Order
		split        spec.Split
		scores, want []int64
	}{
		{"remainder goes to the earlier", spec.Desc, spec.Equal, []int64{9, 8, 7, 6}, []int64{34, 33, 33, 0}},
		{"fewer players than places", spec.Desc, spec.Equal, []int64{9, 8}, []int64{50, 50}},
		{"nobody", spec.Desc, spec.Equal, nil, nil},
		{"tie across the cut", spec.Desc, spec.Equal, []int64{9, 8, 7, 7, 1}, []int64{25, 25, 25, 25, 0}},
		{"largest remainder", spec.Desc, spec.ByScore, []int64{4, 2, 1}, []int64{57, 29, 14}},
		{"zero and negative weigh nothing", spec.Desc, spec.ByScore, []int64{5, 0, -5}, []int64{100, 0, 0}},
		{"no positive score", spec.Desc, spec.ByScore, []int64{0, -1, -5}, []int64{34, 33, 33}},
		{"ascending", spec.Asc, spec.ByScore, []int64{10, 20, 30, 90}, []int64{50, 33, 17, 0}},
		{"ascending from below zero", spec.Asc, spec.ByScore, []int64{-2, 0, 3}, []int64{55, 36, 9}},
		{"ends of int64", spec.Asc, spec.ByScore, []int64{math.MinInt64, math.MaxInt64}, []int64{100, 0}},
	} {
		if _, got := payoutsOf(t, c.order, spec.Rewards{Top: 3, Pool: 100, Split: c.split}, c.scores); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestPayoutsSumToThePoolAndAreFair(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		order := rapid.SampledFrom([]spec.Order{spec.Desc, spec.Asc}).Draw(t, "order")
		rewards := spec.Rewards{
			Top:   rapid.IntRange(1, 30).Draw(t, "top"),
			Pool:  rapid.Int64Min(0).Draw(t, "pool"),
			Split: rapid.SampledFrom([]spec.Split{spec.Equal, spec.ByScore}).Draw(t, "split"),
		}
		scores := rapid.SliceOfN(rapid.OneOf(rapid.Int64(), rapid.Int64Range(-3, 9)), 1, 40).Draw(t, "scores")
		if slices.Sort(scores); order == spec.Desc {
			slices.Reverse(scores)
		}
		places, payouts := payoutsOf(t, order, rewards, scores)
		sum, positive := new(big.Int), new(big.Rat)
		for i, payout := range payouts {
			sum.Add(sum, big.NewInt(payout))
			paid := places[i].Rank <= rewards.Top
			if payout < 0 || !paid && payout != 0 || i > 0 && payout > payouts[i-1] {
				t.Fatalf("place %d of %v is paid out of turn: %v", i, places, payouts)
			}
			if peer := places[i].Rank - 1; paid && (payouts[peer]-payout > 1 || rewards.Split == spec.Equal && payouts[0]-payout > 1) {
				t.Fatalf("equals differ by more than a unit: %v get %v", places, payouts)
			}
			if paid {
				positive.Add(positive, big.NewRat(max(scores[i], 0), 1))
			}
		}
		if sum.Cmp(big.NewInt(rewards.Pool)) != 0 {
			t.Fatalf("%v sum to %s", payouts, sum)
		}
		if order == spec.Asc || rewards.Split == spec.Equal || positive.Sign() == 0 {
			return
		}
		for i := 0; i < len(places) && places[i].Rank <= rewards.Top; i++ {
			off := big.NewRat(max(scores[i], 0), 1)
			off.Mul(off, big.NewRat(rewards.Pool, 1)).Quo(off, positive).Sub(off, big.NewRat(payouts[i], 1))
			if off.Abs(off).Cmp(big.NewRat(1, 1)) >= 0 {
				t.Fatalf("place %d is %s from its exact share", i, off)
			}
		}
	})
}

func TestTierRewards(t *testing.T) {
	tiers := []spec.Tier{{ToRank: 1, Reward: []byte(`"gold"`)}, {ToRank: 3, Reward: []byte(`"silver"`)}}
	for i, want := range []string{`"gold"`, `"silver"`, `"silver"`, ""} {
		if got := string(board.Reward(tiers, i+1)); got != want {
			t.Errorf("rank %d gets %s, want %s", i+1, got, want)
		}
	}
	if _, payouts := payoutsOf(t, spec.Desc, spec.Rewards{Tiers: tiers}, []int64{2, 1}); !slices.Equal(payouts, []int64{0, 0}) {
		t.Errorf("tiers alone paid %v", payouts)
	}
}

package season

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/shard"
)

// Weighted values are held exactly, in units of 10^-blendDecimals.
const blendDecimals = 2 * board.MaxDecimals

func powerOfTen(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// blend works out a player's combined entry from their entries in the sources.
type blend struct {
	target    *board.Board
	aggregate string
	sources   []ingredient
	unit      *big.Int
}

// ingredient is a source of a combine.
type ingredient struct {
	shard.Dataset
	// factor takes a stored value to its weighted one.
	factor *big.Int
}

func newIngredient(target, b *board.Board, p *board.Period, weight spec.Number) (ingredient, error) {
	scaled, err := board.ParseScore("sources: weight", cmp.Or(weight, "1"), board.MaxDecimals)
	if err != nil {
		return ingredient{}, err
	}
	if target.Columns() > 1 && b.Columns() != target.Columns() {
		return ingredient{}, fault.New(fault.InvalidRequest, "sources: board %q has %d subscores and this one %d; they must have as many, or this one none", b.Name, b.Columns()-1, target.Columns()-1)
	}
	in := ingredient{shard.DatasetOf(b, p.ID), big.NewInt(scaled)}
	in.factor.Mul(in.factor, powerOfTen(board.MaxDecimals-b.Definition.Decimals))
	return in, nil
}

// write returns the combined score. entries follows the sources, and at least one is listed.
// Time, region and metadata come from the entry chosen, or for a sum from the latest.
func (bl *blend) write(entries []board.Entry) (w board.Write, err error) {
	var result, weighted [1 + board.MaxSubscores]big.Int
	columns, region := bl.target.Columns(), ""
	for i, e := range entries {
		if e.Member == "" {
			continue
		}
		source := bl.sources[i]
		if e.Region >= len(source.Board.Definition.Regions) {
			return w, changedMeanwhile(source.Board)
		}
		f, better := source.Board.Fields(e.Member), 0
		for c := range columns {
			weighted[c].Mul(weighted[c].SetInt64(f.Values[c]), source.factor)
			// The aggregate picks by score. Between equal scores, the better subscores win.
			order := weighted[c].Cmp(&result[c])
			if c == 0 && bl.aggregate == "min" || c > 0 && bl.target.Ascending(c) {
				order = -order
			}
			better = cmp.Or(better, order)
		}
		later := cmp.Or(cmp.Compare(f.At, w.At), cmp.Compare(f.Arrival, w.Arrival)) > 0
		chosen := region == "" || later
		if bl.aggregate != "sum" {
			chosen = region == "" || better > 0 || better == 0 && !later
		}
		for c := range columns {
			if bl.aggregate == "sum" {
				result[c].Add(&result[c], &weighted[c])
			} else if chosen {
				result[c].Set(&weighted[c])
			}
		}
		if chosen {
			w.Fields, w.Metadata, region = f, e.Metadata, source.Board.Definition.Regions[e.Region]
		}
	}
	w.Op = spec.Set
	for c := range columns {
		value, rest := result[c].QuoRem(&result[c], bl.unit, &weighted[c])
		if !value.IsInt64() {
			return w, fault.New(fault.ScoreOverflow, "the combined score of player %q does not fit in 64 bits; lower the weights", w.Player)
		}
		if rest.Sign() != 0 {
			return w, fault.New(fault.InvalidScore, "the combined score of player %q has more than this board's %d decimals, and scores are never rounded; use a board with more, or whole weights", w.Player, bl.target.Definition.Decimals)
		}
		w.Values[c] = value.Int64()
	}
	// A board with one region takes everybody.
	if regions := bl.target.Definition.Regions; len(regions) > 1 {
		if w.Region = slices.Index(regions, region); w.Region < 0 {
			return w, fault.New(fault.UnknownRegion, "player %q is in region %q, which this board lacks; add it to the board's regions", w.Player, region)
		}
	}
	return w, nil
}

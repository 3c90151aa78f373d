package importer

import (
	"context"
	"math"
	"strconv"

	"github.com/rankgate/rankgate/shard/foreign"
)

// SortedSet reads a Redis sorted set, best score first, so that ties keep the
// order in which its own readers list them. It tells advance of each member.
func SortedSet(name string, set *foreign.ZSet, advance func()) Source {
	return Source{name: name, each: func(ctx context.Context, run *run, visit func(*row) error) error {
		unit := math.Pow10(-run.target.Definition.Decimals)
		var current row
		return set.Each(ctx, !run.target.Ascending(0), func(member string, score float64) error {
			current = row{line: current.line + 1, player: member, score: strconv.FormatFloat(score, 'f', -1, 64)}
			// Where doubles lie further apart than the board's scores, several scores were stored as this one.
			switch size := math.Abs(score); {
			case math.IsInf(score, 0):
				current.err = invalid("score: %.60q has an infinite score", member)
			case math.Nextafter(size, math.Inf(1))-size > unit && !run.Literal:
				current.err = invalid("score: %.60q has %g, too large for Redis to have kept exactly; --literal takes it as it stands", member, score)
			}
			advance()
			return visit(&current)
		})
	}}
}

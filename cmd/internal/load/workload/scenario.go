package workload

import "slices"

// The manual calendar that SeasonEnd needs on its board, and its first two periods.
const (
	Season      = "season"
	FirstSeason = Season + ".1"
	NextSeason  = Season + ".2"
)

// Scenario is a mix of operations.
type Scenario struct {
	Name    string
	Summary string
	// mix holds each operation as often as its weight.
	mix []Operation
}

func (o Operation) times(weight int) []Operation { return slices.Repeat([]Operation{o}, weight) }

// Alone is the scenario that sends nothing else.
func (o Operation) Alone() Scenario { return Scenario{o.Name, o.Summary, o.times(1)} }

// The mixed scenarios. Whoever runs SeasonEnd closes FirstSeason while it runs.
var (
	GameDay = Scenario{
		"game-day", "70% top 100, 15% rank, 5% around, 10% increments",
		slices.Concat(Top.times(70), Rank.times(15), Around.times(5), Increment.times(10)),
	}
	SeasonEnd = Scenario{
		"season-end", "The season closes under 45% top 100, 30% rank, 10% around, 15% increments",
		slices.Concat(Top.final("&").times(45), Rank.final("?").times(30), Around.final("&").times(10), Increment.times(15)),
	}
)

// Scenarios lists them all. SeasonEnd is last, since it leaves the board in an empty season.
func Scenarios() []Scenario {
	var all []Scenario
	for _, o := range []Operation{Increment, IncrementRank, HotIncrement, Batch, Top, Page, Rank, Around, Lookup, ScoreRank, Stats} {
		all = append(all, o.Alone())
	}
	return append(all, GameDay, SeasonEnd)
}

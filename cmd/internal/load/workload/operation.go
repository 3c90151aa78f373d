package workload

import (
	"strconv"

	"github.com/rankgate/rankgate/cmd/internal/load"
)

// BatchSize is the number of scores in one Batch.
const BatchSize = 100

const friends = 20

// Operation is one kind of request.
type Operation struct {
	Name    string
	Summary string
	// build continues a path that names the board.
	build func(s *source, r *load.Request)
}

// The operations.
var (
	Increment = Operation{"increment", "Add to one player's score", func(s *source, r *load.Request) {
		r.Path = append(r.Path, "/scores"...)
		r.Body = s.appendIncrement(r.Body, s.player())
	}}
	IncrementRank = Operation{"increment-rank", "Add to a score and get the new rank back", func(s *source, r *load.Request) {
		r.Path = append(r.Path, "/scores?rank=true"...)
		r.Body = s.appendIncrement(r.Body, s.player())
	}}
	HotIncrement = Operation{"hot-player", "Add to the same player's score every time", func(s *source, r *load.Request) {
		r.Path = append(r.Path, "/scores"...)
		r.Body = s.appendIncrement(r.Body, 0)
	}}
	Batch = Operation{"batch", "Send 100 increments in one request", func(s *source, r *load.Request) {
		r.Path = append(r.Path, "/scores/batch"...)
		r.Body = append(r.Body, `{"scores":[`...)
		for range BatchSize {
			r.Body = append(s.appendIncrement(r.Body, s.player()), ',')
		}
		r.Body = append(r.Body[:len(r.Body)-1], "]}"...)
	}}
	Top = Operation{"top", "Read the top 100", func(_ *source, r *load.Request) {
		r.Path = append(r.Path, "/top?limit=100"...)
	}}
	Page = Operation{"page", "Read 100 entries at any depth", func(s *source, r *load.Request) {
		r.Path = appendInt(r.Path, "/top?limit=100&offset=", s.random.IntN(s.Players))
	}}
	Rank = Operation{"rank", "Read a player's rank", func(s *source, r *load.Request) {
		r.Path = appendPlayer(append(r.Path, "/players/"...), s.player())
	}}
	Around = Operation{"around", "Read a player with five neighbours each side", func(s *source, r *load.Request) {
		r.Path = append(appendPlayer(append(r.Path, "/players/"...), s.player()), "/around?before=5&after=5"...)
	}}
	Lookup = Operation{"lookup", "Rank 20 friends", func(s *source, r *load.Request) {
		r.Path = append(r.Path, "/lookup"...)
		r.Body = append(r.Body, `{"players":[`...)
		for range friends {
			r.Body = append(appendPlayer(append(r.Body, '"'), s.player()), `",`...)
		}
		r.Body = append(r.Body[:len(r.Body)-1], "]}"...)
	}}
	ScoreRank = Operation{"score-rank", "Ask where a score would land", func(s *source, r *load.Request) {
		r.Path = appendInt(r.Path, "/rank?score=", s.random.IntN(maxFirstScore))
	}}
	Stats = Operation{"stats", "Read percentiles and the histogram", func(_ *source, r *load.Request) {
		r.Path = append(r.Path, "/stats"...)
	}}
)

// FreshPage reads 100 entries past the cache. It starts up to spread after
// offset, so that requests in flight together are not one and the same.
func FreshPage(offset, spread int) Operation {
	return Operation{Name: "fresh-page", build: func(s *source, r *load.Request) {
		r.Path = appendInt(r.Path, "/top?fresh=true&limit=100&offset=", offset+s.random.IntN(spread+1))
	}}
}

// final makes a read ask for the season that ends, whether or not it has yet.
func (o Operation) final(separator string) Operation {
	parameter := separator + "period=" + FirstSeason
	return Operation{Name: o.Name, build: func(s *source, r *load.Request) {
		o.build(s, r)
		r.Path = append(r.Path, parameter...)
	}}
}

func appendInt(out []byte, before string, n int) []byte {
	return strconv.AppendInt(append(out, before...), int64(n), 10)
}

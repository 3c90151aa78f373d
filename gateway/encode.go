package gateway

import (
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/gateway/ranking"
)

// encoder writes entries straight from their members. They are most of what the
// gateway sends, and going through the api structs would cost several times as
// much. The contract tests hold its output to those structs' schemas.
type encoder struct {
	*board.Board
	quoted bool
}

// The name that these functions take includes its quotes, colon and any comma.

func appendInt(dst []byte, name string, value int) []byte {
	return strconv.AppendInt(append(dst, name...), int64(value), 10)
}

func appendBool(dst []byte, name string, value bool) []byte {
	return strconv.AppendBool(append(dst, name...), value)
}

func appendText(dst []byte, name, value string) []byte {
	dst, _ = jsontext.AppendQuote(append(dst, name...), value) // stored text is valid UTF-8
	return dst
}

func appendTime(dst []byte, name string, value time.Time) []byte {
	return append(value.UTC().AppendFormat(append(append(dst, name...), '"'), time.RFC3339Nano), '"')
}

func (e encoder) score(dst []byte, value int64) []byte {
	if e.quoted {
		return append(board.AppendScore(append(dst, '"'), value, e.Definition.Decimals), '"')
	}
	return board.AppendScore(dst, value, e.Definition.Decimals)
}

func (e encoder) values(dst []byte, values *board.Values) []byte {
	dst = e.score(append(dst, `,"score":`...), values[0])
	for i, separator := 1, `,"subscores":[`; i < e.Columns(); i, separator = i+1, "," {
		dst = e.score(append(dst, separator...), values[i])
	}
	if e.Columns() > 1 {
		dst = append(dst, ']')
	}
	return dst
}

// open writes an entry and leaves its object open for more fields.
func (e encoder) open(dst []byte, entry ranking.Ranked) []byte {
	return e.openWith(dst, entry, `,"achieved_at":`)
}

func (e encoder) openWith(dst []byte, entry ranking.Ranked, timeName string) []byte {
	f := e.Fields(entry.Member)
	if dst = append(dst, '{'); entry.Rank > 0 {
		dst = append(appendInt(dst, `"rank":`, entry.Rank), ',')
	}
	dst = appendText(appendText(dst, `"player":`, f.Player), `,"region":`, e.Definition.Regions[entry.Region])
	dst = appendTime(e.values(dst, &f.Values), timeName, f.Time())
	if entry.Metadata != "" {
		dst = append(append(dst, `,"metadata":`...), entry.Metadata...)
	}
	return dst
}

// written is about how long an entry is as JSON. A list reserves the sum, since
// append grows a large buffer by a quarter, and would copy it five times over.
func written(entry *board.Entry) int { return 100 + len(entry.Member) + len(entry.Metadata) }

func appendList[T any](dst []byte, name string, items []T, item func([]byte, T) []byte) []byte {
	dst = append(append(dst, name...), '[')
	for i := range items {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = item(dst, items[i])
	}
	return append(dst, ']')
}

func (e encoder) entries(dst []byte, name string, entries []ranking.Ranked) []byte {
	size := 256
	for i := range entries {
		size += written(&entries[i].Entry)
	}
	return appendList(slices.Grow(dst, size), name, entries, func(dst []byte, entry ranking.Ranked) []byte { return append(e.open(dst, entry), '}') })
}

// list writes what every list of entries starts with, and leaves the object open.
func (e encoder) list(dst []byte, list ranking.List, period *board.Period) []byte {
	return appendText(appendInt(e.entries(dst, `{"entries":`, list.Entries), `,"total":`, list.Total), `,"period":`, period.ID)
}

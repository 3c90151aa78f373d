package board

import (
	"math/bits"
	"strings"
	"time"

	"github.com/rankgate/rankgate/board/spec"
)

// A member is what a sorted set holds for one entry. Greater bytes rank higher:
//
//	member  = key, player
//	key     = columns, at, lag
//	columns = score, subscores: each an integer, complemented if lower is better
//	at      = 7 bytes of microseconds, complemented if earlier is better
//	lag     = integer: microseconds from at to the write's arrival, complemented likewise
//	integer = 0x80+n (0x7f-n if negative), then the value's low n bytes, n as small as can be
//
// A bound is a place between members: those at or above it are ahead of it.

// The bounds at the two ends of every board.
const (
	Top    = "\xff"
	Bottom = ""
)

const (
	atSize = 7
	// atZero centres the 7 bytes on 1970, which keeps their first byte below Top.
	atZero = 1 << 55
)

// Values is a score followed by its subscores.
type Values [1 + MaxSubscores]int64

// Entry is one player's stored standing.
type Entry struct {
	Member   string
	Region   int
	Metadata string
}

// Fields is a member taken apart. Times are microseconds since 1970.
type Fields struct {
	Values  Values
	At      int64
	Arrival int64
	Player  string
}

// Time returns when the score was earned.
func (f Fields) Time() time.Time { return time.UnixMicro(f.At).UTC() }

// Columns is the number of values in each entry.
func (b *Board) Columns() int { return len(b.orders) }

// Ascending reports whether lower is better in a column.
func (b *Board) Ascending(column int) bool { return b.orders[column] == spec.Asc }

func (b *Board) earlierWins() bool { return b.Definition.Ties != spec.Last }

func flipIf(flip bool, value int64) int64 {
	if flip {
		return ^value
	}
	return value
}

func appendBytes(dst []byte, value int64, size int) []byte {
	for size--; size >= 0; size-- {
		dst = append(dst, byte(value>>(8*size)))
	}
	return dst
}

func appendInteger(dst []byte, value int64) []byte {
	size := (bits.Len64(uint64(flipIf(value < 0, value))) + 7) / 8
	return appendBytes(append(dst, byte(flipIf(value < 0, int64(0x80+size)))), value, size)
}

func readBytes(text string, fill int64) int64 {
	for i := range len(text) {
		fill = fill<<8 | int64(text[i])
	}
	return fill
}

func integerSize(head byte) int {
	if head < 0x80 {
		head = ^head
	}
	return 1 + int(head-0x80)
}

func readInteger(text string) (value int64, rest string) {
	size := integerSize(text[0])
	return readBytes(text[1:size], flipIf(text[0] < 0x80, 0)), text[size:]
}

func (b *Board) appendColumns(dst []byte, values []int64) []byte {
	for i, value := range values {
		dst = appendInteger(dst, flipIf(b.Ascending(i), value))
	}
	return dst
}

// AppendKey writes a member up to its player.
func (b *Board) AppendKey(dst []byte, f *Fields) []byte {
	dst = b.appendColumns(dst, f.Values[:b.Columns()])
	dst = appendBytes(dst, flipIf(b.earlierWins(), f.At+atZero), atSize)
	return appendInteger(dst, flipIf(b.earlierWins(), f.Arrival-f.At))
}

// Member puts fields together.
func (b *Board) Member(f Fields) string { return string(b.AppendKey(nil, &f)) + f.Player }

// Fields takes a stored member apart.
func (b *Board) Fields(member string) (f Fields) {
	for i := range b.orders {
		f.Values[i], member = readInteger(member)
		f.Values[i] = flipIf(b.Ascending(i), f.Values[i])
	}
	f.At = flipIf(b.earlierWins(), readBytes(member[:atSize], 0))&(1<<(8*atSize)-1) - atZero
	lag, player := readInteger(member[atSize:])
	f.Arrival, f.Player = f.At+flipIf(b.earlierWins(), lag), player
	return f
}

// ColumnsOf returns the part of a member that tied entries have in common.
func (b *Board) ColumnsOf(member string) string {
	size := 0
	for range b.orders {
		size += integerSize(member[size])
	}
	return member[:size]
}

// Player returns the player of a member.
func (b *Board) Player(member string) string {
	member = member[len(b.ColumnsOf(member))+atSize:]
	return member[integerSize(member[0]):]
}

// Above is the bound just ahead of a member.
func Above(member string) string { return member + "\x00" }

// RankBound is the bound whose count of entries ahead, plus one, is the member's rank.
func (b *Board) RankBound(member string) string {
	if b.Definition.Ties == spec.Shared {
		return b.ColumnsOf(member) + Top
	}
	return Above(member)
}

// ValueBounds returns the bounds around all members that start with these values.
func (b *Board) ValueBounds(values ...int64) (above, below string) {
	below = string(b.appendColumns(nil, values))
	return below + Top, below
}

// ScoreBounds returns the bounds around all members that score from low to high.
func (b *Board) ScoreBounds(low, high int64) (above, below string) {
	if b.Ascending(0) {
		low, high = high, low
	}
	above, _ = b.ValueBounds(high)
	_, below = b.ValueBounds(low)
	return above, below
}

// CutMember takes the first member off a list joined by NUL, which no player id holds.
func (b *Board) CutMember(list string) (member, rest string) {
	afterKey := b.Player(list)
	player, rest, _ := strings.Cut(afterKey, "\x00")
	return list[:len(list)-len(afterKey)+len(player)], rest
}

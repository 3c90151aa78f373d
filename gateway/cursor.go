package gateway

import (
	"encoding/base64"
	"encoding/binary"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/rankgate/rankgate/board/fault"
)

// A cursor holds a period and the last item seen, then a checksum that also
// covers its owner, so that one which is damaged or from another list is refused.

const checksumSize = 4

var errCursor = fault.New(fault.InvalidCursor, "cursor: is not a next_cursor of this list; start again without it")

func checksum(owner, content string) uint32 {
	return uint32(xxhash.Sum64String(owner + "\x00" + content))
}

func encodeCursor(owner, period, last string) string {
	content := period + "\x00" + last
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint32([]byte(content), checksum(owner, content)))
}

// decodeCursor returns nothing for an empty cursor.
func decodeCursor(owner, cursor string) (period, last string, err error) {
	if cursor == "" {
		return "", "", nil
	}
	raw, err := base64.RawURLEncoding.DecodeString(cursor)
	size := len(raw) - checksumSize
	if err != nil || size < 0 || binary.BigEndian.Uint32(raw[size:]) != checksum(owner, string(raw[:size])) {
		return "", "", errCursor
	}
	period, last, _ = strings.Cut(string(raw[:size]), "\x00")
	return period, last, nil
}

// readCursor returns the member that a page goes on from. A walk stays in the
// period where it began, even if the calendar turns meanwhile.
func (r *request) readCursor(s *scope, offset int) (string, error) {
	period, member, err := decodeCursor(s.Board.Generation, r.query.Get("cursor"))
	switch {
	case member == "":
		return "", err
	case offset != 0:
		return "", invalid("offset: cannot be used with cursor; give one of them")
	case period == s.period.ID:
		return member, nil
	}
	p, err := s.Board.ReadablePeriod(period, 0, r.g.now())
	if err != nil {
		return "", err
	}
	if r.period != "" && r.period != p.Calendar.Name {
		return "", errCursor
	}
	s.period, s.Name = p, s.Board.Dataset(p.ID)
	return member, nil
}

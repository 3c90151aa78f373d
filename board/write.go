package board

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
)

// The limits of one score.
const (
	MaxPlayer        = 256
	MaxID            = 256
	MaxMetadata      = 4 << 10
	MaxMetadataDepth = 16
	MaxAhead         = time.Minute
)

var earliest = time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC)

// Submission is a score as it was sent. An api.Score converts to it.
type Submission struct {
	Player    string
	Region    string
	Score     spec.Number
	Subscores []spec.Number
	Op        spec.Op
	Metadata  json.RawMessage
	At        time.Time
	ID        string
}

// Write is a submission that the board accepts.
type Write struct {
	Fields
	Region   int
	Op       spec.Op
	Metadata string
	ID       string
	// Dated is true when the sender gave At.
	Dated bool
	// Calendar, unless empty, is the only one that the sender wants written to.
	Calendar string
	// ownOp is true when the sender gave Op.
	ownOp bool
}

func badRequest(format string, args ...any) error {
	return fault.New(fault.InvalidRequest, format, args...)
}

// CheckPlayer reports whether text can be a player's id.
func CheckPlayer(player string) error {
	switch {
	case player == "":
		return badRequest("player: is required and must not be empty")
	case len(player) > MaxPlayer:
		return fault.New(fault.LimitExceeded, "player: has %d bytes; the limit is %d", len(player), MaxPlayer)
	case player == "." || player == "..":
		return badRequest("player: %q cannot be named in a URL; choose another id", player)
	case !utf8.ValidString(player) || strings.ContainsFunc(player, unicode.IsControl):
		return badRequest("player: %.60q must be UTF-8 text without control characters", player)
	}
	return nil
}

// Accept checks a submission that arrived at the given time.
func (b *Board) Accept(s Submission, arrival time.Time) (Write, error) {
	w, err := b.Read(s, arrival)
	if err == nil {
		err = b.Allows(&s, &w)
	}
	return w, err
}

// Allows applies the rules that an update can tighten, which a write may have passed when it was first sent.
func (b *Board) Allows(s *Submission, w *Write) error {
	switch def := &b.Definition; {
	case s.Region == "" && len(def.Regions) > 1:
		return badRequest("region: is required on this board; use one of %s", b.regionList())
	case w.Values[0] < b.minScore:
		return fault.New(fault.ScoreOutOfRange, "score: %.40s is below the board's min_score %s", s.Score, def.MinScore)
	case w.Values[0] > b.maxScore:
		return fault.New(fault.ScoreOutOfRange, "score: %.40s is above the board's max_score %s", s.Score, def.MaxScore)
	case len(s.Subscores) == 0 && len(def.Subscores) > 0 && w.Op != spec.Incr:
		// An increment without subscores adds nothing to them. Elsewhere a zero would be a guess.
		return b.wrongSubscores(0)
	}
	return nil
}

func (b *Board) wrongSubscores(given int) error {
	return fault.New(fault.InvalidScore, "subscores: this board takes %d, not %d", b.Columns()-1, given)
}

// Read is Accept without Allows.
func (b *Board) Read(s Submission, arrival time.Time) (w Write, err error) {
	def := &b.Definition
	w = Write{Op: cmp.Or(s.Op, def.Op), ID: s.ID, Dated: !s.At.IsZero(), ownOp: s.Op != ""}
	w.Player, w.Arrival, w.At = s.Player, arrival.UnixMicro(), arrival.UnixMicro()
	if err = CheckPlayer(s.Player); err != nil {
		return w, err
	}
	if s.Region != "" {
		if w.Region, err = b.Region(s.Region); err != nil {
			return w, err
		}
	}
	if !slices.Contains(spec.Ops, w.Op) {
		return w, badRequest("op: %.40q is not one of %s", w.Op, choices(spec.Ops))
	}
	if len(s.Subscores) > 0 && len(s.Subscores) != len(def.Subscores) {
		return w, b.wrongSubscores(len(s.Subscores))
	}
	if w.Values, err = b.ParseValues(s.Score, s.Subscores); err != nil {
		return w, err
	}
	if len(s.ID) > MaxID {
		return w, fault.New(fault.LimitExceeded, "id: has %d bytes; the limit is %d", len(s.ID), MaxID)
	}
	if w.Dated {
		if s.At.Before(earliest) || s.At.After(arrival.Add(MaxAhead)) {
			return w, badRequest("at: %s must be in 1900 or later and at most a minute ahead; it is now %s",
				s.At.Format(time.RFC3339), arrival.UTC().Format(time.RFC3339))
		}
		w.At = s.At.UnixMicro()
	}
	w.Metadata, err = compactJSON("metadata", s.Metadata)
	return w, err
}

// ParseValues reads a score and as many of the board's subscores as are given.
func (b *Board) ParseValues(score spec.Number, subscores []spec.Number) (values Values, err error) {
	if score == "" {
		return values, fault.New(fault.InvalidScore, "score: is required; a missing score is not zero")
	}
	if len(subscores) >= b.Columns() {
		return values, b.wrongSubscores(len(subscores))
	}
	values[0], err = ParseScore("score", score, b.Definition.Decimals)
	for i := 0; err == nil && i < len(subscores); i++ {
		values[i+1], err = ParseScore("subscores", subscores[i], b.Definition.Decimals)
	}
	return values, err
}

// Fingerprint is equal for writes with the same content, however they were spelt.
func (w *Write) Fingerprint() [8]byte {
	// The board's operator may change between a write and its repeat.
	content := append(make([]byte, 0, 128), byte(w.Region), 0)
	if w.ownOp {
		content[1] = w.Op[0]
	}
	for _, value := range w.Values {
		content = binary.AppendVarint(content, value)
	}
	if w.Dated {
		content = binary.AppendVarint(append(content, 0), w.At)
	}
	if w.Calendar != "" {
		content = append(append(append(content, 1), w.Calendar...), 0)
	}
	metadata := jsontext.Value(w.Metadata)
	if len(metadata) > 0 {
		_ = metadata.Format(jsontext.ReorderRawObjects(true)) // Accept has validated it
	}
	sum := sha256.Sum256(append(content, metadata...))
	return [8]byte(sum[:])
}

// compactJSON returns raw without its spacing, or "" if it is absent or null.
func compactJSON(field string, raw []byte) (string, error) {
	if len(raw) == 0 || string(raw) == "null" {
		return "", nil
	}
	value := jsontext.Value(raw).Clone()
	if err := value.Format(jsontext.PreserveRawStrings(true)); err != nil {
		return "", badRequest("%s: is not valid JSON: %v", field, err)
	}
	if len(value) > MaxMetadata {
		return "", fault.New(fault.LimitExceeded, "%s: has %d bytes; the limit is %d", field, len(value), MaxMetadata)
	}
	if bytes.Count(value, []byte("{"))+bytes.Count(value, []byte("[")) > MaxMetadataDepth {
		decoder := jsontext.NewDecoder(bytes.NewBuffer(value))
		for _, err := decoder.ReadToken(); err == nil; _, err = decoder.ReadToken() {
			if decoder.StackDepth() > MaxMetadataDepth {
				return "", fault.New(fault.LimitExceeded, "%s: is nested more than %d levels deep", field, MaxMetadataDepth)
			}
		}
	}
	return string(value), nil
}

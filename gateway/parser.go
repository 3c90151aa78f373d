package gateway

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
)

// parser reads the bodies that are sent most, token by token. That lets one
// bad item of a batch fail alone, and a list be refused as soon as it is too long.
type parser struct {
	jsontext.Decoder
	input   bytes.Buffer
	scratch []byte
	// broken is a fault in the syntax or the outline, which fails the whole body.
	broken error
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

// parse runs read over the body, which must then be at its end.
func (r *request) parse(read func(*parser)) error {
	p := parsers.Get().(*parser)
	p.input, p.broken = *bytes.NewBuffer(r.body), nil
	// Bad text and repeated names are judged field by field.
	p.Reset(&p.input, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if read(p); p.broken == nil {
		if _, err := p.ReadToken(); !errors.Is(err, io.EOF) {
			p.broken = invalid("the body must be one JSON object, with nothing after it")
		}
	}
	err := p.broken
	if len(r.body) <= small {
		parsers.Put(p)
	}
	return err
}

func (p *parser) value() jsontext.Value {
	value, err := p.ReadValue()
	if err != nil {
		p.broken = cmp.Or(p.broken, malformed(err))
		return jsontext.Value("null")
	}
	return value
}

// enter steps into an object or array, if that is what comes next.
func (p *parser) enter(kind jsontext.Kind) bool {
	if p.PeekKind() != kind {
		p.value()
		return false
	}
	_, _ = p.ReadToken() // just peeked
	return true
}

// more reports whether the object or array goes on, and steps out of it if not.
func (p *parser) more() bool {
	if kind := p.PeekKind(); p.broken != nil || kind != '}' && kind != ']' {
		return p.broken == nil
	}
	if _, err := p.ReadToken(); err != nil {
		p.broken = malformed(err)
	}
	return false
}

// text returns a string's content, valid until the next call.
func (p *parser) text(field string, value jsontext.Value) ([]byte, error) {
	var err error
	if p.scratch, err = jsontext.AppendUnquote(p.scratch[:0], value); err != nil {
		return nil, invalid("%s: must be a string of UTF-8 text", field)
	}
	return p.scratch, nil
}

// id reads a string, or takes an integer as its digits.
func (p *parser) id(field string, value jsontext.Value) (string, error) {
	if value.Kind() == '0' && !bytes.ContainsAny(value, ".eE") {
		return string(value), nil
	}
	text, err := p.text(field, value)
	if err != nil {
		return "", invalid("%s: must be a string of UTF-8 text, or an integer", field)
	}
	return string(text), nil
}

// list reads a body that is one field holding an array.
func (p *parser) list(field string, limit int, item func()) {
	found := false
	for open := p.enter('{'); open && p.more(); found = true {
		if name, _ := p.text("", p.value()); p.broken == nil && (string(name) != field || found) {
			p.broken = invalid("%.60q is not a field of this request, which takes %q once", name, field)
		} else if !p.enter('[') {
			break
		}
		for n := 0; p.more(); n++ {
			if n == limit {
				p.broken = fault.New(fault.LimitExceeded, "%s: has more than the limit of %d items", field, limit)
			} else {
				item()
			}
		}
	}
	if !found && p.broken == nil {
		p.broken = invalid(`%s: is required; send {"%[1]s":[...]}`, field)
	}
}

var scoreFields = []string{"player", "region", "score", "subscores", "op", "metadata", "at", "id"}

// score reads one submission, and returns the first thing wrong with it.
func (p *parser) score(s *board.Submission) (refusal error) {
	if !p.enter('{') {
		return invalid(`a score must be a JSON object such as {"player":"ada","score":120}`)
	}
	seen := 0
	for p.more() {
		name, _ := p.text("", p.value())
		at := slices.IndexFunc(scoreFields, func(field string) bool { return field == string(name) })
		var err error
		switch value := p.value(); {
		case refusal != nil:
		case at < 0:
			err = invalid("%.60q is not a field of a score, which has %s", name, strings.Join(scoreFields, ", "))
		case seen&(1<<at) != 0:
			err = invalid("%s: is given twice", name)
		default:
			if seen |= 1 << at; value.Kind() != 'n' {
				err = p.scoreField(s, scoreFields[at], value)
			}
		}
		refusal = cmp.Or(refusal, err)
	}
	return refusal
}

func (p *parser) scoreField(s *board.Submission, field string, value jsontext.Value) (err error) {
	var text []byte
	switch field {
	case "player":
		s.Player, err = p.id(field, value)
	case "id":
		s.ID, err = p.id(field, value)
	case "region":
		text, err = p.text(field, value)
		s.Region = string(text)
	case "op":
		text, err = p.text(field, value)
		s.Op = spec.Op(text)
	case "score":
		if wrong := s.Score.UnmarshalJSON(value); wrong != nil {
			err = fault.New(fault.InvalidScore, "score: %v", wrong)
		}
	case "subscores":
		if bytes.Count(value, []byte(",")) >= board.MaxSubscores || json.Unmarshal(value, &s.Subscores) != nil || slices.Contains(s.Subscores, "") {
			err = fault.New(fault.InvalidScore, "subscores: must be an array of at most %d numbers", board.MaxSubscores)
		}
	case "metadata":
		s.Metadata = bytes.Clone(value)
	case "at":
		text, _ = p.text(field, value)
		if s.At, err = time.Parse(time.RFC3339, string(text)); err != nil || s.At.IsZero() {
			err = invalid(`at: %.50s must be an RFC 3339 time with a zone, in 1900 or later, such as "2027-01-02T10:00:00Z"`, []byte(value))
		}
	}
	return err
}

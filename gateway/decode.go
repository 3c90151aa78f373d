package gateway

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/gateway/front"
)

var errNotAnObject = invalid("the body must be one JSON object")

// decode reads a body into a struct, refusing unknown fields. An empty body is an empty object.
func (r *request) decode(into any) error {
	if len(r.body) == 0 {
		return nil
	}
	if jsontext.Value(r.body).Kind() != '{' {
		return errNotAnObject
	}
	if err := checkLists(r.body); err != nil {
		return err
	}
	err := json.Unmarshal(r.body, into, json.RejectUnknownMembers(true))
	wrong, semantic := errors.AsType[*json.SemanticError](err)
	if !semantic {
		return malformed(err)
	}
	field := strings.Join(slices.Collect(wrong.JSONPointer.Tokens()), ".")
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return invalid("%.80q is not a field of this request; /openapi.yaml lists them", field)
	case wrong.Err != nil && !reflect.Zero(wrong.GoType).CanInt():
		return invalid("%.80s: %v", field, wrong.Err)
	}
	return invalid("%.80s: must be %s", field, jsonName(wrong.GoType))
}

// checkLists refuses a list far past any limit before it is decoded, which could take
// a hundred times its size. Deeper lists are in rewards, which stay as text.
func checkLists(body []byte) error {
	const maxItems, maxDepth = 1000, 3
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true))
	for _, err := decoder.ReadToken(); err == nil; _, err = decoder.ReadToken() {
		depth := decoder.StackDepth()
		if kind, items := decoder.StackIndex(depth); kind == '[' && items > maxItems && depth <= maxDepth {
			field := strings.Join(slices.Collect(decoder.StackPointer().Parent().Tokens()), ".")
			return fault.New(fault.LimitExceeded, "%.80s: has over %d items, far more than its limit; /openapi.yaml gives it", field, maxItems)
		}
	}
	return nil
}

func jsonName(t reflect.Type) string {
	if t == reflect.TypeFor[spec.Duration]() {
		return `a duration such as "90s", "1h30m" or "30d"`
	}
	names := map[reflect.Kind]string{reflect.String: "a string", reflect.Slice: "an array", reflect.Struct: "an object", reflect.Bool: "true or false"}
	return cmp.Or(names[t.Kind()], "a whole number")
}

func malformed(err error) error {
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return invalid("the body is not valid JSON: %v at byte %d", syntax.Err, syntax.ByteOffset)
	}
	return errNotAnObject
}

var errBodyTooLarge = fault.New(fault.BodyTooLarge, "the body is over the limit of %d MiB", api.MaxBody>>20)

// readBody takes budget once a body proves not to be small. It takes all that
// is declared, since bodies that each held a part would starve one another.
func (r *request) readBody() error {
	declared := r.c.Request.ContentLength
	if declared > api.MaxBody {
		return errBodyTooLarge
	}
	// One byte more than declared shows the end without a second buffer.
	size := small
	if declared > 0 {
		size = min(int(declared)+1, small)
	}
	var deadline time.Time
	for r.body = make([]byte, 0, size); ; {
		n, err := r.c.Request.Body.Read(r.body[len(r.body):cap(r.body)])
		switch r.body = r.body[:len(r.body)+n]; {
		case len(r.body) > api.MaxBody:
			return errBodyTooLarge
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return invalid("the body did not arrive whole: %v", err)
		case len(r.body) == cap(r.body):
			if size = int(declared); declared < 0 {
				size = min(4*len(r.body), api.MaxBody)
			}
			if !r.bodyRoom.resize(r.g.admission.bodies, size, true) {
				return r.g.overloaded("large bodies")
			}
			if r.body = append(make([]byte, 0, size+1), r.body...); deadline.IsZero() {
				deadline = time.Now().Add(front.TransferTimeout)
			}
		}
		if !deadline.IsZero() {
			// It fails only on a closed connection.
			_ = http.NewResponseController(r.c.Writer).SetReadDeadline(time.Now().Add(min(stallTimeout, time.Until(deadline))))
		}
	}
}

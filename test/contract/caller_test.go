package contract

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/test/rig"
)

func TestMain(m *testing.M) {
	openapi3filter.RegisterBodyDecoder("text/event-stream", openapi3filter.PlainBodyDecoder)
	openapi3filter.RegisterBodyDecoder("application/x-ndjson", openapi3filter.PlainBodyDecoder)
	rig.Main(m)
}

func load(t *testing.T) *openapi3.T {
	t.Helper()
	doc, err := openapi3.NewLoader().LoadFromData(api.OpenAPI)
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

// caller sends real requests and holds each, and its answer, to the document.
type caller struct {
	t      *testing.T
	url    string
	doc    *openapi3.T
	router routers.Router
	header http.Header
	// seen holds "operation status" for each answer, and "operation name" for each parameter accepted.
	seen map[string]bool
}

type answer struct {
	header http.Header
	body   []byte
}

func newCaller(t *testing.T, url string) caller {
	t.Helper()
	doc := load(t)
	router, err := gorillamux.NewRouter(doc)
	if err != nil {
		t.Fatal(err)
	}
	return caller{t, url, doc, router, http.Header{}, map[string]bool{}}.as(rig.AdminKey)
}

func (c caller) with(name, value string) caller {
	c.header = c.header.Clone()
	c.header.Set(name, value)
	return c
}

func (c caller) as(key string) caller { return c.with("Authorization", "Bearer "+key) }

// ok sends a call, written "METHOD /path body", that the document and the gateway must both accept.
func (c caller) ok(status int, call string) answer {
	c.t.Helper()
	input := c.prepare(call)
	if err := openapi3filter.ValidateRequest(c.t.Context(), input); err != nil {
		c.t.Errorf("%.200s: the document refuses the request: %v", call, err)
	}
	operation := input.Route.Operation
	for name := range input.Request.URL.Query() {
		if operation.Parameters.GetByInAndName(openapi3.ParameterInQuery, name) == nil {
			c.t.Errorf("%.200s: %s is not documented", call, name)
		}
		c.seen[operation.OperationID+" "+name] = true
	}
	return c.exchange(status, call, input)
}

// refused sends a call that the gateway must refuse in a documented way, and returns the message.
func (c caller) refused(code fault.Code, call string) string {
	c.t.Helper()
	got := c.exchange(code.Status(), call, c.prepare(call))
	failure := decode[api.Failure](c.t, got.body).Error
	if failure == nil || failure.Code != code {
		c.t.Errorf("%.200s: got %.300s, want %s", call, got.body, code)
		return ""
	}
	return failure.Message
}

func (c caller) prepare(call string) *openapi3filter.RequestValidationInput {
	c.t.Helper()
	method, rest, _ := strings.Cut(call, " ")
	path, body, _ := strings.Cut(rest, " ")
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	if err != nil {
		c.t.Fatal(err)
	}
	request.Header = c.with("Content-Type", "application/json").header
	route, params, err := c.router.FindRoute(request)
	if err != nil {
		c.t.Fatalf("%s %s: %v", method, path, err)
	}
	return &openapi3filter.RequestValidationInput{Request: request, Route: route, PathParams: params, Options: &openapi3filter.Options{
		AuthenticationFunc:                openapi3filter.NoopAuthenticationFunc,
		IncludeResponseStatus:             true,
		RejectWhenRequestBodyNotSpecified: true,
		SkipSettingDefaults:               true,
	}}
}

func (c caller) exchange(status int, call string, input *openapi3filter.RequestValidationInput) answer {
	c.t.Helper()
	response, err := http.DefaultClient.Do(input.Request)
	if err != nil {
		c.t.Fatalf("%.200s: %v", call, err)
	}
	defer response.Body.Close()
	read := io.ReadAll
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		read = firstEvent
	}
	body, err := read(response.Body)
	if err != nil || response.StatusCode != status {
		c.t.Errorf("%.200s: got %s %.300s (%v), want %d", call, response.Status, body, err, status)
	}
	if err := openapi3filter.ValidateResponse(c.t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Options: input.Options,
		Status: response.StatusCode, Header: response.Header, Body: io.NopCloser(bytes.NewReader(body)),
	}); err != nil {
		c.t.Errorf("%.200s: the answer %.300s breaks the document: %.600v", call, body, err)
	}
	c.seen[input.Route.Operation.OperationID+" "+strconv.Itoa(response.StatusCode)] = true
	return answer{response.Header, body}
}

// firstEvent reads the data of a stream's first event.
func firstEvent(stream io.Reader) ([]byte, error) {
	for lines := bufio.NewScanner(stream); lines.Scan(); {
		if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
			return data, nil
		}
	}
	return nil, io.ErrUnexpectedEOF
}

// fits checks JSON that OpenAPI 3.0 cannot tie to a route: an event, an exported line, a webhook.
func (c caller) fits(schema string, data []byte) {
	c.t.Helper()
	if err := c.doc.Components.Schemas[schema].Value.VisitJSON(decode[any](c.t, data)); err != nil {
		c.t.Errorf("%s is no %s: %.600v", data, schema, err)
	}
}

func decode[T any](t *testing.T, data []byte) T {
	t.Helper()
	var value T
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%.300s: %v", data, err)
	}
	return value
}

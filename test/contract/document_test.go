package contract

import (
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/go-cmp/cmp"

	"github.com/rankgate/rankgate/gateway"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/test/rig"
)

func TestDocumentIsValid(t *testing.T) {
	if err := load(t).Validate(t.Context()); err != nil {
		t.Fatal(err)
	}
}

// operations maps "METHOD /path" to its description.
func operations(doc *openapi3.T) map[string]*openapi3.Operation {
	all := map[string]*openapi3.Operation{}
	for path, item := range doc.Paths.Map() {
		for method, operation := range item.Operations() {
			all[method+" "+path] = operation
		}
	}
	return all
}

func TestEveryRouteIsDocumented(t *testing.T) {
	var served []string
	parameter := regexp.MustCompile(`:(\w+)`)
	for _, route := range rig.Start(t, rig.Config(t), gateway.Options{}).Routes() {
		if console := route == "GET /" || route == "GET /console/*file"; !console && !strings.HasPrefix(route, "HEAD ") {
			served = append(served, parameter.ReplaceAllString(route, "{$1}"))
		}
	}
	slices.Sort(served)
	if diff := cmp.Diff(slices.Sorted(maps.Keys(operations(load(t)))), served); diff != "" {
		t.Errorf("routes (-documented +served):\n%s", diff)
	}
}

// An object that allowed further fields would let an undocumented one pass.
func TestObjectsAreClosed(t *testing.T) {
	var check func(name string, ref *openapi3.SchemaRef)
	check = func(name string, ref *openapi3.SchemaRef) {
		if ref == nil || ref.Ref != "" {
			return
		}
		schema := ref.Value
		if more := schema.AdditionalProperties.Has; len(schema.Properties) > 0 && (more == nil || *more) {
			t.Errorf("%s lacks additionalProperties: false", name)
		}
		for field, property := range schema.Properties {
			check(name+"."+field, property)
		}
		for _, part := range append(openapi3.SchemaRefs{schema.Items}, schema.OneOf...) {
			check(name, part)
		}
	}
	for name, schema := range load(t).Components.Schemas {
		check(name, schema)
	}
}

// This catches a field that is new on the wire but appears in no test's answers.
func TestEveryFieldIsDocumented(t *testing.T) {
	schemas := load(t).Components.Schemas
	for _, value := range []any{
		api.Board{}, api.Boards{}, api.Bans{}, api.BanState{}, api.Access{}, api.Health{}, api.Cluster{}, api.Node{}, api.Partition{},
		api.HitRate{}, api.Report{}, api.Finding{}, api.Entry{}, api.Page{}, api.Standing{}, api.Around{}, api.Lookup{},
		api.Friends{}, api.ScoreRank{}, api.Stats{}, api.Bucket{}, api.Score{}, api.Batch{}, api.PeriodResult{},
		api.BatchResult{}, api.Period{}, api.Periods{}, api.Winner{}, api.Delivery{}, api.Event{}, api.Combine{},
		api.Source{}, api.Combined{},
	} {
		kind := reflect.TypeOf(value)
		for _, field := range reflect.VisibleFields(kind) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if !field.Anonymous && schemas[kind.Name()].Value.Properties[name] == nil {
				t.Errorf("%s.%s is not documented", kind.Name(), name)
			}
		}
	}
}

func TestEveryErrorCodeIsDocumented(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	var codes []any
	manual := read("../../docs/api.md")
	for _, match := range regexp.MustCompile(`Code = "(\w+)"`).FindAllStringSubmatch(read("../../board/fault/fault.go"), -1) {
		codes = append(codes, match[1])
		if !strings.Contains(manual, "`"+match[1]+"`") {
			t.Errorf("docs/api.md lacks %s", match[1])
		}
	}
	if diff := cmp.Diff(load(t).Components.Schemas["Error"].Value.Properties["code"].Value.Enum, codes); diff != "" {
		t.Errorf("codes (-documented +defined):\n%s", diff)
	}
}

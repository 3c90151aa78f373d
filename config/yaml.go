package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"

	"github.com/rankgate/rankgate/board/spec"
)

// Aliases let a small file expand without end. These bound it.
const (
	maxValues = 2_000_000
	maxDepth  = 40
)

// anchorName would show a password that starts with "*".
var anchorName = regexp.MustCompile(`unknown anchor '.*' referenced`)

var sectionKinds = []reflect.Kind{reflect.Struct, reflect.Map, reflect.Slice}

// readYAML fills cfg from the library's syntax tree. The library's own decoding
// would guess types, quote secrets in its errors, and forget the lines.
func (l *loader) readYAML(data []byte, cfg *Config) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for first := true; ; first = false {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return
		case err != nil:
			cause := anchorName.ReplaceAllString(err.Error(), `a value starts with "*" but names no anchor; put it in quotes`)
			cause = strings.Replace(cause, "start any token", "start any token; indent with spaces, not tabs, and quote values that start with a symbol", 1)
			l.refuseAt(l.file, "", "not valid YAML: %s", strings.TrimPrefix(cause, "yaml: "))
			return
		case first:
			l.decode(document.Content[0], reflect.ValueOf(cfg).Elem(), "", "")
		case document.Content[0].Tag != "!!null":
			l.refuseAt(l.at(&document), "", `a second document starts here; remove the "---"`)
		}
	}
}

func (l *loader) at(node *yaml.Node) string { return fmt.Sprintf("%s, line %d", l.file, node.Line) }

// resolve follows an alias. It returns nil for a value that is blank or refused.
func (l *loader) resolve(node *yaml.Node, path string, depth int) *yaml.Node {
	if l.values++; l.values > maxValues || depth > maxDepth {
		if len(l.problems) == 0 {
			l.refuseAt(l.at(node), "", "the file nests too deeply or expands to too much; check its aliases")
		}
		l.values = maxValues
		return nil
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!str" {
		l.refuseAt(l.at(node), path, `starts with "!"; put it in quotes`)
		return nil
	}
	if node.Tag == "!!null" {
		return nil
	}
	return node
}

func (l *loader) decode(node *yaml.Node, setting reflect.Value, tag reflect.StructTag, path string) {
	// A section may be empty, but a blank value is more likely a slip than a wish for the default.
	if node.Tag == "!!null" && node.Value == "" && !slices.Contains(sectionKinds, setting.Kind()) {
		l.refuse(path, `has no value; give one (in quotes if it starts with "#" or "&"), or remove the line`)
	}
	if node = l.resolve(node, path, 0); node == nil {
		return
	}
	if setting.Kind() == reflect.Pointer {
		setting.Set(reflect.New(setting.Type().Elem()))
		setting = setting.Elem()
	}
	switch target := setting.Addr().Interface().(type) {
	case *json.RawMessage:
		*target = l.appendJSON(nil, node, path, 0)
		return
	case *Redis:
		if node.Kind == yaml.ScalarNode {
			target.Address = node.Value
			return
		}
	case *spec.Calendar:
		if node.Kind == yaml.ScalarNode {
			target.Name = node.Value
			return
		}
	}
	switch kind := setting.Kind(); {
	case kind == reflect.Slice:
		l.decodeList(node, setting, path)
	case kind == reflect.Map:
		l.decodeMap(node, setting, path)
	case kind == reflect.Struct && setting.Type() != reflect.TypeFor[time.Time]():
		l.decodeSection(node, setting, path)
	case node.Kind != yaml.ScalarNode:
		l.refuse(path, "must be a single value")
	default:
		if err := setScalar(setting, tag, node.Value); err != nil {
			l.refuse(path, "%v", err)
		}
	}
}

func (l *loader) decodeList(node *yaml.Node, list reflect.Value, path string) {
	if node.Kind != yaml.SequenceNode {
		l.refuse(path, `must be a list: [a, b], or lines that start with "- "`)
		return
	}
	list.Set(reflect.MakeSlice(list.Type(), len(node.Content), len(node.Content)))
	for i, child := range node.Content {
		l.origins[item(path, i)] = l.at(child)
		l.decode(child, list.Index(i), "", item(path, i))
	}
}

func (l *loader) decodeMap(node *yaml.Node, entries reflect.Value, path string) {
	entries.Set(reflect.MakeMap(entries.Type()))
	for _, p := range l.pairs(node, path, 0) {
		entry, entryPath := reflect.New(entries.Type().Elem()).Elem(), join(path, printable(p.name.Value))
		l.origins[entryPath] = l.at(p.name)
		l.decode(p.value, entry, "", entryPath)
		entries.SetMapIndex(reflect.ValueOf(p.name.Value), entry)
	}
}

func (l *loader) decodeSection(node *yaml.Node, section reflect.Value, path string) {
	var known []string
	for field := range section.Fields() {
		known = append(known, nameOf(field))
	}
	for _, p := range l.pairs(node, path, 0) {
		i := slices.Index(known, p.name.Value)
		if i < 0 {
			l.refuseUnknown(p.name, known, path)
			continue
		}
		l.origins[join(path, known[i])] = l.at(p.name)
		l.decode(p.value, section.Field(i), section.Type().Field(i).Tag, join(path, known[i]))
	}
}

// holdsSecrets matches the sections where a slip can turn a secret into a setting's name.
var holdsSecrets = regexp.MustCompile(`^(keys|redis|webhook)\b`)

func (l *loader) refuseUnknown(name *yaml.Node, known []string, path string) {
	written, _, _ := strings.Cut(name.Value, ":") // In {key:secret} the name runs on.
	distance := func(s string) int {
		return levenshtein.ComputeDistance(strings.ToLower(fmt.Sprintf("%.40s", written)), s)
	}
	nearest := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	switch {
	case written == nearest:
		l.refuseAt(l.at(name), path, "put a space after %q", written+":")
	case distance(nearest) <= max(2, len(nearest)/3):
		l.refuseAt(l.at(name), path, "unknown setting %q; did you mean %q?", written, nearest)
	case holdsSecrets.MatchString(path):
		l.refuseAt(l.at(name), path, "unknown setting at column %d; the settings here are %s", name.Column, strings.Join(known, ", "))
	default:
		l.refuseAt(l.at(name), path, "unknown setting %.40q; the settings here are %s", written, strings.Join(known, ", "))
	}
}

type pair struct{ name, value *yaml.Node }

// pairs returns a mapping's own entries, then those that "<<" adds to them.
func (l *loader) pairs(node *yaml.Node, path string, depth int) []pair {
	if node.Kind != yaml.MappingNode {
		l.refuseAt(l.at(node), path, `must hold settings, each as "name: value"`)
		return nil
	}
	var found []pair
	var merged []*yaml.Node
	lines := map[string]int{}
	for entry := range slices.Chunk(node.Content, 2) {
		name, value := entry[0], entry[1]
		switch first, repeated := lines[name.Value]; {
		case name.Kind != yaml.ScalarNode:
			l.refuseAt(l.at(name), path, "a name must be plain text")
		case repeated:
			l.refuseAt(l.at(name), path, "%.40q is given twice, first on line %d", name.Value, first)
		case name.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = value.Content
		case name.Tag == "!!merge":
			merged = entry[1:]
		default:
			found = append(found, pair{name, value})
		}
		lines[name.Value] = name.Line
	}
	for _, source := range merged {
		if source = l.resolve(source, path, depth); source == nil {
			continue
		}
		for _, p := range l.pairs(source, path, depth+1) {
			if _, given := lines[p.name.Value]; !given {
				found, lines[p.name.Value] = append(found, p), p.name.Line
			}
		}
	}
	return found
}

// appendJSON writes a free-form value, such as a reward, keeping its order and every digit.
func (l *loader) appendJSON(out []byte, node *yaml.Node, path string, depth int) []byte {
	if node = l.resolve(node, path, depth); node == nil {
		return append(out, "null"...)
	}
	switch {
	case node.Kind == yaml.SequenceNode:
		out = append(out, '[')
		for _, child := range node.Content {
			out = append(l.appendJSON(out, child, path, depth+1), ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), ']')
	case node.Kind == yaml.MappingNode:
		out = append(out, '{')
		for _, p := range l.pairs(node, path, depth+1) {
			out = append(appendString(out, p.name.Value), ':')
			out = append(l.appendJSON(out, p.value, path, depth+1), ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), '}')
	case node.Tag == "!!bool":
		return append(out, strings.ToLower(node.Value)...)
	case node.Tag != "!!int" && node.Tag != "!!float":
		l.values += len(node.Value) / 16
		return appendString(out, node.Value)
	case !json.Valid([]byte(node.Value)):
		l.refuseAt(l.at(node), path, "%.40q could be a number or text; write it in plain digits, or in quotes", node.Value)
	}
	return append(out, node.Value...)
}

func appendString(out []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // A string always marshals.
	return append(out, quoted...)
}

// printable keeps a board's name from carrying control characters into a message.
func printable(name string) string { return strings.Trim(fmt.Sprintf("%.130q", name), `"`) }

package importer

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/rankgate/rankgate/board/spec"
)

// objects takes the lines of a JSON Lines file apart.
type objects struct {
	names   naming
	decoder jsontext.Decoder
	input   bytes.Buffer
	// keys remembers what the first keys met, as spelt, are for.
	keys map[string]field
	met  [fieldCount]bool
}

func (r *run) readJSONLines(text io.Reader, names naming, visit func(*row) error) error {
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, rowBytes)
	reader := objects{names: names, keys: map[string]field{}}
	var current row
	line := 0
	for lines.Scan() {
		if line++; len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		current = row{line: line, subscores: current.subscores[:0]}
		if err := reader.parse(lines.Bytes(), &current); err != nil {
			current.err = invalid("the line is not one JSON object: %s", strings.TrimPrefix(err.Error(), "jsontext: "))
		}
		if err := visit(&current); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return invalid("line %d is longer than %d bytes", line+1, rowBytes)
	} else if lines.Err() != nil {
		return lines.Err()
	}
	maps.DeleteFunc(reader.keys, func(_ string, f field) bool { return f != unused })
	r.noteUnused(slices.Sorted(maps.Keys(reader.keys)))
	for f, name := range names.required {
		if name != "" && !reader.met[f] && r.result.Bad < r.result.Rows {
			return invalid("no line has the key %q", name)
		}
	}
	return nil
}

func (o *objects) parse(line []byte, into *row) error {
	o.input = *bytes.NewBuffer(line)
	// Names that repeat are found below, where they matter, and by the board in metadata.
	o.decoder.Reset(&o.input, jsontext.AllowDuplicateNames(true))
	if token, err := o.decoder.ReadToken(); err != nil {
		return err
	} else if token.Kind() != '{' {
		return errors.New("it does not start with {")
	}
	var seen [fieldCount]bool
	for o.decoder.PeekKind() != '}' {
		key, err := o.decoder.ReadToken()
		if err != nil {
			return err
		}
		name := key.String()
		value, err := o.decoder.ReadValue()
		if err != nil {
			return err
		}
		f := o.field(name)
		if f != unused && seen[f] {
			into.fail(invalid("%s: is given twice", name))
		}
		if seen[f], o.met[f] = true, true; f != unused && value.Kind() != 'n' {
			into.fail(putValue(into, f, name, value))
		}
	}
	if _, err := o.decoder.ReadToken(); err != nil {
		return err
	}
	if len(bytes.TrimSpace(line[o.decoder.InputOffset():])) > 0 {
		return errors.New("there is more after its closing }")
	}
	return nil
}

func (o *objects) field(key string) field {
	f, known := o.keys[key]
	if !known {
		if f = o.names.fields[fold(key)]; len(o.keys) < 100 {
			o.keys[key] = f
		}
	}
	return f
}

func putValue(into *row, f field, name string, value jsontext.Value) error {
	switch kind := value.Kind(); {
	case f == metadataField:
		into.metadata = string(value)
	case f == subscoresField:
		return putSubscores(into, value)
	case kind == '"':
		text, err := jsontext.AppendUnquote(nil, value)
		into.put(f, string(text))
		return err
	case kind != '0':
		return invalid("%s: %.40s is neither text nor a number", name, value)
	case f == playerField && bytes.ContainsAny(value, ".eE"):
		return invalid("player: %.40s has passed through a float and may have lost digits; write ids as strings", value)
	default:
		into.put(f, string(value))
	}
	return nil
}

func putSubscores(into *row, list []byte) error {
	var numbers []spec.Number
	if json.Unmarshal(list, &numbers) != nil {
		return invalid("subscores: %.40s is not a list of numbers such as [3,1]", list)
	}
	for _, number := range numbers {
		into.subscores = append(into.subscores, string(number))
	}
	return nil
}

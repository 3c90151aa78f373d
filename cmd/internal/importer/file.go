package importer

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// headBytes is how far into a file its header may lie.
	headBytes = 64 << 10
	rowBytes  = 1 << 20
)

// File reads CSV, TSV or JSON Lines, telling which from the content. The text
// is UTF-8 unless a byte order mark says UTF-16.
func File(name string, content io.Reader) Source {
	return Source{name: name, each: func(_ context.Context, run *run, visit func(*row) error) error {
		names, err := run.Columns.naming()
		if err != nil {
			return err
		}
		text := bufio.NewReaderSize(transform.NewReader(content, unicode.BOMOverride(transform.Nop)), headBytes)
		head, err := text.Peek(headBytes)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if !bytes.Contains(head, []byte("\n")) && bytes.Contains(head, []byte("\r")) {
			// Excel's "CSV (Macintosh)" ends its lines with CR alone.
			head, text = bytes.ReplaceAll(head, []byte("\r"), []byte("\n")), bufio.NewReader(macLines{text})
		}
		switch start := bytes.TrimSpace(head); {
		case len(start) == 0 && err != nil:
			run.note("the file is empty")
			return nil
		case bytes.IndexByte(head[:min(len(head), 32)], 0) >= 0:
			return invalid("the file is not UTF-8 text; unpack it, or save it from the spreadsheet as CSV UTF-8")
		case bytes.HasPrefix(start, []byte("{")):
			return run.readJSONLines(text, names, visit)
		case bytes.HasPrefix(start, []byte("[")) && bytes.HasPrefix(bytes.TrimSpace(start[1:]), []byte("{")):
			return invalid("the file is one JSON array; JSON Lines has an object on each line, as jq -c '.[]' writes them")
		}
		return run.readTable(text, head, names, visit)
	}}
}

type macLines struct{ io.Reader }

func (m macLines) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}

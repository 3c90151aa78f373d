package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/rankgate/rankgate/gateway/api"
)

// Format is the text form of an export.
type Format string

// The formats.
const (
	CSV   Format = "csv"
	JSONL Format = "jsonl"
)

// ErrIncomplete matches an export that ended before its last entry.
var ErrIncomplete = errors.New("the export broke off")

// Export is a snapshot of the standings being downloaded. Read returns io.EOF
// only after all Total entries, and otherwise fails with ErrIncomplete.
type Export struct {
	Total  int
	Period string

	body   io.ReadCloser
	lines  int
	header int
}

// Export starts a download of the standings in rank order. The caller closes it.
func (c *Client) Export(ctx context.Context, board string, format Format, view View) (*Export, error) {
	query := view.query()
	query.Set("format", string(format))
	response, err := c.open(ctx, get(query, "v1", "boards", board, "export"))
	if err != nil {
		return nil, err
	}
	export := &Export{Period: response.Header.Get(api.PeriodHeader), body: response.Body}
	if export.Total, err = strconv.Atoi(response.Header.Get(api.TotalHeader)); err != nil {
		_ = response.Body.Close()
		return nil, fmt.Errorf("%w: the answer lacks the header %s", ErrUnreachable, api.TotalHeader)
	}
	if format == CSV {
		export.header = 1
	}
	return export, nil
}

// Read counts lines as well as trusting HTTP, since a proxy may end a broken
// stream cleanly. Ids hold no line breaks and metadata is compact, so an entry is one line.
func (e *Export) Read(p []byte) (int, error) {
	n, err := e.body.Read(p)
	e.lines += bytes.Count(p[:n], []byte("\n"))
	switch {
	case err == nil, errors.Is(err, io.EOF) && e.lines == e.header+e.Total:
		return n, err
	case errors.Is(err, io.EOF):
		err = io.ErrUnexpectedEOF
	}
	return n, fmt.Errorf("%w after %d of %d entries: %w", ErrIncomplete, e.Received(), e.Total, err)
}

// Received is the number of whole entries read so far.
func (e *Export) Received() int { return max(e.lines-e.header, 0) }

// Close ends the download.
func (e *Export) Close() error { return e.body.Close() }

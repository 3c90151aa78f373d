package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"net/http"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/gateway/api"
)

// Live yields the top list at once and again whenever it changes, until the
// loop is left or ctx ends. A limit of 0 is the gateway's default. A broken
// subscription is renewed within the client's retries; an error ends the loop.
func (c *Client) Live(ctx context.Context, board string, limit int, view View) iter.Seq2[api.Page, error] {
	query := view.query()
	setInt(query, "limit", limit)
	r := get(query, "v1", "boards", board, "live")
	return func(yield func(api.Page, error) bool) {
		for failures := 0; ; failures++ {
			response, err := c.open(ctx, r)
			if err != nil {
				yield(api.Page{}, err)
				return
			}
			err = readEvents(ctx, response.Body, func(page api.Page) bool {
				failures = 0
				return yield(page, nil)
			})
			_ = response.Body.Close()
			if err == nil {
				return
			}
			if failures < c.retries && (errors.Is(err, ErrUnreachable) || errors.Is(err, fault.Unavailable)) {
				if err = c.pause(ctx, failures, 0); err == nil {
					continue
				}
			}
			yield(api.Page{}, err)
			return
		}
	}
}

// open returns a successful answer for the caller to read and close.
func (c *Client) open(ctx context.Context, r request) (response *http.Response, err error) {
	err = c.do(ctx, r, func(accepted *http.Response) error {
		response = accepted
		return nil
	})
	return response, err
}

// readEvents reads server-sent events, and returns nil only once receive has had enough.
func readEvents(ctx context.Context, stream io.Reader, receive func(api.Page) bool) error {
	lines := bufio.NewReader(stream)
	var name string
	var data []byte
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return broken(ctx, err)
		}
		line = bytes.TrimRight(line, "\r\n")
		if len(line) > 0 {
			switch field, value, _ := bytes.Cut(line, []byte(":")); string(field) {
			case "event":
				name = string(bytes.TrimSpace(value))
			case "data":
				data = append(append(data, value...), '\n')
			}
			continue
		}
		if name == "top" || name == "error" {
			var event struct {
				api.Page
				api.Failure
			}
			if err := json.Unmarshal(data, &event); err != nil {
				return broken(ctx, err)
			}
			if event.Error != nil {
				return event.Error
			}
			if !receive(event.Page) {
				return nil
			}
		}
		name, data = "", data[:0]
	}
}

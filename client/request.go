package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/gateway/api"
)

// effect says what sending a request twice would do.
type effect int

const (
	reads      effect = iota // nothing
	repeatable               // the same as sending it once
	once                     // something else, or it would be answered differently
)

type request struct {
	method string
	path   []string
	query  url.Values
	body   []byte
	effect effect
}

func get(query url.Values, path ...string) request {
	return request{method: http.MethodGet, path: path, query: query}
}

// call sends r with body as JSON, unless that is nil, and decodes the answer.
func call[T any](ctx context.Context, c *Client, r request, body any) (answer T, err error) {
	if body != nil {
		if r.body, err = encode(body); err != nil {
			return answer, err
		}
	}
	err = c.do(ctx, r, func(response *http.Response) error { return decode(response, &answer) })
	return answer, err
}

// command sends a request whose answer has no body.
func (c *Client) command(ctx context.Context, r request) error {
	return c.do(ctx, r, func(response *http.Response) error { return response.Body.Close() })
}

func encode(body any) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(body); err != nil {
		return nil, fault.New(fault.InvalidRequest, "cannot encode the request: %v", err)
	}
	return buffer.Bytes(), nil
}

func readAll(response *http.Response) ([]byte, error) {
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

func decode(response *http.Response, answer any) error {
	data, err := readAll(response)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, answer); err != nil {
		return fmt.Errorf("the answer is not a rankgate gateway's: %w", err)
	}
	return nil
}

// do sends r until accept, which owns the body, has taken a successful answer
// or no further attempt is safe.
func (c *Client) do(ctx context.Context, r request, accept func(*http.Response) error) error {
	address, err := c.address(r)
	if err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	uncertain := false
	for n := 0; ; n++ {
		last := c.attempt(ctx, r, address, accept)
		if last.err == nil {
			return nil
		}
		// Later refusals say nothing of an earlier attempt that may have been applied.
		uncertain = uncertain || last.uncertain && r.effect != reads
		if last.passing && n < c.retries && (!uncertain || r.effect != once) {
			if err = c.pause(ctx, n, last.retryAfter); err == nil {
				continue
			}
			last.err = fmt.Errorf("%w (%w before the next attempt)", last.err, err)
		}
		if uncertain {
			return &OutcomeError{cause: last.err}
		}
		return last.err
	}
}

func (c *Client) address(r request) (string, error) {
	var address strings.Builder
	address.WriteString(c.base)
	for _, segment := range r.path {
		if segment == "" || segment == "." || segment == ".." {
			return "", fault.New(fault.InvalidRequest, "%q cannot name a board, player or period", segment)
		}
		address.WriteString("/" + url.PathEscape(segment))
	}
	if len(r.query) > 0 {
		address.WriteString("?" + r.query.Encode())
	}
	return address.String(), nil
}

// outcome is what became of one attempt.
type outcome struct {
	err        error
	passing    bool // another attempt may succeed
	uncertain  bool // the gateway may have acted
	retryAfter time.Duration
}

func (c *Client) attempt(ctx context.Context, r request, address string, accept func(*http.Response) error) outcome {
	message, err := http.NewRequestWithContext(ctx, r.method, address, bytes.NewReader(r.body))
	if err != nil {
		return outcome{err: err}
	}
	if r.body != nil {
		message.Header.Set("Content-Type", "application/json")
	}
	if c.key != "" {
		message.Header.Set("Authorization", "Bearer "+c.key)
	}
	response, err := c.http.Do(message)
	if err == nil {
		if response.StatusCode >= http.StatusMultipleChoices {
			return refusal(response)
		}
		if err = accept(response); err == nil {
			return outcome{}
		}
	}
	network, ok := errors.AsType[*net.OpError](err)
	return outcome{err: broken(ctx, err), passing: ctx.Err() == nil, uncertain: !ok || network.Op != "dial"}
}

func refusal(response *http.Response) outcome {
	status := response.StatusCode
	seconds, _ := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32)
	result := outcome{
		passing:    status == http.StatusTooManyRequests || http.StatusBadGateway <= status && status <= http.StatusGatewayTimeout,
		uncertain:  status >= http.StatusInternalServerError,
		retryAfter: time.Duration(seconds) * time.Second,
	}
	var failure api.Failure
	if decode(response, &failure) != nil || failure.Error == nil {
		result.err = fmt.Errorf("%w: something other than a gateway answered %q", ErrUnreachable, response.Status)
		return result
	}
	result.err = failure.Error
	if code := failure.Error.Code; code == fault.NotApplied || code == fault.Unavailable {
		result.uncertain = false
	}
	return result
}

// pause waits before the attempt after the nth, unless that would outlast ctx.
func (c *Client) pause(ctx context.Context, n int, retryAfter time.Duration) error {
	backoff := 100 * time.Millisecond << min(n, 5)
	wait := backoff/2 + rand.N(backoff/2)
	if c.retryAfter {
		wait += max(retryAfter, 0)
	}
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < wait {
		return context.DeadlineExceeded
	}
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

package gateway

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/gateway/front"
)

var (
	jsonType = []string{"application/json"}
	// quotedScores is score_format=string for answers that are encoded from structs.
	quotedScores = json.WithMarshalers(json.MarshalFunc(func(n spec.Number) ([]byte, error) { return json.Marshal(string(n)) }))
	buffers      = sync.Pool{New: func() any { return new([]byte) }}
)

// send writes a JSON answer.
func (r *request) send(status int, body []byte) error {
	if err := r.handOver(len(body)); err != nil {
		return err
	}
	headers := r.c.Writer.Header()
	if headers["Content-Type"] = jsonType; len(body) >= 2048 { // the server counts shorter bodies itself
		headers["Content-Length"] = []string{strconv.Itoa(len(body))}
	}
	r.c.Writer.WriteHeader(status)
	_, _ = r.c.Writer.Write(body) // fails only when the client has left
	return nil
}

// sendBuilt answers 200 with what build appends to a pooled buffer.
func (r *request) sendBuilt(build func(dst []byte) []byte) error {
	buffer := buffers.Get().(*[]byte)
	*buffer = append(build((*buffer)[:0]), '\n')
	err := r.send(http.StatusOK, *buffer)
	if cap(*buffer) <= 256<<10 {
		buffers.Put(buffer)
	}
	return err
}

func marshal(value any, quoted bool) ([]byte, error) {
	options := []json.Options{json.Deterministic(true)}
	if quoted {
		options = append(options, quotedScores)
	}
	return json.Marshal(value, options...)
}

func (r *request) sendJSON(status int, value any) error {
	body, err := marshal(value, r.quoted)
	if err != nil {
		return err
	}
	return r.send(status, append(body, '\n'))
}

func (r *request) sendEmpty(err error) error {
	if err == nil {
		r.c.Status(http.StatusNoContent)
	}
	return err
}

var errInternal = &fault.Error{Code: fault.Internal, Message: "the gateway met an internal error; its log has the details"}

// explain returns what the caller is told of an error.
func (g *Gateway) explain(err error, writes bool) *fault.Error {
	refusal, known := errors.AsType[*fault.Error](err)
	if !known {
		g.logger.Error("internal error", "error", err)
		refusal = errInternal
	}
	// Messages quote the caller's bytes, and may cut a character in two.
	refusal = &fault.Error{Code: refusal.Code, Message: strings.ToValidUTF8(refusal.Message, "?")}
	if writes && refusal.Code == fault.Unavailable {
		refusal.Code, refusal.Message = fault.NotApplied, "nothing was applied: "+refusal.Message
	}
	g.metrics.errors.WithLabelValues(string(refusal.Code)).Inc()
	return refusal
}

func (g *Gateway) failure(err error, writes bool) (status int, body []byte) {
	refusal := g.explain(err, writes)
	body, _ = json.Marshal(api.Failure{Error: refusal}) // two valid strings
	return refusal.Code.Status(), body
}

func (g *Gateway) fail(r *request, err error) {
	status, body := g.failure(err, r.writes)
	if r.c.Writer.Written() {
		// Breaking the connection is the only way left to say that the answer is not whole.
		panic(http.ErrAbortHandler)
	}
	headers := r.c.Writer.Header()
	for _, name := range []string{"Content-Encoding", "Content-Disposition", "ETag", api.TotalHeader, api.PeriodHeader} {
		headers.Del(name)
	}
	advise(headers, status)
	_ = r.send(status, append(body, '\n')) // too small to be refused
}

// advise adds the headers that tell a client what to do about a refusal.
func advise(headers http.Header, status int) {
	switch status {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		headers.Set("Retry-After", "1")
	case http.StatusUnauthorized:
		headers.Set("WWW-Authenticate", "Bearer")
	}
}

// turnAway words the refusal of a request that reaches no route.
func (g *Gateway) turnAway(w http.ResponseWriter, request *http.Request, status int) {
	why := invalid("the request is not valid HTTP/1.1; in a path, write %% as %%25 and a space as %%20")
	switch status {
	case http.StatusServiceUnavailable:
		why = g.overloaded("connections")
	case http.StatusRequestHeaderFieldsTooLarge:
		why = fault.New(fault.LimitExceeded, "the path and headers are over the limit of %d KiB or %d lines", front.MaxHeader>>10, front.MaxHeaderLines)
	case http.StatusRequestTimeout:
		why = invalid("the request did not arrive whole in time")
	}
	_, body := g.failure(why, request.Method != http.MethodGet)
	w.Header()["Content-Type"] = jsonType
	advise(w.Header(), status)
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // to memory
}

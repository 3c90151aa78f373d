package client

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"unicode/utf8"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/gateway/api"
)

// SubmitOption adjusts a write.
type SubmitOption func(url.Values)

// WithRank fills in the Rank and RegionRank of each result.
func WithRank() SubmitOption { return func(query url.Values) { query.Set("rank", "true") } }

// WithCalendar writes to one of the board's calendars instead of all.
func WithCalendar(name string) SubmitOption {
	return func(query url.Values) { set(query, "calendar", name) }
}

// Submit records one score. Duplicate is also set in the result when an attempt
// of this very call had been applied and its answer lost.
func (c *Client) Submit(ctx context.Context, board string, score api.Score, options ...SubmitOption) (api.Result, error) {
	scores := []api.Score{score}
	r, err := c.write(scores, options, "v1", "boards", board, "scores")
	if err != nil {
		return api.Result{}, err
	}
	result, err := call[api.Result](ctx, c, r, scores[0])
	return result, withScores(err, scores)
}

// SubmitBatch records up to api.MaxBatch scores, in order. A refused score does
// not fail the call: its result holds the Error. A score whose partition was
// unavailable is sent again like a request of its own, and so arrives after the rest.
//
// Where a result is left as fault.OutcomeUnknown, the error is an *OutcomeError
// that holds those scores, and the results are returned with it.
func (c *Client) SubmitBatch(ctx context.Context, board string, scores []api.Score, options ...SubmitOption) (api.BatchResult, error) {
	scores = slices.Clone(scores)
	r, err := c.write(scores, options, "v1", "boards", board, "scores", "batch")
	if err != nil {
		return api.BatchResult{}, err
	}
	answer, err := c.batch(ctx, r, scores)
	if err != nil {
		return api.BatchResult{}, withScores(err, scores)
	}
	for n := 0; n < c.retries && answer.Failed > 0; n++ {
		again := worthRepeating(scores, answer.Results)
		if len(again) == 0 || c.pause(ctx, n, 0) != nil || !c.repeat(ctx, r, scores, again, &answer) {
			break
		}
	}
	var unknown OutcomeError
	for i, result := range answer.Results {
		if failedAs(result, fault.OutcomeUnknown) {
			unknown.Scores, unknown.cause = append(unknown.Scores, scores[i]), result.Error
		}
	}
	if unknown.cause != nil {
		return answer, &unknown
	}
	return answer, nil
}

// write gives the scores their ids and returns the request, without a body, that carries them.
func (c *Client) write(scores []api.Score, options []SubmitOption, path ...string) (request, error) {
	r := request{method: http.MethodPost, path: path, query: url.Values{}, effect: repeatable}
	for _, option := range options {
		option(r.query)
	}
	for i := range scores {
		score := &scores[i]
		if err := exactText(score.Player, score.ID); err != nil {
			return r, err
		}
		if score.ID == "" && c.automatic {
			score.ID = rand.Text()[:16]
		}
		if score.ID == "" {
			r.effect = once
		}
	}
	return r, nil
}

// exactText refuses what encoding/json would silently turn into another id.
func exactText(texts ...string) error {
	for _, text := range texts {
		if !utf8.ValidString(text) {
			return fault.New(fault.InvalidRequest, "%.60q is not UTF-8 text", text)
		}
	}
	return nil
}

func withScores(err error, scores []api.Score) error {
	if unknown, ok := errors.AsType[*OutcomeError](err); ok {
		unknown.Scores = scores
	}
	return err
}

func (c *Client) batch(ctx context.Context, r request, scores []api.Score) (api.BatchResult, error) {
	answer, err := call[api.BatchResult](ctx, c, r, api.Batch{Scores: scores})
	if err == nil && len(answer.Results) != len(scores) {
		err = &OutcomeError{cause: fmt.Errorf("%d scores were answered with %d results", len(scores), len(answer.Results))}
	}
	return answer, err
}

// worthRepeating returns, in order, the items that failed for a passing reason
// and can be sent again without overtaking or doubling a write of their player.
func worthRepeating(scores []api.Score, results []api.Result) []int {
	var again []int
	overtaken := map[string]bool{}
	for i, result := range slices.Backward(results) {
		player, unknown := scores[i].Player, failedAs(result, fault.OutcomeUnknown)
		switch {
		case result.Error == nil, unknown && scores[i].ID == "":
			overtaken[player] = true
		case (unknown || failedAs(result, fault.NotApplied)) && !overtaken[player]:
			again = append(again, i)
		}
	}
	slices.Reverse(again)
	return again
}

// repeat sends the chosen items again, updates answer, and reports whether the gateway took the request.
func (c *Client) repeat(ctx context.Context, r request, scores []api.Score, chosen []int, answer *api.BatchResult) bool {
	subset := make([]api.Score, len(chosen))
	for j, i := range chosen {
		subset[j] = scores[i]
	}
	fresh, err := c.batch(ctx, r, subset)
	for j, i := range chosen {
		switch result := &answer.Results[i]; {
		case errors.Is(err, fault.OutcomeUnknown):
			result.Error = fault.From(err, fault.OutcomeUnknown)
		case err != nil:
		case fresh.Results[j].Error == nil:
			*result = fresh.Results[j]
			answer.Failed--
		case !failedAs(*result, fault.OutcomeUnknown):
			*result = fresh.Results[j]
		}
	}
	return err == nil
}

func failedAs(result api.Result, code fault.Code) bool {
	return result.Error != nil && result.Error.Code == code
}

// SubmitEncoded is for bulk loaders with an encoder of their own. It sends the
// JSON of an api.Batch and returns the JSON of its api.BatchResult. It adds no
// ids, and so does not repeat a request that may have been applied.
func (c *Client) SubmitEncoded(ctx context.Context, board string, batch []byte, options ...SubmitOption) (answer []byte, err error) {
	r, _ := c.write(nil, options, "v1", "boards", board, "scores", "batch") // only scores can be refused
	r.body, r.effect = batch, once
	err = c.do(ctx, r, func(response *http.Response) (err error) {
		answer, err = readAll(response)
		return err
	})
	return answer, err
}

package client

import (
	"context"
	"errors"
	"fmt"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/gateway/api"
)

// ErrUnreachable matches a request that got no whole answer from a gateway.
var ErrUnreachable = errors.New("no answer from the gateway")

// OutcomeError reports a change that may or may not have been made. It matches
// fault.OutcomeUnknown and no other code.
type OutcomeError struct {
	// Scores holds what Submit or SubmitBatch sent, automatic ids included.
	// Submitting these again within the gateway's id window applies each once.
	Scores []api.Score
	cause  error
}

func (e *OutcomeError) Error() string { return "the outcome is unknown: " + e.cause.Error() }

// Unwrap hides the code of the last attempt: not_applied would be untrue of the earlier ones.
func (e *OutcomeError) Unwrap() []error {
	causes := []error{&fault.Error{Code: fault.OutcomeUnknown, Message: e.Error()}}
	for _, cause := range []error{ErrUnreachable, context.Canceled, context.DeadlineExceeded} {
		if errors.Is(e.cause, cause) {
			causes = append(causes, cause)
		}
	}
	return causes
}

// broken explains a failed exchange, blaming the gateway unless the caller gave up.
func broken(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("%w: %w", ErrUnreachable, err)
}

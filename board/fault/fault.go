// Package fault names every way a request can be refused. The same codes run
// from the rules through the wire to the Go client, where errors.Is matches them.
package fault

import (
	"errors"
	"fmt"
	"net/http"
)

// Code is the stable, machine-readable kind of a refusal.
type Code string

// The codes, grouped by the HTTP status that carries them.
const (
	InvalidRequest  Code = "invalid_request"
	InvalidBoard    Code = "invalid_board"
	InvalidScore    Code = "invalid_score"
	InvalidCursor   Code = "invalid_cursor"
	UnknownRegion   Code = "unknown_region"
	ScoreOutOfRange Code = "score_out_of_range"
	LimitExceeded   Code = "limit_exceeded"

	Unauthorized Code = "unauthorized"

	Forbidden    Code = "forbidden"
	PlayerBanned Code = "player_banned"

	NotFound       Code = "not_found"
	BoardNotFound  Code = "board_not_found"
	PlayerNotFound Code = "player_not_found"
	PeriodNotFound Code = "period_not_found"

	MethodNotAllowed Code = "method_not_allowed"

	BoardConflict Code = "board_conflict"
	IDConflict    Code = "id_conflict"
	ScoreOverflow Code = "score_overflow"
	PeriodClosed  Code = "period_closed"
	Conflict      Code = "conflict"

	PeriodExpired Code = "period_expired"
	BodyTooLarge  Code = "body_too_large"
	RateLimited   Code = "rate_limited"
	Internal      Code = "internal"

	// Unavailable is for reads. A write says NotApplied or OutcomeUnknown instead.
	Unavailable    Code = "unavailable"
	NotApplied     Code = "not_applied"
	OutcomeUnknown Code = "outcome_unknown"
)

func (c Code) Error() string { return string(c) }

// Status is the HTTP status that carries the code.
func (c Code) Status() int {
	switch c {
	case InvalidRequest, InvalidBoard, InvalidScore, InvalidCursor, UnknownRegion, ScoreOutOfRange, LimitExceeded:
		return http.StatusBadRequest
	case Unauthorized:
		return http.StatusUnauthorized
	case Forbidden, PlayerBanned:
		return http.StatusForbidden
	case NotFound, BoardNotFound, PlayerNotFound, PeriodNotFound:
		return http.StatusNotFound
	case MethodNotAllowed:
		return http.StatusMethodNotAllowed
	case BoardConflict, IDConflict, ScoreOverflow, PeriodClosed, Conflict:
		return http.StatusConflict
	case PeriodExpired:
		return http.StatusGone
	case BodyTooLarge:
		return http.StatusRequestEntityTooLarge
	case RateLimited:
		return http.StatusTooManyRequests
	case Unavailable, NotApplied, OutcomeUnknown:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}

// Error is a refusal whose message names the cause and what would be right.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

// New formats a refusal.
func New(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.Code }

// From returns the refusal in err, or wraps any other error under the given code.
func From(err error, otherwise Code) *Error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal
	}
	return &Error{Code: otherwise, Message: err.Error()}
}

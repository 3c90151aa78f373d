package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/client"
)

const (
	exitOK = iota
	exitFailure
	exitUsage
	exitNotFound
	exitDenied
	exitConflict
	exitUnavailable
	exitUnknown
	exitCheck

	exitInterrupted = 130
)

const exitCodeHelp = `Exit codes:
    0  done
    1  failed for a reason not listed here
    2  bad command line or input
    3  no such board, player or period
    4  key missing or not allowed, or player banned
    5  conflict with what is stored, such as a closed period
    6  gateway unreachable, unavailable or limiting the rate
    7  a change may or may not have been made
    8  a check found a problem
  130  interrupted`

// errCheckFailed marks a check that ran and found a problem.
var errCheckFailed = errors.New("check failed")

// misuse reports a command line that parsed but makes no sense.
func misuse(format string, args ...any) error {
	return fault.New(fault.InvalidRequest, format, args...)
}

func exitCode(err error) int {
	code, refused := errors.AsType[fault.Code](err)
	switch {
	case errors.Is(err, fault.OutcomeUnknown):
		return exitUnknown
	case errors.Is(err, errCheckFailed):
		return exitCheck
	case errors.Is(err, client.ErrUnreachable), errors.Is(err, client.ErrIncomplete):
		return exitUnavailable
	case !refused:
		return exitFailure
	}
	switch code.Status() {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge:
		return exitUsage
	case http.StatusNotFound, http.StatusGone:
		return exitNotFound
	case http.StatusUnauthorized, http.StatusForbidden:
		return exitDenied
	case http.StatusConflict:
		return exitConflict
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return exitUnavailable
	}
	return exitFailure
}

// explain adds what to do on a command line to what the client reports.
func explain(err error) string {
	switch {
	case errors.Is(err, client.ErrUnreachable):
		return fmt.Sprintf("%v\nIs 'rankgate serve' running? --url or RANKGATE_URL says where.", err)
	case errors.Is(err, fault.Unauthorized):
		return fmt.Sprintf("%v\nGive the key with RANKGATE_KEY or --key.", err)
	case errors.Is(err, fault.BoardNotFound):
		return fmt.Sprintf("%v\n'rankgate board list' shows the boards, and 'rankgate board create' makes one.", err)
	case errors.Is(err, context.Canceled):
		return strings.ReplaceAll(err.Error(), context.Canceled.Error(), "interrupted")
	}
	return err.Error()
}

package shard

import (
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/rankgate/rankgate/board/fault"
)

var (
	// ErrStale means that a partition knows a later version of the board. Nothing was applied.
	ErrStale = errors.New("the board has changed")

	errRerouted     = errors.New("the slot's primary has changed")
	errUnreplicated = errors.New("no replica confirmed the write in time")
	errSlow         = errors.New("no answer came from Redis in time")
	errOutOfMemory  = errors.New("there is no memory left in Redis; raise its maxmemory, add nodes, or delete boards or old periods")
)

// failure is what an error means for the attempt that met it.
type failure struct {
	// passing is true if the attempt is worth making again.
	passing bool
	// mayHaveRun is true if Redis may have applied the command all the same.
	mayHaveRun bool
}

var (
	// ASK is not followed: a script needs all its keys on one node, which they are once the slot has moved.
	passingRefusals = []string{"MOVED", "ASK", "TRYAGAIN", "CLUSTERDOWN", "LOADING", "READONLY", "MASTERDOWN", "BUSY", "NOREPLICAS", "NOSCRIPT", "max number of clients"}
	lastingRefusals = []string{"OOM", "MISCONF", "NOPERM", "NOAUTH", "WRONGPASS"}
)

func classify(err error) failure {
	if _, answered := errors.AsType[redis.Error](err); answered {
		is := func(prefix string) bool { return redis.HasErrorPrefix(err, prefix) }
		passing := slices.ContainsFunc(passingRefusals, is)
		return failure{passing: passing, mayHaveRun: !passing && !slices.ContainsFunc(lastingRefusals, is)}
	}
	_, undialled := errors.AsType[dialError](err)
	unsent := undialled || errors.Is(err, errRerouted) || errors.Is(err, errNoPrimary)
	return failure{passing: true, mayHaveRun: !unsent}
}

// backoff notes a failed attempt and returns the pause before the next.
func (s *Store) backoff(err error, attempt int) time.Duration {
	s.retries.Add(1)
	if redis.HasErrorPrefix(err, "NOSCRIPT") && attempt < 3 {
		return 0
	}
	s.suspect()
	return min(2*time.Millisecond<<min(attempt, 6), 100*time.Millisecond)
}

// suspect has the topology read again soon.
func (s *Store) suspect() {
	select {
	case s.trouble <- struct{}{}:
	default:
	}
}

// giveUp turns the last error of a call into what its caller is told.
func (s *Store) giveUp(code fault.Code, cause error) error {
	if redis.IsOOMError(cause) {
		cause = errOutOfMemory
	} else if down := s.Reachable(); down != nil {
		cause = down
	}
	switch code {
	case fault.NotApplied:
		return fault.New(code, "nothing was applied: %v", cause)
	case fault.OutcomeUnknown:
		return fault.New(code, "the change may or may not have been applied, so repeat it (a score with the same id): %v", cause)
	default:
		return fault.New(code, "cannot read from Redis: %v", cause)
	}
}

func writeCode(mayHaveRun bool) fault.Code {
	if mayHaveRun {
		return fault.OutcomeUnknown
	}
	return fault.NotApplied
}

// Partly rewords the failure of a step that follows one which applied.
func Partly(err error) error {
	if errors.Is(err, fault.NotApplied) || errors.Is(err, fault.Unavailable) || errors.Is(err, ErrStale) {
		return fault.New(fault.OutcomeUnknown, "the change may have begun but is not complete, so repeat it (in its last step: %v)", err)
	}
	return err
}

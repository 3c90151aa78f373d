package shard

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
)

// access is how a call reaches its slot.
type access int

const (
	// read asks the primary.
	read access = iota
	// readReplica tries a replica first.
	readReplica
	// readConfirmed returns only what a failover cannot take back.
	readConfirmed
	// write is retried until replicas confirm it, so it must be harmless to repeat.
	write
)

// attempt is one try of one command.
type attempt struct {
	round   *round
	request *command
	index   int
	reply   any
	err     error
}

// round is the attempts that a caller waits for together.
type round struct {
	ctx     context.Context
	pending atomic.Int32
	done    chan struct{}
}

func (a *attempt) command() *command {
	if a.round.ctx.Err() != nil {
		return nil
	}
	return a.request
}

func (a *attempt) finish(reply any, err error) {
	a.reply, a.err = reply, err
	if a.round.pending.Add(-1) == 0 {
		close(a.round.done)
	}
}

// do runs commands, each on the node that owns its tag, and returns their replies.
func (s *Store) do(ctx context.Context, how access, commands ...*command) ([]any, error) {
	ctx, cancel := s.hold(ctx)
	defer cancel()
	replies := make([]any, len(commands))
	attempts := make([]attempt, len(commands))
	for i, c := range commands {
		attempts[i] = attempt{request: c, index: i}
	}
	cause, mayHaveRun := errSlow, false
	fail := func() ([]any, error) {
		if how == write {
			return nil, s.giveUp(writeCode(mayHaveRun), cause)
		}
		return nil, s.giveUp(fault.Unavailable, cause)
	}
	for try := 0; len(attempts) > 0; try++ {
		r := &round{ctx: ctx, done: make(chan struct{})}
		r.pending.Store(int32(len(attempts)))
		for i := range attempts {
			attempts[i].round = r
			s.dispatch(&attempts[i], attempts[i].request.tag, how)
		}
		select {
		case <-r.done:
		case <-ctx.Done():
			mayHaveRun = true
			return fail()
		}
		var again []attempt
		passing := true
		for _, a := range attempts {
			if a.err == nil {
				replies[a.index], mayHaveRun = a.reply, true
				continue
			}
			f := classify(a.err)
			cause, mayHaveRun, passing = a.err, mayHaveRun || f.mayHaveRun, passing && f.passing
			again = append(again, attempt{request: a.request, index: a.index})
		}
		if attempts = again; len(again) > 0 && (!passing || !s.pause(ctx, s.backoff(cause, try))) {
			return fail()
		}
		if how == readReplica && try > 0 {
			how = read
		}
	}
	return replies, nil
}

// one is do for a single command.
func (s *Store) one(ctx context.Context, how access, c *command) (any, error) {
	replies, err := s.do(ctx, how, c)
	if err != nil {
		return nil, err
	}
	return replies[0], nil
}

// dispatch hands a task to the node that owns a tag.
func (s *Store) dispatch(t task, tag string, how access) {
	owner := s.topology.Load().owner(slotOf(tag))
	if owner == nil {
		t.finish(nil, errNoPrimary)
		return
	}
	lane := owner.link.reads
	if how >= readConfirmed {
		lane = owner.link.writes
	} else if how == readReplica && len(owner.replicas) > 0 {
		lane = owner.replicas[rand.IntN(len(owner.replicas))].link.reads
	}
	if !lane.add(t) {
		t.finish(nil, errRerouted)
	}
}

// pause waits, and reports whether it is still worth going on.
func (s *Store) pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
	case <-s.life.Done():
	}
	return false
}

func plain(tag string, args ...any) *command { return &command{tag: tag, args: args} }

// A reply is nil, an integer, a string or a list. These read nil as the zero value.

func text(reply any) string   { value, _ := reply.(string); return value }
func integer(reply any) int64 { value, _ := reply.(int64); return value }
func list(reply any) []any    { value, _ := reply.([]any); return value }

func texts(reply any) []string {
	values := make([]string, len(list(reply)))
	for i, value := range list(reply) {
		values[i] = text(value)
	}
	return values
}

// everyPartition runs one command in each partition of a board.
func (s *Store) everyPartition(ctx context.Context, how access, b *board.Board, build func(tag string, keys partitionKeys) *command) ([]any, error) {
	commands := make([]*command, len(b.Tags))
	for i, tag := range b.Tags {
		commands[i] = build(tag, s.keys.partition(partitionOf(b, i)))
	}
	return s.do(ctx, how, commands...)
}

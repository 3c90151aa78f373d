package shard

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// maxRound bounds the tasks in one round trip.
	maxRound    = 128
	waitTimeout = 500 * time.Millisecond
)

// task is one command on its way to a node.
type task interface {
	// command is called as the round trip leaves. It may return nil to drop out.
	command() *command
	// finish gets the reply. It must not block.
	finish(reply any, err error)
}

// command is a Redis command and the hash tag of its keys.
type command struct {
	tag    string
	args   []any
	script *script
	// writes is true if the command is sure to write something for WAIT to follow.
	writes bool
}

// link is the connection to one node. Reads have a lane of their own so that they never wait for a replica.
type link struct {
	client        *redis.Client
	reads, writes *lane
}

// lane sends one round trip at a time. What queues meanwhile goes in the next.
type lane struct {
	store   *Store
	link    *link
	durable bool

	mu      sync.Mutex
	wake    sync.Cond
	waiting []task
	closed  bool
}

func (s *Store) newLink(addr string, replica bool) *link {
	l := &link{client: s.connect(addr, replica)}
	l.reads, l.writes = &lane{store: s, link: l}, &lane{store: s, link: l, durable: true}
	for _, each := range []*lane{l.reads, l.writes} {
		each.wake.L = &each.mu
		s.running.Go(each.run)
	}
	return l
}

func (l *link) close() {
	for _, each := range []*lane{l.reads, l.writes} {
		each.mu.Lock()
		each.closed = true
		each.mu.Unlock()
		each.wake.Signal()
	}
	_ = l.client.Close()
}

// add queues a task, or reports that the node has left the topology.
func (l *lane) add(t task) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.closed {
		l.waiting = append(l.waiting, t)
		l.wake.Signal()
	}
	return !l.closed
}

func (l *lane) run() {
	var tasks []task
	for {
		l.mu.Lock()
		for len(l.waiting) == 0 && !l.closed {
			l.wake.Wait()
		}
		// Let the callers that are ready to run join this round trip.
		l.mu.Unlock()
		runtime.Gosched()
		l.mu.Lock()
		clear(tasks)
		tasks, l.waiting = l.waiting, tasks[:0]
		closed := l.closed
		l.mu.Unlock()
		if closed {
			for _, t := range tasks {
				t.finish(nil, errRerouted)
			}
			return
		}
		for from := 0; from < len(tasks); from += maxRound {
			l.round(tasks[from:min(from+maxRound, len(tasks))])
		}
	}
}

// sent is a command in a round trip.
type sent struct {
	task    task
	command *command
	reply   *redis.Cmd
	// marker is the write that WAIT follows, unless the command is sure to write.
	marker *redis.Cmd
}

func (l *lane) round(tasks []task) {
	ctx, pipe := context.Background(), l.link.client.Pipeline()
	round := make([]sent, 0, len(tasks))
	topology, copies := l.store.topology.Load(), 0
	for _, t := range tasks {
		c := t.command()
		if c == nil {
			continue
		}
		if l.durable {
			// The number of copies must be that of the node which the command reaches.
			owner := topology.owner(slotOf(c.tag))
			if owner == nil || owner.link != l.link {
				t.finish(nil, errRerouted)
				continue
			}
			copies = owner.Copies
		}
		round = append(round, sent{task: t, command: c, reply: pipe.Do(ctx, c.args...)})
		if copies > 0 && !c.writes {
			// From Redis 7.2, WAIT covers only what this connection has itself written.
			round[len(round)-1].marker = pipe.Do(ctx, "eval", noteScript.source, 1, l.store.keys.marker(c.tag), "", 1000)
		}
	}
	if len(round) == 0 {
		return
	}
	var wait *redis.Cmd
	if copies > 0 && !l.store.opts.Sabotage.NoWait {
		wait = pipe.Do(ctx, "wait", copies, waitTimeout.Milliseconds())
	}
	_, _ = pipe.Exec(ctx) // each command holds its own error
	unconfirmed := confirm(wait, copies)
	loaded := map[*script]bool{}
	for _, s := range round {
		reply, err := s.reply.Result()
		if err == nil || errors.Is(err, redis.Nil) {
			if err = unconfirmed; s.marker != nil && s.marker.Err() != nil {
				err = fmt.Errorf("%w (%s)", errUnreplicated, s.marker.Err().Error())
			}
		} else if redis.HasErrorPrefix(err, "NOSCRIPT") && !loaded[s.command.script] {
			loaded[s.command.script] = true
			if refused := l.link.client.ScriptLoad(ctx, s.command.script.source).Err(); redis.IsPermissionError(refused) {
				err = refused
			}
		}
		s.task.finish(reply, err)
	}
}

// confirm reports whether WAIT fell short. Its timeout is a low count, not an error.
func confirm(wait *redis.Cmd, copies int) error {
	if wait == nil {
		return nil
	}
	confirmed, err := wait.Int()
	if err != nil {
		// Not wrapped: whatever stopped WAIT, the commands before it ran.
		return fmt.Errorf("%w (%s)", errUnreplicated, err.Error())
	}
	if confirmed < copies {
		return errUnreplicated
	}
	return nil
}

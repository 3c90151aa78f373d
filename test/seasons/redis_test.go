package seasons_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/rankgate/rankgate/test/rig"
)

// wire carries one gateway's connections to Redis.
type wire struct {
	// onStep sees each round trip before it leaves, other than polls for jobs and topology.
	onStep atomic.Pointer[func(commands string)]
	// Once cut, nothing more is sent or received.
	cut atomic.Bool
	// lead puts back the time that Redis tells, as if the gateway's host were that far ahead.
	lead  time.Duration
	polls atomic.Int64
}

func (w *wire) watch(onStep func(commands string)) { w.onStep.Store(&onStep) }

func (w *wire) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	if w.cut.Load() {
		return nil, net.ErrClosed
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, addr)
	return &wireConn{conn, w}, err
}

type wireConn struct {
	net.Conn
	*wire
}

func (c *wireConn) Write(p []byte) (int, error) {
	if c.cut.Load() {
		return 0, net.ErrClosed
	}
	commands := string(p)
	poll := strings.Contains(commands, "zrangebyscore") && strings.Count(commands, "}:") == 1
	if poll {
		c.polls.Add(1)
	}
	if onStep := c.onStep.Load(); onStep != nil && strings.Contains(commands, "}:") && !poll {
		(*onStep)(commands)
	}
	return c.Conn.Write(p)
}

func (c *wireConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.cut.Load() {
		return 0, net.ErrClosed
	}
	if told := serverTime.FindSubmatch(p[:n]); told != nil {
		copy(told[1], fmt.Sprint(must(strconv.ParseInt(string(told[1]), 10, 64))-c.lead.Microseconds()))
	}
	return n, err
}

var serverTime = regexp.MustCompile(`server_time_usec:(\d{16})`)

// ledgerAction reports whether a round trip asks this of the ledger.
func ledgerAction(commands, action string) bool {
	return strings.Contains(commands, "\r\n"+action+"\r\n")
}

// onPrimaries calls visit for one primary at a time.
func (s *site) onPrimaries(visit func(context.Context, *redis.Client)) {
	cluster := rig.Cluster(s.t)
	all := redis.NewClusterClient(&redis.ClusterOptions{Addrs: cluster.Addrs(), Password: cluster.Password()})
	defer all.Close()
	var turn sync.Mutex
	s.ok(all.ForEachMaster(s.t.Context(), func(ctx context.Context, node *redis.Client) error {
		turn.Lock()
		defer turn.Unlock()
		visit(ctx, node)
		return nil
	}))
}

// keys returns the names, after the hash tag, of the test's keys that match.
func (s *site) keys(match func(ctx context.Context, node *redis.Client, key string) bool) (names []string) {
	s.onPrimaries(func(ctx context.Context, node *redis.Client) {
		for _, key := range must(node.Keys(ctx, s.cfg.Redis.Prefix+":*").Result()) {
			if match(ctx, node, key) {
				_, name, _ := strings.Cut(key, "}:")
				names = append(names, name)
			}
		}
	})
	return names
}

func (s *site) keysNamed(part string) []string {
	return s.keys(func(_ context.Context, _ *redis.Client, key string) bool { return strings.Contains(key, part) })
}

var winnerMember = regexp.MustCompile(`"member":"[^"]*`)

// keysHolding returns the keys whose name or content holds the text.
func (s *site) keysHolding(text string) []string {
	return s.keys(func(ctx context.Context, node *redis.Client, key string) bool {
		read := map[string][]any{
			"none": {"get", key}, "string": {"get", key}, "hash": {"hgetall", key}, "set": {"smembers", key},
			"zset": {"zrange", key, 0, -1}, "stream": {"xrange", key, "-", "+"},
		}[must(node.Type(ctx, key).Result())]
		content := winnerMember.ReplaceAllStringFunc(fmt.Sprint(node.Do(ctx, read...).Val()), func(field string) string {
			return string(must(base64.StdEncoding.DecodeString(strings.TrimPrefix(field, `"member":"`))))
		})
		return strings.Contains(key+content, text)
	})
}

// lasting matches the keys that have this in their name and do not expire.
func lasting(part string) func(context.Context, *redis.Client, string) bool {
	return func(ctx context.Context, node *redis.Client, key string) bool {
		return strings.Contains(key, part) && must(node.TTL(ctx, key).Result()) == -1
	}
}

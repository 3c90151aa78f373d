package doctor_test

import (
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/gateway/doctor"
	"github.com/rankgate/rankgate/shard"
	"github.com/rankgate/rankgate/shard/local"
	"github.com/rankgate/rankgate/test/rig"
)

// store is the patient's Redis with no gateway, and so nobody to run its jobs.
func store(t *testing.T, cfg config.Config) *shard.Store {
	s := must(shard.Open(shard.Options{Redis: cfg.Redis, Hold: cfg.Limits.RequestTimeout, Now: time.Now, Logger: quiet}))
	t.Cleanup(s.Close)
	return s
}

// keys returns the start of the keys of a player's partition, and of the next partition's.
func (p *patient) keys(name, player string) (own, other string) {
	b := must(store(p.t, p.cfg).Load(p.t.Context(), name))
	start := func(i int) string {
		return p.cfg.Redis.Prefix + ":{" + b.Tags[i] + "}:" + b.Generation + ":" + strconv.Itoa(i) + ":"
	}
	return start(b.Partition(player)), start((b.Partition(player) + 1) % len(b.Tags))
}

// zadd lists a member as a gateway would.
func zadd(key, member string) []any {
	return []any{"zadd", key, binary.BigEndian.Uint64([]byte(member)) >> 11, member}
}

func TestVerifyNamesEachKindOfDamage(t *testing.T) {
	type stored struct{ own, other, record, member string }
	for _, c := range []struct {
		name, says string
		damage     func(stored) [][]any
	}{
		{"lost member", `missing from their region's ranking: "p7"`, func(s stored) [][]any { return [][]any{{"zrem", s.own + "all:r0", s.member}} }},
		{"evicted ranking", "missing from their region's ranking", func(s stored) [][]any { return [][]any{{"del", s.own + "all:r0"}} }},
		{"lost record", `no record describes: "p7"`, func(s stored) [][]any { return [][]any{{"hdel", s.own + "all:players", "p7"}} }},
		{"two regions", `no record describes: "p7"`, func(s stored) [][]any { return [][]any{zadd(s.own+"all:r1", s.member)} }},
		{"old score kept", `no record describes: "p7"`, func(s stored) [][]any {
			return [][]any{zadd(s.own+"all:r0", "\x81\x63"+s.member[2:])}
		}},
		{"foreign member", "malformed", func(s stored) [][]any { return [][]any{{"zadd", s.own + "all:r0", 0, "ada"}} }},
		{"foreign score", `malformed: "p7"`, func(s stored) [][]any { return [][]any{{"zadd", s.own + "all:r0", 5, s.member}} }},
		{"foreign record", `malformed: "p7"`, func(s stored) [][]any { return [][]any{{"hset", s.own + "all:players", "p7", "1"}} }},
		{"wrong partition", `wrong partition: "p7"`, func(s stored) [][]any {
			return [][]any{{"hset", s.other + "all:players", "p7", s.record}, zadd(s.other+"all:r0", s.member)}
		}},
		{"banned yet listed", `Banned players are listed: "p7"`, func(s stored) [][]any { return [][]any{{"zadd", s.own + "bans", 0, "p7"}} }},
		{"hidden yet not banned", `hidden but not banned: "p7"`, func(s stored) [][]any {
			return [][]any{{"zrem", s.own + "all:r0", s.member}, {"hset", s.own + "all:players", "p7", string([]byte{0, s.record[1] + 128}) + s.record[2:]}}
		}},
		{"earlier period", "period 2020-01-01", func(s stored) [][]any {
			return [][]any{{"sadd", s.own + "datasets", "2020-01-01"}, zadd(s.own+"2020-01-01:r0", s.member)}
		}},
		{"forgotten period", "missing from their partition's list", func(s stored) [][]any { return [][]any{{"del", s.own + "datasets"}} }},
		{"wrong type", "WRONGTYPE", func(s stored) [][]any { return [][]any{{"set", s.own + "all:r1", "x"}} }},
		{"lost partition", "missing from Redis", func(s stored) [][]any { return [][]any{{"del", s.own + "state"}} }},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := admit(t, rig.Cluster(t))
			p.fill("cup", spec.Definition{}, 1500)
			p.finds("cup", api.LevelOK, "verify")
			var s stored
			s.own, s.other = p.keys("cup", "p7")
			s.record = must(p.redis.HGet(t.Context(), s.own+"all:players", "p7").Result())
			s.member = s.record[2:] + "p7"
			for _, command := range c.damage(s) {
				check(t, p.redis.Do(t.Context(), command...).Err())
			}
			p.finds("cup", api.LevelProblem, "verify", c.says)
		})
	}
}

func TestLostPartitionDoesNotPassForHavingNoBans(t *testing.T) {
	p := admit(t, rig.Cluster(t))
	p.fill("cup", spec.Definition{}, 10)
	check(t, p.Ban(t.Context(), "cup", "p7"))
	own, _ := p.keys("cup", "p7")
	check(t, p.redis.Del(t.Context(), own+"state", own+"bans").Err())
	if banned, err := p.Banned(t.Context(), "cup", "p7"); !errors.Is(err, fault.Unavailable) {
		t.Errorf("got %v, %v", banned, err)
	}
	var listing error
	for _, listing = range p.Bans(t.Context(), "cup") {
		break
	}
	if !errors.Is(listing, fault.Unavailable) {
		t.Errorf("the list: got %v", listing)
	}
}

func TestVerifyRaisesNoAlarmDuringWrites(t *testing.T) {
	p := admit(t, rig.Cluster(t))
	def := spec.Definition{Order: spec.Asc, Subscores: []spec.Order{spec.Desc}, Op: spec.Incr, Periods: []spec.Calendar{{Name: spec.All}, {Name: "season", Manual: true}}}
	p.fill("cup", def, 2000)
	def.Regions = []string{"eu", "na"}
	ctx, stop := context.WithCancel(t.Context())
	var writers sync.WaitGroup
	repeat := func(seed uint64, act func(*rand.Rand) error) {
		writers.Go(func() {
			for random := rand.New(rand.NewPCG(seed, 0)); ctx.Err() == nil; {
				if err := act(random); err != nil && ctx.Err() == nil && !errors.Is(err, fault.PlayerNotFound) {
					t.Error(err)
				}
			}
		})
	}
	anybody := func(random *rand.Rand) string { return "p" + strconv.Itoa(random.IntN(2000)) }
	repeat(1, func(random *rand.Rand) error {
		scores := make([]api.Score, 100)
		for i := range scores {
			scores[i] = api.Score{Player: anybody(random), Region: []string{"eu", "na"}[i%2], Score: spec.Number(strconv.Itoa(random.IntN(1<<40) - 1<<39))}
		}
		_, err := p.SubmitBatch(ctx, "cup", scores)
		return err
	})
	repeat(2, func(random *rand.Rand) error { return p.Remove(ctx, "cup", anybody(random), client.View{}) })
	repeat(3, func(random *rand.Rand) error {
		return errors.Join(p.Ban(ctx, "cup", anybody(random)), p.Unban(ctx, "cup", anybody(random)))
	})
	for round := range 5 {
		writers.Go(func() {
			def := def
			for region := range round + 1 {
				def.Regions = append(def.Regions[:len(def.Regions):len(def.Regions)], "r"+strconv.Itoa(region))
			}
			if _, err := p.PutBoard(t.Context(), "cup", def); err != nil {
				t.Error(err)
			}
		})
		report := must(p.Doctor(t.Context(), "cup"))
		if last := report.Findings[len(report.Findings)-1]; last.Check != "verify" || last.Level != api.LevelOK {
			t.Error(show(report))
		}
		must(p.ClosePeriod(t.Context(), "cup", "season"))
	}
	stop()
	writers.Wait()
}

func TestMissingPartitionIsNamedOnlyToKeysThatCoverIt(t *testing.T) {
	p := admit(t, rig.Cluster(t), func(cfg *config.Config) {
		cfg.Keys = append(cfg.Keys, config.Key{Key: "other", Role: config.Admin, Boards: []string{"other-*"}})
	})
	p.fill("cup", spec.Definition{}, 10)
	own, _ := p.keys("cup", "p7")
	check(t, p.redis.Del(t.Context(), own+"state").Err())
	p.finds("", api.LevelProblem, "partitions", "missing", "of cup")
	if _, err := p.Doctor(t.Context(), "nowhere"); !errors.Is(err, fault.BoardNotFound) {
		t.Errorf("verifying no board gave %v", err)
	}

	p.Client = must(client.New(p.url, "other"))
	if text := show(p.finds("", api.LevelProblem, "partitions", "missing")); strings.Contains(text, "cup") {
		t.Errorf("the report names a board outside the key's scope:\n%s", text)
	}
	if _, err := p.Doctor(t.Context(), "cup"); !errors.Is(err, fault.Forbidden) {
		t.Errorf("verifying a board outside the key's scope gave %v", err)
	}
}

func TestLopsidedBoard(t *testing.T) {
	p := admit(t, rig.Cluster(t))
	p.fill("cup", spec.Definition{Partitions: 1}, 10_000)
	p.finds("", api.LevelWarning, "balance", must(p.Cluster(t.Context(), "cup")).Partitions[0].Node, "100%")
}

func TestLargePartitionAmongManyBoards(t *testing.T) {
	t.Parallel()
	cluster := ownCluster(t, local.Options{Primaries: 1, NoReplicas: true, Args: []string{"--appendonly", "no", "--busy-reply-threshold", "60000"}})
	p := admit(t, cluster)
	var creating errgroup.Group
	creating.SetLimit(64)
	for s, i := store(t, p.cfg), 0; i < 10_000; i++ {
		creating.Go(func() error {
			_, _, err := s.Put(t.Context(), "b"+strconv.Itoa(i), spec.Definition{Partitions: 3})
			return err
		})
	}
	check(t, creating.Wait())
	began := time.Now()
	p.finds("", api.LevelOK, "partitions", "of 10000 boards")
	t.Logf("10,000 boards took %s", time.Since(began))

	own, _ := p.keys("b9999", "p")
	grow := redis.NewScript(`for i = ARGV[1], ARGV[1] + 100000 do redis.call('HSET', KEYS[1], i, '') end return 1`)
	for from := 0; from < 1_000_000; from += 100_000 {
		check(t, grow.Run(t.Context(), p.redis, []string{own + "all:players"}, from).Err())
	}
	p.finds("", api.LevelWarning, "partitions", "of b9999 (1000001)", "more partitions")
}

func TestOverdueJob(t *testing.T) {
	s := store(t, rig.Config(t))
	_, _, err := s.Put(t.Context(), "cup", spec.Definition{Periods: []spec.Calendar{{Name: "season", Manual: true}}})
	check(t, err)
	for after, want := range map[time.Duration]string{0: "ok jobs", time.Hour: "warning jobs Background jobs are overdue: settle of cup (1h0m"} {
		exam := doctor.Exam{Store: s, Now: time.Now().Add(after), Covers: func(string) bool { return true }}
		if text := show(must(exam.Run(t.Context(), ""))); !strings.Contains(text, want) {
			t.Errorf("after %s want %q, got\n%s", after, want, text)
		}
	}
}

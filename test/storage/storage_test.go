// Package storage holds every release to the data that earlier ones wrote.
package storage

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/gateway"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/shard"
	"github.com/rankgate/rankgate/test/rig"
)

var record = flag.Bool("record", false, "write the sample of the current format; never replace a released one")

func TestMain(m *testing.M) { rig.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, cfg config.Config) *redis.ClusterClient {
	cluster := redis.NewClusterClient(&redis.ClusterOptions{Addrs: rig.Cluster(t).Addrs(), Password: cfg.Redis.Password})
	t.Cleanup(func() { _ = cluster.Close() })
	return cluster
}

func serve(t *testing.T, cfg config.Config, day int) *client.Client {
	now := func() time.Time { return time.Date(2027, 1, day, 12, 0, 0, 0, time.UTC) }
	c, err := client.New(rig.Start(t, cfg, gateway.Options{Now: now}).URL, rig.AdminKey, client.WithoutAutomaticIDs())
	check(t, err)
	return c
}

// A sample has one Redis command on each line, as Go-quoted words, with the key prefix left off.
func load(t *testing.T, format int) config.Config {
	cfg := rig.Config(t)
	cluster := connect(t, cfg)
	sample, err := os.ReadFile(fmt.Sprintf("testdata/format-%d.txt", format))
	check(t, err)
	for line := range strings.Lines(string(sample)) {
		var args []any
		for rest := strings.TrimSpace(line); rest != ""; {
			quoted, err := strconv.QuotedPrefix(rest)
			check(t, err)
			word, _ := strconv.Unquote(quoted)
			args, rest = append(args, word), strings.TrimSpace(rest[len(quoted):])
		}
		args[1] = cfg.Redis.Prefix + args[1].(string)
		check(t, cluster.Do(t.Context(), args...).Err())
	}
	return cfg
}

func TestFormat1Opens(t *testing.T) {
	c, ctx := serve(t, load(t, 1), 3), t.Context()
	expect := func(what string, got any, err error, want string) {
		t.Helper()
		check(t, err)
		if text, _ := json.Marshal(got); string(text) != want {
			t.Errorf("%s:\n got %s\nwant %s", what, text, want)
		}
	}
	const (
		ada = `"player":"ada","region":"eu","score":9007199254740993.25,"subscores":[-1.00],"achieved_at":"2027-01-02T12:00:00Z","metadata":{"car":"red"}`
		bo  = `"player":"bo/é","region":"na","score":-3.50,"subscores":[7.00],"achieved_at":"2027-01-02T11:00:00Z"`
	)
	top, err := c.Top(ctx, "cup", client.TopQuery{})
	expect("entries", top.Entries, err, `[{"rank":1,`+ada+`},{"rank":2,`+bo+`}]`)
	period, err := c.Period(ctx, "cup", "season.1")
	expect("winners", period.Winners, err, `[{"rank":1,`+ada+`,"payout":51,"reward":{"badge":"gold"}},{"rank":2,`+bo+`,"payout":50}]`)
	closed, err := c.Player(ctx, "cup", "bo/é", client.View{Period: "season.1", Region: "na"})
	expect("a closed period", closed.Entry, err, `{"rank":1,`+bo+`}`)

	cheat := api.Score{Player: "cheat", Region: "eu", Score: "1", Subscores: []spec.Number{"0"}}
	if _, err := c.Submit(ctx, "cup", cheat); !errors.Is(err, fault.PlayerBanned) {
		t.Errorf("the ban was lost: %v", err)
	}
	check(t, c.Unban(ctx, "cup", "cheat"))
	result, err := c.Submit(ctx, "cup", cheat, client.WithRank())
	expect("adding to a restored entry", []any{result.Score, result.Rank, result.Periods[1].Period}, err, `[100.00,2,"season.2"]`)
}

func TestLaterFormatIsRefused(t *testing.T) {
	cfg := rig.Config(t)
	check(t, connect(t, cfg).Set(t.Context(), cfg.Redis.Prefix+":{meta}:format", shard.Format+1, 0).Err())
	if _, err := gateway.New(t.Context(), cfg, gateway.Options{}); err == nil || !strings.Contains(err.Error(), "upgrade rankgate") {
		t.Errorf("got %v", err)
	}
}

func TestCurrentFormatHasASample(t *testing.T) {
	path := fmt.Sprintf("testdata/format-%d.txt", shard.Format)
	if *record {
		check(t, os.WriteFile(path, []byte(sample(t)), 0o600))
	}
	_, err := os.Stat(path)
	check(t, err)
}

func sample(t *testing.T) string {
	cfg, ctx := rig.Config(t), t.Context()
	c := serve(t, cfg, 2)
	var def spec.Definition
	check(t, json.Unmarshal([]byte(`{"regions":["eu","na"],"op":"incr","decimals":2,"subscores":["asc"],"grace":"0s","inactive_after":"30d",
		"periods":["all",{"name":"season","manual":true}],"rewards":{"top":2,"pool":101,"tiers":[{"to_rank":1,"reward":{"badge":"gold"}}]}}`), &def))
	var batch api.Batch
	check(t, json.Unmarshal([]byte(`{"scores":[
		{"player":"ada","region":"eu","score":9007199254740993.25,"subscores":[-1],"metadata":{"car":"red"}},
		{"player":"bo/é","region":"na","score":-3.5,"subscores":[7],"at":"2027-01-02T11:00:00Z"},
		{"player":"cheat","region":"eu","score":99}]}`), &batch))
	_, err := c.PutBoard(ctx, "cup", def)
	check(t, err)
	_, err = c.SubmitBatch(ctx, "cup", batch.Scores)
	check(t, errors.Join(err, c.Ban(ctx, "cup", "cheat")))
	period, err := c.ClosePeriod(ctx, "cup", "season")
	for later := serve(t, cfg, 3); err == nil && period.State != api.Settled; time.Sleep(100 * time.Millisecond) {
		period, err = later.Period(ctx, "cup", "season.1")
	}
	check(t, err)

	var lines []string
	cluster := connect(t, cfg)
	for _, addr := range rig.Cluster(t).Addrs() {
		node := redis.NewClient(&redis.Options{Addr: addr, Password: cfg.Redis.Password})
		for _, key := range node.Keys(ctx, cfg.Redis.Prefix+":*").Val() {
			add := func(command string, words ...string) {
				line := fmt.Sprintf("%+q", append([]string{command, strings.TrimPrefix(key, cfg.Redis.Prefix)}, words...))
				lines = append(lines, line[1:len(line)-1]+"\n")
			}
			switch kind := cluster.Type(ctx, key).Val(); {
			case cluster.TTL(ctx, key).Val() != -1:
			case kind == "string":
				add("SET", cluster.Get(ctx, key).Val())
			case kind == "set":
				add("SADD", slices.Sorted(slices.Values(cluster.SMembers(ctx, key).Val()))...)
			case kind == "hash":
				for field, value := range cluster.HGetAll(ctx, key).Val() {
					add("HSET", field, value)
				}
			default:
				for _, z := range cluster.ZRangeWithScores(ctx, key, 0, -1).Val() {
					add("ZADD", strconv.FormatFloat(z.Score, 'f', -1, 64), z.Member.(string))
				}
			}
		}
		check(t, node.Close())
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), "")
}

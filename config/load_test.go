package config

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rankgate/rankgate/board/spec"
)

type variables map[string]string

func (v variables) get(name string) string { return v[name] }

func load(t *testing.T, text string, env variables, flags Flags) (Config, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("r.yaml", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load("r.yaml", env.get, flags)
}

func wantConfig(t *testing.T, text string, env variables, flags Flags, change func(*Config)) {
	t.Helper()
	got, err := load(t, text, env, flags)
	if err != nil {
		t.Fatal(err)
	}
	want := Default()
	change(&want)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestBlankFilesGiveTheDefaults(t *testing.T) {
	for _, text := range []string{"", "# nothing\n", "---\n", "cache:\nredis:\n---\n"} {
		wantConfig(t, text, nil, Flags{}, func(*Config) {})
	}
}

func TestFlagsOverrideVariablesOverrideTheFile(t *testing.T) {
	file := "listen: 127.0.0.1:1\ndata_dir: file\nredis: file:1\ncache: {ttl: 5s, max_stale: 2m}\n"
	env := variables{
		"RANKGATE_LISTEN": "127.0.0.1:2", "RANKGATE_REDIS": "a:2, b:2", "RANKGATE_CACHE_TTL": "0",
		"RANKGATE_INDEX_ENABLED": "false", "RANKGATE_INDEX_MAX_BYTES": "1.5GB", "RANKGATE_REDIS_PASSWORD": "pw",
		"RANKGATE_CORS_ORIGINS": "https://A.example:443/, http://b.example:3000", "RANKGATE_KEY": "a client's",
	}
	wantConfig(t, file, env, Flags{Listen: "[::1]:3"}, func(c *Config) {
		c.Listen, c.DataDir = "[::1]:3", "file"
		c.Redis.Address, c.Redis.Password = "a:2,b:2", "pw"
		c.Cache.TTL, c.Cache.MaxStale = 0, 2*time.Minute
		c.Index = Index{MaxBytes: 1_500_000_000}
		c.CORSOrigins = []string{"https://a.example", "http://b.example:3000"}
	})
}

func TestKeys(t *testing.T) {
	file := `listen: ":8080"
keys:
  - {name: eu, key_env: EU_KEY, role: write, boards: ["quiz-*"], regions: [EU], rate: 0.5}
  - {key: 007, role: read}
`
	wantConfig(t, file, variables{"EU_KEY": "e", "RANKGATE_ADMIN_KEY": "a"}, Flags{}, func(c *Config) {
		c.Listen = ":8080"
		c.Keys = []Key{
			{Name: "eu", Key: "e", KeyEnv: "EU_KEY", Role: Write, Boards: []string{"quiz-*"}, Regions: []string{"eu"}, Rate: 0.5},
			{Name: "key-2", Key: "007", Role: Read},
			{Name: "RANKGATE_ADMIN_KEY", Key: "a", KeyEnv: "RANKGATE_ADMIN_KEY", Role: Admin},
		}
	})
}

func TestBoardsAreReadExactly(t *testing.T) {
	file := `boards:
  plain:
  2048: &big
    regions: [no, 010]
    min_score: -9223372036854775808
    max_score: 9007199254740993
  cup:
    <<: *big
    decimals: 2
    min_score: 0.10
    max_score: "92233720368547758.07"
    keep: 0
    grace: 0s
    inactive_after: 30d
    periods: [all, {name: final, start: 2027-01-02T10:00:00Z, end: "2027-01-03T10:00:00Z"}]
    rewards:
      top: 010
      pool: 100_000
      tiers: [{to_rank: 1, reward: {gems: 9007199254740993, code: "007", with: [no, True, ~, 1.50, {}]}}]
`
	day := time.Date(2027, 1, 2, 10, 0, 0, 0, time.UTC)
	for _, text := range []string{file, "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n")} {
		wantConfig(t, text, nil, Flags{}, func(c *Config) {
			c.Boards = map[string]spec.Definition{
				"plain": {},
				"2048":  {Regions: []string{"no", "010"}, MinScore: "-9223372036854775808", MaxScore: "9007199254740993"},
				"cup": {
					Regions: []string{"no", "010"}, Decimals: 2, MinScore: "0.10", MaxScore: "92233720368547758.07",
					Keep: new(0), Grace: new(spec.Duration), InactiveAfter: spec.Duration(720 * time.Hour),
					Periods: []spec.Calendar{{Name: "all"}, {Name: "final", Start: day, End: day.AddDate(0, 0, 1)}},
					Rewards: &spec.Rewards{Top: 10, Pool: 100000, Tiers: []spec.Tier{{
						ToRank: 1, Reward: json.RawMessage(`{"gems":9007199254740993,"code":"007","with":["no",true,null,1.50,{}]}`),
					}}},
				},
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	const secret = "hunter2"
	for _, c := range []struct {
		file  string
		env   variables
		flags Flags
		want  string
	}{
		{file: "\ncach:\n  ttl: 1s", want: `r.yaml, line 2: unknown setting "cach"; did you mean "cache"?`},
		{file: "boards:\n  a:\n    maxSize: 1", want: `line 3: boards.a: unknown setting "maxSize"; did you mean "max_size"?`},
		{file: "boards: {a: {periods: [{name: x, corn: y}]}}", want: `boards.a.periods[0]: unknown setting "corn"; did you mean "cron"?`},
		{file: "keys: [{key: k, role: admin, regions: [eu]}]", want: "regions: cannot hold back an admin key"},
		{file: "admin_key: hunter2", want: `unknown setting "admin_key"; the settings here are listen,`},
		{file: "boards:\n  a:\n  b:\n  a:", want: `line 4: boards: "a" is given twice, first on line 2`},
		{file: "log: {}\n---\nlog: {}", want: "line 2: a second document"},
		{file: "log:\n\tlevel: info", want: "not valid YAML: line 2"},
		{file: "boards:\n  a:\n    order:\n", want: "line 3: boards.a.order: has no value"},
		{file: "redis:\n  password: #hunter2", want: "redis.password: has no value"},
		{file: "- listen", want: "line 1: must hold settings"},
		{file: "listen: [a]", want: "must be a single value"},
		{file: "listen: 8080", want: "must be host:port"},
		{file: "boards: {a: {regions: eu}}", want: "must be a list"},
		{file: "boards:\n  a:\n    op: set\n    order: up", want: `line 4: boards.a.order: "up" is not one of`},
		{file: "boards:\n  a:\n    max_score: 9223372036854775808", want: "line 3: boards.a.max_score"},
		{file: "boards: {a: {min_score: 0.5}}", want: "boards.a.min_score"},
		{file: "boards: {a: {decimals: 1.5}}", want: "not a whole number"},
		{file: `boards: {"a\e[2J": {}}`, want: `boards.a\x1b[2J: board name`},
		{file: "boards: {a: {periods: [{name: x, start: 2027-01-02}]}}", want: "a time with its zone"},
		{file: "boards: {a: {rewards: {tiers: [{to_rank: 1, reward: 007}]}}}", want: "a number or text"},
		{file: "boards: {a: {rewards: {tiers: [{to_rank: 1, reward: &r [*r, *r]}]}}}", want: "check its aliases"},
		{file: "boards: {a: &a {<<: [*a, *a]}}", want: "check its aliases"},
		{file: "cache: {ttl: 5}", want: `cache.ttl: "5" is not a duration`},
		{file: "cache: {ttl: -1s}", want: "must be from 0s"},
		{file: "cache: {max_bytes: 64}", want: "give a unit"},
		{file: "cache:\n  max_bytes: 1,5GB", want: "not a size"},
		{file: "index: {enabled: maybe}", want: "not true or false"},
		{file: "limits: {max_requests: 0}", want: "at least 1"},
		{file: "log: {level: loud}", want: "log.level: must be one of"},
		{file: `redis: {prefix: "{rg}"}`, want: "redis.prefix"},
		{file: `redis: {prefix: "rg*"}`, want: "redis.prefix"},
		{file: "redis: localhost", want: "line 1: redis.address: must be host:port"},
		{file: "redis: hunter2@localhost:1", want: "must be host:port"},
		{file: "redis: redis://u:hunter2/x@localhost", want: "percent-encode"},
		{file: "redis: redis://u:1#hunter2@localhost", want: "percent-encode"},
		{file: "redis: {address: localhost:1, ca_file: r.yaml}", want: "rediss://"},
		{file: "redis: {address: 'rediss://localhost', key_file: hunter2}", want: "readable PEM file: no such file"},
		{file: "redis:\n  password: *hunter2", want: "put it in quotes"},
		{file: "redis:\n  password: !hunter2", want: "put it in quotes"},
		{file: "redis: {password:hunter2}", want: `put a space after "password:"`},
		{file: "redis: {password: x,hunter2}", want: "unknown setting at column 21"},
		{file: "keys: [hunter2]", want: "keys[0]: must hold settings"},
		{file: "keys: [{key: hunter2}]", want: "keys[0].role: must be one of"},
		{file: "keys: [{role: read}]", want: "needs either key, or key_env"},
		{file: "keys: [{key_env: hunter2, role: read}]", want: "is not set"},
		{file: "keys: [{key: hunter2, role: read, boards: []}]", want: "keys[0].boards: is empty"},
		{file: "keys: [{key: hunter2, role: read, boards: ['[']}]", want: "or a pattern"},
		{file: "keys: [{key: hunter2, role: write, regions: ['*']}]", want: "keys[0].regions"},
		{file: "keys: [{key: hunter2, role: read, rate: NaN}]", want: "keys[0].rate"},
		{file: "keys: [{key: hunter2, role: read}]", env: variables{"RANKGATE_ADMIN_KEY": secret}, want: `the same key as "key-1"`},
		{file: `cors_origins: ["*"]`, want: "any web page"},
		{file: "cors_origins: [game.example]", want: "must be an origin"},
		{file: "webhook: {url: 'http://localhost/hunter2'}", want: "needs webhook.secret"},
		{file: "webhook: {url: hunter2, secret: whsec_AAAA}", want: "http:// or https://"},
		{env: variables{"RANKGATE_WEBHOOK_SECRET": secret}, want: "RANKGATE_WEBHOOK_SECRET: webhook.secret: must be"},
		{env: variables{"RANKGATE_ADMIN_KEY": secret + "\n"}, want: "line break"},
		{env: variables{"RANKGATE_CACHE_TTL": "soon"}, want: `RANKGATE_CACHE_TTL: cache.ttl: "soon"`},
		{env: variables{"RANKGATE_KEYS": secret}, want: "only in the config file"},
		{flags: Flags{Listen: ":8080"}, want: "--listen: listen: \":8080\" is open to other machines, but there is no access key; set RANKGATE_ADMIN_KEY"},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, err := load(t, c.file, c.env, c.flags)
			if message := fmt.Sprint(err); !strings.Contains(message, c.want) || strings.Contains(message, secret) {
				t.Errorf("got %s", message)
			}
		})
	}
}

func TestExampleFromVariable(t *testing.T) {
	cfg, err := Load("", variables{"RANKGATE_CONFIG": "../examples/rankgate.yaml"}.get, Flags{})
	if err != nil || len(cfg.Boards) != 3 {
		t.Fatalf("got %d boards, %v", len(cfg.Boards), err)
	}
}

func TestDocsCoverEverySetting(t *testing.T) {
	page, err := os.ReadFile("../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	var visit func(reflect.Type, string)
	visit = func(section reflect.Type, sectionPath string) {
		for field := range section.Fields() {
			if path := join(sectionPath, nameOf(field)); field.Type.Kind() == reflect.Struct {
				visit(field.Type, path)
			} else if !strings.Contains(string(page), "| `"+path+"` |") {
				t.Errorf("%s is not documented", path)
			}
		}
	}
	visit(reflect.TypeFor[Config](), "")
	for _, example := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1) {
		if _, err := load(t, string(example[1]), variables{"EU_SERVERS_KEY": "k"}, Flags{}); err != nil {
			t.Error(err)
		}
	}
}

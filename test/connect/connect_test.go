// Package connect tests the ways a gateway reaches Redis, and what it says when it cannot.
package connect

import (
	"bufio"
	"context"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/gateway"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/shard/local"
	"github.com/rankgate/rankgate/test/rig"
)

// password needs percent-encoding in a URL.
const password = "p@ss/w0rd"

func TestMain(m *testing.M) { rig.Main(m) }

// play takes a board through its life on a gateway with the given variables.
func play(t *testing.T, variables map[string]string) {
	t.Helper()
	cfg, err := config.Load("", func(name string) string { return variables[name] }, config.Flags{Listen: "127.0.0.1:0"})
	must(t, err)
	c, err := client.New(rig.Start(t, cfg, gateway.Options{}).URL, "")
	must(t, err)
	defer c.Close()

	ctx := t.Context()
	_, err = c.PutBoard(ctx, "cup", spec.Definition{Regions: []string{"eu", "na"}, Periods: []spec.Calendar{{Name: "round", Manual: true}}})
	must(t, err)
	for _, score := range []api.Score{
		{Player: "ada", Region: "eu", Score: "10"}, {Player: "bo", Region: "na", Score: "30"},
		{Player: "cheat", Region: "na", Score: "99"}, {Player: "cy", Region: "eu", Score: "20"},
	} {
		_, err := c.Submit(ctx, "cup", score)
		must(t, err)
	}
	must(t, c.Ban(ctx, "cup", "cheat"))
	var order []string
	for entry, err := range c.Entries(ctx, "cup", client.TopQuery{Fresh: true}) {
		must(t, err)
		order = append(order, entry.Player)
	}
	if want := []string{"bo", "cy", "ada"}; !slices.Equal(order, want) {
		t.Errorf("the top is %v, want %v", order, want)
	}
	if ada, err := c.Player(ctx, "cup", "ada", client.View{}); err != nil || ada.Rank != 3 || ada.RegionRank != 2 {
		t.Errorf("ada stands at %+v, %v", ada, err)
	}
	_, err = c.Doctor(ctx, "cup")
	must(t, err)
	_, err = c.ClosePeriod(ctx, "cup", "round")
	must(t, err)
	must(t, c.Erase(ctx, "ada"))
	must(t, c.DeleteBoard(ctx, "cup"))
}

func TestSingleServer(t *testing.T) {
	t.Parallel()
	play(t, map[string]string{"RANKGATE_REDIS": startRedis(t, "")})
}

func TestPasswordInURL(t *testing.T) {
	t.Parallel()
	play(t, map[string]string{"RANKGATE_REDIS": "redis://:" + url.QueryEscape(password) + "@" + startRedis(t, "requirepass "+password)})
}

func TestTLS(t *testing.T) {
	t.Parallel()
	addr, cert, key := startTLSRedis(t)
	play(t, map[string]string{
		"RANKGATE_REDIS":         "rediss://" + addr,
		"RANKGATE_REDIS_CA_FILE": cert, "RANKGATE_REDIS_CERT_FILE": cert, "RANKGATE_REDIS_KEY_FILE": key,
	})
}

func TestDocumentedACLUserOnACluster(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/deployment.md")
	must(t, err)
	var setUser []any
	for word := range strings.FieldsSeq(regexp.MustCompile(`(?m)^ACL SETUSER .*`).FindString(string(page))) {
		setUser = append(setUser, strings.ReplaceAll(word, "PASSWORD", password))
	}
	cluster, err := local.Start(t.Context(), local.Options{Dir: t.TempDir()})
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Stop()) })
	var nodes []*redis.Client
	for _, addr := range cluster.Addrs() {
		node := redis.NewClient(&redis.Options{Addr: addr, Password: cluster.Password()})
		defer node.Close()
		must(t, node.Do(t.Context(), setUser...).Err())
		nodes = append(nodes, node)
	}

	play(t, map[string]string{"RANKGATE_REDIS": cluster.Addrs()[5], "RANKGATE_REDIS_USERNAME": "rankgate", "RANKGATE_REDIS_PASSWORD": password})
	for _, node := range nodes {
		denials, err := node.ACLLog(t.Context(), 10).Result()
		must(t, err)
		for _, denial := range denials {
			t.Errorf("the documented user was denied the %s %s", denial.Reason, denial.Object)
		}
	}
}

func TestServeSaysWhatToDo(t *testing.T) {
	t.Parallel()
	binary, guarded := rig.Binary(t), startRedis(t, "requirepass "+password)
	secure, _, _ := startTLSRedis(t)
	absent, busy := freeAddress(t), listen(t).Addr().String()
	for name, c := range map[string]struct {
		args []string
		want []string
		// exits is false where the gateway should wait for Redis to appear.
		exits bool
	}{
		"unreachable Redis":     {[]string{"--redis", absent}, []string{absent, "check that it is running", "--redis"}, false},
		"TLS without rediss":    {[]string{"--redis", secure}, []string{secure, "rediss://"}, false},
		"no password":           {[]string{"--redis", guarded}, []string{guarded, "RANKGATE_REDIS_PASSWORD"}, true},
		"wrong password":        {[]string{"--redis", "redis://:hunter2@" + guarded}, []string{guarded, "RANKGATE_REDIS_PASSWORD"}, true},
		"untrusted certificate": {[]string{"--redis", "rediss://" + secure}, []string{"redis.ca_file"}, true},
		"busy port":             {[]string{"--listen", busy}, []string{busy, "--listen"}, true},
		"no redis-server":       {nil, []string{"redis-server", "install", "--redis"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
			defer cancel()
			cmd := exec.CommandContext(ctx, binary, append([]string{"serve", "--listen", "127.0.0.1:0"}, c.args...)...)
			cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH=" + t.TempDir()}
			stderr, err := cmd.StderrPipe()
			must(t, err)
			must(t, cmd.Start())
			said := ""
			lacks := func(part string) bool { return !strings.Contains(said, part) }
			for lines := bufio.NewScanner(stderr); lines.Scan(); {
				if said += lines.Text() + "\n"; !c.exits && !slices.ContainsFunc(c.want, lacks) {
					cancel()
				}
			}
			_ = cmd.Wait()
			if slices.ContainsFunc(c.want, lacks) || !lacks("hunter2") {
				t.Errorf("want %q and no password in:\n%s", c.want, said)
			}
			if code := cmd.ProcessState.ExitCode(); (code > 0) != c.exits {
				t.Errorf("exit code %d after:\n%s", code, said)
			}
		})
	}
}

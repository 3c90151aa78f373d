package guards

import (
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func readFile(path string) string { return string(must(os.ReadFile("../../" + path))) }

func TestAlertRulesPassTheirTests(t *testing.T) {
	for _, args := range [][]string{{"check", "rules", "../../deploy/alerts.yml"}, {"test", "rules", "../../deploy/alerts_test.yml"}} {
		if output, err := exec.CommandContext(t.Context(), "promtool", args...).CombinedOutput(); err != nil {
			t.Errorf("promtool %s: %v\n%s", args, err, output)
		}
	}
	cases, manual := readFile("deploy/alerts_test.yml"), readFile("docs/monitoring.md")
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(readFile("deploy/alerts.yml"), -1) {
		if !strings.Contains(cases, "alertname: "+alert[1]+"\n") || !strings.Contains(manual, "`"+alert[1]+"`") {
			t.Errorf("%s lacks a test or a line in the manual", alert[1])
		}
	}
}

func TestMetricsAreThoseThatAlertsAndTheManualName(t *testing.T) {
	c, _ := start(t)
	exposed, manual := c.ok("GET /metrics", "").body, readFile("docs/monitoring.md")
	for _, name := range regexp.MustCompile(`\brankgate_[a-z_]+(\{code="\w+")?`).FindAllString(readFile("deploy/alerts.yml"), -1) {
		if !regexp.MustCompile(`\n` + regexp.QuoteMeta(name) + `[ {}]`).MatchString(exposed) {
			t.Errorf("an alert names %s, which a new gateway does not expose", name)
		}
	}
	for _, name := range regexp.MustCompile(`# TYPE rankgate_(\w+)`).FindAllStringSubmatch(exposed, -1) {
		if !strings.Contains(manual, "`"+name[1]+"`") {
			t.Errorf("the manual leaves out %s", name[1])
		}
	}
	lint := exec.CommandContext(t.Context(), "promtool", "check", "metrics")
	lint.Stdin = strings.NewReader(exposed)
	if output, err := lint.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestMetricsCountWithBoundedLabels(t *testing.T) {
	c, _ := start(t)
	var series []int
	for round := range 10 {
		word := "chosen" + strconv.Itoa(round)
		b := "/v1/boards/" + word
		c.ok("PUT "+b, `{"regions":["`+word+`"]}`)
		c.ok("POST "+b+"/scores", `{"player":"`+word+`","score":1}`)
		for _, line := range []string{"GET " + b + "/top", "GET " + b + "/players/" + word, "GET " + b + "/top?" + word, "GET /" + word, word + " " + b} {
			c.send(line, "")
			c.as(word).send(line, "")
		}
		exposed := c.ok("GET /metrics", "").body
		if series = append(series, strings.Count(exposed, "\nrankgate_")); strings.Contains(exposed, "chosen") || series[round] > series[0] {
			t.Fatalf("callers' words reach the labels; series by round: %d", series)
		}
	}
	for name, want := range map[string]float64{
		`rankgate_request_duration_seconds_count{route="POST /v1/boards/:board/scores"}`: 10,
		`rankgate_errors_total{code="unauthorized"}`:                                     30,
		"rankgate_commit_batch_size_sum":                                                 10,
		"rankgate_cache_misses_total":                                                    10,
		"rankgate_unreplicated_shards":                                                   0,
		"rankgate_redis_aof_enabled":                                                     6,
	} {
		eventually(t, name+" is right", func() bool { return c.metric(name) == want })
	}
}

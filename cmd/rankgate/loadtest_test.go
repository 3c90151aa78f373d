package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rankgate/rankgate/cmd/internal/load/trial"
	"github.com/rankgate/rankgate/gateway"
	"github.com/rankgate/rankgate/test/rig"
)

func TestLoadtest(t *testing.T) {
	url := rig.Start(t, rig.Config(t), gateway.Options{}).URL
	loadtest := func(flags string) (code int, stdout, stderr string) {
		var out, errs strings.Builder
		args := strings.Fields("loadtest --players 200 --connections 4 --duration 200ms --warmup 0 --url " + url + " --key " + rig.AdminKey + " " + flags)
		return execute(t.Context(), args, strings.NewReader(""), &out, &errs), out.String(), errs.String()
	}

	page := filepath.Join(t.TempDir(), "report.html")
	code, stdout, stderr := loadtest("--scenario game-day --rate 500 --json --html " + page)
	var report trial.Report
	if err := json.Unmarshal([]byte(stdout), &report); err != nil || code != exitOK || !report.Passed || report.Scenarios[0].Requests != 100 {
		t.Errorf("exit %d, %v\n%s%s", code, err, stdout, stderr)
	}
	if html, err := os.ReadFile(page); !strings.Contains(string(html), "Board verified") {
		t.Errorf("the page does not give the verdict (%v)", err)
	}

	for _, c := range []struct {
		flags string
		code  int
		want  string
	}{
		{"--scenario top", exitOK, "200 entries hold exactly the 0 acknowledged"},
		{"--scenario top --max-p99 1us", exitCheck, "over --max-p99"},
		{"--scenario top --rate 100 --min-rate 200", exitCheck, "under --min-rate"},
		{"--key wrong", exitDenied, "key"},
		{"--scenario nope", exitUsage, "season-end"},
		{"--url nowhere", exitUsage, "not a URL"},
		{"--players 0", exitUsage, "--players"},
		{"--region-skew 90", exitUsage, "--region-skew"},
		{"--rate NaN", exitUsage, "--rate"},
		{"--html " + filepath.Join(page, "x.html"), exitUsage, "no directory"},
	} {
		if code, stdout, stderr := loadtest(c.flags); code != c.code || !strings.Contains(stdout+stderr, c.want) {
			t.Errorf("%s: exit %d, want %d and %q\n%s%s", c.flags, code, c.code, c.want, stdout, stderr)
		}
	}
}

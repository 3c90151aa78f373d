package main

import (
	"io"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	serveIfAsked()
	os.Exit(m.Run())
}

// It asserts that every row is measured without a failed request, and nothing of speed.
func TestCoreSuite(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), strings.Fields("-players 2000 -runs 1 -duration 100ms -connections 8"), &out, io.Discard); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	if rows := regexp.MustCompile(`(?m)^core .*(met|MISSED)$`).FindAllString(out.String(), -1); len(rows) != len(suites[0].rows) {
		t.Errorf("%d rows have a verdict:\n%s", len(rows), &out)
	}
}

func TestAFailedRequestFailsItsRow(t *testing.T) {
	var out strings.Builder
	s := stage{bench: &bench{out: &out}}
	s.add(row{target: "≥ 1 ×", met: true}, &measurement{kind: gateway, failures: map[string]int64{"503 unavailable": 2}})
	if err := s.printTargets(); err == nil || !strings.Contains(out.String(), "FAILED: 2 × gateway 503 unavailable") {
		t.Errorf("%v\n%s", err, &out)
	}
}

func TestBadFlags(t *testing.T) {
	for _, args := range []string{"-suite nope", "-only idle", "-runs 0", "-players 5", "core"} {
		if err := run(t.Context(), strings.Fields(args), io.Discard, io.Discard); err == nil || !strings.Contains(err.Error(), strings.Fields(args)[0]) {
			t.Errorf("%s: %v", args, err)
		}
	}
}

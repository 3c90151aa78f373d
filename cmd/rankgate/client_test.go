package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rankgate/rankgate/gateway"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// prompt runs client commands against a gateway of its own.
type prompt struct {
	*testing.T
	stdin string
}

func newPrompt(t *testing.T) *prompt {
	t.Setenv("RANKGATE_URL", rig.Start(t, rig.Config(t), gateway.Options{}).URL)
	t.Setenv("RANKGATE_KEY", rig.AdminKey)
	return &prompt{T: t}
}

// exits runs a line of words followed by further arguments, and returns all that it printed.
func (s *prompt) exits(want int, line string, more ...string) string {
	s.Helper()
	var output strings.Builder
	if got := execute(s.Context(), append(strings.Fields(line), more...), strings.NewReader(s.stdin), &output, &output); got != want {
		s.Fatalf("%s %q: exit code %d, want %d\n%s", line, more, got, want, &output)
	}
	return output.String()
}

func (s *prompt) ok(line string, more ...string) string {
	s.Helper()
	return s.exits(exitOK, line, more...)
}

func (s *prompt) shows(line, pattern string) {
	s.Helper()
	if output := s.ok(line); !regexp.MustCompile(`(?s)` + pattern).MatchString(output) {
		s.Errorf("%s: want %q in\n%s", line, pattern, output)
	}
}

func decoded[T any](s *prompt, line string, more ...string) (answer T) {
	s.Helper()
	if err := json.Unmarshal([]byte(s.ok(line, append(more, "--json")...)), &answer); err != nil {
		s.Fatal(err)
	}
	return answer
}

func TestBoardUpdateChangesOnlyTheFlagsGiven(t *testing.T) {
	s := newPrompt(t)
	want := decoded[api.Board](s, `board create b --regions eu,na --order asc --op incr --ties shared --decimals 2 --subscores desc
		--min-score -5 --max-score 9.5 --timezone Europe/Berlin --grace 0s --keep 0 --max-size 10 --inactive-after 30d --partitions 2
		--reward-top 3 --reward-pool 90 --reward-tier 1={"gold":true} --reward-tier 3="medal"
		--periods all,daily --periods season=manual --periods cup=2090-01-01T00:00:00Z/2090-02-01T00:00:00Z --periods`, "twice=0 6,18 * * *")
	if len(want.Periods) != 5 || want.Periods[4].Cron != "0 6,18 * * *" || len(want.Rewards.Tiers) != 2 || *want.Keep != 0 || *want.Grace != 0 {
		t.Fatalf("created %+v", want)
	}
	s.exits(exitConflict, "board create b")
	s.exits(exitConflict, "board update b --order desc")

	want.Regions, want.MaxScore, want.Rewards.Pool = []string{"eu", "na", "sa"}, "", 100
	if diff := cmp.Diff(want, decoded[api.Board](s, "board update b --regions eu,na,sa --reward-pool 100 --max-score=")); diff != "" {
		t.Error(diff)
	}
	s.stdin = s.ok("board show b --json")
	if diff := cmp.Diff(want.Definition, decoded[api.Board](s, "board create twin --file -").Definition); diff != "" {
		t.Error(diff)
	}
	if got := decoded[api.Board](s, "board update b --reward-top= --reward-pool= --reward-tier=").Rewards; got != nil {
		t.Errorf("the rewards stayed: %+v", got)
	}
	s.stdin = `{"oder":"asc"}`
	s.exits(exitUsage, "board create typo --file -")
	s.shows("board list", `\nb +asc +incr +shared +all,daily,season,cup,twice +eu,na,sa\ntwin `)
	s.shows("__complete top t", `^twin\n`)
}

func TestScoresRanksAndModeration(t *testing.T) {
	s := newPrompt(t)
	s.ok("board create b --regions eu,na")
	s.ok("submit b ada 30 --region eu")
	s.ok("submit b bo 20 --region na")
	s.shows("submit b cy --region eu --id m1 -- -5", `all +cy +eu +-5 +3 +2 +changed`)
	s.shows("submit b cy --region eu --id m1 -- -5", `duplicate`)

	s.shows("top b --fresh", `1  ada .*2  bo .*3  cy .*3 of 3 players`)
	s.shows("top b --fresh --region eu --offset 1", `2  cy .*1 of 2 players`)
	s.shows("rank b cy", `rank +3 of 3 .*region +eu, 2 of 2`)
	s.shows("rank b bo --around 1", `1  ada .*> +2  bo .*3  cy `)
	s.shows("rank b cy zed ada", `1  ada .*3  cy .*"zed" is not listed`)
	s.shows("rank b --score 25", `rank 2;`)
	s.shows("stats b --fresh", `eu +2 +66.7%.*█`)

	s.ok("ban add b ada")
	s.exits(exitDenied, "submit b ada 99 --region eu")
	s.shows("ban list b", `^ada\n1 player banned`)
	s.shows("rank b bo", `rank +1 of 2`)
	s.shows("ban show b ada", `"ada" is banned`)
	s.shows("ban show b bo", `"bo" is not banned`)
	s.ok("ban lift b ada")
	s.shows("ban show b ada --json", `"banned":false`)
	s.ok("remove b bo")
	s.exits(exitNotFound, "remove b bo")
	s.exits(exitUsage, "erase cy")
	s.shows("rank b cy", `rank +2 of 2`)
	s.ok("erase cy --yes")
	s.exits(exitNotFound, "rank b cy")

	s.ok("board create sum --regions eu,na")
	s.ok("combine sum b b,weight=2")
	s.exits(exitUsage, "combine sum b")
	s.shows("rank sum ada", `score +90\n`)
}

func TestSeasonIsClosedAndShowsItsWinners(t *testing.T) {
	s := newPrompt(t)
	s.ok("board create b --periods season=manual --grace 0s --reward-top 2 --reward-pool 101")
	s.ok("submit b ada 2")
	s.ok("submit b bo 1")
	s.exits(exitUsage, "period close b season")
	s.shows("period close b season --yes", `period +season.1\n`)
	for deadline := time.Now().Add(30 * time.Second); decoded[api.Period](s, "period show b season.1").State != api.Settled; {
		if time.Sleep(50 * time.Millisecond); time.Now().After(deadline) {
			t.Fatal("the period was not settled")
		}
	}
	s.shows("period show b season.1", `1  ada +default +2 +51\n +2  bo +default +1 +50\n`)
	s.shows("period list b", `season.2 +season +open .*season.1 +season +settled`)
	s.shows("top b --ago 1", `ada`)
}

func TestExitCodes(t *testing.T) {
	s := newPrompt(t)
	for _, line := range []string{"tpo", "board lst", "top", "top a b", "top a --limt 3", "top a --url nowhere", "submit a b -5", "rank a", "import a absent.csv"} {
		s.exits(exitUsage, line)
	}
	s.exits(exitNotFound, "top absent")
	s.exits(exitDenied, "board list --key wrong")
	gone := httptest.NewServer(nil)
	gone.Close()
	s.exits(exitUnavailable, "board list --url", gone.URL)
	if strings.Contains(s.ok("top --help"), rig.AdminKey) {
		t.Error("help shows the key")
	}
	s.shows("--version", `^rankgate \S+\n$`)
}

func TestDoctorFailsOnlyOnAProblem(t *testing.T) {
	s := newPrompt(t)
	s.ok("board create b")
	s.shows("doctor --verify b", `0 problems`)
	sick := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(api.Report{Findings: []api.Finding{{Level: api.LevelProblem, Advice: "set noeviction"}}})
	}))
	defer sick.Close()
	if output := s.exits(exitCheck, "doctor --url", sick.URL); !strings.Contains(output, "set noeviction") {
		t.Errorf("no advice in\n%s", output)
	}
}

func TestUsersTextCannotSteerTheTerminal(t *testing.T) {
	const player, metadata = "a\u202eb", "\"\u009b2J\u007f\""
	s := newPrompt(t)
	s.ok("board create b")
	s.stdin = "player,score,\x1b[2J\n\x1b]0;x\x07,1\nada,\x1b[1m\n"
	output := s.ok("submit b", player, "1", "--metadata", metadata) + s.ok("top b --fresh") + s.ok("top b --fresh --json") + s.ok("rank b", player) +
		s.exits(exitUsage, "import b -") + s.exits(exitUsage, "import b", "\x1b[2J") + s.exits(exitUsage, "top b", "--\x1b[2J")
	if strings.ContainsAny(output, "\x1b\x07\u202e\u009b\u007f") {
		t.Errorf("printed %q", output)
	}
	if got := decoded[api.Standing](s, "rank b", player); got.Player != player {
		t.Errorf("JSON names %q", got.Player)
	}
}

func TestWatchPrintsEachChangeUntilInterrupted(t *testing.T) {
	s := newPrompt(t)
	s.ok("board create b")
	ctx, interrupt := context.WithTimeout(t.Context(), 30*time.Second)
	defer interrupt()
	output, writer := io.Pipe()
	code := make(chan int, 1)
	go func() {
		code <- execute(ctx, strings.Fields("top b --watch --json"), nil, writer, writer)
		_ = writer.Close()
	}()
	seen := false
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if seen = strings.Contains(lines.Text(), "ada"); seen {
			interrupt()
		} else {
			s.ok("submit b ada 1")
		}
	}
	if got := <-code; got != exitOK || !seen {
		t.Errorf("exit code %d, change seen: %t", got, seen)
	}
}

func TestImportAndExportFiles(t *testing.T) {
	s, dir := newPrompt(t), t.TempDir()
	s.ok("board create b --regions eu,na --subscores desc --decimals 1")
	s.stdin = "Name;Pts;Goals;Club\nVale, Ada;2,5;3;x\n=bo;;1;y\n"
	const load = "import b - --region eu --player-column name --score-column pts --subscore-columns goals --journal-dir"
	if output := s.exits(exitUsage, load, dir); !strings.Contains(output, "line 3: score") || !strings.Contains(output, "Club") {
		t.Errorf("printed\n%s", output)
	}
	s.ok(load, dir, "--skip-bad")

	want := s.ok("export b")
	for _, name := range []string{"b.csv", "b.jsonl"} {
		s.ok("export b -o", filepath.Join(dir, name))
		s.ok("board create --regions eu,na --subscores desc --decimals 1", name)
		s.ok("import", name, filepath.Join(dir, name), "--journal-dir", dir)
		if got := s.ok("export", name); got != want || !strings.Contains(got, `1,"Vale, Ada",eu,2.5,3.0,`) {
			t.Errorf("through %s:\n%swant\n%s", name, got, want)
		}
	}
}

func TestBrokenExportLeavesTheEarlierFileAlone(t *testing.T) {
	s, dir := &prompt{T: t}, t.TempDir()
	broken := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set(api.TotalHeader, "2")
		_, _ = io.WriteString(w, "rank,player\n1,ada\n")
	}))
	defer broken.Close()
	path := filepath.Join(dir, "b.csv")
	if err := os.WriteFile(path, []byte("earlier"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.exits(exitUnavailable, "export b --url", broken.URL, "-o", path)
	s.exits(exitUnavailable, "export b --url", broken.URL)
	content, readErr := os.ReadFile(path)
	files, listErr := os.ReadDir(dir)
	if err := errors.Join(readErr, listErr); err != nil || string(content) != "earlier" || len(files) != 1 {
		t.Errorf("the file holds %q among %v: %v", content, files, err)
	}
}

func TestTheManualsCommandsRun(t *testing.T) {
	newPrompt(t)
	page, err := os.ReadFile("../../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	script := strings.Join(regexp.MustCompile(`(?m)^rankgate .*$`).FindAllString(string(page), -1), "\n")
	shell := exec.CommandContext(t.Context(), "sh", "-exc", `rankgate() { "$0" "$@"; }`+"\n"+script, rig.Binary(t))
	if output, err := shell.CombinedOutput(); err != nil || script == "" {
		t.Errorf("%v\n%s", err, output)
	}
}

package importer_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/cmd/internal/importer"
	"github.com/rankgate/rankgate/gateway"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var tieRules = []spec.Ties{spec.First, spec.Last, spec.Shared}

// site is a gateway whose clock can be moved on, with a journal directory beside it.
type site struct {
	*testing.T
	*client.Client
	url, journals string
	ahead         atomic.Int64
	boards        int
}

func newSite(t *testing.T) *site {
	s := &site{T: t, journals: t.TempDir()}
	s.url = rig.Start(t, rig.Config(t), gateway.Options{Now: func() time.Time { return time.Now().Add(time.Duration(s.ahead.Load())) }}).URL
	s.Client = must(client.New(s.url, rig.AdminKey))
	return s
}

func (s *site) board(definition spec.Definition) string {
	s.boards++
	return must(s.PutBoard(s.Context(), fmt.Sprint("b", s.boards), definition)).Name
}

func (s *site) load(board, text string, options importer.Options) (importer.Result, error) {
	return s.loadThrough(s.Context(), s.Client, board, text, options)
}

func (s *site) loadThrough(ctx context.Context, c *client.Client, board, text string, options importer.Options) (importer.Result, error) {
	options.Journals = s.journals
	return importer.Run(ctx, c, board, importer.File("scores", strings.NewReader(text)), options)
}

func (s *site) entries(board, period string) (entries []api.Entry) {
	for entry, err := range s.Entries(s.Context(), board, client.TopQuery{View: client.View{Period: period}, Fresh: true}) {
		entries = append(entries, must(entry, err))
	}
	return entries
}

// standings lists a board as "ada=10 bo=5".
func (s *site) standings(board, period string) string {
	var list []string
	for _, entry := range s.entries(board, period) {
		list = append(list, entry.Player+"="+string(entry.Score))
	}
	return strings.Join(list, " ")
}

func (s *site) want(board, standings string) {
	s.Helper()
	if got := s.standings(board, ""); got != standings {
		s.Errorf("the board holds %.300q, want %.300q", got, standings)
	}
}

func TestOneBadRowAppliesNothingUnlessSkipped(t *testing.T) {
	s := newSite(t)
	board := s.board(spec.Definition{Regions: []string{"eu", "na"}, Order: spec.Asc, MaxScore: "100"})
	if err := s.Ban(t.Context(), board, "mal"); err != nil {
		t.Fatal(err)
	}
	const file = "player,region,score\nada,eu,5\n\nbo,eu,\ncy,mars,1\ndi,na,101\nmal,eu,1\ned,na,1.5\nflo,NA,7\n"
	result, err := s.load(board, file, importer.Options{})
	if !errors.Is(err, fault.InvalidRequest) || result.Bad != 5 {
		t.Fatalf("got %+v, %v", result, err)
	}
	for i, cause := range []string{"not zero", "mars", "max_score", "banned", "decimals"} {
		if got := result.Problems[i]; got.Line != i+4 || !strings.Contains(got.Message, cause) {
			t.Errorf("got %+v, want line %d and %q", got, i+4, cause)
		}
	}
	must(s.load(board, file, importer.Options{SkipBad: true, DryRun: true}))
	s.want(board, "")

	skipped := 0
	result = must(s.load(board, file, importer.Options{SkipBad: true, Skipped: func(importer.Problem) { skipped++ }}))
	if s.want(board, "ada=5 flo=7"); result.Applied != 2 || skipped != 5 {
		t.Errorf("got %+v with %d skipped", result, skipped)
	}
	if _, err := s.load(board, "player,region,score\nbo,eu,\ncy,mars,1\n", importer.Options{SkipBad: true}); !errors.Is(err, fault.InvalidRequest) {
		t.Errorf("with no good row: got %v", err)
	}
}

func TestSetsByDefaultAndTakesOtherOperators(t *testing.T) {
	s := newSite(t)
	for op, want := range map[spec.Op]string{"": "ada=7", spec.Best: "ada=50", spec.Incr: "ada=66", spec.Once: "ada=50"} {
		board := s.board(spec.Definition{})
		must(s.Submit(t.Context(), board, api.Score{Player: "ada", Score: "50"}))
		must(s.load(board, "player,score\nada,9\nada,7\n", importer.Options{Op: op}))
		s.want(board, want)
	}
}

func TestTiesKeepFileOrder(t *testing.T) {
	s := newSite(t)
	for _, ties := range tieRules {
		for _, at := range []string{"", "2020-01-01T00:00:00Z"} {
			file, want := "player,score,at\n", []string{}
			for _, n := range rand.New(rand.NewPCG(1, 2)).Perm(3500) {
				file += fmt.Sprintf("p%d,7,%s\n", n, at)
				want = append(want, fmt.Sprintf("p%d=7", n))
			}
			board := s.board(spec.Definition{Ties: ties})
			must(s.load(board, file, importer.Options{}))
			s.want(board, strings.Join(want, " "))
		}
	}
}

func TestSecondRunChangesNothingThoughAPlayerRepeats(t *testing.T) {
	s := newSite(t)
	for _, ties := range tieRules {
		board := s.board(spec.Definition{Ties: ties})
		for _, changed := range []int{2, 0} {
			result := must(s.load(board, "player,score\nzed,10\nzed,20\nbo,20\n", importer.Options{}))
			if s.want(board, "zed=20 bo=20"); result.Changed != changed || result.Superseded != 1 {
				t.Errorf("%s: got %+v", ties, result)
			}
		}
	}
}

func TestRowsGoToThePeriodsOfTheirTime(t *testing.T) {
	s := newSite(t)
	for _, ties := range tieRules {
		board := s.board(spec.Definition{Ties: ties, Periods: []spec.Calendar{{Name: spec.All}, {Name: spec.Monthly}}})
		notes := must(s.load(board, "player,score,at\nada,1,\nada,2,2020-01-01T00:00:00Z\n", importer.Options{})).Notes
		if len(notes) != 2 || !strings.Contains(notes[0], `"monthly", where their period is closed: 1 of the rows`) || !strings.Contains(notes[1], "--calendar") {
			t.Errorf("%s: the notes are %q", ties, notes)
		}
		if s.want(board, "ada=2"); s.standings(board, spec.Monthly) != "ada=1" {
			t.Errorf("%s: the month holds %q", ties, s.standings(board, spec.Monthly))
		}
	}

	for _, calendar := range []spec.Calendar{{Name: spec.Monthly}, {Name: "season", Manual: true}} {
		board := s.board(spec.Definition{Periods: []spec.Calendar{calendar}, Grace: new(spec.Duration)})
		then := must(s.Submit(t.Context(), board, api.Score{Player: "ada", Score: "1"})).AchievedAt
		must(s.ClosePeriod(t.Context(), board, calendar.Name))
		file := "player,score,at\nbo,1," + then.Format(time.RFC3339Nano)
		if result, err := s.load(board, file, importer.Options{DryRun: true}); err == nil || !strings.Contains(result.Problems[0].Message, "no period") {
			t.Errorf("%s: got %+v, %v", calendar.Name, result, err)
		}
		if _, err := s.load(board, file, importer.Options{Columns: importer.Columns{Ignore: []string{"at"}}}); (err == nil) != calendar.Manual {
			t.Errorf("%s without the times: got %v", calendar.Name, err)
		}
	}
}

func TestExportThenImportGivesTheSameBoard(t *testing.T) {
	s := newSite(t)
	players := []string{
		"Vale, Ada", `the "ace"`, "=1+1", "+1", "-1", "@x", "'=x", "''", "'", " =x", " lead", "trail ", " ", "007",
		"a;b", "名前", "\ufeffmark", "lost\ufffd", "player", `="007"`, "76561198000000001", "7.66E+16", "#N/A",
	}
	for i := range 1200 {
		players = append(players, fmt.Sprint("p", i))
	}
	for _, ties := range tieRules {
		definition := spec.Definition{Regions: []string{"eu", "na"}, Ties: ties, Decimals: 3, Subscores: []spec.Order{spec.Asc}}
		original, random := s.board(definition), rand.New(rand.NewPCG(3, 4))
		var scores []api.Score
		for _, i := range random.Perm(len(players)) {
			scores = append(scores, api.Score{
				Player: players[i], Region: definition.Regions[i%2],
				Score:     []spec.Number{"1.234", "-5", "9223372036854775.807"}[random.IntN(3)],
				Subscores: []spec.Number{spec.Int(random.Int64N(2))},
				At:        []time.Time{{}, time.Unix(1e9, 0), time.Unix(1e9, 1000)}[random.IntN(3)],
				Metadata:  []json.RawMessage{nil, []byte(`{"b":"x,\"y\"\n","a":1.0}`), []byte(`-1`), []byte(`"=x"`), []byte(`""`)}[random.IntN(5)],
			})
		}
		for _, batch := range [][]api.Score{scores[:700], scores[700:]} {
			must(s.SubmitBatch(t.Context(), original, batch))
		}
		want := s.entries(original, "")
		for _, format := range []client.Format{client.CSV, client.JSONL} {
			export, duplicate := must(s.Export(t.Context(), original, format, client.View{})), s.board(definition)
			result, err := s.load(duplicate, string(must(io.ReadAll(export))), importer.Options{})
			if err = errors.Join(err, export.Close()); err != nil || result.Applied != len(players) || result.Notes != nil {
				t.Fatalf("%s, %s: got %+v, %v", ties, format, result, err)
			}
			if diff := cmp.Diff(want, s.entries(duplicate, "")); diff != "" {
				t.Errorf("%s, %s: %.2000s", ties, format, diff)
			}
		}
	}
}

func TestOnePeriodsStandingsDoNotReplaceTheOthers(t *testing.T) {
	s := newSite(t)
	board := s.board(spec.Definition{Op: spec.Incr, Periods: []spec.Calendar{{Name: "season", Manual: true}, {Name: spec.All}}})
	must(s.load(board, "player,score\nada,100\n", importer.Options{}))
	must(s.ClosePeriod(t.Context(), board, "season"))
	must(s.Submit(t.Context(), board, api.Score{Player: "ada", Score: "1"}))
	want := func(season, all string) {
		t.Helper()
		if s.want(board, season); s.standings(board, spec.All) != all {
			t.Errorf("all-time: got %s, want %s", s.standings(board, spec.All), all)
		}
	}
	const file = "player,score\nada,2\n"
	for _, dry := range []bool{true, false} {
		if _, err := s.load(board, file, importer.Options{DryRun: dry}); !errors.Is(err, fault.InvalidRequest) || !strings.Contains(err.Error(), "--calendar") {
			t.Errorf("got %v", err)
		}
	}
	if _, err := s.load(board, file, importer.Options{Calendar: "weekly"}); !errors.Is(err, fault.PeriodNotFound) {
		t.Errorf("got %v", err)
	}
	want("ada=1", "ada=101")
	must(s.load(board, file, importer.Options{Calendar: "season"}))
	want("ada=2", "ada=101")
	// The same increments are new to each calendar.
	must(s.load(board, file, importer.Options{Calendar: "season", Op: spec.Incr}))
	must(s.load(board, file, importer.Options{Calendar: spec.All, Op: spec.Incr}))
	if _, err := s.load(board, file, importer.Options{Op: spec.Incr}); !errors.Is(err, fault.Conflict) {
		t.Errorf("adding them to both again: got %v", err)
	}
	want("ada=4", "ada=103")
	// The journal of the very first import is for a season that has ended.
	if _, err := s.load(board, "player,score\nada,100\n", importer.Options{}); !errors.Is(err, fault.InvalidRequest) {
		t.Errorf("got %v", err)
	}
	must(s.load(board, file, importer.Options{Op: spec.Set}))
	want("ada=2", "ada=2")
}

func TestCalendarThatTakesNoRowDoesNotStopAnImport(t *testing.T) {
	s := newSite(t)
	later := time.Now().Add(time.Hour)
	board := s.board(spec.Definition{Periods: []spec.Calendar{{Name: spec.All}, {Name: "cup", Start: later, End: later.Add(time.Hour)}}})
	must(s.load(board, "player,score\nada,2\n", importer.Options{}))
	must(s.load(board, "player,score\nbo,1\n", importer.Options{}))
	s.want(board, "ada=2 bo=1")
}

func TestTotalAboveTheRowsIsNamed(t *testing.T) {
	s := newSite(t)
	board := s.board(spec.Definition{})
	if _, err := s.load(board, "player,score\nTotal,3\nada,1\nbo,2\n", importer.Options{}); err == nil || !strings.Contains(err.Error(), `line 2: player: "Total" has the sum`) {
		t.Errorf("got %v", err)
	}
	if _, err := s.load(board, "player,score\nTotal,3\nada,1\nbo,2\nTotal,3\n", importer.Options{SkipBad: true}); err == nil {
		t.Error("a total on both sides was imported")
	}
	if _, err := s.load(board, "player,score\nGrand Total,3\nTotal,3\nada,1\nbo,2\n", importer.Options{}); err == nil {
		t.Error("two totals were imported")
	}
	s.want(board, "")
	must(s.load(board, "player,score\nTotal,4\nada,1\n", importer.Options{}))
	s.want(board, "Total=4 ada=1")
}

package importer_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/cmd/internal/importer"
)

func TestFormsOfTheSameTable(t *testing.T) {
	const plain = "player,region,score\nZoë,eu,1234.5\n007,na,-2\n"
	utf16 := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(plain, ",", "\t")))
	s := newSite(t)
	for name, file := range map[string]string{
		"plain":            plain,
		"BOM and CRLF":     "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"UTF-16 with tabs": utf16,
		"CR alone":         strings.ReplaceAll(plain, "\n", "\r"),
		"no last newline":  strings.TrimSpace(plain),
		"decimal comma":    "sep=;\nplayer;region;score\nZoë;eu;1.234,50\n007;na;-2\n",
		"semicolon, point": "player;region;score\nZoë;eu;1234.5\n007;na;-2\n",
		"grouped":          "player,region,score\nZoë,eu,\"1,234.5\"\n007,na,\u22122\n",
		"grouped by space": "player;region;score\nZoë;eu;1\u00a0234,5\n007;na;-2\n",
		"header case":      "\"Score\",\"PLAYER\",Region,Notes,\n1234.5,Zoë,EU,\"a\nb\",\n-2,007,na\n",
		"title and blanks": "\"Season 3, final\",,\nScore sheet,,\n,,\nplayer,region,score\n\nZoë,eu,1234.5\n,,\n007,na,-2\n \n",
		"padded":           "player , region , score\nZoë , eu , 1234.5\n\"007\", na, -2\n",
		"TSV with quotes":  "player\tregion\tscore\tmetadata\nZoë\teu\t1234.5\t{\"a\":1}\n007\tna\t-2\t\n",
		"JSON Lines":       "\ufeff{\"Player\":\"Zo\\u00eb\",\"region\":\"eu\",\"score\":\"1234.5\",\"x\":[1]}\r\n\n{\"score\":-2e0,\"region\":\"na\",\"player\":\"007\",\"at\":null}",
	} {
		board := s.board(spec.Definition{Regions: []string{"eu", "na"}, Decimals: 1})
		if result, err := s.load(board, file, importer.Options{}); err != nil || s.standings(board, "") != "Zoë=1234.5 007=-2.0" {
			t.Errorf("%s: got %q, %+v, %v", name, s.standings(board, ""), result, err)
		}
	}
}

func TestWhatIsAmbiguousOrDamagedIsNamed(t *testing.T) {
	s := newSite(t)
	board := s.board(spec.Definition{})
	const head = "player,score,at,metadata\n"
	for _, test := range []struct{ file, want string }{
		{head + "7.66E+16,1", "2 player: \"7.66E+16\" is an id that a spreadsheet has shortened"},
		{"title\n\nplayer;score\n7,66E+16;1", "4 player: \"7,66E+16\""},
		{head + "#N/A,1", "spreadsheet's error"},
		{head + "ada,1\nbo,2\nTotal,3", "4 player: \"Total\" has the sum"},
		{head + "ada ,1", "space at one end"},
		{head + "Zo\xeb,1", "not UTF-8"},
		{head + "Zo\ufffd,1", "change of encoding"},
		{head + "ada,1.23457E+11", "may have shortened"},
		{head + "ada,1.000", "may be 1.000 or 1000"},
		{"player;score\nada;1,000", "may be 1000 or 1.000"},
		{"player;score\nada;1,0\nbo;1.0", "3 score: \"1.0\" does not fit"},
		{"player,score\nada,1,5", "3 cells"},
		{"player,score,note\nada,1,234,\nbo,999,", "4 cells"},
		{head + "a\"b,1", "2 a cell that holds a quote"},
		{head + "ada,1,2020-01-02 10:00", "--timezone"},
		{head + "ada,1,01/02/2020", "--time-format dmy or mdy"},
		{head + "ada,1,43832", "bare number"},
		{head + "ada,1,0001-01-01T00:00:00Z", "placeholder"},
		{head + "ada,1,,red", "not valid JSON"},
		{"player,score,subscore1\nada,1,2", "takes 0, not 1"},
		{`{"player":7.66e16,"score":1}`, "1 player: 7.66e16"},
		{`{"player":"ada","score":1,"Score":2}`, "twice"},
		{`{"player":"ada","score":null}`, "not zero"},
		{`{"player":"ada","score":1} {}`, "not one JSON object"},
		{`{"player":"ada","score":1`, "not one JSON object"},
	} {
		if result, err := s.load(board, test.file, importer.Options{}); err == nil || !strings.Contains(fmt.Sprint(result.Problems), test.want) {
			t.Errorf("%q: got %v, %v; want %q", test.file, result.Problems, err, test.want)
		}
	}

	// Skipping cannot help with these.
	for _, test := range []struct{ file, want string }{
		{"name,score\nada,1", `no header names a column "player"`},
		{"player,score,Score\nada,1,2", "mean the same"},
		{"player,score\nada,1\n\"bo,2\ncy,3\n", "line 3: a quote opens"},
		{"player\tscore\tnote\nada\t1\t\"x\nbo\t2\ty\n", "line 2: a quote opens"},
		{"player,score\n\"" + strings.Repeat("x,1\n", 1<<19), "line 2: a quote opens"},
		{"player,score\nada,1," + strings.Repeat(" ", 2<<20), "line 2 is longer"},
		{`[{"player":"ada","score":1}]`, "JSON array"},
		{"PK\x03\x04\x14\x00\x06\x00", "not UTF-8 text"},
	} {
		if _, err := s.load(board, test.file, importer.Options{SkipBad: true}); !errors.Is(err, fault.InvalidRequest) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.60q: got %v, want %q", test.file, err, test.want)
		}
	}
	s.want(board, "")
}

func TestOptionsAndEvidenceSettleAmbiguity(t *testing.T) {
	s := newSite(t)
	for _, test := range []struct {
		decimals   int
		file, want string
		options    importer.Options
	}{
		{0, "player;score\nada;1.000", "ada=1000", importer.Options{Decimal: importer.Comma}},
		{0, "player;score\nada;1.000", "ada=1", importer.Options{Decimal: importer.Point}},
		{0, "player;score\nada;1.000\nbo;2.000.000", "bo=2000000 ada=1000", importer.Options{}},
		{3, "player;score\nada;61,234", "ada=61.234", importer.Options{}},
		{3, "player;score\nada;61.234\nbo;1.5", "ada=61.234 bo=1.500", importer.Options{}},
		{0, "player,score\n7.66E+16,1E+3\n'=x ,1", "7.66E+16=1000 '=x =1", importer.Options{Literal: true}},
		{0, "User ID,score,pts\nada,1,2", "ada=2", importer.Options{Columns: importer.Columns{Player: "user_id", Score: "pts"}}},
		{0, `{"id":76561198000000001,"pts":2}`, "76561198000000001=2", importer.Options{Columns: importer.Columns{Player: "id", Score: "pts"}}},
	} {
		board := s.board(spec.Definition{Decimals: test.decimals})
		must(s.load(board, test.file, test.options))
		s.want(board, test.want)
	}
}

func TestTimes(t *testing.T) {
	s := newSite(t)
	berlin := must(time.LoadLocation("Europe/Berlin"))
	for _, test := range []struct{ at, format, want string }{
		{"2020-02-01 15:04:05.5+01", "", "2020-02-01T14:04:05.5Z"},
		{"2020-02-01 15:04:05 UTC", "", "2020-02-01T15:04:05Z"},
		{"2020/07/01", "", "2020-06-30T22:00:00Z"},
		{"01.02.2020 15:04", "dmy", "2020-02-01T14:04:00Z"},
		{"2/1/2020 3:04:05 PM", "mdy", "2020-02-01T14:04:05Z"},
		{"1580565845", "unix", "2020-02-01T14:04:05Z"},
		{"1580565845500", "unixms", "2020-02-01T14:04:05.5Z"},
		{"2020-10-25 02:30", "", "refused"},
		{"2020-03-29 02:30", "", "refused"},
		{"2020-02-30", "", "refused"},
		{"1/2/20", "dmy", "refused"},
	} {
		board, got := s.board(spec.Definition{}), "refused"
		if _, err := s.load(board, "player,score,at\nada,1,"+test.at, importer.Options{Zone: berlin, TimeFormat: test.format}); err == nil {
			got = s.entries(board, "")[0].AchievedAt.Format(time.RFC3339Nano)
		}
		if got != test.want {
			t.Errorf("%q: got %s, want %s", test.at, got, test.want)
		}
	}
}

package gateway

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/rankgate/rankgate/board"
)

func FuzzCursor(f *testing.F) {
	f.Add("2027-W01", "\x81\x00ada", "AAAA")
	f.Add("all", "", "")
	f.Fuzz(func(t *testing.T, period, last, junk string) {
		period = strings.ReplaceAll(period, "\x00", "")
		cursor := encodeCursor("board", period, last)
		if gotPeriod, gotLast, err := decodeCursor("board", cursor); gotPeriod != period || gotLast != last || err != nil {
			t.Fatalf("got %q, %q, %v", gotPeriod, gotLast, err)
		}
		if _, _, err := decodeCursor("other", cursor); err == nil {
			t.Fatal("another board took the cursor")
		}
		if _, gotLast, err := decodeCursor("other", junk); err != nil && gotLast != "" {
			t.Fatalf("%q was refused, yet gave %q", junk, gotLast)
		}
	})
}

// FuzzScoreBody holds the token parser to encoding/json.
func FuzzScoreBody(f *testing.F) {
	for _, body := range []string{
		`{"player":"ada","score":1}`, `{"player":7,"score":"1.5","subscores":[1,"2"],"metadata":{"a":[1]},"at":"2027-01-02T10:00:00Z"}`,
		`{"player":"\ud800"}`, `{"player":"a","player":"b"}`, `{"player":"a",}`, `{"player"`, `{"a":1]`, `[]`, `{} x`, ``, `{"region":null}`,
	} {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		var s board.Submission
		var refusal error
		r := request{body: body}
		broken := r.parse(func(p *parser) { refusal = p.score(&s) })
		if (broken == nil) != json.Valid(body) {
			t.Fatalf("%q: valid JSON is %v, but got %v", body, json.Valid(body), broken)
		}
		var want struct{ Player json.RawMessage }
		if broken == nil && refusal == nil && json.Unmarshal(body, &want) == nil && s.Player != "" {
			player := string(want.Player)
			if _ = json.Unmarshal(want.Player, &player); player != s.Player {
				t.Fatalf("%q: got player %q, want %q", body, s.Player, player)
			}
		}
		listed := r.parse(func(p *parser) { p.list("scores", 3, func() { _ = p.score(&s) }) })
		if listed == nil && !json.Valid(body) {
			t.Fatalf("%q was taken for a batch", body)
		}
	})
}

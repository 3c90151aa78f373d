package guards

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/gateway/api"
)

func TestAwkwardPlayersThroughEveryRoute(t *testing.T) {
	c, _ := start(t)
	for i, player := range []string{
		"red/fox", "a/around", "/", "../x", "...", "a+b", "a b", " ", "100%", "%2F", "%252F", "{tag}", "}{", "a?b#c&d;e", `"\`, "<b>", "*", ":player",
		"🦊", "e\u0301", "\u2028", "007", "-1", "18446744073709551616", "null",
	} {
		b := fmt.Sprint("/v1/boards/b", i)
		quoted, escaped := string(must(json.Marshal(player))), url.PathEscape(player)
		write := `{"player":` + quoted + `,"score":0}`
		names := func(text string) {
			t.Helper()
			var tokens []json.Token
			for decoder := json.NewDecoder(strings.NewReader(text)); len(tokens) < 2 || tokens[len(tokens)-2] != "player"; {
				tokens = append(tokens, must(decoder.Token()))
			}
			if got := tokens[len(tokens)-1]; got != player {
				t.Errorf("want %q first, got %s", player, text)
			}
		}
		c.ok("PUT "+b, "")
		names(c.ok("POST "+b+"/scores?rank=true", write).body)
		names(c.ok("POST "+b+"/scores/batch", `{"scores":[`+write+`,{"player":"a","score":-1}]}`).body)
		names(c.ok("POST "+b+"/lookup", `{"players":[`+quoted+`]}`).body)
		for _, path := range []string{"/players/" + escaped, "/players/" + escaped + "/around", "/top", "/rank?score=5&after=1", "/export?format=jsonl"} {
			names(c.ok("GET "+b+path, "").body)
		}
		stream := must(c.open(t.Context(), "GET "+b+"/live", nil))
		names(nextEvent(bufio.NewReader(stream.Body)))
		_ = stream.Body.Close()
		cursor := decode[api.Page](c.ok("GET "+b+"/top?limit=1", "").body).NextCursor
		if next := decode[api.Page](c.ok("GET "+b+"/top?cursor="+cursor, "").body).Entries; len(next) != 1 || next[0].Player != "a" {
			t.Errorf("after %q came %+v", player, next)
		}

		c.ok("PUT "+b+"/bans/"+escaped, "")
		names(c.ok("GET "+b+"/bans", "").body)
		c.refused(fault.PlayerBanned, "", "POST "+b+"/scores", write)
		c.ok("DELETE "+b+"/bans/"+escaped, "")
		for _, removal := range []string{b + "/players/", "/v1/players/"} {
			c.ok("POST "+b+"/scores", write)
			c.ok("DELETE "+removal+escaped, "")
			c.refused(fault.PlayerNotFound, "", "GET "+b+"/players/"+escaped, "")
		}
		c.ok("GET "+b+"/players/a", "")
		c.ok("DELETE "+b, "")
	}
}

func TestIntegersArePlayersAndOtherValuesAreNot(t *testing.T) {
	c, _ := start(t)
	write := func(player string) string { return `{"player":` + player + `,"region":"eu","score":1}` }
	for _, digits := range []string{"0", "-7", "76561198000000001", "18446744073709551616"} {
		c.ok("POST "+cup+"/scores", write(digits))
		c.ok("GET "+cup+"/players/"+digits, "")
		if found := decode[api.Friends](c.ok("POST "+cup+"/lookup", `{"players":[`+digits+`]}`).body).Entries; len(found) != 1 || found[0].Player != digits {
			t.Errorf("looking up %s gave %+v", digits, found)
		}
	}
	for _, player := range []string{`""`, `"."`, `".."`, `"a\u0000"`, `"a\n"`, `"\u007f"`, `"\ud800"`, "\"\xff\"", "1.5", "1e3", "true", "null", "[]"} {
		c.refused(fault.InvalidRequest, "player", "POST "+cup+"/scores", write(player))
		c.refused(fault.InvalidRequest, "player", "POST "+cup+"/lookup", `{"players":[`+player+`]}`)
	}
	for _, escaped := range []string{"%00", "%FF", "%2E%2E", "a%0A"} {
		c.refused(fault.InvalidRequest, "player", "PUT "+cup+"/bans/"+escaped, "")
	}
}

func TestBatchKeyBelongsToEachPlayer(t *testing.T) {
	c, _ := start(t)
	key := []string{"Idempotency-Key", strings.Repeat("k", board.MaxID)}
	const a, b = `{"player":"a","region":"eu","op":"incr","score":10}`, `{"player":"b","region":"eu","op":"incr","score":20}`
	for _, items := range [][]string{{a, b, a}, {b, a, a}, {b}, {a, a}} {
		c.ok("POST "+cup+"/scores/batch", `{"scores":[`+strings.Join(items, ",")+"]}", key...)
	}
	c.ok("POST "+cup+"/scores", b, key...)
	const own = `{"player":"c","region":"eu","op":"incr","score":10`
	c.ok("POST "+cup+"/scores/batch", `{"scores":[`+own+`,"id":"`+key[1]+`"},`+own+"}]}", key...)
	for _, player := range []string{"a", "b", "c"} {
		if got := decode[api.Standing](c.ok("GET "+cup+"/players/"+player, "").body).Score; got != "20" {
			t.Errorf("%s has %s", player, got)
		}
	}
}

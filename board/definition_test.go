package board

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
)

func definitionOf(t *testing.T, text string) (def spec.Definition) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &def); err != nil {
		t.Fatal(err)
	}
	return def
}

func TestBadDefinitionNamesItsField(t *testing.T) {
	for text, field := range map[string]string{
		`{"regions":[]}`: "regions", `{"regions":["EU","eu"]}`: "regions", `{"regions":["=1+1"]}`: "regions",
		`{"order":"up"}`: "order", `{"op":"max"}`: "op", `{"ties":"name"}`: "ties", `{"decimals":10}`: "decimals",
		`{"subscores":["asc","asc","asc","asc","asc"]}`: "subscores", `{"subscores":["up"]}`: "subscores",
		`{"min_score":2,"max_score":1}`: "min_score", `{"max_score":0.5}`: "max_score",
		`{"timezone":"Local"}`: "timezone", `{"timezone":"Mars/Olympus"}`: "timezone",
		`{"grace":"-1s"}`: "grace", `{"keep":-1}`: "keep", `{"partitions":257}`: "partitions",
		`{"periods":["hourly"]}`: "periods", `{"periods":["all","all"]}`: "periods",
		`{"periods":[{"name":"x","cron":"0 0 31 2 *"}]}`: "periods", `{"periods":[{"name":"x","cron":"@daily","manual":true}]}`: "periods",
		`{"rewards":{"pool":5}}`: "rewards", `{"rewards":{"top":5},"max_size":4}`: "max_size",
		`{"rewards":{"tiers":[{"to_rank":3,"reward":1},{"to_rank":2,"reward":1}]}}`: "rewards.tiers",
	} {
		if err := Check("b", definitionOf(t, text)); !errors.Is(err, fault.InvalidBoard) || !strings.HasPrefix(err.Error(), field) {
			t.Errorf("%s: got %v, want a refusal of %s", text, err, field)
		}
	}
}

func TestUpdate(t *testing.T) {
	const base = `"regions":["eu","na"],"periods":["daily"],"partitions":3`
	b, err := New("b", definitionOf(t, `{`+base+`}`), time.Now())
	if err != nil {
		t.Fatal(err)
	}
	for change, field := range map[string]string{
		`"order":"asc"`: "order", `"ties":"last"`: "ties", `"decimals":1`: "decimals", `"subscores":["asc"]`: "subscores",
		`"partitions":4`: "partitions", `"timezone":"Asia/Tokyo"`: "timezone", `"regions":["eu"]`: "regions", `"periods":["weekly"]`: "periods",
	} {
		if _, err := b.Update(definitionOf(t, `{`+base+`,`+change+`}`), time.Now()); !errors.Is(err, fault.BoardConflict) || !strings.Contains(err.Error(), field) {
			t.Errorf("%s: got %v, want a conflict over %s", change, err, field)
		}
	}
	if same, err := b.Update(definitionOf(t, `{"regions":["NA","eu"],"periods":["daily"]}`), time.Now()); same != b {
		t.Errorf("the same definition made a new version: %v", err)
	}
	next, err := b.Update(definitionOf(t, `{"regions":["asia","na","eu"],"periods":["all","daily"],"op":"incr"}`), time.Now())
	if err != nil || next.Version != 2 || !slices.Equal(next.Definition.Regions, []string{"eu", "na", "asia"}) {
		t.Errorf("regions must keep their indexes: got %+v, %v", next, err)
	}
	if same, err := next.Update(definitionOf(t, `{"regions":["eu","na","asia"],"periods":["all","daily"]}`), time.Now()); same != next {
		t.Errorf("an omitted op must stay: got %+v, %v", same, err)
	}
}

func TestOlderDefinitionKeepsLaterAdditions(t *testing.T) {
	b, err := New("b", definitionOf(t, `{"regions":["eu","na"],"periods":["all","daily"],"partitions":3}`), time.Now())
	if err != nil {
		t.Fatal(err)
	}
	next, err := b.Declare(definitionOf(t, `{"regions":["EU"]}`), time.Now())
	if err != nil || !reflect.DeepEqual(next.Definition, b.Definition) {
		t.Errorf("got %+v, %v", next, err)
	}
}

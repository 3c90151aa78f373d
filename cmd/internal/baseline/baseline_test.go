package baseline

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rankgate/rankgate/shard/local"
)

func TestBaselineIsALeaderboard(t *testing.T) {
	cluster, err := local.Start(t.Context(), local.Options{Dir: t.TempDir(), NoReplicas: true})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = cluster.Stop() }()
	handler := New(cluster.Addrs(), cluster.Password())
	for _, c := range []struct {
		path, body string
		status     int
		want       string
	}{
		{"scores/batch", `{"scores":[{"player":"a","score":1},{"player":"b","score":5},{"player":"c","score":3}]}`, 200,
			`{"results":[{"player":"a","score":1},{"player":"b","score":5},{"player":"c","score":3}],"failed":0}`},
		{"scores", `{"player":"a","region":"eu","score":3}`, 200, `{"player":"a","score":4}`},
		{"players/a", "", 200, `{"rank":2,"player":"a","score":4}`},
		{"top?limit=1", "", 200, `{"entries":[{"rank":1,"player":"b","score":5}]}`},
		{"players/c/around?before=1&after=1", "", 200, `{"entries":[{"rank":2,"player":"a","score":4},{"rank":3,"player":"c","score":3}]}`},
		{"players/nobody", "", 404, ""},
		{"scores", "{", 400, ""},
	} {
		method := http.MethodGet
		if c.body != "" {
			method = http.MethodPost
		}
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequest(method, "/v1/boards/b/"+c.path, strings.NewReader(c.body)))
		if answer.Code != c.status || answer.Body.String() != c.want {
			t.Errorf("%s: %d %s, want %d %s", c.path, answer.Code, answer.Body, c.status, c.want)
		}
	}
}

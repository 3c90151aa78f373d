package console_test

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/gateway"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const readKey = "console-test-read-key"

// game plays the backend that feeds a real gateway.
type game struct {
	t   *testing.T
	url string
}

func newGame(t *testing.T) game {
	t.Helper()
	cfg := rig.Config(t)
	cfg.Keys = append(cfg.Keys, config.Key{Name: "viewer", Key: readKey, Role: config.Read})
	return game{t, rig.Start(t, cfg, gateway.Options{}).URL}
}

// console opens the page as an admin.
func (g game) console() tab {
	g.t.Helper()
	b := open(g.t, g.url)
	b.signIn(rig.AdminKey)
	return b
}

// send makes a request under /v1/boards/ that must succeed.
func (g game) send(method, path, body string) []byte {
	g.t.Helper()
	request, err := http.NewRequestWithContext(g.t.Context(), method, g.url+"/v1/boards/"+path, strings.NewReader(body))
	if err != nil {
		g.t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+rig.AdminKey)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		g.t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= 300 {
		g.t.Fatalf("%s %s: %s %s %v", method, path, response.Status, answer, err)
	}
	return answer
}

func (g game) score(board string, scores ...api.Score) {
	g.t.Helper()
	body, err := json.Marshal(api.Batch{Scores: scores})
	if err != nil {
		g.t.Fatal(err)
	}
	var result api.BatchResult
	answer := g.send(http.MethodPost, board+"/scores/batch", string(body))
	if err := json.Unmarshal(answer, &result); err != nil || result.Failed > 0 {
		g.t.Fatalf("%.500s %v", answer, err)
	}
}

func (g game) settle(board, period string) {
	g.t.Helper()
	path := board + "/periods/" + period
	g.send(http.MethodPost, path+"/close", "")
	for start := time.Now(); !strings.Contains(string(g.send(http.MethodGet, path, "")), `"state":"settled"`); {
		if time.Since(start) > patience {
			g.t.Fatalf("%s did not settle", path)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// crowd submits a thousand made-up players, most of them with middling scores.
func (g game) crowd(board string, seed uint64) {
	g.t.Helper()
	random := rand.New(rand.NewPCG(seed, 1))
	pick := func(words string) string {
		list := strings.Fields(words)
		return list[random.IntN(len(list))]
	}
	scores := make([]api.Score, api.MaxBatch)
	for i := range scores {
		scores[i] = api.Score{
			Player: fmt.Sprint(pick("Nova Iron Pixel Lunar Turbo Frost Neon Velvet Solar Echo Quiet Amber"),
				pick("Fox Otter Falcon Comet Lynx Rider Moth Heron Viper Panda Drift Wolf"), random.IntN(100)),
			Region:   pick("eu eu eu eu na na na apac apac latam"),
			Score:    spec.Int(int64(math.Pow(random.Float64()+random.Float64()+random.Float64(), 1.7) * 15000)),
			Metadata: fmt.Appendf(nil, `{"car":%q,"level":%d}`, pick("red blue silver"), 1+random.IntN(60)),
		}
	}
	g.score(board, scores...)
}

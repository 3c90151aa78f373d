// Package containers tests the gateway against Redis in containers, and the compose file.
package containers

import (
	"fmt"
	"testing"

	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway/api"
)

const (
	board   = "containers"
	players = 90
)

var regions = []string{"eu", "na", "asia"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, url, key string) *client.Client {
	t.Helper()
	c, err := client.New(url, key)
	must(t, err)
	t.Cleanup(c.Close)
	return c
}

func createBoard(t *testing.T, c *client.Client) {
	t.Helper()
	_, err := c.PutBoard(t.Context(), board, spec.Definition{Regions: regions, Op: spec.Incr})
	must(t, err)
}

// playRound adds i points to player i, which reaches every partition and region.
func playRound(t *testing.T, c *client.Client) {
	t.Helper()
	var scores []api.Score
	for i := range players {
		scores = append(scores, api.Score{Player: fmt.Sprint("p", i), Region: regions[i%len(regions)], Score: spec.Int(int64(i))})
	}
	answer, err := c.SubmitBatch(t.Context(), board, scores)
	must(t, err)
	for _, result := range answer.Results {
		if result.Error != nil {
			t.Fatal(result.Error)
		}
	}
}

// wantRounds checks the global list and the last region's, entry by entry.
func wantRounds(t *testing.T, c *client.Client, rounds int) {
	t.Helper()
	for region, stride := range map[string]int{"": 1, "asia": len(regions)} {
		page, err := c.Top(t.Context(), board, client.TopQuery{View: client.View{Region: region}, Limit: players, Fresh: true})
		must(t, err)
		if len(page.Entries) != players/stride {
			t.Fatalf("region %q lists %d players, want %d", region, len(page.Entries), players/stride)
		}
		for place, entry := range page.Entries {
			i := players - 1 - place*stride
			if entry.Rank != place+1 || entry.Player != fmt.Sprint("p", i) || entry.Score != spec.Int(int64(rounds*i)) {
				t.Fatalf("region %q, place %d: got %+v, want p%d with %d", region, place+1, entry, i, rounds*i)
			}
		}
	}
}

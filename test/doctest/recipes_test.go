package doctest_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rankgate/rankgate/gateway"
	"github.com/rankgate/rankgate/test/doctest"
	"github.com/rankgate/rankgate/test/rig"
)

func TestRecipes(t *testing.T) {
	t.Parallel()
	recipes := map[string][]doctest.Example{}
	for _, example := range doctest.Examples(t, "../../docs/recipes.md") {
		recipes[example.Heading] = append(recipes[example.Heading], example)
	}
	// What the page says comes between a recipe's two blocks: time on the board's clock, and then background work.
	between := map[string]struct {
		passes time.Duration
		done   func(answer map[string]any) bool
	}{
		"A monthly quiz": {31 * 24 * time.Hour, func(period map[string]any) bool { return period["state"] == "settled" }},
		"Daily, weekly and all-time from one write": {},
		"Lap times":                     {},
		"The last seven days, weighted": {passes: 24 * time.Hour},
		"A timeline":                    {done: func(top map[string]any) bool { return len(top["entries"].([]any)) <= 3 }},
		"A delay queue":                 {},
	}
	if len(recipes) != len(between) {
		t.Errorf("the page has %d recipes, and this test knows %d", len(recipes), len(between))
	}
	for heading, pause := range between {
		t.Run(heading, func(t *testing.T) {
			t.Parallel()
			blocks := recipes[heading]
			if len(blocks) != 2 {
				t.Fatalf("the recipe has %d blocks, not 2", len(blocks))
			}
			var passed atomic.Int64
			cfg := rig.Config(t)
			cfg.Keys = nil
			gw := rig.Start(t, cfg, gateway.Options{Now: func() time.Time {
				return time.Date(2027, 1, 2, 10, 0, 0, 0, time.UTC).Add(time.Duration(passed.Load()))
			}})
			address := strings.TrimPrefix(gw.URL, "http://")
			if blocks[0].Want == "" {
				blocks[0].Run(t, address)
			} else {
				blocks[0].Check(t, address)
			}
			passed.Store(int64(pause.passes))
			for deadline := time.Now().Add(30 * time.Second); pause.done != nil && time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
				if pause.done(blocks[1].Run(t, address)[0].(map[string]any)) {
					break
				}
			}
			blocks[1].Check(t, address)
		})
	}
}

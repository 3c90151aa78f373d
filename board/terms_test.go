package board_test

import (
	"testing"
	"time"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/spec"
)

// The last period sealed may still await its settlement, and those before it cannot.
func TestTermsLastUntilALaterPeriodIsSealed(t *testing.T) {
	day := func(n int) time.Time { return time.Date(2027, 1, n, 12, 0, 0, 0, time.UTC) }
	paying := func(pool int) spec.Definition {
		return spec.Definition{Periods: []spec.Calendar{{Name: spec.Daily}}, Rewards: &spec.Rewards{Top: 1, Pool: int64(pool)}}
	}
	b, err := board.New("b", paying(1), day(1))
	for n := 2; err == nil && n < 30; n++ {
		if b, err = b.Update(paying(n), day(n)); err != nil {
			break
		}
		c := b.Calendars[0]
		for back := range min(n, 3) {
			if got := b.Terms(c.At(day(n - back))).Rewards.Pool; got != int64(n-back) {
				t.Fatalf("on day %d, day %d pays %d", n, n-back, got)
			}
		}
		if kept := len(b.Progress[spec.Daily].Promised); kept > 2 {
			t.Fatalf("on day %d, %d promises are kept", n, kept)
		}
		b, err = b.Seal(c.At(day(n - 1)))
	}
	if err != nil {
		t.Fatal(err)
	}
}

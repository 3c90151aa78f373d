package load

import (
	"math"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// schedule hands out evenly spaced due times. One free connection at a time
// waits for the next and then sends it itself, so no hand-over adds delay.
type schedule struct {
	start    time.Time
	rate     float64
	duration time.Duration
	total    int64
	timer    *timer

	// baton guards what follows. Unlike a mutex, it lets its holder run on when passed.
	baton    chan struct{}
	next     int64
	lateness *hdrhistogram.Histogram
}

func newSchedule(start time.Time, rate float64, duration time.Duration) (*schedule, error) {
	timer, err := newTimer()
	return &schedule{
		start: start, rate: rate, duration: duration, total: int64(math.Ceil(rate * duration.Seconds())),
		timer: timer, baton: make(chan struct{}, 1), lateness: newHistogram(),
	}, err
}

func (s *schedule) due() time.Duration {
	return time.Duration(float64(s.next) / s.rate * float64(time.Second))
}

// take waits until the next request is due and returns that time, however long ago it was.
func (s *schedule) take() (due time.Duration, ok bool) {
	s.baton <- struct{}{}
	defer func() { <-s.baton }()
	due, now := s.due(), time.Since(s.start)
	if s.next == s.total || now > s.duration+overtime {
		return 0, false
	}
	if due > now {
		if !s.timer.sleep(due - now) {
			return 0, false
		}
		observe(s.lateness, time.Since(s.start)-due)
	}
	s.next++
	return due, true
}

// remaining yields the due times that nobody took.
func (s *schedule) remaining(yield func(time.Duration) bool) {
	for s.next < s.total && yield(s.due()) {
		s.next++
	}
}

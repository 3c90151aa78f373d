package seasons_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/gateway/season"
	"github.com/rankgate/rankgate/test/rig"
)

const secret = "whsec_c2Vhc29ucy10ZXN0LXNlY3JldC0wMTIzNDU2Nzg5"

// receiver fails its test on a delivery that is not rightly signed.
type receiver struct {
	status atomic.Int32
	// cuts, if set, is cut as a delivery arrives.
	cuts atomic.Pointer[wire]

	lock sync.Mutex
	got  []client.Webhook
}

func newReceiver(t *testing.T) (*receiver, config.Config) {
	r := new(receiver)
	r.status.Store(http.StatusNoContent)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return
		}
		webhook, err := client.VerifyWebhook(secret, request.Header, body)
		if err != nil || request.URL.Path != "/hook" {
			t.Errorf("a delivery to %s: %v", request.URL.Path, err)
		}
		if wire := r.cuts.Load(); wire != nil {
			wire.cut.Store(true)
		}
		r.lock.Lock()
		defer r.lock.Unlock()
		r.got = append(r.got, webhook)
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(int(r.status.Load()))
	}))
	t.Cleanup(server.Close)
	cfg := rig.Config(t)
	cfg.Webhook = config.Webhook{URL: server.URL + "/hook", Secret: secret}
	return r, cfg
}

func (r *receiver) received() []client.Webhook {
	r.lock.Lock()
	defer r.lock.Unlock()
	return slices.Clone(r.got)
}

func (r *receiver) count() any { return len(r.received()) }

func (s *site) delivered(id string) api.Period {
	s.t.Helper()
	s.settled(id)
	s.eventually(func() any { return s.period(id).Webhook.State }, api.Delivered)
	return s.period(id)
}

func TestWebhookBacksOffSurvivesARestartAndIsSentAgain(t *testing.T) {
	t.Parallel()
	hook, cfg := newReceiver(t)
	s := start(t, cfg, clockAt(noon), nil)
	s.define("b", dailyPrize)
	s.play("b", field)
	s.refused(failure(s.ResendWebhook(t.Context(), "b", day)), fault.Conflict)

	for i, attempt := range []struct {
		status int32
		text   string
	}{{500, "500"}, {307, "307"}, {410, "410"}} {
		if hook.status.Store(attempt.status); i == 0 {
			s.set(pastGrace)
			s.settled(day)
		} else {
			s.advance(time.Second << (i - 1))
		}
		s.eventually(func() any { return s.period(day).Webhook.Attempts }, i+1)
		d := s.period(day).Webhook
		s.equal([]any{d.State, strings.Contains(d.LastError, attempt.text), d.NextAttempt.Sub(s.now())}, []any{api.Pending, true, time.Second << i})
	}
	s.advance(3 * time.Second)
	idle()
	s.equal(hook.count(), 3)

	s.gw.Stop()
	hook.status.Store(http.StatusOK)
	s = s.peer("2027-01-03T00:02:00Z")
	p := s.delivered(day)
	s.equal([]any{p.Webhook.Attempts, p.Webhook.LastError, hook.count()}, []any{4, "", 4})

	s.equal(must(s.ResendWebhook(t.Context(), "b", day)).State, api.Pending)
	s.delivered(day)
	s.equal(hook.count(), 5)
	id := p.Webhook.ID
	p.Webhook = nil
	for _, got := range hook.received() {
		s.equal(got, client.Webhook{ID: id, Event: api.Event{Type: "period.settled", Timestamp: p.SettledAt, Data: api.Settlement{Board: "b", Period: p}}})
	}
}

func TestWebhookWhoseSenderDiesBeforeNotingIt(t *testing.T) {
	t.Parallel()
	hook, cfg := newReceiver(t)
	hook.cuts.Store(new(wire))
	doomed := start(t, cfg, clockAt(noon), hook.cuts.Load())
	doomed.define("b", dailyPrize)
	doomed.set(pastGrace)
	doomed.eventually(hook.count, 1)

	heir := doomed.peer(pastGrace)
	idle()
	heir.equal(hook.count(), 1) // the lease holds
	heir.advance(season.Lease + time.Second)
	heir.delivered(day)
	heir.equal(hook.received()[1], hook.received()[0])
}

// A receiver pays once per id, so two settlements must never share one.
func TestWebhookIDsDiffer(t *testing.T) {
	t.Parallel()
	_, cfg := newReceiver(t)
	s, ids := start(t, cfg, clockAt(noon), nil), map[string]bool{}
	for range 2 {
		s.define("b", `{"grace":"0s","periods":[{"name":"a","manual":true},{"name":"a__1","start":"2020-01-01T00:00:00Z","end":"2020-01-02T00:00:00Z"}]}`)
		s.advance(time.Second)
		s.ok(failure(s.ClosePeriod(t.Context(), "b", "a")))
		ids[s.delivered("a.1").Webhook.ID], ids[s.delivered("a__1").Webhook.ID] = true, true
		s.ok(s.DeleteBoard(t.Context(), "b"))
	}
	s.equal(len(ids), 4)
}

func TestWebhookConfiguredAfterSettlement(t *testing.T) {
	s := open(t, noon, dailyPrize)
	s.play("b", field)
	s.set(pastGrace)
	s.equal(s.settled(day).Webhook == nil, true)
	s.refused(failure(s.ResendWebhook(t.Context(), "b", day)), fault.Conflict)
	s.gw.Stop()

	hook, cfg := newReceiver(t)
	cfg.Redis = s.cfg.Redis
	s = start(t, cfg, s.clock, nil)
	s.ok(failure(s.ResendWebhook(t.Context(), "b", day)))
	s.delivered(day)
	s.equal(paid(hook.received()[0].Data.Period), fieldPaid)
}

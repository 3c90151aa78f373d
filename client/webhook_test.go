package client_test

import (
	"errors"
	"net/http"
	"strconv"
	"testing"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/rankgate/rankgate/client"
)

func TestVerifyWebhookAgreesWithTheReferenceSigner(t *testing.T) {
	const (
		secret = "whsec_c2VjcmV0LW9mLXRoaXJ0eS10d28tYnl0ZXMtaGVyZSE="
		other  = "whsec_YW5vdGhlci1zZWNyZXQtb2YtZW5vdWdoLWJ5dGVzISE="
		body   = `{"type":"period.settled","data":{"board":"quiz","id":"2027-01","winners":[{"player":"ada","payout":7}]}}`
	)
	sign := func(secret string, at time.Time) http.Header {
		signature := must(must(webhooks.NewWebhook(secret)).Sign("msg_1", at, []byte(body)))
		return http.Header{"Webhook-Id": {"msg_1"}, "Webhook-Timestamp": {strconv.FormatInt(at.Unix(), 10)}, "Webhook-Signature": {signature}}
	}
	now := time.Now()
	rotated, renamed := sign(secret, now), sign(secret, now)
	rotated.Set("Webhook-Signature", sign(other, now).Get("Webhook-Signature")+" "+rotated.Get("Webhook-Signature"))
	renamed.Set("Webhook-Id", "msg_2")

	for name, header := range map[string]http.Header{"plain": sign(secret, now), "two signatures": rotated} {
		webhook, err := client.VerifyWebhook(secret, header, []byte(body))
		if err != nil || webhook.ID != "msg_1" || webhook.Data.Board != "quiz" || webhook.Data.Winners[0].Payout != 7 {
			t.Errorf("%s: got %+v, %v", name, webhook, err)
		}
	}
	for name, header := range map[string]http.Header{
		"unsigned": {}, "other secret": sign(other, now), "other id": renamed,
		"old": sign(secret, now.Add(-6*time.Minute)), "from the future": sign(secret, now.Add(6*time.Minute)),
	} {
		if _, err := client.VerifyWebhook(secret, header, []byte(body)); !errors.Is(err, client.ErrBadWebhook) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, err := client.VerifyWebhook(secret, sign(secret, now), []byte(body+" ")); !errors.Is(err, client.ErrBadWebhook) {
		t.Errorf("altered body: got %v", err)
	}
	if _, err := client.VerifyWebhook("", sign("whsec_AA==", now), []byte(body)); err == nil {
		t.Error("an unset secret verified a delivery")
	}
}

package client

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/rankgate/rankgate/gateway/api"
)

// webhookTolerance bounds how long a captured delivery can be replayed.
const webhookTolerance = 5 * time.Minute

// ErrBadWebhook matches a delivery that is unsigned, wrongly signed or too old.
var ErrBadWebhook = errors.New("the webhook is not authentic")

// Webhook is an authentic delivery. One settlement may be delivered several
// times, always with the same ID: pay once per ID.
type Webhook struct {
	ID string
	api.Event
}

// VerifyWebhook checks a delivery's Standard Webhooks signature against the
// gateway's secret ("whsec_" and base64), and its time against the local clock.
func VerifyWebhook(secret string, header http.Header, body []byte) (Webhook, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	if err != nil || len(key) == 0 {
		return Webhook{}, errors.New(`the webhook secret must be "whsec_" followed by base64`)
	}
	id, timestamp := header.Get("Webhook-Id"), header.Get("Webhook-Timestamp")
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(id + "." + timestamp + "."))
	mac.Write(body)
	want := []byte("v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil)))

	signed := false
	for signature := range strings.FieldsSeq(header.Get("Webhook-Signature")) {
		signed = signed || hmac.Equal([]byte(signature), want)
	}
	if !signed {
		return Webhook{}, fmt.Errorf("%w: no signature matches the secret", ErrBadWebhook)
	}
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	if err != nil || time.Since(time.Unix(seconds, 0)).Abs() > webhookTolerance {
		return Webhook{}, fmt.Errorf("%w: its timestamp is more than %s from this clock", ErrBadWebhook, webhookTolerance)
	}
	webhook := Webhook{ID: id}
	if err := json.Unmarshal(body, &webhook.Event); err != nil {
		return Webhook{}, fmt.Errorf("the webhook's body: %w", err)
	}
	return webhook, nil
}

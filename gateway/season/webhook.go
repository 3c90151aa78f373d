package season

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/gateway/api"
)

const (
	// sendTimeout is below Lease, so that a slow receiver is not sent to twice at once.
	sendTimeout = 10 * time.Second
	maxBackoff  = time.Hour
)

type webhook struct {
	url    string
	signer *standardwebhooks.Webhook
	client *http.Client
}

func newWebhook(cfg config.Webhook) (*webhook, error) {
	signer, err := standardwebhooks.NewWebhook(cfg.Secret)
	if err != nil {
		return nil, errors.New(`webhook.secret must be "whsec_" followed by base64`)
	}
	return &webhook{cfg.URL, signer, &http.Client{
		Timeout: sendTimeout,
		// The address comes from the configuration alone.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

func (w *webhook) send(ctx context.Context, id string, event api.Event) error {
	body, err := json.Marshal(event)
	if err != nil {
		return err
	}
	now := time.Now()
	signature, err := w.signer.Sign(id, now, body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Close = true
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	response, err := w.client.Do(request)
	if failure, named := errors.AsType[*url.Error](err); named {
		return failure.Err // without the URL, which may hold a secret
	}
	if _ = response.Body.Close(); response.StatusCode/100 != 2 {
		return fmt.Errorf("the receiver answered %d", response.StatusCode)
	}
	return nil
}

// newDelivery has the same id whichever gateway makes it. Signatures separate
// their parts with dots, so those become colons, which no calendar's name holds.
func newDelivery(b *board.Board, period string) api.Delivery {
	return api.Delivery{ID: "msg_" + b.Generation + "_" + strings.ReplaceAll(period, ".", ":"), State: api.Pending}
}

func encodeDelivery(delivery api.Delivery) string {
	delivery.LastError = strings.ToValidUTF8(delivery.LastError, "?")
	raw, _ := json.Marshal(delivery) // only invalid text could fail
	return string(raw)
}

// notify makes one attempt at a period's webhook, and returns when the next is due.
func (k *Keeper) notify(ctx context.Context, b *board.Board, id string) (next time.Time, err error) {
	if k.webhook == nil {
		return next, errors.New("a webhook is due but this gateway has no webhook.url; give every gateway the same settings")
	}
	period, stored, err := k.look(ctx, b, b.PeriodByID(id))
	if err != nil || period.Webhook == nil || period.Webhook.State == api.Delivered {
		return next, err
	}
	delivery := *period.Webhook
	period.Webhook = nil
	failure := k.webhook.send(ctx, delivery.ID, api.Event{Type: api.PeriodSettled, Timestamp: period.SettledAt, Data: api.Settlement{Board: b.Name, Period: period}})
	delivery.Attempts++
	if failure == nil {
		delivery = api.Delivery{ID: delivery.ID, State: api.Delivered, Attempts: delivery.Attempts, DeliveredAt: k.store.Now().UTC()}
	} else {
		k.WebhookFailures.Add(1)
		delivery.LastError = failure.Error()
		delivery.NextAttempt = k.store.Now().UTC().Add(min(time.Second<<min(delivery.Attempts-1, 20), maxBackoff))
		k.logger.Warn("a webhook failed and will be sent again", "board", b.Name, "period", id, "attempts", delivery.Attempts, "error", failure)
	}
	if current, err := k.store.SetDelivery(ctx, b, id, stored, encodeDelivery(delivery), false); !current {
		return k.store.Now(), err
	}
	return delivery.NextAttempt, nil
}

// Resend queues a settled period's webhook again, under the same id.
func (k *Keeper) Resend(ctx context.Context, b *board.Board, p *board.Period) (api.Delivery, error) {
	delivery := newDelivery(b, p.ID)
	if k.webhook == nil {
		return delivery, fault.New(fault.Conflict, "this gateway has no webhook; set webhook.url and webhook.secret in its configuration")
	}
	records, err := k.store.Records(ctx, b, p.ID)
	if err != nil {
		return delivery, err
	}
	if records[0].Settlement == nil {
		return delivery, fault.New(fault.Conflict, "period %s is not settled yet, so it has no webhook", p.ID)
	}
	delivery.NextAttempt = k.store.Now().UTC()
	_, err = k.store.SetDelivery(ctx, b, p.ID, "", encodeDelivery(delivery), true)
	k.Wake()
	return delivery, err
}

package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"

	"github.com/rankgate/rankgate/gateway/api"
)

// Periods walks the periods of one calendar, or of all if it is empty, newest first and without their winners.
func (c *Client) Periods(ctx context.Context, board, calendar string) iter.Seq2[api.Period, error] {
	query := url.Values{}
	set(query, "calendar", calendar)
	return list(ctx, c, get(query, "v1", "boards", board, "periods"), func(page api.Periods) ([]api.Period, string) {
		return page.Periods, page.NextCursor
	})
}

// Period returns a period, with its winners once it is settled. A calendar's name stands for its current period.
func (c *Client) Period(ctx context.Context, board, period string) (api.Period, error) {
	return call[api.Period](ctx, c, get(nil, "v1", "boards", board, "periods", period), nil)
}

// ClosePeriod ends a period now. It is not repeated once its outcome is
// unknown, since a manual calendar's name would by then mean the next period.
func (c *Client) ClosePeriod(ctx context.Context, board, period string) (api.Period, error) {
	r := request{method: http.MethodPost, path: []string{"v1", "boards", board, "periods", period, "close"}, effect: once}
	return call[api.Period](ctx, c, r, nil)
}

// ResendWebhook has a settled period's webhook delivered again, under the same id.
func (c *Client) ResendWebhook(ctx context.Context, board, period string) (api.Delivery, error) {
	r := request{method: http.MethodPost, path: []string{"v1", "boards", board, "periods", period, "webhook"}, effect: repeatable}
	return call[api.Delivery](ctx, c, r, nil)
}

package client

import (
	"context"
	"net/url"

	"github.com/rankgate/rankgate/gateway/api"
)

// Ready succeeds when the gateway can serve requests.
func (c *Client) Ready(ctx context.Context) error {
	_, err := call[api.Health](ctx, c, get(nil, "readyz"), nil)
	return err
}

// Access says what the client's key may do.
func (c *Client) Access(ctx context.Context) (api.Access, error) {
	return call[api.Access](ctx, c, get(nil, "v1", "access"), nil)
}

// Cluster describes the Redis nodes and, unless board is empty, where its partitions lie.
func (c *Client) Cluster(ctx context.Context, board string) (api.Cluster, error) {
	query := url.Values{}
	set(query, "board", board)
	return call[api.Cluster](ctx, c, get(query, "v1", "cluster"), nil)
}

// Doctor checks the cluster and, unless verify is empty, every entry of that board.
func (c *Client) Doctor(ctx context.Context, verify string) (api.Report, error) {
	query := url.Values{}
	set(query, "verify", verify)
	return call[api.Report](ctx, c, get(query, "v1", "doctor"), nil)
}

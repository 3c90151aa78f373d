package client

import (
	"context"
	"iter"
	"net/http"

	"github.com/rankgate/rankgate/gateway/api"
)

// Remove deletes a player's entries from the open periods, or from the one that
// view names. Of several callers exactly one succeeds and the rest get
// fault.PlayerNotFound, so it is not repeated once its outcome is unknown.
func (c *Client) Remove(ctx context.Context, board, player string, view View) error {
	path := []string{"v1", "boards", board, "players", player}
	return c.command(ctx, request{method: http.MethodDelete, path: path, query: view.query(), effect: once})
}

// Ban hides a player's entries and refuses their scores.
func (c *Client) Ban(ctx context.Context, board, player string) error {
	return c.command(ctx, request{method: http.MethodPut, path: []string{"v1", "boards", board, "bans", player}, effect: repeatable})
}

// Unban lifts a ban and restores the player's entries.
func (c *Client) Unban(ctx context.Context, board, player string) error {
	return c.command(ctx, request{method: http.MethodDelete, path: []string{"v1", "boards", board, "bans", player}, effect: repeatable})
}

// Banned reports whether a player is banned from a board.
func (c *Client) Banned(ctx context.Context, board, player string) (bool, error) {
	state, err := call[api.BanState](ctx, c, get(nil, "v1", "boards", board, "bans", player), nil)
	return state.Banned, err
}

// Bans walks a board's banned players, in order.
func (c *Client) Bans(ctx context.Context, board string) iter.Seq2[api.Ban, error] {
	return list(ctx, c, get(nil, "v1", "boards", board, "bans"), func(page api.Bans) ([]api.Ban, string) {
		return page.Bans, page.NextCursor
	})
}

// Erase removes a player from every board, period and settlement. It may take minutes.
func (c *Client) Erase(ctx context.Context, player string) error {
	return c.command(ctx, request{method: http.MethodDelete, path: []string{"v1", "players", player}, effect: repeatable})
}

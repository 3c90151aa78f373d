package client

import (
	"context"
	"iter"
	"net/http"

	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/gateway/api"
)

// PutBoard creates a board or replaces its definition. A zero field takes its
// default, so to change one field start from what Board returns.
func (c *Client) PutBoard(ctx context.Context, board string, definition spec.Definition) (api.Board, error) {
	r := request{method: http.MethodPut, path: []string{"v1", "boards", board}, effect: repeatable}
	return call[api.Board](ctx, c, r, definition)
}

// Board returns a board's definition with its defaults filled in.
func (c *Client) Board(ctx context.Context, board string) (api.Board, error) {
	return call[api.Board](ctx, c, get(nil, "v1", "boards", board), nil)
}

// Boards walks the boards that the key may see, in order of name.
func (c *Client) Boards(ctx context.Context) iter.Seq2[api.Board, error] {
	return list(ctx, c, get(nil, "v1", "boards"), func(page api.Boards) ([]api.Board, string) {
		return page.Boards, page.NextCursor
	})
}

// DeleteBoard removes a board with all its data.
func (c *Client) DeleteBoard(ctx context.Context, board string) error {
	return c.command(ctx, request{method: http.MethodDelete, path: []string{"v1", "boards", board}, effect: once})
}

// Combine fills a period of board from other boards and periods. The empty
// period is the board's default. It may take minutes.
func (c *Client) Combine(ctx context.Context, board, period string, combine api.Combine) (api.Combined, error) {
	r := request{method: http.MethodPost, path: []string{"v1", "boards", board, "combine"}, query: View{Period: period}.query(), effect: once}
	return call[api.Combined](ctx, c, r, combine)
}

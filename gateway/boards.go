package gateway

import (
	"net/http"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/gateway/api"
)

func describeBoard(b *board.Board) api.Board {
	return api.Board{Name: b.Name, Definition: b.Definition, CreatedAt: b.CreatedAt}
}

func (g *Gateway) putBoard(r *request) error {
	var given api.Board
	if err := r.decode(&given); err != nil {
		return err
	}
	if given.Name != "" && given.Name != r.board {
		return invalid("name: %.130q differs from the board in the path; leave it out", given.Name)
	}
	b, created, err := g.store.Put(r.context(), r.board, given.Definition)
	if err != nil {
		return err
	}
	g.keeper.Wake()
	if created {
		return r.sendJSON(http.StatusCreated, describeBoard(b))
	}
	return r.sendJSON(http.StatusOK, describeBoard(b))
}

func (g *Gateway) getBoard(r *request) error {
	return r.usingLatest(func(b *board.Board) error { return r.sendJSON(http.StatusOK, describeBoard(b)) })
}

func (g *Gateway) deleteBoard(r *request) error {
	defer g.keeper.Wake()
	return r.sendEmpty(g.store.Delete(r.context(), r.board))
}

// paging reads the limit and cursor of a list other than the standings.
func (r *request) paging(owner string) (after string, limit int, err error) {
	_, after, err = decodeCursor(owner, r.query.Get("cursor"))
	limit = r.number("limit", 100, 1, api.MaxLimit)
	r.refuse(err)
	return after, limit, r.invalid
}

func (g *Gateway) listBoards(r *request) error {
	const owner = "boards"
	after, limit, err := r.paging(owner)
	var page api.Boards
	// One more than the page shows whether there is another, whatever the key may see.
	for more := true; err == nil && more && len(page.Boards) <= limit; more = after != "" {
		var boards []*board.Board
		boards, after, err = g.store.Boards(r.context(), after, max(limit+1, 100))
		for _, b := range boards {
			if r.key.covers(b.Name) {
				page.Boards = append(page.Boards, describeBoard(b))
			}
		}
	}
	if err != nil {
		return err
	}
	if len(page.Boards) > limit {
		page.Boards, page.NextCursor = page.Boards[:limit], encodeCursor(owner, "", page.Boards[limit-1].Name)
	}
	return r.sendJSON(http.StatusOK, page)
}

package gateway

import (
	"net/http"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/gateway/api"
)

// moderated answers a moderator, after retiring the board's cached pages.
func (g *Gateway) moderated(r *request, err error) error {
	if err == nil {
		g.editions.of(r.board).Add(1)
	}
	return r.sendEmpty(err)
}

func (g *Gateway) removePlayer(r *request) error {
	if r.period == "" && !r.query.Has("ago") {
		return g.moderated(r, r.using(func(b *board.Board) error { return g.keeper.Remove(r.context(), b, nil, r.player) }))
	}
	return g.moderated(r, r.reading(func(s scope) error { return g.keeper.Remove(r.context(), s.Board, s.period, r.player) }))
}

func (g *Gateway) ban(r *request) error {
	return g.moderated(r, r.using(func(b *board.Board) error { return g.keeper.Ban(r.context(), b, r.player) }))
}

func (g *Gateway) unban(r *request) error {
	return g.moderated(r, r.using(func(b *board.Board) error { return g.keeper.Unban(r.context(), b, r.player) }))
}

func (g *Gateway) erasePlayer(r *request) error {
	if len(r.key.Boards) > 0 {
		return fault.New(fault.Forbidden, "erasing reaches every board, so it needs an admin key that is not limited to some")
	}
	err := g.keeper.Erase(r.context(), r.player)
	for i := range g.editions.boards {
		g.editions.boards[i].Add(1)
	}
	return r.sendEmpty(err)
}

func (g *Gateway) getBan(r *request) error {
	return r.usingLatest(func(b *board.Board) error {
		banned, err := g.store.Banned(r.context(), b, r.player)
		if err != nil {
			return err
		}
		return r.sendJSON(http.StatusOK, api.BanState{Player: r.player, Banned: banned})
	})
}

func (g *Gateway) listBans(r *request) error {
	const owner = "bans"
	after, limit, _ := r.paging(owner)
	return r.usingLatest(func(b *board.Board) error {
		players, err := g.store.Bans(r.context(), b, after, limit+1)
		if err != nil {
			return err
		}
		var page api.Bans
		if len(players) > limit {
			players, page.NextCursor = players[:limit], encodeCursor(owner, "", players[limit-1])
		}
		for _, player := range players {
			page.Bans = append(page.Bans, api.Ban{Player: player})
		}
		return r.sendJSON(http.StatusOK, page)
	})
}

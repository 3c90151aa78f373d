package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/gateway/api"
)

// View chooses what a read looks at. The zero View is the current period of
// the board's first calendar, across all regions.
type View struct {
	// Period is a calendar's name or a period's id.
	Period string
	// Ago steps back so many periods from a calendar's current one.
	Ago    int
	Region string
}

func (v View) query() url.Values {
	query := url.Values{}
	set(query, "period", v.Period)
	setInt(query, "ago", v.Ago)
	set(query, "region", v.Region)
	return query
}

func set[T ~string](query url.Values, name string, value T) {
	if value != "" {
		query.Set(name, string(value))
	}
}

func setInt(query url.Values, name string, value int) {
	if value != 0 {
		query.Set(name, strconv.Itoa(value))
	}
}

func setFlag(query url.Values, name string, value bool) {
	if value {
		query.Set(name, "true")
	}
}

// TopQuery chooses a page of the standings. The zero TopQuery is the top ten.
type TopQuery struct {
	View
	Limit, Offset      int
	Cursor             string
	MinScore, MaxScore spec.Number
	// Fresh skips the gateway's cache, for write and admin keys.
	Fresh bool
}

// Top returns one page of the standings.
func (c *Client) Top(ctx context.Context, board string, q TopQuery) (api.Page, error) {
	query := q.query()
	setInt(query, "limit", q.Limit)
	setInt(query, "offset", q.Offset)
	set(query, "cursor", q.Cursor)
	set(query, "min_score", q.MinScore)
	set(query, "max_score", q.MaxScore)
	setFlag(query, "fresh", q.Fresh)
	return call[api.Page](ctx, c, get(query, "v1", "boards", board, "top"), nil)
}

// Pages walks from the page that q names to the last. It stays in the period
// of the first page, even if the calendar moves on meanwhile.
func (c *Client) Pages(ctx context.Context, board string, q TopQuery) iter.Seq2[api.Page, error] {
	return func(yield func(api.Page, error) bool) {
		for q := q; ; {
			page, err := c.Top(ctx, board, q)
			if !yield(page, err) || err != nil || page.NextCursor == "" {
				return
			}
			q.Cursor, q.Offset, q.Period, q.Ago = page.NextCursor, 0, page.Period, 0
		}
	}
}

// Entries walks the entries of Pages. Limit is the size of a page, by default
// the largest. A player whose score changes meanwhile may be met twice or not
// at all; Export takes a snapshot.
func (c *Client) Entries(ctx context.Context, board string, q TopQuery) iter.Seq2[api.Entry, error] {
	if q.Limit == 0 {
		q.Limit = api.MaxLimit
	}
	return func(yield func(api.Entry, error) bool) {
		for page, err := range c.Pages(ctx, board, q) {
			if !yieldAll(yield, page.Entries, err) {
				return
			}
		}
	}
}

// yieldAll hands on a page's items or its error, and reports whether to go on.
func yieldAll[T any](yield func(T, error) bool, items []T, err error) bool {
	if err != nil {
		yield(*new(T), err)
		return false
	}
	for _, item := range items {
		if !yield(item, nil) {
			return false
		}
	}
	return true
}

// list walks a paged route. open returns a page's items and its next cursor.
func list[P, T any](ctx context.Context, c *Client, r request, open func(P) ([]T, string)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		paged := get(url.Values{"limit": {strconv.Itoa(api.MaxLimit)}}, r.path...)
		for name := range r.query {
			paged.query.Set(name, r.query.Get(name))
		}
		for {
			page, err := call[P](ctx, c, paged, nil)
			items, cursor := open(page)
			if !yieldAll(yield, items, err) || cursor == "" {
				return
			}
			paged.query.Set("cursor", cursor)
		}
	}
}

// Player returns a player's entry and ranks, or fault.PlayerNotFound.
func (c *Client) Player(ctx context.Context, board, player string, view View) (api.Standing, error) {
	return call[api.Standing](ctx, c, get(view.query(), "v1", "boards", board, "players", player), nil)
}

// Around returns a player's entry among its neighbours.
func (c *Client) Around(ctx context.Context, board, player string, before, after int, view View) (api.Around, error) {
	query := view.query()
	query.Set("before", strconv.Itoa(before))
	query.Set("after", strconv.Itoa(after))
	return call[api.Around](ctx, c, get(query, "v1", "boards", board, "players", player, "around"), nil)
}

// Lookup returns the entries of up to api.MaxLookup players, in rank order.
func (c *Client) Lookup(ctx context.Context, board string, players []string, view View) (api.Friends, error) {
	if err := exactText(players...); err != nil {
		return api.Friends{}, err
	}
	r := request{method: http.MethodPost, path: []string{"v1", "boards", board, "lookup"}, query: view.query()}
	return call[api.Friends](ctx, c, r, api.Lookup{Players: append([]string{}, players...)})
}

// RankQuery is a score to place, and how many neighbours to list on each side.
type RankQuery struct {
	View
	Score         spec.Number
	Subscores     []spec.Number
	Before, After int
}

// Rank says where a score would land now, without recording it.
func (c *Client) Rank(ctx context.Context, board string, q RankQuery) (api.ScoreRank, error) {
	subscores := make([]string, len(q.Subscores))
	for i, subscore := range q.Subscores {
		subscores[i] = string(subscore)
	}
	query := q.query()
	set(query, "score", q.Score)
	set(query, "subscores", strings.Join(subscores, ","))
	setInt(query, "before", q.Before)
	setInt(query, "after", q.After)
	return call[api.ScoreRank](ctx, c, get(query, "v1", "boards", board, "rank"), nil)
}

// StatsQuery chooses the entries that Stats describes.
type StatsQuery struct {
	View
	// Fresh skips the gateway's cache, for write and admin keys.
	Fresh bool
}

// Stats returns the players per region, percentiles and a histogram of scores.
func (c *Client) Stats(ctx context.Context, board string, q StatsQuery) (api.Stats, error) {
	query := q.query()
	setFlag(query, "fresh", q.Fresh)
	return call[api.Stats](ctx, c, get(query, "v1", "boards", board, "stats"), nil)
}

// Package baseline holds the two servers that the gateway is measured against.
// The baseline is the leaderboard that a team would write for itself, written
// well: Gin, go-redis and one sorted set, with no regions, fair ties, cache,
// keys or wait for a replica. It takes the same requests as the gateway.
package baseline

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/gin-gonic/gin"
	"github.com/redis/go-redis/v9"
)

// poolSize lets 64 requests reach a Redis node at once.
const poolSize = 64

type score struct {
	Player string  `json:"player"`
	Score  float64 `json:"score"`
}

type entry struct {
	Rank   int64   `json:"rank"`
	Player string  `json:"player"`
	Score  float64 `json:"score"`
}

type page struct {
	Entries []entry `json:"entries"`
}

type batchResult struct {
	Results []score `json:"results"`
	Failed  int     `json:"failed"`
}

type server struct{ redis *redis.ClusterClient }

// New returns the baseline on a Redis Cluster. Every write is an increment.
func New(addresses []string, password string) http.Handler {
	s := server{redis.NewClusterClient(&redis.ClusterOptions{Addrs: addresses, Password: password, PoolSize: poolSize})}
	router := newRouter()
	router.POST("/v1/boards/:board/scores", s.increment)
	router.POST("/v1/boards/:board/scores/batch", s.batch)
	router.GET("/v1/boards/:board/top", s.top)
	router.GET("/v1/boards/:board/players/:player", s.rank)
	router.GET("/v1/boards/:board/players/:player/around", s.around)
	return router
}

// Floor returns a server that answers every top page with the same bytes: the least that Gin can do.
func Floor(body []byte) http.Handler {
	router := newRouter()
	router.GET("/v1/boards/:board/top", func(c *gin.Context) { c.Data(http.StatusOK, "application/json", body) })
	return router
}

func newRouter() *gin.Engine {
	gin.SetMode(gin.ReleaseMode)
	return gin.New()
}

func key(c *gin.Context) string { return "baseline:" + c.Param("board") }

func answer[T any](c *gin.Context, body T, err error) {
	switch {
	case errors.Is(err, redis.Nil):
		c.Status(http.StatusNotFound)
	case err != nil:
		c.String(http.StatusServiceUnavailable, "%v", err)
	default:
		c.JSON(http.StatusOK, body)
	}
}

func (s server) increment(c *gin.Context) {
	var body score
	if c.BindJSON(&body) != nil {
		return
	}
	total, err := s.redis.ZIncrBy(c, key(c), body.Score, body.Player).Result()
	answer(c, score{body.Player, total}, err)
}

func (s server) batch(c *gin.Context) {
	var body struct {
		Scores []score `json:"scores"`
	}
	if c.BindJSON(&body) != nil {
		return
	}
	board, pipe := key(c), s.redis.Pipeline()
	totals := make([]*redis.FloatCmd, len(body.Scores))
	for i, item := range body.Scores {
		totals[i] = pipe.ZIncrBy(c, board, item.Score, item.Player)
	}
	_, err := pipe.Exec(c)
	for i, total := range totals {
		body.Scores[i].Score = total.Val()
	}
	answer(c, batchResult{Results: body.Scores}, err)
}

func (s server) rank(c *gin.Context) {
	board, player, pipe := key(c), c.Param("player"), s.redis.Pipeline()
	ahead, total := pipe.ZRevRank(c, board, player), pipe.ZScore(c, board, player)
	_, err := pipe.Exec(c)
	answer(c, entry{ahead.Val() + 1, player, total.Val()}, err)
}

func (s server) top(c *gin.Context) {
	if limit, ok := count(c, "limit", "10"); ok {
		s.list(c, 0, max(limit, 1)-1)
	}
}

func (s server) around(c *gin.Context) {
	before, beforeOK := count(c, "before", "5")
	after, afterOK := count(c, "after", "5")
	if !beforeOK || !afterOK {
		return
	}
	ahead, err := s.redis.ZRevRank(c, key(c), c.Param("player")).Result()
	if err != nil {
		answer(c, page{}, err)
		return
	}
	s.list(c, max(ahead-before, 0), ahead+after)
}

func count(c *gin.Context, name, otherwise string) (int64, bool) {
	n, err := strconv.ParseInt(c.DefaultQuery(name, otherwise), 10, 64)
	if err != nil || n < 0 {
		c.Status(http.StatusBadRequest)
		return 0, false
	}
	return n, true
}

func (s server) list(c *gin.Context, first, last int64) {
	members, err := s.redis.ZRevRangeWithScores(c, key(c), first, last).Result()
	entries := make([]entry, len(members))
	for i, member := range members {
		player, _ := member.Member.(string)
		entries[i] = entry{first + int64(i) + 1, player, member.Score}
	}
	answer(c, page{entries}, err)
}

package importer_test

import (
	"fmt"
	"math"
	"net"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/cmd/internal/importer"
	"github.com/rankgate/rankgate/shard/foreign"
)

// singleServer starts a Redis that is no cluster, as most sources are.
func singleServer(t *testing.T) *redis.Client {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	address := listener.Addr().(*net.TCPAddr)
	_ = listener.Close()
	server := exec.CommandContext(t.Context(), "redis-server", "--bind", "127.0.0.1", "--port", strconv.Itoa(address.Port), "--save", "", "--dir", t.TempDir())
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	source := redis.NewClient(&redis.Options{Addr: address.String(), MaxRetries: 100, MinRetryBackoff: 50 * time.Millisecond})
	t.Cleanup(func() { _ = source.Close() })
	return source
}

func TestSortedSet(t *testing.T) {
	s, source := newSite(t), singleServer(t)
	must(source.ZAdd(t.Context(), "old", []redis.Z{
		{Member: "endless", Score: math.Inf(1)}, {Member: "huge", Score: 1 << 53}, {Member: "large", Score: 1<<53 - 1},
		{Member: "ada", Score: 5}, {Member: "bo", Score: 5}, {Member: "half", Score: 0.5}, {Member: "\xff", Score: 0}, {Member: "cy", Score: -1},
	}...).Result())
	set := must(foreign.Open(t.Context(), "redis://"+source.Options().Addr, "old"))
	defer set.Close()

	for _, test := range []struct {
		definition spec.Definition
		want, bad  string
	}{
		{spec.Definition{}, "large=9007199254740991 bo=5 ada=5 cy=-1", "[1 2 6 7]"},
		{spec.Definition{Order: spec.Asc, Ties: spec.Last, Decimals: 1}, "cy=-1.0 half=0.5 ada=5.0 bo=5.0", "[2 6 7 8]"},
	} {
		board := s.board(test.definition)
		var bad []int
		must(importer.Run(t.Context(), s.Client, board, importer.SortedSet("old", set, func() {}), importer.Options{
			SkipBad: true, Journals: s.journals, Skipped: func(problem importer.Problem) { bad = append(bad, problem.Line) },
		}))
		if s.want(board, test.want); fmt.Sprint(bad) != test.bad {
			t.Errorf("bad ranks are %v, want %s", bad, test.bad)
		}
	}
}

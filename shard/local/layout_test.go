package local

import (
	"strings"
	"testing"
)

func TestReplicaTakesItsPrimarysShard(t *testing.T) {
	a, b := strings.Repeat("a", 40), strings.Repeat("b", 40)
	file := "r 127.0.0.1:1@2,,tls-port=0,shard-id=" + a + " slave p 0 0 3 connected\n" +
		"p 127.0.0.1:3@4,,tls-port=0,shard-id=" + b + " myself,master - 0 0 3 connected 0-16383\n"
	if got, want := string(alignShards([]byte(file))), strings.ReplaceAll(file, a, b); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestPortOfANodeThatIsDownIsNotClaimedAgain(t *testing.T) {
	var first, second claims
	defer first.release()
	defer second.release()
	held, err := first.claim(make([]ports, 1))
	must(t, err)
	got, err := second.claim([]ports{held[0]})
	must(t, err)
	if got[0].Client == held[0].Client || got[0].Bus == held[0].Bus {
		t.Errorf("both hold %v", got)
	}
}

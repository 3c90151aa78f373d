package foreign_test

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/rankgate/rankgate/shard/foreign"
	"github.com/rankgate/rankgate/shard/local"
)

func TestReadsThroughAnyNodeOfACluster(t *testing.T) {
	const size = 10_001
	ctx := t.Context()
	cluster, err := local.Start(ctx, local.Options{Dir: t.TempDir(), NoReplicas: true})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = cluster.Stop() }()
	writer := redis.NewClusterClient(&redis.ClusterOptions{Addrs: cluster.Addrs(), Password: cluster.Password()})
	defer writer.Close()
	members := make([]redis.Z, size)
	for i := range members {
		members[i] = redis.Z{Member: fmt.Sprint("p", i), Score: float64(i)}
	}
	if err := errors.Join(writer.ZAdd(ctx, "scores", members...).Err(), writer.Set(ctx, "text", "x", 0).Err()); err != nil {
		t.Fatal(err)
	}

	for _, node := range cluster.Addrs() {
		address := (&url.URL{Scheme: "redis", User: url.UserPassword("", cluster.Password()), Host: node}).String()
		for key, want := range map[string]string{"absent": "no key", "text": "holds a string"} {
			if _, err := foreign.Open(ctx, address, key); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v", key, err)
			}
		}
		set, err := foreign.Open(ctx, address, "scores")
		if err != nil {
			t.Fatal(err)
		}
		left := size
		err = set.Each(ctx, true, func(member string, score float64) error {
			if left--; members[left] != (redis.Z{Member: member, Score: score}) {
				return fmt.Errorf("got %s with %g, want %v", member, score, members[left])
			}
			return nil
		})
		if err != nil || left != 0 {
			t.Errorf("through %s: %v with %d left", node, err, left)
		}

		// The last member jumps to a page that has been read.
		err = set.Each(ctx, true, func(member string, _ float64) error {
			if member != "p9000" {
				return nil
			}
			return writer.ZAdd(ctx, "scores", redis.Z{Member: "p0", Score: size}).Err()
		})
		if !errors.Is(err, foreign.ErrChanging) {
			t.Errorf("under writes: got %v", err)
		}
		if err := errors.Join(set.Close(), writer.ZAdd(ctx, "scores", members[0]).Err()); err != nil {
			t.Fatal(err)
		}
	}
}

func TestMalformedURLDoesNotShowItsPassword(t *testing.T) {
	if _, err := foreign.Open(t.Context(), "redis://:hunter%2@127.0.0.1:1", "k"); err == nil || strings.Contains(err.Error(), "hunter") {
		t.Errorf("got %v", err)
	}
}

// Package foreign reads a sorted set that some other program keeps in Redis,
// so that it can be imported. It never writes.
package foreign

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"net/url"

	"github.com/redis/go-redis/v9"
)

const pageSize = 5000

// ErrChanging reports a set that was written to while it was read.
var ErrChanging = errors.New("the sorted set changed while it was read; stop its writers, or import a copy made with COPY")

// ZSet is one sorted set on a single server or a cluster.
type ZSet struct {
	// Size is the number of members when the set was opened.
	Size int64

	client redis.UniversalClient
	key    string
}

// Open finds key through a redis:// or rediss:// URL, which may name any node of a cluster.
func Open(ctx context.Context, address, key string) (*ZSet, error) {
	options, err := redis.ParseURL(address)
	if malformed, ok := errors.AsType[*url.Error](err); ok {
		// Its text would repeat the password.
		return nil, fmt.Errorf("cannot %s the Redis URL; write redis://[USER:PASSWORD@]HOST:PORT[/DB], percent-encoding the password", malformed.Op)
	} else if err != nil {
		return nil, err
	}
	options.ContextTimeoutEnabled = true
	set := &ZSet{client: redis.NewClient(options), key: key}
	kind, err := set.client.Type(ctx, key).Result()
	if redis.HasErrorPrefix(err, "MOVED") || redis.HasErrorPrefix(err, "ASK") {
		_ = set.Close()
		if options.TLSConfig != nil {
			// Each node has a name of its own.
			options.TLSConfig.ServerName = ""
		}
		set.client = redis.NewClusterClient(&redis.ClusterOptions{
			Addrs: []string{options.Addr}, Username: options.Username, Password: options.Password,
			TLSConfig: options.TLSConfig, ContextTimeoutEnabled: true,
		})
		kind, err = set.client.Type(ctx, key).Result()
	}
	switch {
	case err != nil:
	case kind == "none":
		err = fmt.Errorf("there is no key %q", key)
	case kind != "zset":
		err = fmt.Errorf("key %q holds a %s, not a sorted set", key, kind)
	default:
		set.Size, err = set.client.ZCard(ctx, key).Result()
	}
	if err != nil {
		_ = set.Close()
		return nil, fmt.Errorf("reading Redis at %s: %w", options.Addr, err)
	}
	return set, nil
}

// Close drops the connections.
func (z *ZSet) Close() error { return z.client.Close() }

// Each visits the members in the order of ZRANGE, or of ZREVRANGE if
// descending. A write between two pages could hide a member, so the set is read
// a second time, and Each fails with ErrChanging unless both readings agree.
func (z *ZSet) Each(ctx context.Context, descending bool, visit func(member string, score float64) error) error {
	seed := maphash.MakeSeed()
	first, err := z.read(ctx, descending, seed, visit)
	if err != nil {
		return err
	}
	second, err := z.read(ctx, descending, seed, func(string, float64) error { return nil })
	if err == nil && first != second {
		return ErrChanging
	}
	return err
}

func (z *ZSet) read(ctx context.Context, descending bool, seed maphash.Seed, visit func(string, float64) error) (uint64, error) {
	var digest maphash.Hash
	digest.SetSeed(seed)
	page := z.client.ZRangeWithScores
	if descending {
		page = z.client.ZRevRangeWithScores
	}
	for start := int64(0); ; start += pageSize {
		members, err := page(ctx, z.key, start, start+pageSize-1).Result()
		if err != nil {
			return 0, fmt.Errorf("reading the sorted set: %w", err)
		}
		for _, member := range members {
			maphash.WriteComparable(&digest, member)
			name, _ := member.Member.(string)
			if err := visit(name, member.Score); err != nil {
				return 0, err
			}
		}
		if len(members) < pageSize {
			if start+int64(len(members)) != z.Size {
				return 0, ErrChanging
			}
			return digest.Sum64(), nil
		}
	}
}

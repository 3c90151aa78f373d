// Package redisinfo reads figures from the INFO of each node of a cluster,
// directly, so that a benchmark need not take the gateway's word for them.
package redisinfo

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/redis/go-redis/v9"
)

// Nodes is a connection to each node.
type Nodes []*redis.Client

// Dial connects on first use.
func Dial(addresses []string, password string) Nodes {
	var nodes Nodes
	for _, address := range addresses {
		nodes = append(nodes, redis.NewClient(&redis.Options{Addr: address, Password: password}))
	}
	return nodes
}

// Sum adds up fields of one section, for each node in order.
func (n Nodes) Sum(ctx context.Context, section string, fields ...string) ([]float64, error) {
	sums := make([]float64, len(n))
	for i, node := range n {
		reply := node.InfoMap(ctx, section)
		for _, field := range fields {
			value, err := strconv.ParseFloat(reply.Item(section, field), 64)
			if err != nil {
				return nil, fmt.Errorf("read %s from INFO: %w", field, errors.Join(reply.Err(), err))
			}
			sums[i] += value
		}
	}
	return sums, nil
}

// Close may be called again.
func (n Nodes) Close() {
	for _, node := range n {
		_ = node.Close()
	}
}

package client_test

import (
	"context"
	"log/slog"
	"net"
	"os"
	"testing"

	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/shard/local"
	"github.com/rankgate/rankgate/test/rig"
)

const gatewayKey = rig.AdminKey

var gatewayURL string

// TestMain starts one gateway for the package, since examples have no testing.T to give the rig.
func TestMain(m *testing.M) {
	dir := must(os.MkdirTemp("", "rankgate-test-"))
	defer func() { _ = os.RemoveAll(dir) }()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	cluster := must(local.Start(ctx, local.Options{Dir: dir}))
	defer func() { _ = cluster.Stop() }()

	server := must(gateway.New(ctx, rig.ConfigFor(cluster), gateway.Options{Logger: slog.New(slog.DiscardHandler)}))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	gatewayURL = "http://" + listener.Addr().String()
	go func() { _ = server.Serve(ctx, listener) }()
	m.Run()
}

// withArena returns a client of a gateway whose board "arena" lists ada, bo and cy.
func withArena() *client.Client {
	ctx, c := context.Background(), must(client.New(gatewayURL, gatewayKey))
	must(c.PutBoard(ctx, "arena", spec.Definition{Regions: []string{"eu", "na"}}))
	must(c.SubmitBatch(ctx, "arena", []api.Score{
		{Player: "ada", Region: "eu", Score: "30"}, {Player: "bo", Region: "na", Score: "20"}, {Player: "cy", Region: "eu", Score: "10"},
	}))
	return c
}

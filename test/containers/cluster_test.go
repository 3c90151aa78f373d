package containers

import (
	"strings"
	"testing"
	"time"

	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/gateway"
	"github.com/rankgate/rankgate/test/dockercluster"
	"github.com/rankgate/rankgate/test/rig"
)

func TestGatewayOnContainers(t *testing.T) {
	t.Parallel()
	cluster := dockercluster.Start(t)
	cfg := config.Default()
	cfg.Listen, cfg.Redis = "127.0.0.1:0", cluster.Redis()
	writer := connect(t, rig.Start(t, cfg, gateway.Options{Dial: cluster.Dial}).URL, "")
	reader := connect(t, rig.Start(t, cfg, gateway.Options{Dial: cluster.Dial}).URL, "")
	createBoard(t, writer)
	playRound(t, writer)
	wantRounds(t, reader, 1)

	primary, replica := cluster.Nodes[0], cluster.Nodes[3]
	cluster.Cut(t, primary)
	awaitRole(t, replica, "master")
	playRound(t, writer)
	cluster.Heal(t, primary)
	awaitRole(t, primary, "slave")
	cluster.SetUp(t)
	wantRounds(t, reader, 2)
}

func awaitRole(t *testing.T, n *dockercluster.Node, role string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !strings.HasPrefix(n.Ask(t, "ROLE"), role); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s did not become a %s", n.Addr, role)
		}
	}
}

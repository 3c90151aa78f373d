package chaos

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// editPeers stops the first node and changes its record of the cluster's members.
func (c *cluster) editPeers(edit func(string) string) (addr string) {
	addr = c.addrs()[0]
	must(c.t, c.process(addr).Kill())
	path := filepath.Join(c.dir, "node-1", "nodes.conf")
	file, err := os.ReadFile(path)
	must(c.t, err)
	must(c.t, os.WriteFile(path, []byte(edit(string(file))), 0o600))
	return addr
}

// Valkey 8.1 writes such a file by itself, in about one start of fifty.
func TestNodeReturnsThoughItSavedReplicasInOtherShards(t *testing.T) {
	replicaShard := regexp.MustCompile(`shard-id=[0-9a-f]{40}(\S* slave )`)
	onServers(t, true, func(t *testing.T, s server) {
		c := startProcesses(t, s, neverFails)
		c.restart(c.editPeers(func(file string) string {
			return replicaShard.ReplaceAllString(file, "shard-id="+strings.Repeat("a", 40)+"$1")
		}))
	})
}

func TestNodeThatCannotStartSaysWhy(t *testing.T) {
	onServers(t, true, func(t *testing.T, s server) {
		c := startProcesses(t, s, neverFails)
		addr := c.editPeers(func(file string) string { return "nonsense\n" + file })
		if err := c.process(addr).Restart(t.Context()); err == nil || !strings.Contains(err.Error(), "corrupted cluster config file") {
			t.Errorf("got %v", err)
		}
	})
}

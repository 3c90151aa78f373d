package containers

import (
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/test/dockercluster"
)

// project is the compose file under a name, secrets and ports of its own.
type project struct {
	t                       *testing.T
	name, checkout, secrets string
}

func (p project) run(program string, args ...string) string {
	p.t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = p.checkout
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		// An outer make exports its own ARGS, which `make down` would take.
		return name == "ARGS" || strings.HasPrefix(name, "MAKE") || strings.HasPrefix(name, "RANKGATE_") && !strings.HasSuffix(name, "_IMAGE") && name != "RANKGATE_CACHE_DIR"
	}), "COMPOSE_PROJECT_NAME="+p.name, "RANKGATE_ENV_FILE="+p.secrets, "RANKGATE_PORT_1=0", "RANKGATE_PORT_2=0")
	return dockercluster.Output(p.t, cmd)
}

func (p project) compose(args ...string) string {
	p.t.Helper()
	return p.run("deploy/compose.sh", args...)
}

func (p project) inspect(service, format string) string {
	p.t.Helper()
	id := p.run("docker", "ps", "-q", "-f", "label=com.docker.compose.project="+p.name, "-f", "label=com.docker.compose.service="+service)
	return p.run("docker", "inspect", "-f", format, id)
}

// up returns the gateways' URLs and key, found as a user would find them.
func (p project) up() (urls []string, key string) {
	p.t.Helper()
	// A fixed version lets Docker reuse the image while the tree's commit moves.
	out := p.run("make", "up", "VERSION=test")
	found := regexp.MustCompile(`Gateways: (http://127\.0\.0\.1:\d+) and (http://127\.0\.0\.1:\d+)`).FindStringSubmatch(out)
	if found == nil {
		p.t.Fatalf("make up named no gateways on loopback:\n%s", out)
	}
	secrets, err := os.ReadFile(p.secrets)
	must(p.t, err)
	return found[1:], string(regexp.MustCompile(`RANKGATE_ADMIN_KEY=(\w+)`).FindSubmatch(secrets)[1])
}

func TestComposeKeepsDataAcrossDownAndUp(t *testing.T) {
	t.Parallel()
	dockercluster.Require(t)
	p := project{t, "rankgate-test-" + strings.ToLower(rand.Text()[:8]), dockercluster.Checkout(t), filepath.Join(t.TempDir(), "env")}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(p.compose("logs", "--no-color", "--tail", "30"))
		}
		p.compose("down", "--volumes", "--rmi", "local", "--timeout", "1")
	})

	urls, key := p.up()
	first, second := connect(t, urls[0], key), connect(t, urls[1], key)
	createBoard(t, first)
	playRound(t, first)
	wantRounds(t, second, 1)

	if _, err := connect(t, urls[1], "").Top(t.Context(), board, client.TopQuery{}); !errors.Is(err, fault.Unauthorized) {
		t.Errorf("a read without a key got %v", err)
	}
	if user := p.inspect("gateway-1", "{{.Config.User}}"); user != "65532:65532" {
		t.Errorf("the gateway runs as %q", user)
	}
	if ports := p.inspect("redis-1", "{{range $port, $to := .HostConfig.PortBindings}}{{$port}}{{end}}"); ports != "" {
		t.Errorf("Redis publishes %s", ports)
	}

	// Taking the old subnet forces new addresses on every node.
	const addressFormat = "{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}"
	before := p.inspect("redis-1", addressFormat)
	subnet := p.run("docker", "network", "inspect", "-f", "{{(index .IPAM.Config 0).Subnet}}", p.name+"_redis")
	p.run("make", "down")
	// If this fails, somebody else's network has the subnet, which serves as well.
	if exec.Command("docker", "network", "create", "--internal", "--subnet", subnet, p.name+"-squatter").Run() == nil {
		t.Cleanup(func() { p.run("docker", "network", "rm", p.name+"-squatter") })
	}

	urls, _ = p.up()
	if after := p.inspect("redis-1", addressFormat); after == before {
		t.Fatalf("redis-1 is still at %s", after)
	}
	first, second = connect(t, urls[0], key), connect(t, urls[1], key)
	wantRounds(t, first, 1)
	playRound(t, second)
	wantRounds(t, first, 2)
}

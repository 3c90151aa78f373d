package local

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/google/renameio/v2"
)

const (
	host       = "127.0.0.1"
	layoutFile = "cluster.json"
	// peersFile is Redis's own record of the cluster's members.
	peersFile = "nodes.conf"
)

// layout is what a data directory remembers of its cluster.
type layout struct {
	Password string  `json:"password"`
	Nodes    []ports `json:"nodes"`
	// Formed is set just before the first Start returns. Until then nobody can
	// have stored anything, so an interrupted start is simply begun again.
	Formed bool `json:"formed"`
}

type ports struct {
	Client int `json:"port"`
	Bus    int `json:"bus_port"`
}

func nodeDir(dir string, i int) string { return filepath.Join(dir, "node-"+strconv.Itoa(i+1)) }

func address(port int) string { return net.JoinHostPort(host, strconv.Itoa(port)) }

// prepare makes the directory ready for its servers to start, on free ports.
func prepare(opts Options, held *claims) (layout, error) {
	stored, err := loadLayout(opts.Dir)
	if err != nil {
		return layout{}, err
	}
	if !stored.Formed {
		for i := range stored.Nodes {
			if err := os.RemoveAll(nodeDir(opts.Dir, i)); err != nil {
				return layout{}, err
			}
		}
		stored = layout{Password: rand.Text(), Nodes: make([]ports, opts.Primaries)}
		if !opts.NoReplicas {
			stored.Nodes = make([]ports, 2*opts.Primaries)
		}
		for i := range stored.Nodes {
			if _, err := os.Stat(nodeDir(opts.Dir, i)); err == nil {
				return layout{}, fmt.Errorf("%s exists but %s does not; restore that file, or choose another place with --data-dir",
					nodeDir(opts.Dir, i), filepath.Join(opts.Dir, layoutFile))
			}
		}
	}
	if stored.Nodes, err = held.claim(stored.Nodes); err != nil {
		return layout{}, err
	}
	if stored.Formed {
		if err := stored.readdress(opts.Dir); err != nil {
			return layout{}, err
		}
	}
	return stored, stored.save(opts.Dir)
}

func loadLayout(dir string) (stored layout, err error) {
	path := filepath.Join(dir, layoutFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return layout{}, nil
	} else if err != nil {
		return layout{}, err
	}
	if err := json.Unmarshal(data, &stored); err != nil {
		return layout{}, fmt.Errorf("%s is damaged; restore it from a backup: %w", path, err)
	}
	return stored, nil
}

func (l layout) save(dir string) error {
	data, err := json.MarshalIndent(l, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(dir, layoutFile), append(data, '\n'), 0o600)
}

var (
	ownLine     = regexp.MustCompile(`(?m)^([0-9a-f]{40}) \S+ myself\b`)
	peerAddress = regexp.MustCompile(`(?m)^[0-9a-f]{40} [^ ,]+`)
)

// readdress tells each stopped node where its peers will listen. Left with old
// ports it would call whatever program has them now.
func (l layout) readdress(dir string) error {
	files := make([][]byte, len(l.Nodes))
	current := map[string][]byte{}
	for i, p := range l.Nodes {
		files[i], _ = os.ReadFile(filepath.Join(nodeDir(dir, i), peersFile))
		own := ownLine.FindSubmatch(files[i])
		if own == nil {
			return fmt.Errorf("%s is missing, unreadable or damaged; restore %s from a backup", filepath.Join(nodeDir(dir, i), peersFile), dir)
		}
		current[string(own[1])] = fmt.Appendf(nil, "%s %s@%d", own[1], address(p.Client), p.Bus)
	}
	for i, file := range files {
		file = peerAddress.ReplaceAllFunc(file, func(old []byte) []byte {
			if now, known := current[string(old[:40])]; known {
				return now
			}
			return old
		})
		if err := renameio.WriteFile(filepath.Join(nodeDir(dir, i), peersFile), file, 0o600); err != nil {
			return err
		}
	}
	return nil
}

var shardLine = regexp.MustCompile(`(?m)^(\S+) \S+shard-id=([0-9a-f]{40})\S* \S+ (\S+)`)

// alignShards gives each replica in a stopped node's file its primary's shard id. Valkey 8.1,
// stopped soon after a replica joins, can have saved another, and then refuses its own file.
func alignShards(dir string) error {
	path := filepath.Join(dir, peersFile)
	file, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	lines, shards := shardLine.FindAllSubmatch(file, -1), map[string][]byte{}
	for _, line := range lines {
		shards[string(line[1])] = line[2]
	}
	for _, line := range lines {
		copy(line[2], shards[string(line[3])])
	}
	return renameio.WriteFile(path, file, 0o600)
}

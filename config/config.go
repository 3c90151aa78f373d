// Package config turns the YAML file, RANKGATE_* variables and flags into one
// checked Config. Flags override variables, which override the file.
package config

import (
	"time"

	"github.com/rankgate/rankgate/board/spec"
)

// Config is everything a gateway needs to start. The tags give each setting its
// name in the file and its variable, as they do in spec.Definition.
type Config struct {
	Listen  string `json:"listen"`
	DataDir string `json:"data_dir"`
	// DataFsync is the local cluster's appendfsync.
	DataFsync string `json:"data_fsync"`
	Redis     Redis  `json:"redis"`
	// Keys includes the one from RANKGATE_ADMIN_KEY. With none, the gateway is open.
	Keys        []Key                      `json:"keys"`
	CORSOrigins []string                   `json:"cors_origins"`
	Boards      map[string]spec.Definition `json:"boards"`
	Cache       Cache                      `json:"cache"`
	Index       Index                      `json:"index"`
	Webhook     Webhook                    `json:"webhook"`
	Limits      Limits                     `json:"limits"`
	// IdempotencyWindow is how long a write's id is remembered.
	IdempotencyWindow time.Duration `json:"idempotency_window"`
	Log               Log           `json:"log"`
	// DebugListen, if set, is a loopback address that serves Go profiles.
	DebugListen string `json:"debug_listen"`
}

// Redis says where the data lives.
type Redis struct {
	// Address is host:port, a comma-separated list of them, or a redis:// or
	// rediss:// URL. Empty means the supervised local cluster.
	Address string `json:"address"`
	// Username and Password apply unless the URL carries its own.
	Username string `json:"username"`
	Password string `json:"password"`
	// CAFile, CertFile and KeyFile are PEM files for rediss://.
	CAFile   string `json:"ca_file"`
	CertFile string `json:"cert_file"`
	KeyFile  string `json:"key_file"`
	// Prefix starts every key.
	Prefix string `json:"prefix"`
}

// Role is what a key may do. Each includes those before it.
type Role string

// The roles.
const (
	Read  Role = "read"
	Write Role = "write"
	Admin Role = "admin"
)

// Key is one bearer token and its limits.
type Key struct {
	Name string `json:"name"`
	Key  string `json:"key"`
	// KeyEnv names the variable that Key was read from, if it was.
	KeyEnv string `json:"key_env"`
	Role   Role   `json:"role"`
	// Boards holds path.Match patterns; empty means every board.
	Boards []string `json:"boards"`
	// Regions holds the lower-case regions it may write to; empty means all.
	Regions []string `json:"regions"`
	// Rate is requests a second on each gateway; 0 means no limit.
	Rate float64 `json:"rate"`
}

// Cache tunes the cache of top pages and stats.
type Cache struct {
	// TTL of 0 turns the cache off.
	TTL time.Duration `json:"ttl"`
	// MaxStale is how long past its TTL a page may be served while Redis fails.
	MaxStale     time.Duration `json:"max_stale"`
	MaxBytes     int64         `json:"max_bytes" unit:"bytes"`
	FromReplicas bool          `json:"from_replicas"`
}

// Index tunes the in-memory rank index.
type Index struct {
	Enabled bool `json:"enabled"`
	// MaxBytes bounds all indexes and running exports together.
	MaxBytes int64 `json:"max_bytes" unit:"bytes"`
}

// Webhook says where settlements are announced. An empty URL means nowhere.
type Webhook struct {
	URL string `json:"url"`
	// Secret is a Standard Webhooks secret: "whsec_" and base64.
	Secret string `json:"secret"`
}

// Limits bound the work that a gateway takes on.
type Limits struct {
	// RequestTimeout is how long a request is held and retried while Redis fails.
	RequestTimeout time.Duration `json:"request_timeout"`
	MaxRequests    int           `json:"max_requests"`
	MaxConnections int           `json:"max_connections"`
}

// Log sets the level (debug, info, warn, error) and format (text, json).
type Log struct {
	Level  string `json:"level"`
	Format string `json:"format"`
}

// Default returns the settings that apply where nothing else is said.
func Default() Config {
	return Config{
		Listen:            "127.0.0.1:8080",
		DataDir:           "rankgate-data",
		DataFsync:         "always",
		Redis:             Redis{Prefix: "rg"},
		Cache:             Cache{TTL: time.Second, MaxStale: 30 * time.Second, MaxBytes: 64 << 20},
		Index:             Index{Enabled: true, MaxBytes: 1 << 30},
		Limits:            Limits{RequestTimeout: 8 * time.Second, MaxRequests: 2048, MaxConnections: 16384},
		IdempotencyWindow: 15 * time.Minute,
		Log:               Log{Level: "info", Format: "text"},
	}
}

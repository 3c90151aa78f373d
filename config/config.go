// Package config turns the YAML file, RANKGATE_* variables and flags into one
// checked Config. Flags override variables, which override the file.
package config

import (
	"time"

	"github.com/rankgate/rankgate/board/spec"
)

// Config is everything a gateway needs to start.
type Config struct {
	Listen  string
	DataDir string
	Redis   Redis
	// Keys includes the one from RANKGATE_ADMIN_KEY. With none, the gateway is open.
	Keys        []Key
	CORSOrigins []string
	Boards      map[string]spec.Definition
	Cache       Cache
	Index       Index
	Webhook     Webhook
	Limits      Limits
	// IdempotencyWindow is how long a write's id is remembered.
	IdempotencyWindow time.Duration
	Log               Log
}

// Redis says where the data lives.
type Redis struct {
	// Address is host:port, a comma-separated list of them, or a redis:// or
	// rediss:// URL. Empty means the supervised local cluster.
	Address string
	// Username and Password apply unless the URL carries its own.
	Username string
	Password string
	// CAFile, CertFile and KeyFile are PEM files for rediss://.
	CAFile   string
	CertFile string
	KeyFile  string
	// Prefix starts every key.
	Prefix string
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
	Name string
	Key  string
	Role Role
	// Boards holds path.Match patterns; empty means every board.
	Boards []string
	// Regions holds the lower-case regions it may write to; empty means all.
	Regions []string
	// Rate is requests a second on each gateway; 0 means no limit.
	Rate float64
}

// Cache tunes the cache of top pages and stats.
type Cache struct {
	// TTL of 0 turns the cache off.
	TTL time.Duration
	// MaxStale is how long past its TTL a page may be served while Redis fails.
	MaxStale     time.Duration
	MaxBytes     int64
	FromReplicas bool
}

// Index tunes the in-memory rank index.
type Index struct {
	Enabled bool
	// MaxBytes bounds all indexes and running exports together.
	MaxBytes int64
}

// Webhook says where settlements are announced. An empty URL means nowhere.
type Webhook struct {
	URL string
	// Secret is a Standard Webhooks secret: "whsec_" and base64.
	Secret string
}

// Limits bound the work that a gateway takes on.
type Limits struct {
	// RequestTimeout is how long a request is held and retried while Redis fails.
	RequestTimeout time.Duration
	MaxRequests    int
	MaxConnections int
}

// Log sets the level (debug, info, warn, error) and format (text, json).
type Log struct {
	Level  string
	Format string
}

// Default returns the settings that apply where nothing else is said.
func Default() Config {
	return Config{
		Listen:            "127.0.0.1:8080",
		DataDir:           "rankgate-data",
		Redis:             Redis{Prefix: "rg"},
		Cache:             Cache{TTL: time.Second, MaxStale: 30 * time.Second, MaxBytes: 64 << 20},
		Index:             Index{Enabled: true, MaxBytes: 1 << 30},
		Limits:            Limits{RequestTimeout: 8 * time.Second, MaxRequests: 2048, MaxConnections: 16384},
		IdempotencyWindow: 15 * time.Minute,
		Log:               Log{Level: "info", Format: "text"},
	}
}

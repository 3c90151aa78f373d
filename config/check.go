package config

import (
	"encoding/base64"
	"errors"
	"maps"
	"math"
	"net"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/spec"
)

// check refuses what cannot work or is unsafe, and puts names in their usual form.
func (l *loader) check(cfg *Config) {
	l.checkListen(cfg)
	l.checkRedis(&cfg.Redis)
	l.checkKeys(cfg.Keys)
	l.checkOrigins(cfg)
	l.checkBoards(cfg.Boards)
	l.checkWebhook(cfg.Webhook)

	const day = 24 * time.Hour
	l.checkDuration("cache.ttl", cfg.Cache.TTL, 0, day)
	l.checkDuration("cache.max_stale", cfg.Cache.MaxStale, 0, day)
	l.checkDuration("limits.request_timeout", cfg.Limits.RequestTimeout, 100*time.Millisecond, 5*time.Minute)
	l.checkDuration("idempotency_window", cfg.IdempotencyWindow, time.Second, 30*day)
	l.require(cfg.DataDir != "", "data_dir", "must not be empty")
	l.require(cfg.Cache.MaxBytes >= 1<<10, "cache.max_bytes", "is under 1KiB; give a unit, as in 64MiB, or set cache.ttl to 0 for no cache")
	l.require(cfg.Index.MaxBytes >= 1<<10, "index.max_bytes", "is under 1KiB; give a unit, as in 1GiB, or set index.enabled to false")
	l.require(cfg.Limits.MaxRequests > 0, "limits.max_requests", "must be at least 1")
	l.require(cfg.Limits.MaxConnections > 0, "limits.max_connections", "must be at least 1")
	checkChoice(l, "data_fsync", &cfg.DataFsync, "always", "everysec")
	checkChoice(l, "log.level", &cfg.Log.Level, "debug", "info", "warn", "error")
	checkChoice(l, "log.format", &cfg.Log.Format, "text", "json")
}

func (l *loader) require(holds bool, path, format string, args ...any) {
	if !holds {
		l.refuse(path, format, args...)
	}
}

func (l *loader) checkDuration(path string, value, low, high time.Duration) {
	l.require(low <= value && value <= high, path, "must be from %s to %s", spec.Duration(low), spec.Duration(high))
}

func checkChoice[T ~string](l *loader, path string, value *T, choices ...T) {
	*value = T(strings.ToLower(string(*value)))
	l.require(slices.Contains(choices, *value), path, "must be one of %q", choices)
}

func splitAddress(address string) (host string, ok bool) {
	host, port, splitErr := net.SplitHostPort(address)
	_, portErr := strconv.ParseUint(port, 10, 16)
	return host, splitErr == nil && portErr == nil && !strings.ContainsAny(host, "@/ ")
}

func (l *loader) checkListen(cfg *Config) {
	host, ok := splitAddress(cfg.Listen)
	if !ok {
		l.refuse("listen", "%.60q must be host:port, such as 127.0.0.1:8080", cfg.Listen)
		return
	}
	l.require(len(cfg.Keys) > 0 || Loopback(host), "listen",
		"%q is open to other machines, but there is no access key; set %s, or listen on loopback (127.0.0.1)", cfg.Listen, adminKeyVariable)
	host, ok = splitAddress(cfg.DebugListen)
	l.require(cfg.DebugListen == "" || ok && Loopback(host), "debug_listen", "needs no key, so it must be a loopback address such as 127.0.0.1:6060")
}

// Loopback reports whether a host name or address means this machine.
func Loopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// keyPrefix leaves out braces, which would override the hash tags, and whatever SCAN reads as a pattern.
var keyPrefix = regexp.MustCompile(`^[A-Za-z0-9_.:/-]{1,64}$`)

func (l *loader) checkRedis(r *Redis) {
	l.require(keyPrefix.MatchString(r.Prefix), "redis.prefix", `%.70q must be 1 to 64 letters, digits or "-_.:/"`, r.Prefix)

	// The address may hold a password, so it is never quoted.
	secure := false
	if r.Address = strings.TrimSpace(r.Address); strings.Contains(r.Address, "://") {
		u, err := url.Parse(r.Address)
		if err != nil || u.Scheme != "redis" && u.Scheme != "rediss" || u.Hostname() == "" ||
			strings.Contains(u.Host, ",") || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			l.refuse("redis.address", "must be one URL like redis://USER:PASSWORD@HOST:PORT, or rediss:// for TLS; "+
				"percent-encode the password, or give it in %s", variable("redis.password"))
			return
		}
		secure = u.Scheme == "rediss"
	} else if r.Address != "" {
		addresses := strings.Split(r.Address, ",")
		for i := range addresses {
			addresses[i] = strings.TrimSpace(addresses[i])
			if host, ok := splitAddress(addresses[i]); !ok || host == "" {
				l.refuse("redis.address", "must be host:port (such as 127.0.0.1:6379), several of them with commas between, or a redis:// or rediss:// URL")
				return
			}
		}
		r.Address = strings.Join(addresses, ",")
	}

	l.require((r.CertFile == "") == (r.KeyFile == ""), "redis", "cert_file and key_file go together; give both")
	for _, pem := range []struct{ path, file string }{{"redis.ca_file", r.CAFile}, {"redis.cert_file", r.CertFile}, {"redis.key_file", r.KeyFile}} {
		if pem.file == "" {
			continue
		}
		l.require(secure, pem.path, "is for TLS, so redis.address must be a rediss:// URL")
		// The cause alone: a key may have been pasted in place of its file's name.
		_, err := os.ReadFile(pem.file)
		l.require(err == nil, pem.path, "must name a readable PEM file: %v", errors.Unwrap(err))
	}
}

func (l *loader) checkKeys(keys []Key) {
	names, secrets := map[string]bool{}, map[string]string{}
	for i := range keys {
		key, at := &keys[i], item("keys", i)
		l.require(!names[key.Name], at+".name", "another key is also named %.60q", key.Name)
		twin, repeated := secrets[key.Key]
		l.require(!repeated || key.Key == "", at, "is the same key as %.60q; each needs its own", twin)
		names[key.Name], secrets[key.Key] = true, key.Name

		l.require(key.Key == strings.TrimSpace(key.Key) && !strings.ContainsFunc(key.Key, unicode.IsControl), at,
			"the key holds a line break or control character, or a space at one end, so no request could send it")
		checkChoice(l, at+".role", &key.Role, Read, Write, Admin)
		l.require(key.Rate >= 0 && !math.IsInf(key.Rate, 0), at+".rate", "must be requests a second, or 0 for no limit")

		// An empty list reads as "none" but would mean "all".
		l.require(len(key.Boards) > 0 || l.origins[at+".boards"] == "", at+".boards", "is empty; list some, or leave it out to allow every board")
		l.require(len(key.Regions) > 0 || l.origins[at+".regions"] == "", at+".regions", "is empty; list some, or leave it out to allow every region")
		l.require(len(key.Regions) == 0 || key.Role != Admin, at+".regions", "cannot hold back an admin key, which may delete a whole board; give this key the role write")
		for _, pattern := range key.Boards {
			_, err := path.Match(pattern, "")
			l.require(err == nil && pattern != "", at+".boards", `%.60q is not a board's name or a pattern such as "quiz-*"`, pattern)
		}
		for j, region := range key.Regions {
			key.Regions[j] = strings.ToLower(region)
		}
		if len(key.Regions) > 0 {
			if err := board.Check("any", spec.Definition{Regions: key.Regions}); err != nil {
				l.refuse(at+".regions", "%s", strings.TrimPrefix(err.Error(), "regions: "))
			}
		}
	}
}

// checkOrigins writes each origin as a browser sends it.
func (l *loader) checkOrigins(cfg *Config) {
	for i, origin := range cfg.CORSOrigins {
		at := item("cors_origins", i)
		if origin == "*" {
			l.require(len(cfg.Keys) > 0, at, `"*" with no access key would let any web page change the boards; set %s, or list the origins`, adminKeyVariable)
			continue
		}
		origin = strings.ToLower(strings.TrimSuffix(origin, "/"))
		u, err := url.Parse(origin)
		if err != nil || u.Host == "" || origin != u.Scheme+"://"+u.Host || strings.Contains(origin, "*") {
			l.refuse(at, `must be an origin such as https://game.example, with no path or wildcard, or "*" alone`)
			continue
		}
		cfg.CORSOrigins[i] = strings.TrimSuffix(origin, map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	}
}

// fieldFirst splits the messages of package board, which start with the field at fault.
var fieldFirst = regexp.MustCompile(`^([a-z_.]+): (.*)`)

func (l *loader) checkBoards(boards map[string]spec.Definition) {
	for _, name := range slices.Sorted(maps.Keys(boards)) {
		err := board.Check(name, boards[name])
		if err == nil {
			continue
		}
		at := join("boards", printable(name))
		if parts := fieldFirst.FindStringSubmatch(err.Error()); parts != nil {
			l.refuse(join(at, parts[1]), "%s", parts[2])
		} else {
			l.refuse(at, "%v", err)
		}
	}
}

func (l *loader) checkWebhook(w Webhook) {
	const howTo = `"whsec_" and base64; make one with: echo "whsec_$(openssl rand -base64 32)"`
	if w.URL != "" {
		u, err := url.Parse(w.URL)
		l.require(err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "", "webhook.url", "must be an http:// or https:// URL")
		l.require(w.Secret != "", "webhook.url", "needs webhook.secret or %s to sign with: %s", variable("webhook.secret"), howTo)
	}
	if w.Secret != "" {
		secret, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(w.Secret, "whsec_"))
		l.require(err == nil && len(secret) > 0, "webhook.secret", "must be %s", howTo)
	}
}

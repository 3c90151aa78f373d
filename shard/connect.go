package shard

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"
)

const (
	// dialTimeout allows for one lost SYN. A failover cannot end a dial, so it must not be much longer.
	dialTimeout = 1500 * time.Millisecond
	// attemptTimeout gives up on a silent connection. A failover ends the wait sooner.
	attemptTimeout = 3 * time.Second
)

// The store reports connection failures itself, once, with advice.
func init() { logging.Disable() }

// configure turns the Redis settings into seed addresses and client options.
func (s *Store) configure() error {
	given := s.opts.Redis
	s.client = redis.Options{
		Username: given.Username,
		Password: given.Password,
		// go-redis would send a whole pipeline again; only the store knows what is safe to.
		MaxRetries:    -1,
		DialerRetries: 1,
		ReadTimeout:   attemptTimeout,
		WriteTimeout:  attemptTimeout,
		// RESP2 has no push messages for the client to poll for before each reply.
		Protocol:                 2,
		DisableIdentity:          true,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	}
	addresses := []string{given.Address}
	if !strings.Contains(given.Address, "://") {
		addresses = strings.Split(given.Address, ",")
	}
	for _, address := range addresses {
		if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
			address = "redis://" + address
		}
		parsed, err := redis.ParseURL(address)
		if err != nil || parsed.Network != "tcp" {
			// The parser's error would repeat the password.
			return fmt.Errorf("%w: its address must be host:port, a comma-separated list of them, or redis[s]://[user:password@]host:port with special characters percent-encoded", ErrMisconfigured)
		}
		s.seeds = append(s.seeds, parsed.Addr)
		s.client.Username = cmp.Or(parsed.Username, s.client.Username)
		s.client.Password = cmp.Or(parsed.Password, s.client.Password)
		s.client.TLSConfig, s.client.DB = parsed.TLSConfig, parsed.DB
	}
	if err := s.loadCertificates(); err != nil {
		return fmt.Errorf("%w: %w", ErrMisconfigured, err)
	}
	return nil
}

func (s *Store) loadCertificates() error {
	given, secure := s.opts.Redis, s.client.TLSConfig
	if secure == nil {
		return nil
	}
	if given.CAFile != "" {
		pem, err := os.ReadFile(given.CAFile)
		if err != nil {
			return err
		}
		if secure.RootCAs = x509.NewCertPool(); !secure.RootCAs.AppendCertsFromPEM(pem) {
			return fmt.Errorf("%s holds no PEM certificate", given.CAFile)
		}
	}
	if given.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(given.CertFile, given.KeyFile)
		secure.Certificates = []tls.Certificate{certificate}
		return err
	}
	return nil
}

// dialError is a failure before anything was sent.
type dialError struct{ error }

func (e dialError) Unwrap() error { return e.error }

func (s *Store) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	dial := s.opts.Dial
	if dial == nil {
		dial = new(net.Dialer).DialContext
	}
	conn, err := dial(ctx, network, addr)
	if err != nil {
		return nil, dialError{err}
	}
	if s.client.TLSConfig == nil {
		return conn, nil
	}
	// A node that announces only an IP address is checked against the name we were given.
	secure := s.client.TLSConfig.Clone()
	if host := (&url.URL{Host: addr}).Hostname(); net.ParseIP(host) == nil {
		secure.ServerName = host
	}
	client := tls.Client(conn, secure)
	if err := client.HandshakeContext(ctx); err != nil {
		return nil, dialError{errors.Join(err, conn.Close())}
	}
	return client, nil
}

// connect returns a client for one node. It dials on first use.
func (s *Store) connect(addr string, replica bool) *redis.Client {
	opts := s.client
	opts.Addr, opts.Dialer = addr, s.dial
	if replica {
		opts.OnConnect = func(ctx context.Context, conn *redis.Conn) error { return conn.ReadOnly(ctx).Err() }
	}
	return redis.NewClient(&opts)
}

// advise explains why no node answered.
func (s *Store) advise(cause error) error {
	where := strings.Join(s.seeds, ", ")
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](cause)
	switch {
	case redis.IsAuthError(cause) || redis.HasErrorPrefix(cause, "AUTH"):
		return fmt.Errorf("%w at %s: it refused the credentials (%w); give the right user and password in the URL, or in RANKGATE_REDIS_USERNAME and RANKGATE_REDIS_PASSWORD", ErrMisconfigured, where, cause)
	case redis.IsPermissionError(cause):
		return fmt.Errorf("%w at %s: %w; grant the ACL user the commands that docs/deployment.md lists", ErrMisconfigured, where, cause)
	case untrusted:
		return fmt.Errorf("%w at %s: %w; name its certificate authority in redis.ca_file, and use a host name that the certificate lists", ErrMisconfigured, where, cause)
	case errors.Is(cause, ErrMisconfigured):
		return cause
	}
	return fmt.Errorf("cannot reach Redis at %s (%w); check that it is running, that --redis names it, and that it uses TLS only if the address starts with rediss://; or omit --redis to start a local cluster", where, cause)
}

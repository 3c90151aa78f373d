// Package client calls a rankgate gateway from Go. One Client serves any
// number of goroutines.
//
// A refusal is a *fault.Error, so errors.Is(err, fault.PlayerNotFound) and its
// like work. Requests are repeated only where that cannot apply anything twice,
// and a write that may or may not have happened always fails with
// fault.OutcomeUnknown.
package client

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	defaultRetries  = 4
	idleConnections = 1024
)

// Client is a connection pool to one gateway, or to a balancer in front of several.
type Client struct {
	base       string
	key        string
	http       *http.Client
	retries    int
	automatic  bool
	retryAfter bool
}

// Option changes a default of New.
type Option func(*Client)

// WithHTTPClient sends requests through h, for a private CA or tracing. A
// Timeout set on h also cuts off Live and Export. Redirects are still not followed.
func WithHTTPClient(h *http.Client) Option {
	return func(c *Client) {
		own := *h
		own.CheckRedirect, c.http = stay, &own
	}
}

// WithRetries sets how often a failed request is repeated. The default is 4; 0 turns retries off.
func WithRetries(n int) Option { return func(c *Client) { c.retries = n } }

// WithoutAutomaticIDs sends scores with the ids that the caller gave, or none.
// That saves Redis a record per write, but a score without an id is not
// repeated once its outcome is unknown.
func WithoutAutomaticIDs() Option { return func(c *Client) { c.automatic = false } }

// WithoutRetryAfter repeats requests on the client's own backoff, whatever Retry-After says.
func WithoutRetryAfter() Option { return func(c *Client) { c.retryAfter = false } }

// New returns a client of the gateway at address, such as
// "http://127.0.0.1:8080". The key is empty for an open gateway.
func New(address, key string, options ...Option) (*Client, error) {
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" ||
		base.User != nil || strings.ContainsAny(address, "?#") {
		return nil, fmt.Errorf("the gateway's URL must look like %q, without credentials or a query", "http://127.0.0.1:8080")
	}
	c := &Client{
		base:       strings.TrimRight(base.String(), "/"),
		key:        key,
		http:       pooled(),
		retries:    defaultRetries,
		automatic:  true,
		retryAfter: true,
	}
	for _, option := range options {
		option(c)
	}
	return c, nil
}

// Close releases the idle connections. The client stays usable.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// stay refuses redirects. Following one turns a POST into a GET, whose success would pass for the write's.
func stay(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

func pooled() *http.Client {
	return &http.Client{
		CheckRedirect: stay,
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
			ForceAttemptHTTP2:   true,
			TLSHandshakeTimeout: 10 * time.Second,
			MaxIdleConnsPerHost: idleConnections,
			IdleConnTimeout:     50 * time.Second,
		},
	}
}

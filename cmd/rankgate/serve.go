package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	_ "net/http/pprof" //nolint:gosec // served only on debug_listen, which must be loopback
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/spf13/cobra"

	"github.com/rankgate/rankgate/config"
	"github.com/rankgate/rankgate/gateway"
	"github.com/rankgate/rankgate/shard/local"
)

func serveCommand() *cobra.Command {
	var file string
	var flags config.Flags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the gateway",
		Long: `Run the gateway.

Without --redis it starts a local Redis Cluster of 3 primaries and 3 replicas,
whose data stays in --data-dir. Without a key it is open and listens only on
loopback; RANKGATE_ADMIN_KEY sets one.

Flags override RANKGATE_* variables, which override the config file.`,
		Example: `  rankgate serve
  rankgate serve --config rankgate.yaml
  RANKGATE_ADMIN_KEY=secret rankgate serve --listen :8080 --redis rediss://user:password@redis.internal:6379`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := config.Load(file, os.Getenv, flags)
			if err != nil {
				return misuse("%v", err)
			}
			if err := serve(cmd.Context(), cfg, newLogger(cfg.Log, cmd.ErrOrStderr())); !errors.Is(err, context.Canceled) {
				return err
			}
			return nil
		},
	}
	defaults := config.Default()
	cmd.Flags().StringVar(&file, "config", "", "the YAML `FILE` (default $RANKGATE_CONFIG)")
	cmd.Flags().StringVar(&flags.Listen, "listen", "", "the `ADDRESS` to serve on (default "+defaults.Listen+")")
	cmd.Flags().StringVar(&flags.Redis, "redis", "", "any Redis node: host:port, a comma-separated list, or a redis:// or rediss:// `URL`")
	cmd.Flags().StringVar(&flags.DataDir, "data-dir", "", "the `DIR` of the local cluster (default "+defaults.DataDir+")")
	return cmd
}

func newLogger(cfg config.Log, to io.Writer) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(cfg.Level)) // config has checked it
	if cfg.Format == "json" {
		return slog.New(slog.NewJSONHandler(to, &slog.HandlerOptions{Level: level}))
	}
	return slog.New(slog.NewTextHandler(to, &slog.HandlerOptions{Level: level}))
}

func listen(ctx context.Context, address, setting string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is already in use; stop the program that holds it, or choose another port with %s", address, setting)
	}
	return listener, err
}

func serve(ctx context.Context, cfg config.Config, logger *slog.Logger) (err error) {
	// First, so that a busy port is reported before any Redis is started.
	listener, err := listen(ctx, cfg.Listen, "--listen")
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	if cfg.DebugListen != "" {
		debug, err := listen(ctx, cfg.DebugListen, "debug_listen")
		if err != nil {
			return err
		}
		defer func() { _ = debug.Close() }()
		go func() { _ = (&http.Server{ReadHeaderTimeout: time.Minute}).Serve(debug) }()
	}
	if cfg.Redis.Address == "" {
		logger.Info("starting a local Redis Cluster", "dir", cfg.DataDir)
		// A replica on the same machine shares its primary's power cut, so only the disk keeps a write.
		cluster, failed := local.Start(ctx, local.Options{Dir: cfg.DataDir, Logger: logger, Args: []string{"--appendfsync", cfg.DataFsync}})
		if failed != nil {
			return failed
		}
		defer func() { err = errors.Join(err, cluster.Stop()) }()
		cfg.Redis = config.Redis{Address: strings.Join(cluster.Addrs(), ","), Password: cluster.Password(), Prefix: cfg.Redis.Prefix}
	}
	// It fails where there are no cgroups, and then returns the limit that was in force.
	limit, _ := memlimit.Set()
	cfg.Index.MaxBytes = min(cfg.Index.MaxBytes, limit/2)
	g, err := gateway.New(ctx, cfg, gateway.Options{Logger: logger})
	if err != nil {
		return err
	}
	logger.Info("listening", "url", "http://"+listener.Addr().String(), "keys", len(cfg.Keys), "version", buildVersion())
	defer logger.Info("stopped")
	return g.Serve(ctx, listener)
}

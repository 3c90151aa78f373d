package main

import (
	"cmp"
	"context"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rankgate/rankgate/client"
)

const defaultURL = "http://127.0.0.1:8080"

// connection holds the flags that every client command takes.
type connection struct {
	url, key string
	json     bool
}

// connectFlags gives cmd and its subcommands --url, --key and --json. The
// environment is read later, so that help never shows a key as a default.
func connectFlags(cmd *cobra.Command) *connection {
	var c connection
	flags := cmd.PersistentFlags()
	flags.StringVar(&c.url, "url", "", "the gateway's `URL` (default $RANKGATE_URL or "+defaultURL+")")
	flags.StringVar(&c.key, "key", "", "access `KEY` (default $RANKGATE_KEY)")
	flags.BoolVar(&c.json, "json", false, "print JSON instead of a table")
	return &c
}

// URL is the gateway's address, from the flag or the environment.
func (c *connection) URL() string { return cmp.Or(c.url, os.Getenv("RANKGATE_URL"), defaultURL) }

// Key is the access key, from the flag or the environment.
func (c *connection) Key() string { return cmp.Or(c.key, os.Getenv("RANKGATE_KEY")) }

func (c *connection) client(options ...client.Option) (*client.Client, error) {
	gateway, err := client.New(c.URL(), c.Key(), options...)
	if err != nil {
		return nil, misuse("--url: %v", err)
	}
	return gateway, nil
}

// run adapts a command that talks to the gateway to cobra's RunE.
func (c *connection) run(command func(*cobra.Command, *client.Client, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		gateway, err := c.client()
		if err != nil {
			return err
		}
		defer gateway.Close()
		return command(cmd, gateway, args)
	}
}

// print writes answer as JSON under --json, and otherwise whatever describe composes.
func (c *connection) print(cmd *cobra.Command, answer any, describe func(*screen)) error {
	if c.json {
		return printJSON(cmd.OutOrStdout(), answer)
	}
	var out screen
	describe(&out)
	_, err := out.WriteTo(cmd.OutOrStdout())
	return err
}

// change is the JSON answer of a command that the gateway answers without a body.
type change struct {
	Done   string `json:"done"`
	Board  string `json:"board,omitzero"`
	Player string `json:"player,omitzero"`
}

func (c *connection) done(cmd *cobra.Command, answer change, format string, args ...any) error {
	return c.print(cmd, answer, func(out *screen) { out.line(format, args...) })
}

// command completes a client command whose first argument, if its usage says so, is a board.
func (c *connection) command(cmd *cobra.Command, run func(*cobra.Command, *client.Client, []string) error) *cobra.Command {
	cmd.Args, cmd.RunE = usageArgs, c.run(run)
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if names := strings.Fields(cmd.Use)[1:]; len(args) < len(names) {
			switch names[len(args)] {
			case "BOARD":
				return c.boardNames(cmd.Context(), prefix), cobra.ShellCompDirectiveNoFileComp
			case "FILE":
				return nil, cobra.ShellCompDirectiveDefault
			}
		}
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return cmd
}

func (c *connection) boardNames(ctx context.Context, prefix string) (names []string) {
	gateway, err := c.client(client.WithRetries(0))
	if err != nil {
		return nil
	}
	defer gateway.Close()
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	for board, err := range gateway.Boards(ctx) {
		if err == nil && strings.HasPrefix(board.Name, prefix) {
			names = append(names, board.Name)
		}
	}
	return names
}

package main

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rankgate/rankgate/config"
)

func configCommand() *cobra.Command {
	var file string
	check := &cobra.Command{
		Use:   "check [FILE]",
		Short: "Check the settings without starting anything",
		Long: `Check the config file and the RANKGATE_* variables as serve would read them.

Redis is not contacted, so a board that conflicts with a stored one is found
only by serve.`,
		Example: "  rankgate config check rankgate.yaml",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && file != "" {
				return misuse("name the file once, as FILE or with --config")
			} else if len(args) > 0 {
				file = args[0]
			}
			cfg, err := config.Load(file, os.Getenv, config.Flags{})
			if err != nil {
				return misuse("%v", err)
			}
			_, err = describeConfig(cfg).WriteTo(cmd.OutOrStdout())
			return err
		},
	}
	check.Flags().StringVar(&file, "config", "", "the YAML `FILE` (default $RANKGATE_CONFIG)")
	cmd := group("config", "Work with the gateway's settings")
	cmd.AddCommand(check)
	return cmd
}

// describeConfig leaves out the Redis and webhook addresses, which may hold secrets.
func describeConfig(cfg config.Config) *screen {
	var out screen
	out.line("The settings are valid.")
	out.line("The gateway would listen on %s.", cfg.Listen)
	if cfg.Redis.Address == "" {
		out.line("It would run a local Redis cluster in %s.", cfg.DataDir)
	}
	if len(cfg.Keys) == 0 {
		out.line("It has no access key, so it is open to this machine's users.")
	}
	for _, key := range cfg.Keys {
		out.line("Key: %s (%s)", key.Name, key.Role)
	}
	if len(cfg.Boards) > 0 {
		out.line("Boards: %s", strings.Join(slices.Sorted(maps.Keys(cfg.Boards)), ", "))
	}
	return &out
}

package main

import (
	"github.com/spf13/cobra"

	"github.com/rankgate/rankgate/client"
)

func removeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "remove BOARD PLAYER",
		Short:   "Remove a player's entries from a board",
		Long:    "Remove a player's entries from the open periods, or from the one named.\nThe player can submit again; 'rankgate ban add' prevents that.",
		Example: "  rankgate remove arena ada\n  rankgate remove arena ada --period daily",
	}
	var view client.View
	periodFlags(cmd, &view)
	conn := connectFlags(cmd)
	return conn.command(cmd, func(cmd *cobra.Command, gateway *client.Client, args []string) error {
		if err := gateway.Remove(cmd.Context(), args[0], args[1], view); err != nil {
			return err
		}
		return conn.done(cmd, change{"removed", args[0], args[1]}, "Removed %q from %s.", args[1], args[0])
	})
}

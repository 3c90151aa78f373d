package main

import (
	"github.com/spf13/cobra"

	"github.com/rankgate/rankgate/client"
)

func eraseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "erase PLAYER",
		Short:   "Erase a player from every board, period and settlement",
		Long:    "Erase a player from every board, period and settlement. A settled prize keeps\nits place and sum, without the id. An interrupted erasure can be run again.",
		Example: "  rankgate erase ada --yes",
	}
	confirm := confirmFlag(cmd)
	conn := connectFlags(cmd)
	return conn.command(cmd, func(cmd *cobra.Command, gateway *client.Client, args []string) error {
		if err := confirm("erase %q from every board", args[0]); err != nil {
			return err
		}
		done := waiting(cmd, "erasing")
		err := gateway.Erase(cmd.Context(), args[0])
		done()
		if err != nil {
			return err
		}
		return conn.done(cmd, change{Done: "erased", Player: args[0]}, "Erased %q.", args[0])
	})
}

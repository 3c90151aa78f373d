package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway/api"
)

func banCommand() *cobra.Command {
	cmd := group("ban", "Ban players from a board, lift bans and list them")
	conn := connectFlags(cmd)
	cmd.AddCommand(banAdd(conn), banLift(conn), banShow(conn), banList(conn))
	return cmd
}

func banAdd(conn *connection) *cobra.Command {
	cmd := &cobra.Command{Use: "add BOARD PLAYER", Short: "Hide a player and refuse their scores", Example: "  rankgate ban add arena mallory"}
	return conn.command(cmd, func(cmd *cobra.Command, gateway *client.Client, args []string) error {
		// A mistyped id must not look like a job done while the cheater goes on to be paid.
		note := ""
		if _, err := gateway.Player(cmd.Context(), args[0], args[1], client.View{}); errors.Is(err, fault.PlayerNotFound) {
			note = " They were not listed in its current period; check the id."
		}
		if err := gateway.Ban(cmd.Context(), args[0], args[1]); err != nil {
			return err
		}
		return conn.done(cmd, change{"banned", args[0], args[1]}, "Banned %q from %s.%s", args[1], args[0], note)
	})
}

func banLift(conn *connection) *cobra.Command {
	cmd := &cobra.Command{Use: "lift BOARD PLAYER", Short: "Lift a ban and restore the player's entries", Example: "  rankgate ban lift arena mallory"}
	return conn.command(cmd, func(cmd *cobra.Command, gateway *client.Client, args []string) error {
		if err := gateway.Unban(cmd.Context(), args[0], args[1]); err != nil {
			return err
		}
		return conn.done(cmd, change{"lifted", args[0], args[1]}, "%q is not banned from %s now.", args[1], args[0])
	})
}

func banShow(conn *connection) *cobra.Command {
	cmd := &cobra.Command{Use: "show BOARD PLAYER", Short: "Say whether a player is banned", Example: "  rankgate ban show arena mallory"}
	return conn.command(cmd, func(cmd *cobra.Command, gateway *client.Client, args []string) error {
		banned, err := gateway.Banned(cmd.Context(), args[0], args[1])
		if err != nil {
			return err
		}
		return conn.print(cmd, api.BanState{Player: args[1], Banned: banned}, func(out *screen) {
			if banned {
				out.line("%q is banned from %s.", args[1], args[0])
			} else {
				out.line("%q is not banned from %s.", args[1], args[0])
			}
		})
	})
}

func banList(conn *connection) *cobra.Command {
	cmd := &cobra.Command{Use: "list BOARD", Short: "List a board's banned players", Example: "  rankgate ban list arena"}
	return conn.command(cmd, func(cmd *cobra.Command, gateway *client.Client, args []string) error {
		bans, err := collect(gateway.Bans(cmd.Context(), args[0]), 0)
		if err != nil {
			return err
		}
		return conn.print(cmd, api.Bans{Bans: bans}, func(out *screen) {
			for _, ban := range bans {
				out.line("%s", ban.Player)
			}
			out.line("%s banned", counted(len(bans), "player"))
		})
	})
}

package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway/api"
)

func rankCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rank BOARD [PLAYER...]",
		Short: "Show where a player, several players or a score stand",
		Example: `  rankgate rank arena ada
  rankgate rank arena ada --around 3
  rankgate rank arena ada bo cy --period weekly
  rankgate rank arena --score 500 --around 2`,
	}
	var query client.RankQuery
	viewFlags(cmd, &query.View)
	numberFlag(cmd, &query.Score, "score", "show where `SCORE` would land, without recording it")
	subscores := cmd.Flags().StringSlice("subscores", nil, "the further columns of --score, as a comma-separated `LIST`")
	around := cmd.Flags().Int("around", 0, "also show `N` neighbours on each side")

	conn := connectFlags(cmd)
	return conn.command(cmd, func(cmd *cobra.Command, gateway *client.Client, args []string) error {
		ctx, board, players := cmd.Context(), args[0], args[1:]
		switch {
		case (query.Score == "") == (len(players) == 0):
			return misuse("name either players or a --score")
		case query.Score == "" && len(*subscores) > 0:
			return misuse("--subscores goes with --score")
		case len(players) > 1 && *around != 0:
			return misuse("--around goes with one player or a --score")
		case query.Score != "":
			query.Subscores, query.Before, query.After = texts[spec.Number](*subscores), *around, *around
			place, err := gateway.Rank(ctx, board, query)
			if err != nil {
				return err
			}
			return conn.print(cmd, place, func(out *screen) {
				out.entries(slices.Concat(place.Before, place.After), "")
				out.line("%s would take rank %d; %s, period %s", query.Score, place.Rank, counted(place.Total, "player"), place.Period)
			})
		case len(players) > 1:
			friends, err := gateway.Lookup(ctx, board, players, query.View)
			if err != nil {
				return err
			}
			return conn.print(cmd, friends, func(out *screen) { out.friends(friends) })
		case *around != 0:
			window, err := gateway.Around(ctx, board, players[0], *around, *around, query.View)
			if err != nil {
				return err
			}
			return conn.print(cmd, window, func(out *screen) {
				out.entries(window.Entries, players[0])
				out.line("%s, period %s", counted(window.Total, "player"), window.Period)
			})
		}
		standing, err := gateway.Player(ctx, board, players[0], query.View)
		if err != nil {
			return err
		}
		return conn.print(cmd, standing, func(out *screen) { out.standing(standing) })
	})
}

func (s *screen) friends(friends api.Friends) {
	s.entries(friends.Entries, "")
	for _, player := range friends.Missing {
		s.line("%q is not listed", player)
	}
	s.line("%s, period %s", counted(friends.Total, "player"), friends.Period)
}

func (s *screen) standing(standing api.Standing) {
	s.fields(
		"player", standing.Player,
		"period", standing.Period,
		"rank", fmt.Sprintf("%d of %d (top %g%%)", standing.Rank, standing.Total, standing.TopPercent),
		"region", fmt.Sprintf("%s, %d of %d", standing.Region, standing.RegionRank, standing.RegionTotal),
		"score", string(standing.Score),
		"subscores", joined(standing.Subscores),
		"achieved", moment(standing.AchievedAt),
		"metadata", string(standing.Metadata),
	)
}

package main

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway/api"
)

func boardCommand() *cobra.Command {
	cmd := group("board", "Create, change, list and delete boards")
	conn := connectFlags(cmd)
	cmd.AddCommand(boardCreate(conn), boardUpdate(conn), boardList(conn), boardShow(conn), boardDelete(conn))
	return cmd
}

func boardCreate(conn *connection) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create NAME",
		Short: "Create a board",
		Long:  "Create a board from flags, a file, or a file with flags on top.\n\n" + calendarHelp,
		Example: `  rankgate board create arena --regions eu,na,asia
  rankgate board create sprint --order asc --decimals 3 --periods all,weekly
  rankgate board create trivia --op incr --periods monthly --reward-top 50 --reward-pool 100000
  rankgate board create cup --file cup.json`,
	}
	edit := definitionFlags(cmd)
	return conn.command(cmd, func(cmd *cobra.Command, gateway *client.Client, args []string) error {
		switch _, err := gateway.Board(cmd.Context(), args[0]); {
		case err == nil:
			return fault.New(fault.BoardConflict, "board %q exists already; change it with 'rankgate board update'", args[0])
		case !errors.Is(err, fault.BoardNotFound):
			return err
		}
		return putBoard(cmd, conn, gateway, api.Board{Name: args[0]}, edit)
	})
}

func boardUpdate(conn *connection) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "update BOARD",
		Short: "Change a board",
		Long: `Change the fields named by flags and keep the rest. A list flag gives the whole
new list, and an empty value restores a field's default. --file replaces the whole
definition. A change to what stored entries mean, such as --order, is refused.

` + calendarHelp,
		Example: `  rankgate board update arena --regions eu,na,asia,sa
  rankgate board update arena --max-score 1000000 --keep 12
  rankgate board update arena --max-score ''`,
	}
	edit := definitionFlags(cmd)
	return conn.command(cmd, func(cmd *cobra.Command, gateway *client.Client, args []string) error {
		board, err := gateway.Board(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return putBoard(cmd, conn, gateway, board, edit)
	})
}

func putBoard(cmd *cobra.Command, conn *connection, gateway *client.Client, board api.Board, edit func(*spec.Definition) error) error {
	if err := edit(&board.Definition); err != nil {
		return err
	}
	board, err := gateway.PutBoard(cmd.Context(), board.Name, board.Definition)
	if err != nil {
		return err
	}
	return conn.print(cmd, board, func(out *screen) { out.board(board) })
}

func boardList(conn *connection) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the boards that the key may see", Example: "  rankgate board list"}
	return conn.command(cmd, func(cmd *cobra.Command, gateway *client.Client, _ []string) error {
		boards, err := collect(gateway.Boards(cmd.Context()), 0)
		if err != nil {
			return err
		}
		return conn.print(cmd, api.Boards{Boards: boards}, func(out *screen) {
			var rows [][]string
			for _, board := range boards {
				regions := joined(board.Regions)
				if len(board.Regions) > 6 {
					regions = counted(len(board.Regions), "region")
				}
				var calendars []string
				for _, calendar := range board.Periods {
					calendars = append(calendars, calendar.Name)
				}
				rows = append(rows, []string{board.Name, string(board.Order), string(board.Op), string(board.Ties), joined(calendars), regions})
			}
			out.table([]string{"BOARD", "ORDER", "OP", "TIES", "PERIODS", "REGIONS"}, rows)
			if len(boards) == 0 {
				out.line("No boards. Make one with 'rankgate board create NAME'.")
			}
		})
	})
}

func boardShow(conn *connection) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show BOARD",
		Short:   "Show a board's definition",
		Example: "  rankgate board show arena\n  rankgate board show arena --json | rankgate board create arena-copy --file -",
	}
	return conn.command(cmd, func(cmd *cobra.Command, gateway *client.Client, args []string) error {
		board, err := gateway.Board(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return conn.print(cmd, board, func(out *screen) { out.board(board) })
	})
}

func boardDelete(conn *connection) *cobra.Command {
	cmd := &cobra.Command{Use: "delete BOARD", Short: "Delete a board with all its data", Example: "  rankgate board delete arena --yes"}
	confirm := confirmFlag(cmd)
	return conn.command(cmd, func(cmd *cobra.Command, gateway *client.Client, args []string) error {
		if err := confirm("delete board %q with all its periods and winners", args[0]); err != nil {
			return err
		}
		if err := gateway.DeleteBoard(cmd.Context(), args[0]); err != nil {
			return err
		}
		return conn.done(cmd, change{Done: "deleted", Board: args[0]}, "Deleted board %q.", args[0])
	})
}

func (s *screen) board(board api.Board) {
	pairs := []string{
		"board", board.Name, "regions", joined(board.Regions), "order", string(board.Order), "op", string(board.Op),
		"ties", string(board.Ties), "decimals", strconv.Itoa(board.Decimals), "subscores", joined(board.Subscores),
		"min-score", string(board.MinScore), "max-score", string(board.MaxScore),
	}
	for _, calendar := range board.Periods {
		pairs = append(pairs, "periods", formatCalendar(calendar))
	}
	pairs = append(pairs, "timezone", board.Timezone)
	if board.Grace != nil {
		pairs = append(pairs, "grace", board.Grace.String())
	}
	if board.Keep != nil {
		pairs = append(pairs, "keep", strconv.Itoa(*board.Keep))
	}
	if board.InactiveAfter != 0 {
		pairs = append(pairs, "inactive-after", board.InactiveAfter.String())
	}
	if rewards := board.Rewards; rewards != nil {
		pairs = append(pairs, "reward-top", unlessZero(rewards.Top), "reward-pool", unlessZero(int(rewards.Pool)), "reward-split", string(rewards.Split))
		for _, tier := range rewards.Tiers {
			pairs = append(pairs, "reward-tier", fmt.Sprintf("%d=%s", tier.ToRank, tier.Reward))
		}
	}
	s.fields(append(pairs, "max-size", unlessZero(board.MaxSize), "partitions", unlessZero(board.Partitions), "created", moment(board.CreatedAt))...)
}

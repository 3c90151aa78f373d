package main

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway/api"
)

func combineCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "combine BOARD SOURCE...",
		Short: "Fill a board from other boards and periods",
		Long: `Replace the entries of BOARD with a union or intersection of the sources.

A SOURCE is a board's name, followed by any of ,period=ID ,ago=N and ,weight=W.`,
		Example: `  rankgate combine overall sprint marathon,weight=2
  rankgate combine recent arena,period=daily,weight=2 arena,period=daily,ago=1
  rankgate combine both sprint marathon --mode intersect --aggregate min --yes`,
	}
	var combine api.Combine
	choiceFlag(cmd, &combine.Aggregate, "aggregate", "`HOW` a player's scores meet: sum (default), min or max", "sum", "min", "max")
	choiceFlag(cmd, &combine.Mode, "mode", "`WHO` is listed: union (default) or intersect", "union", "intersect")
	period := cmd.Flags().String("period", "", "the `ID` or calendar of the period to fill (default the board's first)")
	confirm := confirmFlag(cmd)

	conn := connectFlags(cmd)
	return conn.command(cmd, func(cmd *cobra.Command, gateway *client.Client, args []string) error {
		for _, text := range args[1:] {
			source, err := parseSource(text)
			if err != nil {
				return err
			}
			combine.Sources = append(combine.Sources, source)
		}
		present, err := gateway.Top(cmd.Context(), args[0], client.TopQuery{View: client.View{Period: *period}, Limit: 1, Fresh: true})
		if err == nil && present.Total > 0 {
			err = confirm("replace the %s of %s, period %s", counted(present.Total, "player"), args[0], present.Period)
		}
		if err != nil {
			return err
		}
		done := waiting(cmd, "combining")
		combined, err := gateway.Combine(cmd.Context(), args[0], present.Period, combine)
		done()
		if err != nil {
			return err
		}
		return conn.print(cmd, combined, func(out *screen) {
			out.line("%s now holds %s in period %s.", args[0], counted(combined.Total, "player"), combined.Period)
		})
	})
}

func parseSource(text string) (source api.Source, err error) {
	parts := strings.Split(text, ",")
	source.Board = parts[0]
	for _, part := range parts[1:] {
		name, value, _ := strings.Cut(part, "=")
		known := value != ""
		switch name {
		case "period":
			source.Period = value
		case "weight":
			source.Weight = spec.Number(value)
		case "ago":
			source.Ago, err = strconv.Atoi(value)
		default:
			known = false
		}
		if !known || err != nil {
			return source, misuse("source %q: %q is not period=ID, ago=N or weight=W", text, part)
		}
	}
	return source, nil
}

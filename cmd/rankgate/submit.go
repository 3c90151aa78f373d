package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway/api"
)

func submitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "submit BOARD PLAYER SCORE",
		Short: "Record a score and show the player's rank",
		Example: `  rankgate submit arena ada 120 --region eu
  rankgate submit laps ada 61.254 --metadata '{"car":"red"}' --id race-81
  rankgate submit arena ada --region eu --op incr -- -5`,
	}
	var score api.Score
	flags := cmd.Flags()
	flags.StringVar(&score.Region, "region", "", "the player's `REGION`, needed where the board has several")
	choiceFlag(cmd, &score.Op, "op", "the `OP` to apply instead of the board's: best, set, incr or once", operators...)
	subscores := flags.StringSlice("subscores", nil, "the further columns, as a comma-separated `LIST`")
	flags.Func("metadata", "`JSON` to store with the entry", func(text string) error {
		if score.Metadata = json.RawMessage(text); !json.Valid(score.Metadata) {
			return errors.New(`must be JSON, such as '{"car":"red"}'`)
		}
		return nil
	})
	flags.Func("at", "the `TIME` when the score was earned (default now)", func(text string) (err error) {
		score.At, err = parseMoment(text)
		return err
	})
	flags.StringVar(&score.ID, "id", "", "an `ID` that makes a repeat of this command change nothing")

	conn := connectFlags(cmd)
	return conn.command(cmd, func(cmd *cobra.Command, gateway *client.Client, args []string) error {
		score.Player, score.Score, score.Subscores = args[1], spec.Number(args[2]), texts[spec.Number](*subscores)
		result, err := gateway.Submit(cmd.Context(), args[0], score, client.WithRank())
		if unknown, ok := errors.AsType[*client.OutcomeError](err); ok {
			return fmt.Errorf("%w\nRepeat the command with --id %s and the score counts once", err, unknown.Scores[0].ID)
		}
		if err != nil {
			return err
		}
		return conn.print(cmd, result, func(out *screen) { out.result(result) })
	})
}

func parseMoment(text string) (time.Time, error) {
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return at, errors.New("must be a time with its zone, such as 2027-01-02T10:00:00Z")
	}
	return at, nil
}

func (s *screen) result(result api.Result) {
	periods := result.Periods
	if len(periods) == 0 {
		periods = []api.PeriodResult{{
			Period: result.Period, Changed: result.Changed, Score: result.Score, Subscores: result.Subscores,
			Rank: result.Rank, RegionRank: result.RegionRank,
		}}
	}
	rows := make([][]string, len(periods))
	for i, period := range periods {
		outcome := "unchanged"
		switch {
		case period.Closed:
			outcome = "period closed"
		case result.Duplicate:
			outcome = "duplicate"
		case period.Changed:
			outcome = "changed"
		}
		rows[i] = []string{
			period.Period, result.Player, result.Region, string(period.Score), joined(period.Subscores),
			unlessZero(period.Rank), unlessZero(period.RegionRank), outcome,
		}
	}
	s.table([]string{"PERIOD", "PLAYER", "REGION", ">SCORE", "SUBSCORES", ">RANK", ">IN REGION", "OUTCOME"}, rows)
}

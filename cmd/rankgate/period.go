package main

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway/api"
)

func periodCommand() *cobra.Command {
	cmd := group("period", "List periods, see their winners, close them and resend their webhooks")
	conn := connectFlags(cmd)
	cmd.AddCommand(periodList(conn), periodShow(conn), periodClose(conn), periodResend(conn))
	return cmd
}

func periodList(conn *connection) *cobra.Command {
	cmd := &cobra.Command{Use: "list BOARD", Short: "List a board's periods, newest first", Example: "  rankgate period list quiz --calendar monthly"}
	calendar := cmd.Flags().String("calendar", "", "list the periods of the calendar with this `NAME` alone")
	limit := cmd.Flags().UintP("limit", "n", 0, "list at most `N` periods (default all)")
	return conn.command(cmd, func(cmd *cobra.Command, gateway *client.Client, args []string) error {
		periods, err := collect(gateway.Periods(cmd.Context(), args[0], *calendar), int(*limit))
		if err != nil {
			return err
		}
		return conn.print(cmd, api.Periods{Periods: periods}, func(out *screen) {
			rows := make([][]string, len(periods))
			for i, period := range periods {
				rows[i] = []string{period.ID, period.Calendar, periodState(period), moment(period.Start), moment(period.End), strconv.Itoa(period.Total), ""}
				if period.Webhook != nil {
					rows[i][6] = period.Webhook.State
				}
			}
			out.table([]string{"PERIOD", "CALENDAR", "STATE", "START", "END", ">PLAYERS", "WEBHOOK"}, rows)
		})
	})
}

func periodShow(conn *connection) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show BOARD PERIOD",
		Short:   "Show a period, with its winners once it is settled",
		Example: "  rankgate period show quiz 2027-01\n  rankgate period show quiz monthly",
	}
	return conn.command(cmd, func(cmd *cobra.Command, gateway *client.Client, args []string) error {
		period, err := gateway.Period(cmd.Context(), args[0], args[1])
		if err != nil {
			return err
		}
		return conn.print(cmd, period, func(out *screen) { out.period(period) })
	})
}

func periodClose(conn *connection) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "close BOARD PERIOD",
		Short:   "End a period now",
		Long:    "End a period now. A calendar's name stands for its current period, and a\nmanual calendar opens its next.",
		Example: "  rankgate period close arena season.3 --yes",
	}
	confirm := confirmFlag(cmd)
	return conn.command(cmd, func(cmd *cobra.Command, gateway *client.Client, args []string) error {
		// The id is fixed first, so that the period confirmed is the period closed.
		period, err := gateway.Period(cmd.Context(), args[0], args[1])
		if err != nil {
			return err
		}
		if err := confirm("close period %s of %s, with %s", period.ID, args[0], counted(period.Total, "player")); err != nil {
			return err
		}
		if period, err = gateway.ClosePeriod(cmd.Context(), args[0], period.ID); err != nil {
			return err
		}
		return conn.print(cmd, period, func(out *screen) {
			if out.period(period); period.State == api.Closing {
				out.line("It settles when the board's grace has passed; 'rankgate period show %s %s' then lists the winners.", args[0], period.ID)
			}
		})
	})
}

func periodResend(conn *connection) *cobra.Command {
	cmd := &cobra.Command{Use: "resend BOARD PERIOD", Short: "Send a settled period's webhook again", Example: "  rankgate period resend quiz 2027-01"}
	return conn.command(cmd, func(cmd *cobra.Command, gateway *client.Client, args []string) error {
		delivery, err := gateway.ResendWebhook(cmd.Context(), args[0], args[1])
		if err != nil {
			return err
		}
		return conn.print(cmd, delivery, func(out *screen) { out.fields(deliveryFields(&delivery)...) })
	})
}

func periodState(period api.Period) string {
	if period.Expired {
		return period.State + ", entries dropped"
	}
	return period.State
}

func deliveryFields(delivery *api.Delivery) []string {
	if delivery == nil {
		return nil
	}
	return []string{
		"webhook", fmt.Sprintf("%s after %s", delivery.State, counted(delivery.Attempts, "attempt")), "webhook id", delivery.ID,
		"last error", delivery.LastError, "next attempt", moment(delivery.NextAttempt), "delivered", moment(delivery.DeliveredAt),
	}
}

func (s *screen) period(period api.Period) {
	s.fields(slices.Concat([]string{
		"period", period.ID, "calendar", period.Calendar, "state", periodState(period), "start", moment(period.Start),
		"end", moment(period.End), "players", strconv.Itoa(period.Total), "settled", moment(period.SettledAt),
	}, deliveryFields(period.Webhook))...)
	if len(period.Winners) == 0 {
		return
	}
	const shared = 5 // the columns up to the subscores
	rows := make([][]string, len(period.Winners))
	for i, winner := range period.Winners {
		if winner.Erased {
			winner.Player = "(erased)"
		}
		rows[i] = append(entryRow(winner.Entry)[:shared], strconv.FormatInt(winner.Payout, 10), string(winner.Reward))
	}
	s.line("")
	s.table(append(entryHeader()[:shared], ">PAYOUT", "REWARD"), rows)
}

package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway/api"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Check the Redis cluster behind a gateway",
		Long:    "Check the Redis cluster behind a gateway and say what to do about each finding.\nExits with 8 if one is a problem; warnings alone exit with 0.",
		Example: "  rankgate doctor\n  rankgate doctor --verify arena",
	}
	verify := cmd.Flags().String("verify", "", "also check every stored entry of `BOARD`")
	conn := connectFlags(cmd)
	return conn.command(cmd, func(cmd *cobra.Command, gateway *client.Client, _ []string) error {
		done := waiting(cmd, "checking")
		report, err := gateway.Doctor(cmd.Context(), *verify)
		done()
		if err != nil {
			return err
		}
		if err := conn.print(cmd, report, func(out *screen) { out.report(report) }); err != nil || report.Healthy {
			return err
		}
		return fmt.Errorf("%w: the report lists a problem", errCheckFailed)
	})
}

func (s *screen) report(report api.Report) {
	var rows [][]string
	levels := map[string]int{}
	for _, finding := range report.Findings {
		levels[finding.Level]++
		rows = append(rows, []string{finding.Level, finding.Check, finding.Message})
		if finding.Advice != "" {
			rows = append(rows, []string{"", "", "→ " + finding.Advice})
		}
	}
	s.table([]string{"LEVEL", "CHECK", "FINDING"}, rows)
	s.line("%s, %s", counted(levels[api.LevelProblem], "problem"), counted(levels[api.LevelWarning], "warning"))
}

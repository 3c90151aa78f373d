package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway/api"
)

func statsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "stats BOARD",
		Short:   "Show players per region, percentiles and a histogram of scores",
		Example: "  rankgate stats arena\n  rankgate stats arena --region eu --period weekly",
	}
	var query client.StatsQuery
	viewFlags(cmd, &query.View)
	cmd.Flags().BoolVar(&query.Fresh, "fresh", false, "skip the gateway's cache (needs a write or admin key)")
	conn := connectFlags(cmd)
	return conn.command(cmd, func(cmd *cobra.Command, gateway *client.Client, args []string) error {
		stats, err := gateway.Stats(cmd.Context(), args[0], query)
		if err != nil {
			return err
		}
		return conn.print(cmd, stats, func(out *screen) { out.stats(stats) })
	})
}

func (s *screen) stats(stats api.Stats) {
	const barWidth = 40
	s.line("%s, period %s", counted(stats.Total, "player"), stats.Period)
	s.staleness(stats.Stale, stats.AsOf)
	if stats.Total == 0 {
		return
	}

	var regions [][]string
	byPlayers := func(a, b string) int { return cmp.Or(stats.Regions[b]-stats.Regions[a], strings.Compare(a, b)) }
	for _, region := range slices.SortedFunc(maps.Keys(stats.Regions), byPlayers) {
		players := stats.Regions[region]
		regions = append(regions, []string{region, strconv.Itoa(players), fmt.Sprintf("%.1f%%", 100*float64(players)/float64(stats.Total))})
	}
	s.line("")
	s.table([]string{"REGION", ">PLAYERS", ">SHARE"}, regions)

	header, scores := []string{">MIN"}, []string{string(stats.Min)}
	for _, name := range slices.Sorted(maps.Keys(stats.Percentiles)) {
		header, scores = append(header, ">"+strings.ToUpper(name)), append(scores, string(stats.Percentiles[name]))
	}
	s.line("")
	s.table(append(header, ">MAX"), [][]string{append(scores, string(stats.Max))})

	tallest := 1
	for _, bucket := range stats.Histogram {
		tallest = max(tallest, bucket.Count)
	}
	var buckets [][]string
	for _, bucket := range stats.Histogram {
		bar := strings.Repeat("█", (bucket.Count*barWidth+tallest-1)/tallest)
		buckets = append(buckets, []string{string(bucket.From), string(bucket.To), strconv.Itoa(bucket.Count), bar})
	}
	s.line("")
	s.table([]string{">FROM", ">TO", ">PLAYERS", ""}, buckets)
}

package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/gateway/api"
)

func topCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "top BOARD",
		Short: "Show the standings",
		Example: `  rankgate top arena
  rankgate top arena --region eu --limit 50 --offset 100
  rankgate top arena --period weekly --ago 1
  rankgate top arena --watch`,
	}
	var query client.TopQuery
	viewFlags(cmd, &query.View)
	flags := cmd.Flags()
	flags.IntVarP(&query.Limit, "limit", "n", 10, "show `N` entries, at most 1000")
	flags.IntVar(&query.Offset, "offset", 0, "skip the first `N` entries")
	flags.StringVar(&query.Cursor, "cursor", "", "continue from the next_cursor `TEXT` of an answer in JSON")
	numberFlag(cmd, &query.MinScore, "min-score", "leave out entries below `SCORE`")
	numberFlag(cmd, &query.MaxScore, "max-score", "leave out entries above `SCORE`")
	flags.BoolVar(&query.Fresh, "fresh", false, "skip the gateway's cache (needs a write or admin key)")
	watch := flags.BoolP("watch", "w", false, "show the top again on each change, until interrupted")
	for _, name := range []string{"offset", "cursor", "min-score", "max-score", "fresh"} {
		cmd.MarkFlagsMutuallyExclusive("watch", name)
	}

	conn := connectFlags(cmd)
	return conn.command(cmd, func(cmd *cobra.Command, gateway *client.Client, args []string) error {
		if query.Limit < 1 {
			return misuse("--limit must be 1 to %d", api.MaxLimit)
		}
		if *watch {
			return watchTop(cmd, conn, gateway, args[0], query)
		}
		page, err := gateway.Top(cmd.Context(), args[0], query)
		if err != nil {
			return err
		}
		return conn.print(cmd, page, func(out *screen) { out.page(page) })
	})
}

// watchTop redraws a terminal in place, and elsewhere prints one list after another.
func watchTop(cmd *cobra.Command, conn *connection, gateway *client.Client, board string, query client.TopQuery) error {
	const (
		home, clearLine, clearBelow = "\x1b[H", "\x1b[K", "\x1b[J"
		noWrap, wrap                = "\x1b[?7l", "\x1b[?7h"
	)
	fd, redraw := terminal(cmd.OutOrStdout())
	for page, err := range gateway.Live(cmd.Context(), board, query.Limit, query.View) {
		if cmd.Context().Err() != nil {
			break
		}
		if err != nil {
			return err
		}
		err = conn.print(cmd, page, func(out *screen) {
			if _, height, err := term.GetSize(fd); redraw && err == nil && height > 5 {
				page.Entries = page.Entries[:min(len(page.Entries), height-5)]
			}
			var frame screen
			frame.line("%s at %s", board, page.AsOf.Local().Format(time.TimeOnly))
			frame.page(page)
			if redraw {
				_, _ = fmt.Fprint(out, home, noWrap, clearLine, strings.ReplaceAll(frame.String(), "\n", "\n"+clearLine), wrap, clearBelow)
			} else {
				_, _ = fmt.Fprintln(out, frame.String())
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *screen) page(page api.Page) {
	s.entries(page.Entries, "")
	s.line("%d of %s, period %s", len(page.Entries), counted(page.Total, "player"), page.Period)
	s.staleness(page.Stale, page.AsOf)
}

func (s *screen) staleness(stale bool, asOf time.Time) {
	if stale {
		s.line("STALE: Redis is not answering; this is as of %s", moment(asOf))
	}
}

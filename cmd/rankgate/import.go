package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
	"github.com/rankgate/rankgate/cmd/internal/importer"
	"github.com/rankgate/rankgate/shard/foreign"
)

// importing is one run of the import command.
type importing struct {
	importer.Options
	zset string
	bar  *progressbar.ProgressBar
}

func importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import BOARD FILE",
		Short: "Load scores from CSV, TSV, JSON Lines or a Redis sorted set",
		Long: `Load scores from CSV, TSV or JSON Lines with the columns player and score, and
where wanted region, subscore1 to subscore4, at and metadata. FILE may be - for
standard input, or with --zset a redis:// or rediss:// URL.

Every row is checked first, and one bad row means that nothing is applied. Scores
are set, and ties keep the file's order. After an interruption, run the same
command again.`,
		Example: `  rankgate import arena scores.csv
  rankgate import arena old.csv --player-column user_id --score-column points --region eu
  rankgate import league results.jsonl --op incr
  rankgate import arena redis://old-host:6379 --zset leaderboard --region eu`,
	}
	var job importing
	job.flags(cmd)
	conn := connectFlags(cmd)
	return conn.command(cmd, func(cmd *cobra.Command, gateway *client.Client, args []string) error {
		result, err := job.run(cmd, gateway, args[0], args[1])
		var notes screen
		for _, note := range result.Notes {
			notes.line("%s", note)
		}
		if !job.SkipBad {
			for _, problem := range result.Problems {
				job.describe(&notes, problem)
			}
			if more := result.Bad - len(result.Problems); more > 0 && len(result.Problems) > 0 {
				notes.line("and %d more; --dry-run --skip-bad lists them all", more)
			}
		}
		cmd.PrintErr(notes.String())
		if err != nil && (!conn.json || result.Rows == 0) {
			return err
		}
		return errors.Join(err, conn.print(cmd, result, func(out *screen) { job.summarize(out, result) }))
	})
}

func (job *importing) flags(cmd *cobra.Command) {
	flags, columns := cmd.Flags(), &job.Columns
	flags.SortFlags = false
	choiceFlag(cmd, &job.Op, "op", "the `OP` to apply: set (default), best, incr or once", operators...)
	flags.StringVar(&job.Region, "region", "", "the `REGION` of rows that name none")
	flags.StringVar(&job.Calendar, "calendar", "", "the one `CALENDAR` that takes the rows (default all of the board's)")
	flags.BoolVar(&job.SkipBad, "skip-bad", false, "name the bad rows and import the rest")
	flags.BoolVar(&job.DryRun, "dry-run", false, "check the rows and apply nothing")
	flags.StringVar(&job.zset, "zset", "", "read the sorted set at `KEY`; FILE is then a Redis URL")

	flags.StringVar(&columns.Player, "player-column", "", "`NAME` of the player column")
	flags.StringVar(&columns.Region, "region-column", "", "`NAME` of the region column")
	flags.StringVar(&columns.Score, "score-column", "", "`NAME` of the score column")
	flags.StringSliceVar(&columns.Subscores, "subscore-columns", nil, "`NAMES` of the subscore columns, in order")
	flags.StringVar(&columns.At, "at-column", "", "`NAME` of the column of times")
	flags.StringVar(&columns.Metadata, "metadata-column", "", "`NAME` of the metadata column")
	flags.StringSliceVar(&columns.Ignore, "ignore", nil, "`NAMES` of columns to pass over, such as at")

	choiceFlag(cmd, &job.Decimal, "decimal", "the decimal `MARK`, point or comma, where the numbers do not show it", importer.Point, importer.Comma)
	flags.Func("timezone", "the IANA `ZONE` of times that name none", func(name string) (err error) {
		job.Zone, err = time.LoadLocation(name)
		return err
	})
	choiceFlag(cmd, &job.TimeFormat, "time-format", "`FORMAT` of times that do not start with the year: dmy, mdy, unix or unixms", importer.TimeFormats()...)
	flags.BoolVar(&job.Literal, "literal", false, "take ids and numbers as they stand, even if they look damaged")

	flags.BoolVar(&job.Again, "again", false, "start over; with --op incr, add the same rows a second time")
	choiceFlag(cmd, &job.InDoubt, "in-doubt", "`WHAT` to do with increments that may have been added: resend or skip", importer.Resend, importer.Skip)
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	flags.StringVar(&job.Journals, "journal-dir", filepath.Join(cache, "rankgate", "imports"), "`DIR` that remembers how far imports got")
}

func (job *importing) run(cmd *cobra.Command, gateway *client.Client, board, from string) (importer.Result, error) {
	source, input, err := job.open(cmd, from)
	if err != nil {
		return importer.Result{}, err
	}
	defer func() {
		_ = input.Close()
		_ = job.bar.Finish()
	}()
	job.Sending = func(rows int) {
		_ = job.bar.Finish()
		job.bar = progress(cmd, "importing", int64(rows))
	}
	job.Sent = func(rows int) { _ = job.bar.Add(rows) }
	job.Skipped = func(problem importer.Problem) {
		var out screen
		job.describe(&out, problem)
		_ = job.bar.Clear()
		cmd.PrintErr(out.String())
	}
	return importer.Run(cmd.Context(), gateway, board, source, job.Options)
}

func (job *importing) open(cmd *cobra.Command, from string) (importer.Source, io.Closer, error) {
	if isURL := strings.HasPrefix(from, "redis://") || strings.HasPrefix(from, "rediss://"); isURL != (job.zset != "") {
		return importer.Source{}, nil, misuse("a sorted set needs both a URL and a key: rankgate import BOARD redis://HOST:PORT --zset KEY")
	} else if isURL {
		set, err := foreign.Open(cmd.Context(), from, job.zset)
		if err != nil {
			return importer.Source{}, nil, err
		}
		job.bar = progress(cmd, "checking", set.Size)
		return importer.SortedSet(job.zset, set, func() { _ = job.bar.Add(1) }), set, nil
	}

	input, err := openInput(cmd, from)
	if err != nil {
		return importer.Source{}, nil, err
	}
	var size int64
	if info, err := os.Stat(from); err == nil {
		size = info.Size()
	}
	if path, err := filepath.Abs(from); err == nil && from != "-" {
		from = path
	}
	job.bar = progress(cmd, "checking", size)
	return importer.File(from, io.TeeReader(input, writerFunc(func(n int) { _ = job.bar.Add(n) }))), input, nil
}

// openInput opens a file, or standard input for "-". An interruption ends a read that is waiting.
func openInput(cmd *cobra.Command, path string) (io.ReadCloser, error) {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, misuse("%v", err)
		}
		return file, nil
	}
	reader, writer := io.Pipe()
	context.AfterFunc(cmd.Context(), func() { writer.CloseWithError(cmd.Context().Err()) })
	go func() {
		_, err := io.Copy(writer, cmd.InOrStdin())
		writer.CloseWithError(err)
	}()
	return reader, nil
}

func (job *importing) describe(out *screen, problem importer.Problem) {
	place := "line"
	if job.zset != "" {
		place = "rank"
	}
	out.line("%s %d: %s", place, problem.Line, problem.Message)
}

func (job *importing) summarize(out *screen, result importer.Result) {
	parts := []string{fmt.Sprintf("Imported %d of %s (%d changed the board)", result.Applied, counted(result.Rows, "row"), result.Changed)}
	if job.DryRun {
		parts[0] = fmt.Sprintf("Checked %s and applied nothing", counted(result.Rows, "row"))
	}
	clause := func(n int, text string) string {
		if n == 0 {
			return ""
		}
		return fmt.Sprintf("%d %s", n, text)
	}
	parts = append(parts, clause(result.Bad, "bad"), clause(result.Superseded, "gave way to a later row of the same player"),
		clause(result.Earlier, "had been added before"))
	out.line("%s.", strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; "))
	if job.Op == spec.Incr && result.Applied == 0 && result.Earlier > 0 {
		out.line("To add the same rows a second time, use --again.")
	}
}

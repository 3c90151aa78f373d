package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/rankgate/rankgate/client"
)

type exported struct {
	File   string `json:"file"`
	Period string `json:"period"`
	Total  int    `json:"total"`
}

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export BOARD",
		Short: "Write a snapshot of the standings as CSV or JSON Lines",
		Long: `Write a snapshot of the standings, in rank order, that 'rankgate import' reads back.

With --output, the file gets its name only once it is whole. On standard output,
only exit code 0 shows that the export is whole.`,
		Example: `  rankgate export arena -o arena.csv
  rankgate export quiz --period 2027-01 -o january.jsonl
  rankgate export arena --format jsonl | gzip > arena.jsonl.gz`,
	}
	var view client.View
	var format client.Format
	viewFlags(cmd, &view)
	choiceFlag(cmd, &format, "format", "the `FORMAT`, csv or jsonl (default by the file's name, jsonl with --json, else csv)", "csv", "jsonl")
	path := cmd.Flags().StringP("output", "o", "-", "write to `FILE`")

	conn := connectFlags(cmd)
	return conn.command(cmd, func(cmd *cobra.Command, gateway *client.Client, args []string) error {
		if format == "" {
			format = client.CSV
			if ext := strings.ToLower(filepath.Ext(*path)); ext == ".jsonl" || ext == ".ndjson" || *path == "-" && conn.json {
				format = client.JSONL
			}
		}
		done := waiting(cmd, "taking a snapshot")
		export, err := gateway.Export(cmd.Context(), args[0], format, view)
		done()
		if err != nil {
			return err
		}
		defer export.Close()

		if *path == "-" {
			if _, ok := terminal(cmd.OutOrStdout()); ok {
				return printLines(cmd.OutOrStdout(), export)
			}
			return download(cmd, cmd.OutOrStdout(), export)
		}
		if err := downloadFile(cmd, *path, export); err != nil {
			return fmt.Errorf("%s was not written: %w", *path, err)
		}
		return conn.print(cmd, exported{*path, export.Period, export.Total}, func(out *screen) {
			out.line("Wrote %s of period %s to %s.", counted(export.Total, "player"), export.Period, *path)
		})
	})
}

func downloadFile(cmd *cobra.Command, path string, export *client.Export) error {
	// Renaming would replace a link or a device instead of writing to it.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return misuse("it is not a regular file; leave out --output to write to standard output")
	}
	file, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if err := download(cmd, file, export); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

func download(cmd *cobra.Command, to io.Writer, export *client.Export) error {
	bar := progress(cmd, "exporting", int64(export.Total))
	defer func() { _ = bar.Finish() }()
	_, err := io.Copy(io.MultiWriter(to, writerFunc(func(int) { _ = bar.Set(export.Received()) })), export)
	return err
}

// Command rankgate runs the leaderboard gateway and is its command-line client.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

// version is set by the linker in a release.
var version string

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a clean stop; a second one kills.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// execute runs one command line and returns its exit code.
func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := rootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	started := false
	noteStart(root, &started)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	for line := range strings.Lines("rankgate: " + explain(err)) {
		_, _ = fmt.Fprintln(stderr, printable(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "  ")))
	}
	switch {
	case !started:
		_, _ = fmt.Fprintf(stderr, "See '%s --help'.\n", cmd.CommandPath())
		return exitUsage
	case ctx.Err() != nil:
		return exitInterrupted
	}
	return exitCode(err)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "rankgate",
		Short: "Exact global and regional leaderboards on Redis Cluster",
		Long: `Exact global and regional leaderboards on Redis Cluster.

Client commands find the gateway through --url or RANKGATE_URL and take their
key from --key or RANKGATE_KEY. They print tables, or JSON with --json.

` + exitCodeHelp,
		Example: `  rankgate serve
  rankgate board create arena --regions eu,na
  rankgate submit arena ada 120 --region eu
  rankgate top arena --watch`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("rankgate {{.Version}}\n")
	root.SetFlagErrorFunc(flagError)
	add := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	add("Run a gateway",
		serveCommand(),
		configCommand(),
		doctorCommand(),
		loadtestCommand(),
	)
	add("Boards and scores", boardCommand(), submitCommand(), topCommand(), rankCommand(), statsCommand())
	add("Seasons and moderation", periodCommand(), banCommand(), removeCommand(), eraseCommand())
	add("Move data", importCommand(), exportCommand(), combineCommand())
	return root
}

// noteStart tells cobra's complaints about the command line from a command's own failures.
func noteStart(cmd *cobra.Command, started *bool) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*started = true
			return run(cmd, args)
		}
	}
	for _, child := range cmd.Commands() {
		noteStart(child, started)
	}
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

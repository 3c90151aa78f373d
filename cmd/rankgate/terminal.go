package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// terminal returns the descriptor of a stream that is a terminal.
func terminal(stream any) (fd int, ok bool) {
	file, ok := stream.(*os.File)
	if !ok {
		return 0, false
	}
	fd = int(file.Fd())
	return fd, term.IsTerminal(fd)
}

// progress starts a bar on standard error if that is a terminal, or a spinner
// if total is not positive. Finish clears it.
func progress(cmd *cobra.Command, description string, total int64) *progressbar.ProgressBar {
	if _, ok := terminal(cmd.ErrOrStderr()); !ok {
		return progressbar.DefaultSilent(1)
	}
	if total <= 0 {
		total = -1
	}
	return progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(cmd.ErrOrStderr()),
		progressbar.OptionSetDescription(description),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetWidth(30),
		progressbar.OptionSpinnerType(14),
		progressbar.OptionClearOnFinish(),
	)
}

// writerFunc is told the size of each write, to move a bar.
type writerFunc func(n int)

func (f writerFunc) Write(p []byte) (int, error) {
	f(len(p))
	return len(p), nil
}

// waiting shows a spinner until the function that it returns is called.
func waiting(cmd *cobra.Command, description string) (done func()) {
	spinner := progress(cmd, description, 0)
	return func() { _ = spinner.Finish() }
}

// confirmFlag gives cmd --yes, and returns the question to put before what cannot be undone.
func confirmFlag(cmd *cobra.Command) func(format string, args ...any) error {
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask for confirmation")
	return func(format string, args ...any) error {
		if *yes {
			return nil
		}
		action := printable(fmt.Sprintf(format, args...))
		if _, ok := terminal(cmd.InOrStdin()); !ok {
			return misuse("add --yes to %s; it cannot be undone", action)
		}
		cmd.PrintErrf("Really %s? It cannot be undone. [y/N] ", action)
		answers := make(chan string, 1)
		go func() {
			answer, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
			answers <- strings.ToLower(strings.TrimSpace(answer))
		}()
		select {
		case answer := <-answers:
			if answer == "y" || answer == "yes" {
				return nil
			}
			return errors.New("nothing was changed")
		case <-cmd.Context().Done():
			return cmd.Context().Err()
		}
	}
}

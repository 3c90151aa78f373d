package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rankgate/rankgate/board/spec"
	"github.com/rankgate/rankgate/client"
)

func periodFlags(cmd *cobra.Command, view *client.View) {
	cmd.Flags().StringVar(&view.Period, "period", "", "a calendar's name or a period's `ID`, such as daily or 2027-01")
	cmd.Flags().IntVar(&view.Ago, "ago", 0, "go back `N` periods from the current one")
}

func viewFlags(cmd *cobra.Command, view *client.View) {
	periodFlags(cmd, view)
	cmd.Flags().StringVar(&view.Region, "region", "", "look at this `REGION` alone")
}

// choiceFlag binds a flag to one of a few words, and completes them.
func choiceFlag[T ~string](cmd *cobra.Command, target *T, name, usage string, choices ...string) {
	cmd.Flags().Func(name, usage, func(value string) error {
		if *target = T(value); !slices.Contains(choices, value) {
			return fmt.Errorf("must be one of %s", strings.Join(choices, ", "))
		}
		return nil
	})
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}

func numberFlag(cmd *cobra.Command, target *spec.Number, name, usage string) {
	cmd.Flags().StringVar((*string)(target), name, "", usage)
}

func texts[T, S ~string](values []S) []T {
	var converted []T
	for _, value := range values {
		converted = append(converted, T(value))
	}
	return converted
}

func joined[T ~string](values []T) string { return strings.Join(texts[string](values), ",") }

// usageArgs checks the count of arguments against the command's usage line,
// where [X] is optional and X... repeats.
func usageArgs(cmd *cobra.Command, args []string) error {
	names := strings.Fields(cmd.Use)[1:]
	if len(args) < len(names) && !strings.HasPrefix(names[len(args)], "[") {
		return fmt.Errorf("%s is missing; usage: %s", strings.TrimSuffix(names[len(args)], "..."), cmd.UseLine())
	}
	if len(args) > len(names) && !strings.Contains(cmd.Use, "...") {
		return fmt.Errorf("unexpected argument %q; usage: %s", args[len(names)], cmd.UseLine())
	}
	return nil
}

// flagError explains a negative number, which looks like a flag.
func flagError(_ *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && strings.IndexAny(unknown.GetSpecifiedShortnames(), "0123456789") == 0 {
		return fmt.Errorf("put flags first and -- before a negative number: -- -%s", unknown.GetSpecifiedShortnames())
	}
	return err
}

// group returns a command that only holds others, and fails on a name that is not among them.
func group(use, short string) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
}

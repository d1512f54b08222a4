// Command bench measures clkit beside its peers, in one run and with every result checked.
//
//	go run ./bench [-ratios FILE] SUITE [flags]
package main

import (
	"context"
	"encoding/csv"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
)

// A suite is one subcommand. It parses its own flags.
type suite struct {
	summary string // empty for one that only bench itself starts
	run     func(ctx context.Context, args []string) error
}

var suites = map[string]suite{}

func main() {
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: go run ./bench [-ratios FILE] SUITE [flags]; add -h for a suite's flags")
		for _, name := range slices.Sorted(maps.Keys(suites)) {
			if summary := suites[name].summary; summary != "" {
				fmt.Fprintf(os.Stderr, "  %-10s %s\n", name, summary)
			}
		}
		flag.PrintDefaults()
	}
	flag.Func("ratios", "append each ratio to a peer to this `file`, for the suite plot", func(path string) error {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
		ratios = csv.NewWriter(file)
		return err
	})
	if flag.Parse(); suites[flag.Arg(0)].run == nil {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := errors.Join(suites[flag.Arg(0)].run(ctx, flag.Args()[1:]), ratios.Error())
	stop()
	if err != nil {
		fmt.Fprintf(os.Stderr, "bench: %+v\n", err)
		os.Exit(1)
	}
}

// Command bench measures clkit beside its peers, in one run and with every result checked.
//
//	go run ./bench SUITE [flags]
package main

import (
	"context"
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
	if len(os.Args) < 2 || suites[os.Args[1]].run == nil {
		fmt.Fprintln(os.Stderr, "usage: go run ./bench SUITE [flags]; add -h for a suite's flags")
		for _, name := range slices.Sorted(maps.Keys(suites)) {
			if summary := suites[name].summary; summary != "" {
				fmt.Fprintf(os.Stderr, "  %-10s %s\n", name, summary)
			}
		}
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := suites[os.Args[1]].run(ctx, os.Args[2:])
	stop()
	if err != nil {
		fmt.Fprintf(os.Stderr, "bench: %+v\n", err)
		os.Exit(1)
	}
}

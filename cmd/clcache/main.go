// Clcache compiles OpenCL programs ahead of time, and inspects and maintains
// the cache that holds them. See docs/clcache.md.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
)

// commands lists every command, in the order of the help.
func commands() []*cobra.Command {
	return []*cobra.Command{
		warmCommand(),
		recordCommand(),
		listCommand(),
		showCommand(),
		whyCommand(),
		statsCommand(),
		verifyCommand(),
		purgeCommand(),
		exportCommand(),
		importCommand(),
		pushCommand(),
		pullCommand(),
		keygenCommand(),
		devicesCommand(),
		doctorCommand(),
		genCommand(),
		workerCommand(),
	}
}

// version is set with -ldflags "-X main.version=…".
var version string

func main() { os.Exit(run(interruptible())) }

// run returns the exit status: 0 done, 1 something failed, 2 wrong usage.
func run(ctx context.Context) int {
	root := rootCommand()
	// Whatever cobra rejects before a command starts is wrong usage.
	started := false
	for _, cmd := range root.Commands() {
		if work := cmd.RunE; work != nil {
			cmd.RunE = func(cmd *cobra.Command, args []string) error {
				started = true
				return work(cmd, args)
			}
		}
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if errors.Is(err, syscall.EPIPE) && errors.As(err, new(*fs.PathError)) {
		return 1 // the reader has seen enough, as in "clcache list | head"
	}
	passedOn, hasStatus := errors.AsType[statusError](err)
	if ctx.Err() != nil && !hasStatus {
		err = errors.New("interrupted")
	}
	if fmt.Fprintln(os.Stderr, "clcache:", safeLines(strings.TrimSpace(err.Error()))); hasStatus {
		return passedOn.status
	}
	if started && !errors.As(err, new(usageError)) {
		return 1
	}
	fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
	return 2
}

func rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "clcache",
		Short: "Compile OpenCL programs ahead of time, and look after their cache",
		Long: `Compile OpenCL programs ahead of time, and look after their cache.

CLKIT_CACHE_DIR names the cache and CLKIT_DEVICE chooses the device, as they do
for programs that use clkit. Exit status: 0 done, 1 something failed, 2 wrong usage.`,
		Example: `  clcache warm kernels/        compile every program in a directory
  clcache list                 see what is cached
  clcache why blur.cl          explain a miss
  clcache doctor               check drivers and cache`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().Bool("json", false, "print the result as JSON")
	root.AddCommand(commands()...)
	return root
}

// buildVersion relies on the go tool, which derives a version from the revision in a checkout.
func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(version, info.Main.Version, "(devel)")
	}
	return cmp.Or(version, "(devel)")
}

// A usageError makes the exit status 2.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

const (
	// stopGrace is how long an interrupted command has to tidy up and report. The
	// cache survives an exit at any point.
	stopGrace = 2 * time.Second
	// messageGrace bounds the last message, as stderr may be what is stuck.
	messageGrace = 100 * time.Millisecond
)

// interruptible returns a context that ends on Ctrl-C or SIGTERM. The process
// ends soon after, also if a driver, a file or a pipe does not heed the context.
func interruptible() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		stop() // a second signal ends the process at once
		commandRuns.Lock()
		time.Sleep(stopGrace)
		time.AfterFunc(messageGrace, func() { os.Exit(1) })
		fmt.Fprintln(os.Stderr, "clcache: interrupted")
	})
	return ctx
}

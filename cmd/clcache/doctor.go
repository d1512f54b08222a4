package main

import (
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/clkit/clkit/cmd/clcache/internal/doctor"
)

// probeTimeout is far above the seconds that a driver needs to start and compile one line.
const probeTimeout = 2 * time.Minute

func doctorCommand() *cobra.Command {
	var (
		selfTest bool
		patterns []string
	)
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the loader, drivers, devices and cache, and say how to fix them",
		Long: `Check CLKIT_ variables, the cache directory, the OpenCL loader and its drivers,
and run a test kernel on each device. A problem makes the exit status 1; a
warning does not. The cache is left as it is.

With --self-test, run every built-in algorithm and a cache round trip on the
default device instead, and compare the results with Go's. That takes a few
minutes. The report is meant for a bug tracker, and holds no user name, host name
or home directory. A failed check makes the exit status 1.`,
		Example: `  clcache doctor
  clcache doctor --json
  clcache doctor --self-test --device gpu > report.txt`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if selfTest {
				return runSelfTest(cmd, patterns)
			}
			findings, err := doctor.Examine(cmd.Context(), workersFor(cmd, probeTimeout), patterns, cacheOptions()...)
			if err != nil {
				return err
			}
			if err := report(cmd, findings, func(w io.Writer) { printFindings(w, findings) }); err != nil {
				return err
			}
			return failures(findings, "problem", "found", func(f doctor.Finding) bool { return f.Status == doctor.Problem })
		},
	}
	cmd.Flags().BoolVar(&selfTest, "self-test", false, "test every built-in algorithm and the cache on a device")
	cmd.Flags().StringArrayVar(&patterns, "device", nil, "`DEVICE` as in CLKIT_DEVICE, or all; may be repeated")
	completeFlag(cmd, "device", completeDevices)
	return cmd
}

func printFindings(w io.Writer, findings []doctor.Finding) {
	const margin = 20
	for _, f := range findings {
		printf(w, "%-9s%-11s%s\n", f.Status, f.Check, hanging(f.Message, margin))
		if f.Fix != "" {
			printf(w, "%*s%s\n", margin, "fix: ", hanging(f.Fix, margin))
		}
	}
}

// hanging makes text safe to print, and indents all its lines but the first.
func hanging(text string, margin int) string {
	return strings.ReplaceAll(safeLines(text), "\n", "\n"+strings.Repeat(" ", margin))
}

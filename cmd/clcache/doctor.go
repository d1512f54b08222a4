package main

import (
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/clkit/clkit/internal/doctor"
)

// probeTimeout is far above the seconds that a driver needs to start and compile one line.
const probeTimeout = 2 * time.Minute

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the loader, drivers, devices and cache, and say how to fix them",
		Long: `Check CLKIT_ variables, the cache directory, the OpenCL loader and its drivers,
and run a test kernel on each device. A problem makes the exit status 1; a
warning does not. The cache is left as it is.`,
		Example: `  clcache doctor
  clcache doctor --json`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			findings, err := doctor.Examine(cmd.Context(), workersFor(cmd, probeTimeout), cacheOptions()...)
			if err != nil {
				return err
			}
			if err := report(cmd, findings, func(w io.Writer) { printFindings(w, findings) }); err != nil {
				return err
			}
			return failures(findings, "problem", "found", func(f doctor.Finding) bool { return f.Status == doctor.Problem })
		},
	}
}

func printFindings(w io.Writer, findings []doctor.Finding) {
	const margin = 20
	indented := func(text string) string {
		return strings.ReplaceAll(safeLines(text), "\n", "\n"+strings.Repeat(" ", margin))
	}
	for _, f := range findings {
		printf(w, "%-9s%-11s%s\n", f.Status, f.Check, indented(f.Message))
		if f.Fix != "" {
			printf(w, "%*s%s\n", margin, "fix: ", indented(f.Fix))
		}
	}
}

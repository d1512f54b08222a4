package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/clkit/clkit/cmd/clcache/internal/selftest"
	"github.com/clkit/clkit/cmd/clcache/internal/worker"
)

const selfTestWorker = "self-test"

// checkTimeout is long because on a busy machine some drivers take minutes to compile a sort.
const checkTimeout = 5 * time.Minute

// selfTestChecks is a variable so that the command's tests can run a few.
var selfTestChecks = selftest.Checks

func runSelfTest(cmd *cobra.Command, patterns []string) error {
	r := selftest.Run(cmd.Context(), selftest.Options{
		Workers: worker.Config{Args: []string{"__worker", selfTestWorker}, Timeout: checkTimeout},
		Devices: patterns, Checks: selfTestChecks(), Version: buildVersion(),
		Progress: func(done, total int, r selftest.Result) {
			cmd.PrintErrf("[%d/%d] %s: %s\n", done, total, r.Name, r.Status)
		},
	})
	if err := report(cmd, r, func(w io.Writer) { printSelfTest(w, r) }); err != nil {
		return err
	}
	if r.Error != "" {
		return errors.New(r.Error)
	}
	var results []selftest.Result
	for _, d := range r.Devices {
		results = append(results, d.Checks...)
	}
	return failures(results, "check", "failed", func(r selftest.Result) bool { return r.Status == selftest.Fail })
}

func printSelfTest(w io.Writer, r selftest.Report) {
	printField(w, "clkit", r.Clkit+", built with "+r.Go)
	printField(w, "system", fmt.Sprintf("%s/%s %s", r.OS, r.Arch, r.OSRelease))
	tally := map[selftest.Status]int{}
	for _, d := range r.Devices {
		printLine(w)
		printTestedDevice(w, d)
		printLine(w)
		for _, c := range d.Checks {
			tally[c.Status]++
			printf(w, "%-6s%-24s%6.1f s\n", c.Status, c.Name, c.Seconds)
			printField(w, "  reason", c.Message)
			printField(w, "  compiler", c.Log)
			printField(w, "  driver", c.Output)
		}
	}
	printLine(w)
	printField(w, "error", r.Error)
	printf(w, "%d passed, %d failed, %d skipped in %.0f s\n", tally[selftest.Pass], tally[selftest.Fail], tally[selftest.Skip], r.Seconds)
}

func printTestedDevice(w io.Writer, d selftest.Device) {
	l := d.Limits
	printField(w, "device", fmt.Sprintf("%s %s (%s, %s)", d.Index, d.Name, d.Type, d.Vendor))
	printField(w, "version", d.Version)
	printField(w, "platform", d.Platform+", "+d.PlatformVersion)
	printField(w, "driver", d.Driver)
	printField(w, "limits", fmt.Sprintf("%s at %d MHz, work-groups of %d %v, %d-bit addresses",
		count(l.ComputeUnits, "compute unit"), l.ClockMHz, l.MaxWorkGroup, l.MaxWorkItems, l.AddressBits))
	printField(w, "memory", fmt.Sprintf("%s global, %s a buffer, %s local, %s constant, aligned to %s",
		byteSize(l.GlobalMemory), byteSize(l.MaxBuffer), byteSize(l.LocalMemory), byteSize(l.ConstantMemory), byteSize(int64(l.Alignment))))
	printField(w, "extensions", strings.Join(d.Extensions, " "))
	for _, name := range slices.Sorted(maps.Keys(d.Settings)) {
		printField(w, "setting", name+"="+d.Settings[name])
	}
}

// printField prints nothing for an empty text.
func printField(w io.Writer, label, text string) {
	const margin = 12
	if text = strings.TrimSpace(text); text != "" {
		printf(w, "%-*s%s\n", margin, label, hanging(text, margin))
	}
}

package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// output is where the suites print their tables.
var output io.Writer = os.Stdout

// median returns the middle of values, or zero for none.
func median[T ~int64 | ~float64](values []T) T {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// ratio divides a by b.
func ratio[T ~int64 | ~float64](a, b T) float64 { return float64(a) / float64(b) }

// formatTime prints d with three significant digits.
func formatTime(d time.Duration) string {
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{time.Second, "s"}, {time.Millisecond, "ms"}, {time.Microsecond, "µs"}} {
		if d >= unit.size {
			return formatNumber(ratio(d, unit.size)) + " " + unit.name
		}
	}
	return fmt.Sprintf("%d ns", d)
}

// formatNumber prints at least three significant digits of a value from 1 up, with no exponent.
func formatNumber(value float64) string {
	switch {
	case value >= 100:
		return fmt.Sprintf("%.0f", value)
	case value >= 10:
		return fmt.Sprintf("%.1f", value)
	}
	return fmt.Sprintf("%.2f", value)
}

// A target bounds a figure. The zero target is for a figure that is only shown.
type target struct {
	relation string // "≤", "≥" or empty
	bound    float64
}

func atMost(bound float64) target  { return target{"≤", bound} }
func atLeast(bound float64) target { return target{"≥", bound} }

// onlyIf drops a target that is set for another kind of device or another size of run.
func (t target) onlyIf(applies bool) target {
	if !applies {
		return target{}
	}
	return t
}

// verdict judges the unrounded figure. One that is not a number misses.
func (t target) verdict(figure float64) string {
	switch {
	case t.relation == "":
		return ""
	case t.relation == "≤" && figure <= t.bound, t.relation == "≥" && figure >= t.bound:
		return "met"
	}
	return "MISSED"
}

// A report is one suite's result on one device: a table of measurements, then figures beside their targets.
type report struct {
	title  string
	rows   [][]string
	checks [][]string
}

func newReport(title, device string, columns ...string) *report {
	return &report{title: title + " on " + device, rows: [][]string{columns}}
}

// row adds a line of measurements.
func (r *report) row(cells ...string) { r.rows = append(r.rows, cells) }

// ratio adds a ratio beside its target.
func (r *report) ratio(what string, value float64, want target) { r.figure(what, value, "×", want) }

// figure adds a value in any unit beside its target.
func (r *report) figure(what string, value float64, unit string, want target) {
	goal := ""
	if want.relation != "" {
		goal = fmt.Sprintf("%s %g%s", want.relation, want.bound, unit)
	}
	r.checks = append(r.checks, []string{what, formatNumber(value) + unit, goal, want.verdict(value)})
}

// missing names a comparison that could not be made, and the reason.
func (r *report) missing(what string, reason error) {
	r.checks = append(r.checks, []string{what, "-", "", "missing: " + reason.Error()})
}

// print writes the report to output.
func (r *report) print() {
	var text strings.Builder
	writeTable(&text, r.rows)
	if len(r.checks) > 0 {
		text.WriteString("\n")
		writeTable(&text, slices.Concat([][]string{{"", "measured", "target"}}, r.checks))
	}
	_, _ = fmt.Fprintf(output, "%s\n\n", r.title)
	for line := range strings.Lines(text.String()) {
		_, _ = fmt.Fprintln(output, strings.TrimRight(line, " \n"))
	}
	_, _ = fmt.Fprintln(output)
}

func writeTable(text *strings.Builder, rows [][]string) {
	width := len(slices.MaxFunc(rows, func(a, b []string) int { return cmp.Compare(len(a), len(b)) }))
	table := tabwriter.NewWriter(text, 0, 0, 2, ' ', 0)
	for _, cells := range rows {
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t")+strings.Repeat("\t", width-len(cells)))
	}
	_ = table.Flush() // a strings.Builder cannot fail
}

package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress reports on stderr: a bar on a terminal, and otherwise a line for each program.
type progress struct {
	bar         *progressbar.ProgressBar // nil without a terminal
	done, total int
}

func newProgress(total int) *progress {
	p := &progress{total: total}
	if total > 0 && term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb" {
		p.bar = progressbar.NewOptions(total,
			progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription("Compiling"), progressbar.OptionSetWidth(30),
			progressbar.OptionShowCount(), progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish(),
			progressbar.OptionSetPredictTime(false)) // the largest programs come first, so any estimate is far off
	}
	return p
}

func (p *progress) add(r warmResult, noKernels bool) {
	p.done++
	if p.bar == nil {
		fmt.Fprintf(os.Stderr, "[%d/%d] %s: %s in %s\n", p.done, p.total, safe(r.title()), r.verdict(), r.took())
	}
	if noKernels {
		p.finish()
		fmt.Fprintf(os.Stderr, "%s: warning: the program has no kernels\n", safe(r.title()))
	}
	if r.Error != "" {
		p.finish()
		fmt.Fprintf(os.Stderr, "%s: %s\n", safe(r.title()), safeLines(r.Error))
		if log := strings.TrimSpace(r.Log); !strings.Contains(r.Error, log) {
			fmt.Fprintln(os.Stderr, "   ", strings.ReplaceAll(safeLines(log), "\n", "\n    "))
		}
	}
	if p.bar != nil {
		_ = p.bar.Add(1)
	}
}

// finish takes the bar off the screen.
func (p *progress) finish() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}

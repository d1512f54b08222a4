package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/cmd/clcache/internal/warm"
)

const (
	// defaultWorkers is a cap, as each worker holds a compiler and a context in the device's memory.
	defaultWorkers = 8
	maxWorkers     = 256
)

type warmFlags struct {
	programFlags
	stale, pending bool
	workers        int
	timeout        time.Duration
}

func warmCommand() *cobra.Command {
	var w warmFlags
	cmd := &cobra.Command{
		Use:   "warm [FILE|DIR|clcache.toml]…",
		Short: "Compile programs into the cache",
		Long: `Compile programs into the cache, so that their first run starts at once.

A file is OpenCL C, SPIR-V, or Go with marked kernels.
A directory stands for every .cl and .spv file below it. One that another
includes, and that does not compile alone, is skipped. With no argument, warm
reads ./clcache.toml. A program finds the entry if it has the same source,
version and options, in the same order.`,
		Example: `  clcache warm blur.cl -D TILE=16 -I include --name myapp/blur --kernel-version 12
  clcache warm kernels/ --options "-cl-fast-relaxed-math" --device all -j 8
  clcache warm --stale      after a driver upgrade
  clcache warm --pending    finish what programs left unfinished`,
		PreRunE: reserveStdout,
		RunE:    withCache(w.run),
	}
	w.addFlags(cmd)
	f := cmd.Flags()
	f.BoolVar(&w.stale, "stale", false, "rebuild the entries that an earlier driver made")
	f.BoolVar(&w.pending, "pending", false, "finish the entries that have no binary yet")
	f.IntVarP(&w.workers, "jobs", "j", min(runtime.GOMAXPROCS(0), defaultWorkers), "compile in `N` processes")
	f.DurationVar(&w.timeout, "timeout", 10*time.Minute, "give up on a program after this long; 0 means never")
	return cmd
}

func (w *warmFlags) run(cmd *cobra.Command, paths []string, c *cache.Cache) error {
	if w.workers < 1 || w.workers > maxWorkers {
		return usagef("-j %d: want 1 to %d", w.workers, maxWorkers)
	}
	if w.timeout < 0 {
		return usagef("--timeout %v is negative", w.timeout)
	}
	programs, err := w.find(cmd.Context(), paths, w.stale || w.pending)
	if err != nil {
		return err
	}
	if c.Mode() == cache.Off {
		return errors.New("CLKIT_CACHE=off leaves nothing to warm; unset it")
	}
	if err := c.Check(); err != nil {
		return err
	}
	pool := warm.NewPool(workersFor(cmd, w.timeout), w.workers, len(programs))
	defer pool.Close()
	jobs, err := w.plan(cmd, c, programs)
	if err != nil {
		return err
	}

	progress := newProgress(len(jobs))
	outcomes := pool.Run(cmd.Context(), jobs, func(job warm.Job, out warm.Outcome) { progress.add(describeOutcome(job, out), out.Empty) })
	progress.finish()
	if evicted, size := warm.FailEvicted(c, outcomes); evicted > 0 {
		cmd.PrintErrf("The cache evicted %s that warm had just stored. The programs take %s; set CLKIT_CACHE_MAX well above that.\n",
			count(evicted, "entry"), byteSize(size))
	}
	results := make([]warmResult, len(jobs))
	for i, job := range jobs {
		results[i] = describeOutcome(job, outcomes[i])
	}
	return cmp.Or(
		report(cmd, results, func(w io.Writer) { printWarmed(w, results) }),
		failures(results, "program", "failed", func(r warmResult) bool { return r.Error != "" }))
}

func (w *warmFlags) plan(cmd *cobra.Command, c *cache.Cache, programs []warm.Program) ([]warm.Job, error) {
	jobs, err := w.jobs(programs)
	if err != nil || !w.stale && !w.pending {
		return jobs, err
	}
	targets, err := warm.Devices(w.devices, true) // an entry says which device it is for
	if err != nil {
		return nil, err
	}
	rebuilds, foreign, err := warm.Recorded(cmd.Context(), c, targets, w.stale, w.pending)
	if foreign > 0 {
		cmd.PrintErrf("Left %s of other devices, drivers or driver settings.\n", count(foreign, "pending entry"))
	}
	return append(jobs, rebuilds...), err
}

type warmResult struct {
	ID string `json:"id"`
	jobReport
	Origin  string  `json:"origin"`
	Seconds float64 `json:"seconds"`
	Skipped bool    `json:"skipped,omitempty"`
	Error   string  `json:"error,omitempty"`
	Log     string  `json:"log,omitempty"`
}

func describeOutcome(job warm.Job, out warm.Outcome) warmResult {
	return warmResult{
		ID: idOf(out.Key), jobReport: describeJob(job),
		Origin: out.Origin, Seconds: out.Took.Seconds(), Skipped: out.Skipped, Error: out.Error, Log: out.Log,
	}
}

func (r warmResult) verdict() string {
	switch {
	case r.Error != "":
		return "failed"
	case r.Skipped:
		return "skipped"
	case r.Origin == "compiled":
		return r.Origin
	}
	return "cached"
}

func (r warmResult) took() string { return roughly(time.Duration(r.Seconds * float64(time.Second))) }

func printWarmed(w io.Writer, results []warmResult) {
	if len(results) == 0 {
		printLine(w, "Nothing to warm.")
		return
	}
	t := newTable(w)
	t.row("ID", "NAME", "VERSION", "RESULT", "TIME", "DEVICE", "OPTIONS")
	for _, r := range results {
		t.row(cmp.Or(r.ID[:min(len(r.ID), shortIDLength)], "-"), r.Name, cmp.Or(r.Version, "-"), r.verdict(), r.took(), r.Device, cmp.Or(strings.Join(r.Options, " "), "-"))
	}
	t.flush()
}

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

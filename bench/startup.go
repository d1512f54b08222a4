package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
)

func init() {
	suites["startup"] = suite{"fresh processes to their first result, beside the driver, Boost.Compute and PyOpenCL", runStartup}
}

// A startupRow is a contender with the driver's own cache empty or warm.
type startupRow struct {
	startupContender
	warm    bool
	line    []string
	missing error
	results []startupResult
}

func startupDriverCache(warm bool) string {
	if warm {
		return "warm"
	}
	return "empty"
}

func (r *startupRow) String() string { return r.name + "/" + startupDriverCache(r.warm) }

// startupRuns is how often each kind of row runs.
type startupRuns struct{ cold, hits, others int }

// startupCompiling is a time that only a peer that compiles, in spite of its cache, exceeds.
const startupCompiling = 600 * time.Millisecond

func (n startupRuns) of(r *startupRow) int {
	switch {
	case r.missing != nil:
		return 0
	case !r.warm && slices.Contains([]string{startupNoCache, startupMiss, startupSmallCold}, r.name):
		return n.cold
	case slices.Contains([]string{startupHit, startupBinary, startupSmallNext}, r.name),
		r.peer && (len(r.results) == 0 || r.results[0].First < startupCompiling):
		return n.hits
	}
	return n.others
}

func runStartup(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet("startup", flag.ExitOnError)
	corpus, peers := corpusFlag(flags), peerFlags(flags)
	var runs startupRuns
	flags.IntVar(&runs.cold, "cold", 3, "runs of no cache and miss, with the driver's cache empty")
	flags.IntVar(&runs.hits, "hits", 5, "runs of the hit and all that is compared with it, unless that compiles")
	flags.IntVar(&runs.others, "others", 1, "runs of every other row")
	chosen := regexp.MustCompile("")
	flags.TextVar(chosen, "rows", chosen, "`regexp` that chooses rows by NAME/empty or NAME/warm, such as 'hit|binary'")
	keep := flags.String("keep", "", "`directory` that keeps the prepared caches for the next run")
	_ = flags.Parse(args)

	files, err := corpusFiles(*corpus, "basic.cl")
	if err != nil {
		return err
	}
	device, err := devices.Best()
	if err != nil {
		return err
	}
	if *keep == "" {
		if *keep, err = os.MkdirTemp("", "clkit-bench-"); err != nil {
			return err
		}
		defer removeScratch(*keep)
	}
	dir, err := filepath.Abs(filepath.Join(*keep, compute.Fingerprint(device).Digest().String()[:12]))
	job := startupJob{File: files[0], Include: filepath.Dir(files[0]), Pixels: filepath.Join(dir, "pixels"), Want: filepath.Join(dir, "want")}
	if err := errors.Join(err, os.MkdirAll(dir, 0o700), job.writePictures()); err != nil {
		return err
	}

	setup := startupSetup{device, dir, job, peers}
	rows, err := setup.prepare(ctx, chosen)
	if err != nil {
		return err
	}
	err = setup.measure(ctx, rows, runs)
	startupReport(device, rows).print() // after a failure too, since the runs are costly
	return err
}

// prepare fills the caches of the chosen rows, side by side.
func (s startupSetup) prepare(ctx context.Context, chosen *regexp.Regexp) ([]*startupRow, error) {
	var all []*startupRow
	var group errgroup.Group
	for _, c := range s.contenders(ctx) {
		rows := slices.DeleteFunc([]*startupRow{{startupContender: c}, {startupContender: c, warm: true}}, func(r *startupRow) bool {
			return r.warm && c.once || !chosen.MatchString(r.String())
		})
		if len(rows) == 0 {
			continue
		}
		all = append(all, rows...)
		group.Go(func() error {
			line, err := s.warmUp(ctx, c, rows[len(rows)-1].warm)
			for _, r := range rows {
				r.line, r.missing = line, err
			}
			if c.peer {
				return nil
			}
			return err
		})
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("no row matches %q", chosen)
	}
	showProgress("preparing %d rows", len(all))
	return all, group.Wait()
}

// warmUp fills a peer's own cache and then, for a warm row, the driver's.
func (s startupSetup) warmUp(ctx context.Context, c startupContender, warm bool) ([]string, error) {
	line, err := c.launch()
	if err == nil && c.peer {
		_, err = s.run(ctx, c, line, true)
	}
	if err == nil && warm {
		_, err = s.run(ctx, c, line, true)
	}
	return line, err
}

// measure runs one process at a time, each row in turn.
func (s startupSetup) measure(ctx context.Context, rows []*startupRow, runs startupRuns) error {
	order := slices.Clone(rows)
	for round := range max(runs.cold, runs.hits, runs.others) {
		showProgress("round %d", round+1)
		for _, r := range order {
			if round >= runs.of(r) {
				continue
			}
			result, err := s.run(ctx, r.startupContender, r.line, r.warm)
			if err != nil {
				return err
			}
			r.results = append(r.results, result)
		}
		slices.Reverse(order) // so that no row always follows the same one
	}
	return nil
}

package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
)

func init() {
	suites["array-start"] = suite{"the first results of four formulas on a fresh machine, beside torch.compile", runArrayStart}
	suites["array-machine"] = suite{run: runArrayMachine}
}

// startJob is small, so that its time is that of getting the code.
var startJob = kernelJob{variant: variant{data: "uniform", shape: "Nx4096"}, n: 1 << 20}

// A firstResult is the time of a formula's first call, and what it gave.
type firstResult struct {
	Seconds float64
	summary
}

func runArrayStart(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet("array-start", flag.ExitOnError)
	peers, tool := peerFlags(flags), clcacheFlag(flags)
	_ = flags.Parse(args)
	device, err := devices.Best()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "clkit-bench-")
	if err != nil {
		return err
	}
	defer removeScratch(dir)
	self, err := benchItself("array-machine")
	if err != nil {
		return err
	}
	e := &example{ctx: ctx, line: self, device: device, dir: dir}
	machine := func(name string, line []string, extra ...string) ([]firstResult, error) {
		command, err := e.on(name, line, extra...)
		if err != nil {
			return nil, err
		}
		return runJSON[[]firstResult](command)
	}
	compiled, err := machine("first", self)
	clcache, toolErr := tool.find(ctx, dir)
	if err := errors.Join(err, toolErr, os.CopyFS(dir, kernelPeerFiles)); err != nil {
		return err
	}
	bundle := filepath.Join(dir, "bundle")
	if err := e.record(clcache, bundle); err != nil {
		return err
	}
	bundled, err := machine("fresh", self, "CLKIT_LAYERS="+bundle)
	if err != nil {
		return err
	}

	r := newReport("First results", device.String(), "", "time")
	defer r.print()
	total := func(name string, results []firstResult) (sum time.Duration) {
		for _, result := range results {
			sum += time.Duration(result.Seconds * float64(time.Second))
		}
		r.row(name, formatTime(sum))
		return sum
	}
	total("compiled", compiled)
	ours := total("from a bundle", bundled)
	if _, err := peers.python(ctx, "", "torch", "triton"); err != nil || kindOf(device) != gpu {
		r.missing("torch.compile", errors.New("it needs a GPU, and -python with torch"))
		return nil
	}
	theirs, err := machine("peer", slices.Concat([]string{peers.interpreter, filepath.Join(dir, "peers", "formulas_start.py")}, peerDevice(device), []string{fmt.Sprint(startJob.n)}),
		"TORCHINDUCTOR_CACHE_DIR="+filepath.Join(dir, "inductor"), "TRITON_CACHE_DIR="+filepath.Join(dir, "triton"))
	for i, result := range theirs {
		err = errors.Join(err, result.compare(bundled[i].summary))
	}
	if err == nil {
		lead := ratio(total("torch.compile", theirs), ours)
		logRatio("array-start", "four formulas", "torch.compile", lead)
		r.ratio("torch.compile / from a bundle", lead, atLeast(20))
	}
	return err
}

// runArrayMachine prints each formula's first result.
func runArrayMachine(ctx context.Context, _ []string) (err error) {
	c, err := compute.NewContext()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	var results []firstResult
	for _, f := range formulas {
		r := &rig{kernelJob: startJob, ctx: ctx, c: c, memory: new(hostMemory)}
		trial := f.trial(r)
		took, err := timed(1, trial.call)
		if r.failed(err) {
			return r.err
		}
		trial.check()
		if r.close(); r.err != nil || r.reply.Error != "" {
			return errors.Join(r.err, errors.New(r.reply.Error))
		}
		results = append(results, firstResult{took.Seconds(), r.reply.summary})
	}
	return json.NewEncoder(os.Stdout).Encode(results)
}

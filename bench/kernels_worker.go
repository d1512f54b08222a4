package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/clkit/clkit/compute"
)

func init() { suites["kernels-worker"] = suite{run: runKernelWorker} }

// A trialMaker prepares a job.
type trialMaker func(r *rig) kernelTrial

// A kernelTrial is a call to time.
type kernelTrial struct {
	reset func() error // optional: runs before each call, untimed
	call  func() error // waits for its result
	check func()       // judges the last call's result, and tells the rig
	share float64      // optional: how many such calls the case's work is worth
	// allocates is set if the call makes its own results, so that no limit on scratch memory applies.
	allocates bool
}

// goTrials has the peers that are written in Go.
var goTrials = map[string]func(r *rig, k kernelCase) kernelTrial{
	ourselves.name: func(r *rig, k kernelCase) kernelTrial { return k.ours(r) },
}

// runKernelWorker is the process of a [runner], for the Go peer that args name. One context serves all jobs.
// It ends at an error from the device, which may have spoiled that context.
func runKernelWorker(ctx context.Context, args []string) (err error) {
	c, err := compute.NewContext()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	var memory hostMemory
	all := slices.Concat(kernelCases, arrayCases)
	for {
		r := &rig{ctx: ctx, c: c, memory: &memory}
		var seconds float64
		if _, err := fmt.Scanln(&r.name, &r.n, &r.data, &r.shape, &seconds); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		r.data, r.unaligned = strings.CutSuffix(r.data, "/unaligned")
		k := all[slices.IndexFunc(all, func(k kernelCase) bool { return k.name == r.name })]
		r.run(goTrials[args[0]](r, k), time.Duration(seconds*float64(time.Second)))
		if r.close(); r.failed(nil) || r.failed(json.NewEncoder(os.Stdout).Encode(r.reply)) {
			return r.err
		}
	}
}

// run times a trial as peers/timing.py and peers/timing.hpp do: one call to
// warm up, then at least three, until the budget is spent. Then it checks the result.
func (r *rig) run(t kernelTrial, budget time.Duration) {
	if r.failed(r.c.Queue().Finish(r.ctx)) || r.reply.Missing != "" {
		return
	}
	r.c.TrimPool()
	held := r.held()
	var times []time.Duration
	for start := time.Now(); len(times) < 4 || time.Since(start) < budget; {
		if t.reset != nil && r.failed(t.reset()) {
			return
		}
		before := time.Now()
		err := t.call()
		if times = append(times, time.Since(before)); r.failed(err) {
			return
		}
		if len(times) == 1 {
			start = time.Now()
		}
	}
	r.reply.Seconds = median(times[1:]).Seconds()
	if t.share != 0 {
		r.reply.Seconds *= t.share
	}
	r.scratch = r.held() - held // the pool keeps what the calls gave back
	const tables = 3 << 20      // that small calls may have too
	if !t.allocates {
		r.expectScratch(r.dataBytes + max(r.dataBytes*15/100, tables))
	}
	t.check()
}

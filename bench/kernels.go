package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
)

func init() {
	suites["kernels"] = suite{"the kernels package beside other libraries", runKernels}
}

// A kernelCase is one algorithm, with its peers and targets on each kind of device.
type kernelCase struct {
	name     string
	unit     string              // such as "GB/s"
	work     func(n int) float64 // in one call; the unit counts 1e9 of it a second
	ours     trialMaker
	gpu, cpu kernelPlan
}

// A kernelPlan is how a case is judged on one kind of device.
type kernelPlan struct {
	sizes   []int // the targets hold at the last
	peers   []*kernelPeer
	targets []kernelTarget
}

// A kernelTarget asks for ratio times the throughput of the best of the named peers.
type kernelTarget struct {
	ratio float64
	peers []string
}

func against(ratio float64, peers ...string) kernelTarget { return kernelTarget{ratio, peers} }

// The lengths for algorithms on one-dimensional data.
var (
	gpuLengths = []int{1 << 12, 1 << 16, 1 << 20, 1 << 24, 1 << 28}
	cpuLengths = []int{1 << 12, 1 << 16, 1 << 20, 1 << 24}
)

// kernelCases is filled by each algorithm's init function.
var kernelCases []kernelCase

// A trialMaker prepares a trial of size n, in a context that is closed afterwards.
type trialMaker func(ctx context.Context, c *compute.Context, n int) (kernelTrial, error)

// A kernelTrial is a call to time.
type kernelTrial struct {
	reset func() error // optional: runs before each call, untimed
	call  func() error // waits for its result
	check func() error // judges the last call's result
}

// A kernelJob is a case at one size.
type kernelJob struct {
	name string
	n    int
}

// kernelBench is one run of the suite.
type kernelBench struct {
	device *devices.Device
	budget time.Duration // for timing one job
	cases  []kernelCase
	sizes  []int // instead of the plans', if any
	peers  *peers
	dir    string // holds the peers' files

	times   map[string]map[kernelJob]time.Duration // by who ran it
	missing map[string]error                       // peers that are not installed
}

const ourName = "clkit"

func runKernels(ctx context.Context, args []string) error {
	b := &kernelBench{times: map[string]map[kernelJob]time.Duration{}, missing: map[string]error{}}
	only, peers := regexp.MustCompile(""), regexp.MustCompile("")
	flags := flag.NewFlagSet("kernels", flag.ExitOnError)
	flags.TextVar(only, "only", only, "run the cases that match this `regexp`")
	flags.TextVar(peers, "versus", peers, "run the peers that match this `regexp`")
	flags.Func("sizes", "a `list` such as 1000,2^20 instead of each case's own sizes", b.parseSizes)
	flags.DurationVar(&b.budget, "time", 300*time.Millisecond, "time each case at each size for this long")
	b.peers = peerFlags(flags)
	out := flags.String("out", "", "write kernels.txt (for benchstat) and plots to this `directory`")
	err := flags.Parse(args)
	if err != nil {
		return err
	}
	b.cases = slices.DeleteFunc(slices.Clone(kernelCases), func(k kernelCase) bool { return !only.MatchString(k.name) })
	if len(b.cases) == 0 {
		return fmt.Errorf("no case matches %q", only)
	}
	if b.device, err = devices.Best(); err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "clkit-bench-"); err != nil {
		return err
	}
	defer removeScratch(b.dir)
	if err := os.CopyFS(b.dir, kernelPeerFiles); err != nil {
		return err
	}
	if err := b.measure(ctx, peers); err != nil {
		return err
	}
	b.table().print()
	if *out == "" {
		return nil
	}
	return b.save(*out)
}

func (b *kernelBench) parseSizes(list string) error {
	for size := range strings.SplitSeq(list, ",") {
		digits, power := strings.CutPrefix(size, "2^")
		n, err := strconv.Atoi(digits)
		if power && err == nil {
			n = int(math.Exp2(float64(n)))
		}
		if err != nil || n < 1 {
			return fmt.Errorf("%q is not a size", size)
		}
		b.sizes = append(b.sizes, n)
	}
	return nil
}

func (b *kernelBench) plan(k kernelCase) kernelPlan {
	if b.device.Type() == devices.CPU {
		return k.cpu
	}
	return k.gpu
}

func (b *kernelBench) jobs(k kernelCase) []kernelJob {
	sizes := b.sizes
	if sizes == nil {
		sizes = b.plan(k).sizes
	}
	var jobs []kernelJob
	for _, n := range sizes {
		jobs = append(jobs, kernelJob{k.name, n})
	}
	return jobs
}

// measure times our calls, and then each peer on all its jobs at once, since some start slowly.
func (b *kernelBench) measure(ctx context.Context, wanted *regexp.Regexp) error {
	var order []*kernelPeer
	jobs := map[*kernelPeer][]kernelJob{}
	for _, k := range b.cases {
		for _, peer := range append([]*kernelPeer{goPeer(ourName, k.ours)}, b.plan(k).peers...) {
			if peer.name != ourName && !wanted.MatchString(peer.name) {
				continue
			}
			if jobs[peer] == nil {
				order = append(order, peer)
			}
			jobs[peer] = append(jobs[peer], b.jobs(k)...)
		}
	}
	for _, peer := range order {
		if err := b.measurePeer(ctx, peer, jobs[peer]); err != nil {
			return fmt.Errorf("%s: %w", peer.name, err)
		}
	}
	return nil
}

// median times a trial as peers/timing.py and peers/timing.hpp do: one call to
// warm up, then at least three, until the budget is spent.
func (t kernelTrial) median(budget time.Duration) (time.Duration, error) {
	var times []time.Duration
	for start := time.Now(); len(times) < 4 || time.Since(start) < budget; {
		if t.reset != nil {
			if err := t.reset(); err != nil {
				return 0, err
			}
		}
		before := time.Now()
		if err := t.call(); err != nil {
			return 0, err
		}
		if times = append(times, time.Since(before)); len(times) == 1 {
			start = time.Now()
		}
	}
	return median(times[1:]), t.check()
}

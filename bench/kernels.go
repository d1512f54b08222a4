package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/clkit/clkit/devices"
)

func init() {
	suites["kernels"] = suite{"the kernels package beside other libraries", runKernels}
}

func runKernels(ctx context.Context, args []string) error {
	return runCases(ctx, "kernels", kernelCases, args)
}

// kernelBench is one run of the suite.
type kernelBench struct {
	name         string
	device       *devices.Device
	only, versus *regexp.Regexp
	sizes        []int         // instead of the cases' own, if any
	budget       time.Duration // for timing one job
	timeout      time.Duration // for all of one job
	peers        *peers
	numpy        string // the interpreter that has NumPy
	dir          string // holds the peers' files

	runners  map[*kernelPeer]*runner
	replies  map[assignment]reply
	givenUp  map[assignment]bool // jobs without a size, or without a variant either
	results  []kernelResult
	failures []error
}

// An assignment is a job and who runs it.
type assignment struct {
	peer *kernelPeer
	kernelJob
}

func runCases(ctx context.Context, name string, all []kernelCase, args []string) error {
	b := &kernelBench{name: name, only: regexp.MustCompile(""), versus: regexp.MustCompile(""),
		runners: map[*kernelPeer]*runner{}, replies: map[assignment]reply{}, givenUp: map[assignment]bool{}}
	flags := flag.NewFlagSet(name, flag.ExitOnError)
	flags.TextVar(b.only, "only", b.only, "run the cases whose name, or name:variant, matches this `regexp`")
	flags.TextVar(b.versus, "versus", b.versus, "run the peers that match this `regexp`")
	flags.Func("sizes", "a `list` such as 1000,2^20 instead of each case's own sizes", b.parseSizes)
	flags.DurationVar(&b.budget, "time", 300*time.Millisecond, "time each case at each size for this long")
	flags.DurationVar(&b.timeout, "timeout", 0, "give up a case when one size takes this much longer than -time (default 20s, or 5m on a CPU)")
	flags.StringVar(&b.numpy, "numpy", "", "`interpreter` that has NumPy 2, if not that of -python")
	b.peers = peerFlags(flags)
	out := flags.String("out", "", "write kernels.txt (for benchstat) and plots to this `directory`")
	err := flags.Parse(args)
	if err != nil {
		return err
	}
	if b.device, err = devices.Best(); err != nil {
		return err
	}
	if b.timeout == 0 {
		b.timeout = map[deviceKind]time.Duration{gpu: 20 * time.Second, cpu: 5 * time.Minute}[b.kind()]
	}
	cases := slices.DeleteFunc(slices.Clone(all), func(k kernelCase) bool { return len(b.jobs(k)) == 0 })
	if len(cases) == 0 {
		return fmt.Errorf("no case matches %q", b.only)
	}
	if b.dir, err = os.MkdirTemp("", "clkit-bench-"); err != nil {
		return err
	}
	defer removeScratch(b.dir)
	if err := os.CopyFS(b.dir, kernelPeerFiles); err != nil {
		return err
	}
	b.measure(ctx, cases)
	b.summary(cases).print()
	if *out != "" {
		err = b.save(*out, cases)
	}
	return errors.Join(append(b.failures, err, ctx.Err())...)
}

func (b *kernelBench) parseSizes(list string) error {
	for size := range strings.SplitSeq(list, ",") {
		digits, power := strings.CutPrefix(size, "2^")
		n, err := strconv.Atoi(digits)
		if power && err == nil {
			n = int(math.Exp2(float64(n)))
		}
		if err != nil || n < 1 || n > math.MaxInt32 {
			return fmt.Errorf("%q is not a size from 1 to 2^31-1", size)
		}
		b.sizes = append(b.sizes, n)
	}
	return nil
}

func (b *kernelBench) kind() deviceKind { return kindOf(b.device) }

func (b *kernelBench) jobs(k kernelCase) []kernelJob {
	return slices.DeleteFunc(k.jobs(b.kind(), b.sizes), func(job kernelJob) bool {
		return !b.only.MatchString(job.name) && !b.only.MatchString(job.label())
	})
}

// rivals returns the peers that stand beside a job.
func (b *kernelBench) rivals(k kernelCase, job kernelJob) []*kernelPeer {
	peers := k.peers
	if job.unaligned {
		peers = []*kernelPeer{alignedPeer}
	}
	return slices.DeleteFunc(slices.Clone(peers), func(p *kernelPeer) bool {
		return p.on&b.kind() == 0 || !b.versus.MatchString(p.name) || p.usualOnly && job.variant != k.variants[0]
	})
}

// measure runs each job here and then by its peers, and prints its row.
func (b *kernelBench) measure(ctx context.Context, cases []kernelCase) {
	defer func() {
		var stopping sync.WaitGroup
		for _, r := range b.runners {
			stopping.Go(r.stop)
		}
		stopping.Wait()
	}()
	start := time.Now()
	if b.kind() == gpu {
		b.warm(ctx, cases)
		showProgress("%s to warm up", formatTime(time.Since(start)))
	}
	b.printHeading()
	for _, k := range cases {
		start = time.Now()
		for _, job := range b.jobs(k) {
			if result, ok := b.compare(ctx, k, job); ok {
				b.results = append(b.results, result)
				b.printRow(k, result)
			}
		}
		showProgress("%s for %s", formatTime(time.Since(start)), k.name)
	}
}

// compare runs a job, and leaves out whoever fails at it.
func (b *kernelBench) compare(ctx context.Context, k kernelCase, job kernelJob) (result kernelResult, ok bool) {
	ours, ok := b.run(ctx, assignment{ourselves, job}, nil)
	if !ok {
		return result, false
	}
	result = kernelResult{job, []peerTime{{ourselves, ours.time()}}}
	for _, peer := range b.rivals(k, job) {
		a := assignment{peer, job}
		if peer == alignedPeer {
			a.peer, a.unaligned = ourselves, false
		}
		if theirs, ok := b.run(ctx, a, &ours.summary); ok {
			result.times = append(result.times, peerTime{peer, theirs.time()})
		}
	}
	return result, true
}

// run runs a job, unless it has been run, and reports a failure at once. want is our own checked result, if known.
// A runner that crashes is spared the variant's other sizes, and one that hangs the rest of the case.
func (b *kernelBench) run(ctx context.Context, a assignment, want *summary) (reply, bool) {
	wholeCase := assignment{a.peer, kernelJob{name: a.name}}
	wholeVariant := assignment{a.peer, kernelJob{name: a.name, variant: a.variant}}
	if got, ok := b.replies[a]; ok || b.givenUp[wholeCase] || b.givenUp[wholeVariant] {
		return got, ok
	}
	got, err := b.runner(a.peer).ask(ctx, a.kernelJob, b.budget)
	switch {
	case errors.Is(err, errPeerMissing) || ctx.Err() != nil:
		return got, false
	case errors.Is(err, context.DeadlineExceeded):
		b.givenUp[wholeCase] = true
	case err != nil:
		b.givenUp[wholeVariant] = true
	case got.Error != "":
		err = errors.New(got.Error)
	case want != nil && !got.empty():
		err = got.compare(*want)
	}
	if err != nil {
		b.fail(a, err)
		return got, false
	}
	if got.Excess != "" {
		b.fail(a, errors.New(got.Excess))
	}
	b.replies[a] = got
	return got, true
}

func (b *kernelBench) fail(a assignment, err error) {
	err = fmt.Errorf("%s of %d by %s: %w", a.label(), a.n, a.peer.name, err)
	b.failures = append(b.failures, err)
	_, _ = fmt.Fprintln(output, "FAILED", err)
}

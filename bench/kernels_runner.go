package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"time"
)

// A runner is the process of a peer, or of clkit's own side, so that a crash or a hang costs no other results.
//
// The process gets the arguments PLATFORM DEVICE. For each line NAME N DATA SHAPE SECONDS that it reads,
// it times that job for so long, and prints a [reply] as one line of JSON.
type runner struct {
	bench   *kernelBench
	peer    *kernelPeer
	line    []string
	missing error

	process *exec.Cmd // nil until it is needed, and after a failure
	kill    context.CancelFunc
	stdin   io.WriteCloser
	stdout  *bufio.Scanner
	stderr  bytes.Buffer
}

// A reply is the outcome of a job. A peer that checks its own result leaves the summary empty.
type reply struct {
	Seconds float64 // of the median call
	summary
	Error   string
	Excess  string // of scratch memory, which leaves the time valid
	Missing string // why the peer can run no job
}

func (r reply) time() time.Duration { return time.Duration(r.Seconds * float64(time.Second)) }

// startAllowance is added to the timeout of a peer's first job, since PyTorch can take long to load.
const startAllowance = time.Minute

func (b *kernelBench) runner(peer *kernelPeer) *runner {
	if b.runners[peer] == nil {
		b.runners[peer] = &runner{bench: b, peer: peer}
	}
	return b.runners[peer]
}

func (r *runner) start(ctx context.Context) (err error) {
	if r.line == nil && r.missing == nil {
		if r.line, err = r.peer.command(ctx, r.bench); err != nil {
			r.missing = fmt.Errorf("%w: %w", errPeerMissing, err)
		}
	}
	if r.missing != nil {
		return r.missing
	}
	ctx, r.kill = context.WithCancel(ctx)
	d := r.bench.device
	process := newCommand(ctx, slices.Concat(r.line, []string{d.Platform().Name(), d.Name()}), "CLKIT_DEVICE="+d.Index())
	r.stderr.Reset()
	process.Stderr, process.WaitDelay = &r.stderr, time.Second
	stdin, errIn := process.StdinPipe()
	stdout, errOut := process.StdoutPipe()
	if err := errors.Join(errIn, errOut, process.Start()); err != nil {
		r.kill()
		return err
	}
	r.process, r.stdin, r.stdout = process, stdin, bufio.NewScanner(stdout)
	return nil
}

// ask runs a job. After an error, the next job gets a new process.
func (r *runner) ask(ctx context.Context, job kernelJob, budget time.Duration) (got reply, err error) {
	limit := r.bench.timeout
	if r.process == nil {
		if err := r.start(ctx); err != nil {
			return got, err
		}
		if r.peer != ourselves {
			limit += startAllowance
		}
	}
	watchdog := time.AfterFunc(limit+budget, r.kill)
	defer watchdog.Stop()
	if job.unaligned {
		job.data += "/unaligned"
	}
	_, _ = fmt.Fprintln(r.stdin, job.name, job.n, job.data, job.shape, budget.Seconds()) // if this fails, so does the read
	for r.stdout.Scan() {
		if !bytes.HasPrefix(r.stdout.Bytes(), []byte(`{"`)) {
			continue // drivers print too
		}
		if err = json.Unmarshal(r.stdout.Bytes(), &got); got.Missing != "" {
			r.stop()
			r.missing = fmt.Errorf("%w: %s", errPeerMissing, got.Missing)
		}
		return got, cmp.Or(err, r.missing)
	}
	if err = r.wait(); !watchdog.Stop() {
		return got, fmt.Errorf("no result after %v; see -timeout: %w", limit+budget, context.DeadlineExceeded)
	}
	return got, fmt.Errorf("%w: %.1500s", cmp.Or(err, io.ErrUnexpectedEOF), bytes.TrimSpace(r.stderr.Bytes()))
}

func (r *runner) wait() error {
	defer r.kill()
	process := r.process
	r.process = nil
	return errors.Join(r.stdin.Close(), process.Wait())
}

func (r *runner) stop() {
	if r.process != nil {
		defer time.AfterFunc(r.bench.timeout, r.kill).Stop()
		_ = r.wait() // its results are all in
	}
}

// The greatest size at which warm runs a job, and the most processes in which it builds our programs.
const (
	warmSize     = 5_000_000
	warmBuilders = 12
)

// warm starts all peers side by side, and has each run its cases once. Meanwhile it fills the cache with
// our programs, from several processes, since a driver compiles one at a time in each. Failures will show again when timed.
func (b *kernelBench) warm(ctx context.Context, cases []kernelCase) {
	ours := make(chan []kernelJob, len(cases))
	theirs := map[*kernelPeer][]kernelJob{}
	for _, k := range slices.Backward(cases) {
		jobs := slices.DeleteFunc(b.jobs(k), func(job kernelJob) bool { return job.n > warmSize })
		ours <- jobs
		for _, job := range jobs {
			for _, peer := range b.rivals(k, job) {
				if peer != alignedPeer && job.variant == k.variants[0] {
					theirs[peer] = append(theirs[peer], job)
				}
			}
		}
	}
	close(ours)
	warmUp := func(r *runner, jobs []kernelJob) {
		for _, job := range jobs {
			if _, err := r.ask(ctx, job, 0); err != nil {
				return
			}
		}
	}
	var running sync.WaitGroup
	for peer, jobs := range theirs {
		r := b.runner(peer)
		running.Go(func() { warmUp(r, jobs) })
	}
	for range min(runtime.NumCPU(), warmBuilders) {
		running.Go(func() {
			builder := &runner{bench: b, peer: ourselves}
			defer builder.stop()
			for jobs := range ours {
				warmUp(builder, jobs)
			}
		})
	}
	running.Wait()
}

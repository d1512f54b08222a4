package main

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/clkit/clkit/compute"
)

//go:embed peers
var kernelPeerFiles embed.FS

// errPeerMissing reports a peer that is not installed. The run goes on without it.
var errPeerMissing = errors.New("not available")

// A kernelPeer times jobs, checks their results, and returns each one's median.
type kernelPeer struct {
	name    string
	measure func(ctx context.Context, b *kernelBench, jobs []kernelJob) ([]time.Duration, error)
}

func (b *kernelBench) measurePeer(ctx context.Context, peer *kernelPeer, jobs []kernelJob) error {
	times, err := peer.measure(ctx, b, jobs)
	if errors.Is(err, errPeerMissing) {
		b.missing[peer.name] = err
		return nil
	}
	if err != nil {
		return err
	}
	if b.times[peer.name] == nil {
		b.times[peer.name] = map[kernelJob]time.Duration{}
	}
	for i, job := range jobs {
		b.times[peer.name][job] = times[i]
		showProgress("%s of %d by %s: %s", job.name, job.n, peer.name, formatTime(times[i]))
	}
	return nil
}

// goPeer runs in this process.
func goPeer(name string, prepare trialMaker) *kernelPeer {
	one := func(ctx context.Context, b *kernelBench, n int) (_ time.Duration, err error) {
		c, err := compute.NewContext(compute.WithDevices(b.device))
		if err != nil {
			return 0, err
		}
		defer func() { err = errors.Join(err, c.Close()) }()
		trial, err := prepare(ctx, c, n)
		if err != nil {
			return 0, err
		}
		return trial.median(b.budget)
	}
	return &kernelPeer{name, func(ctx context.Context, b *kernelBench, jobs []kernelJob) ([]time.Duration, error) {
		times := make([]time.Duration, len(jobs))
		for i, job := range jobs {
			var err error
			if times[i], err = one(ctx, b, job.n); err != nil {
				return nil, fmt.Errorf("%s of %d: %w", job.name, job.n, err)
			}
		}
		return times, nil
	}}
}

// pythonPeer runs a script in peers/ that uses timing.py, if the module can be imported.
func pythonPeer(name, module, script string) *kernelPeer {
	return &kernelPeer{name, func(ctx context.Context, b *kernelBench, jobs []kernelJob) ([]time.Duration, error) {
		const find = "import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))"
		if exec.CommandContext(ctx, b.peers.interpreter, "-c", find, module).Run() != nil {
			return nil, fmt.Errorf("%w: %s has no module %s; see -python", errPeerMissing, b.peers.interpreter, module)
		}
		return b.runPeer(ctx, jobs, b.peers.interpreter, filepath.Join(b.dir, "peers", script))
	}}
}

// cubPeer has the cases of every family that CUB offers.
var cubPeer = cppPeer("CUB", []string{"-std=c++17", "-arch=native"}, "cub.cu")

func boostPeer(file string) *kernelPeer {
	return cppPeer("Boost.Compute", []string{"-w", "-lOpenCL"}, "boost.hpp", file)
}

// cppPeer compiles and runs files in peers/, joined after timing.hpp.
func cppPeer(name string, flags []string, files ...string) *kernelPeer {
	native := nativePeer{file: files[len(files)-1], flags: flags}
	for _, file := range append([]string{"timing.hpp"}, files...) {
		source, err := kernelPeerFiles.ReadFile("peers/" + file)
		if err != nil {
			panic(err)
		}
		native.source += string(source)
	}
	nativePeers = append(nativePeers, native)
	return &kernelPeer{name, func(ctx context.Context, b *kernelBench, jobs []kernelJob) ([]time.Duration, error) {
		line, err := b.peers.native(ctx, native, b.dir)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errPeerMissing, err)
		}
		return b.runPeer(ctx, jobs, line[0], line[1:]...)
	}}
}

// runPeer adds the arguments PLATFORM DEVICE SECONDS, then CASE N for each job.
// The peer prints each job's median in seconds, or fails if a result is wrong.
func (b *kernelBench) runPeer(ctx context.Context, jobs []kernelJob, program string, args ...string) ([]time.Duration, error) {
	args = append(args, b.device.Platform().Name(), b.device.Name(), fmt.Sprint(b.budget.Seconds()))
	for _, job := range jobs {
		args = append(args, job.name, fmt.Sprint(job.n))
	}
	printed, err := runCommand(exec.CommandContext(ctx, program, args...))
	if err != nil {
		return nil, err
	}
	lines := bytes.NewReader(printed)
	times := make([]time.Duration, len(jobs))
	for i := range times {
		var seconds float64
		if _, err := fmt.Fscan(lines, &seconds); err != nil {
			return nil, fmt.Errorf("reading %q: %w", printed, err)
		}
		times[i] = time.Duration(seconds * float64(time.Second))
	}
	return times, nil
}

package main

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
)

var (
	//go:embed peers/launch.c
	launchPeerSource string
	launchPeer       = nativePeer{"launch.c", launchPeerSource, []string{"-l:libOpenCL.so.1"}}
)

func init() {
	suites["launch"] = suite{"the cost of a launch, beside the same calls from C", runLaunch}
	nativePeers = append(nativePeers, launchPeer)
}

const (
	launchSource = `kernel void accumulate(global uint* total, uint value, uint factor) { *total += value * factor; }`
	// launchFirstValue is past the small numbers that Go puts in an interface without allocating.
	launchFirstValue uint32 = 1000
	launchFactor     uint32 = 3
)

// A launchRound launches count times and waits. It returns how long that took, and what the kernels added up to.
type launchRound func(count int) (time.Duration, uint32, error)

// checked returns the time per launch. A short round comes first, since a GPU takes time to turn to another process.
func (round launchRound) checked(count int) turn {
	return func() (took time.Duration, err error) {
		for _, n := range []int{count/10 + 1, count} {
			var total uint32
			if took, total, err = round(n); err != nil {
				return 0, err
			}
			if want := launchFactor * (launchFirstValue*uint32(n) + uint32(n*(n-1)/2)); total != want {
				return 0, fmt.Errorf("%d launches add up to %d, not %d", n, total, want)
			}
		}
		return took / time.Duration(count), nil
	}
}

// A launchWay is one of clkit's ways to launch.
type launchWay struct {
	name   string
	launch func(value uint32) error
	inC    int // the index in launchModes of the same calls
}

var launchModes = []struct{ mode, name string }{
	{"finish", "C, clFinish after each"},
	{"flush", "C, an event and clFlush for each"},
	{"plain", "C, no event"},
	{"event", "C, an event for each, no clFlush"},
	{"wait", "C, an event and a wait for each"},
}

func runLaunch(ctx context.Context, args []string) (err error) {
	flags := flag.NewFlagSet("launch", flag.ExitOnError)
	peers := peerFlags(flags)
	rounds := flags.Int("rounds", 101, "rounds for each way to launch")
	count := flags.Int("count", 500, "launches in a round")
	_ = flags.Parse(args)
	if *count < 1 {
		return errors.New("-count must be at least 1")
	}

	c, err := compute.NewContext(compute.WithCache(cache.Off))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	total, err := compute.NewBuffer[uint32](c, 1)
	if err != nil {
		return err
	}
	cancellable, cancel := context.WithCancel(ctx)
	defer cancel()
	ways, err := launchWays(cancellable, total)
	if err != nil {
		return err
	}
	var turns []turn
	for _, way := range ways {
		turns = append(turns, way.round(total).checked(*count))
	}

	scratch, err := os.MkdirTemp("", "clkit-bench-")
	if err != nil {
		return err
	}
	defer removeScratch(scratch)
	line, missing := peers.native(ctx, launchPeer, scratch)
	if missing == nil {
		peer, startErr := startLaunchPeer(ctx, append(append(line, peerDevice(c.Device())...), launchSource))
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, peer.close()) }()
		for _, m := range launchModes {
			turns = append(turns, peer.round(m.mode).checked(*count))
		}
	}
	medians, err := alternate(ctx, *rounds, turns...)
	if err != nil {
		return err
	}

	r := newReport("Launches with three arguments", c.Device().String(), "", "per launch")
	nvidia, inC := onPlatform(c.Device(), platformNVIDIA), medians[len(ways):]
	for i, way := range ways {
		r.row(way.name, formatTime(medians[i]))
		if missing == nil {
			logRatio("launch", way.name, "C", ratio(inC[way.inC], medians[i]))
			r.ratio(way.name+" / "+launchModes[way.inC].name, ratio(medians[i], inC[way.inC]), atMost(1.25).onlyIf(nvidia))
		}
	}
	for i, took := range inC {
		r.row(launchModes[i].name, formatTime(took))
	}
	for _, way := range ways {
		allocations, err := way.allocations(c.Queue(), *count)
		if err != nil {
			return err
		}
		r.figure(way.name+", allocations", allocations, "", atMost(1).onlyIf(nvidia))
	}
	if missing != nil {
		r.missing("C", missing)
	}
	r.print()
	return nil
}

func launchWays(cancellable context.Context, total *compute.Buffer[uint32]) ([]launchWay, error) {
	c, background := total.Context(), context.Background()
	program, err := c.Build(cancellable, compute.Source{Code: launchSource})
	if err != nil {
		return nil, err
	}
	k, err := program.Kernel("accumulate")
	q := c.Queue()
	return []launchWay{
		{"Kernel.Run", func(v uint32) error { return k.Run(background, compute.Grid(1), total, v, launchFactor) }, 0},
		{"Kernel.Run, cancellable", func(v uint32) error { return k.Run(cancellable, compute.Grid(1), total, v, launchFactor) }, 4},
		{"Queue.Launch", func(v uint32) error {
			_, err := q.Launch(k, compute.Grid(1), total, v, launchFactor)
			return err
		}, 1},
		{"Queue.Enqueue", func(v uint32) error { return q.Enqueue(k, compute.Grid(1), total, v, launchFactor) }, 2},
	}, err
}

// series launches count times and waits for the last.
func (w launchWay) series(q *compute.Queue, count int) error {
	for i := range uint32(count) {
		if err := w.launch(launchFirstValue + i); err != nil {
			return err
		}
	}
	return q.Finish(context.Background())
}

func (w launchWay) round(total *compute.Buffer[uint32]) launchRound {
	return func(count int) (time.Duration, uint32, error) {
		ctx, sum := context.Background(), []uint32{0}
		if err := total.Write(ctx, sum); err != nil {
			return 0, 0, err
		}
		took, err := timed(1, func() error { return w.series(total.Context().Queue(), count) })
		err = errors.Join(err, total.Read(ctx, sum))
		return took, sum[0], err
	}
}

// allocations counts per launch and rounds down, as testing.AllocsPerRun does.
func (w launchWay) allocations(q *compute.Queue, count int) (float64, error) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := w.series(q, count)
	runtime.ReadMemStats(&after)
	return float64((after.Mallocs - before.Mallocs) / uint64(count)), err
}

// launchProcess is the C program, which runs a round when asked.
type launchProcess struct {
	requests io.Writer
	answers  *bufio.Reader
	close    func() error
}

func startLaunchPeer(ctx context.Context, line []string) (*launchProcess, error) {
	command := newCommand(ctx, line)
	command.Stderr = os.Stderr
	requests, inErr := command.StdinPipe()
	answers, outErr := command.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	stop := func() error { return errors.Join(requests.Close(), command.Wait()) }
	return &launchProcess{requests, bufio.NewReader(answers), stop}, command.Start()
}

func (p *launchProcess) round(mode string) launchRound {
	return func(count int) (took time.Duration, total uint32, err error) {
		if _, err = fmt.Fprintln(p.requests, mode, count); err == nil {
			_, err = fmt.Fscanln(p.answers, &took, &total)
		}
		if err != nil {
			return 0, 0, fmt.Errorf("the C program: %w", err)
		}
		return took, total, nil
	}
}

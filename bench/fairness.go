package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"time"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/cl"
)

func init() {
	suites["fairness"] = suite{"a small request's latency beside large transfers on another queue", runFairness}
}

const fairnessKernel = "kernel void next(global int *x) { x[get_global_id(0)]++; }"

// A server answers small requests, and has large uploads to do on another queue.
type server struct {
	request func(data []int32) error // writes data, adds 1 to each, and reads the first back
	upload  func() error
}

func runFairness(ctx context.Context, args []string) (err error) {
	flags := flag.NewFlagSet("fairness", flag.ExitOnError)
	duration := flags.Duration("time", 4*time.Second, "for each measurement")
	_ = flags.Parse(args)
	c, err := compute.NewContext()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	large := slices.Repeat([]byte{1}, 512<<20)
	ours, bare, late, err := newServers(ctx, c, large)
	if err != nil {
		return err
	}
	r := newReport("Small requests", c.Device().String(), "", "median", "99th percentile", "uploads meanwhile")
	defer r.print()
	var tails []time.Duration
	for _, run := range []struct {
		name string
		server
	}{{"alone", server{request: ours.request}}, {"beside uploads of 512 MiB", ours}, {"the same, bare OpenCL", bare}} {
		times, uploads, err := run.measure(*duration)
		if err != nil {
			return err
		}
		tails = append(tails, times[len(times)*99/100])
		r.row(run.name, formatTime(median(times)), formatTime(tails[len(tails)-1]), fmt.Sprint(uploads))
	}
	logRatio("fairness", "99th percentile", "bare calls", ratio(tails[2], tails[1]))
	r.ratio("99th percentile / the greater of alone and bare", ratio(tails[1], max(tails[0], tails[2])), atMost(3))
	times, _, err := late.measure(*duration)
	if err == nil {
		r.row("a 4-byte read with a deadline of 5 ms, beside uploads", formatTime(median(times)), formatTime(times[len(times)*99/100]))
	}
	return err
}

// newServers returns one that uses clkit, one that makes only driver calls, and one whose requests have a short deadline.
func newServers(ctx context.Context, c *compute.Context, large []byte) (ours, bare, hurried server, err error) {
	program, err := c.Build(ctx, compute.Source{Code: fairnessKernel})
	if err != nil {
		return ours, bare, hurried, err
	}
	kernel, kernelErr := program.Kernel("next")
	small, smallErr := compute.NewBuffer[int32](c, requestLength)
	big, bigErr := compute.NewBuffer[byte](c, len(large))
	other, otherErr := c.NewQueue()
	bareKernel, bareErr := cl.Program(program.Handle(c.Device())).NewKernel("next") // it goes with the process
	if err := errors.Join(kernelErr, smallErr, bigErr, otherErr, bareErr); err != nil {
		return ours, bare, hurried, err
	}
	first, err := small.Slice(0, 1)
	ours.upload = func() error { return big.Write(ctx, large, compute.On(other)) }
	ours.request = func(data []int32) error {
		return errors.Join(small.Write(ctx, data), c.Queue().Enqueue(kernel, compute.Grid(len(data)), small), first.Read(ctx, data[:1]))
	}
	hurried.upload = ours.upload
	hurried.request = func(data []int32) error {
		soon, cancel := context.WithTimeout(ctx, 5*time.Millisecond)
		defer cancel()
		if data[0]++; errors.Is(first.Read(soon, data[1:2]), context.DeadlineExceeded) {
			return nil
		}
		return ctx.Err()
	}

	smallHandle, _ := small.Handle()
	bigHandle, _ := big.Handle()
	requests, uploads := cl.NewCommand(cl.Queue(c.Queue().Handle())), cl.NewCommand(cl.Queue(other.Handle()))
	requests.Blocking, uploads.Blocking = true, true
	return ours, server{
		upload: func() error { return uploads.Write(cl.Mem(bigHandle), 0, large) },
		request: func(data []int32) error {
			return errors.Join(requests.Write(cl.Mem(smallHandle), 0, cl.Bytes(data)), requests.SetHandle(bareKernel, 0, smallHandle),
				requests.Launch(bareKernel, 1, [3]int{}, [3]int{len(data), 1, 1}, [3]int{}), requests.Read(cl.Mem(smallHandle), 0, cl.Bytes(data[:1])))
		},
	}, hurried, err
}

const requestLength = 1024

// measure returns the sorted times of requests that come a millisecond apart.
func (s server) measure(duration time.Duration) (times []time.Duration, uploads int, err error) {
	data := make([]int32, requestLength)
	if err := s.request(data); err != nil { // PoCL compiles at the first launch
		return nil, 0, err
	}
	end, uploaded := time.Now().Add(duration), make(chan error, 1)
	go func() {
		var err error
		for ; s.upload != nil && err == nil && time.Now().Before(end); uploads++ {
			err = s.upload()
		}
		uploaded <- err
	}()
	for ; err == nil && time.Now().Before(end); time.Sleep(time.Millisecond) {
		var took time.Duration
		want := data[0] + 1
		if took, err = timed(1, func() error { return s.request(data) }); err == nil && data[0] != want {
			err = fmt.Errorf("a request gave %d, want %d", data[0], want)
		}
		times = append(times, took)
	}
	err = errors.Join(err, <-uploaded)
	slices.Sort(times)
	return times, uploads, err
}

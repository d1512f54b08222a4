package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/clkit/clkit/bench/internal/jobs"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/work"
)

func init() {
	suites["go-kernels"] = suite{"four kernels written in Go, beside the same in OpenCL C", runGoKernels}
}

// goJobs is the methods that the checked and the unchecked kernels share.
type goJobs interface {
	Mandelbrot(context.Context, compute.Range, *compute.Buffer[int32], float32, int32) error
	Forces(context.Context, compute.Range, *compute.Buffer[jobs.Body], *compute.Buffer[jobs.Body]) error
	Multiply(context.Context, compute.Range, *compute.Buffer[float32], *compute.Buffer[float32], *compute.Buffer[float32], int) error
	Histogram(context.Context, compute.Range, *compute.Buffer[uint32], *compute.Buffer[uint8]) error
}

type goKernelsRig struct {
	ctx    context.Context
	c      *compute.Context
	inC    *jobs.C
	inGo   [2]goJobs // unchecked, and checked
	scale  int       // of the sizes, for the kind of device
	rounds int
	report *report
}

func runGoKernels(ctx context.Context, args []string) (err error) {
	flags := flag.NewFlagSet("go-kernels", flag.ExitOnError)
	rounds := flags.Int("rounds", 15, "how many times each kernel runs")
	only := flags.String("only", "", "one job's name")
	_ = flags.Parse(args) // it exits on an error
	c, err := compute.NewContext()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	r := &goKernelsRig{ctx: ctx, c: c, scale: 1, rounds: *rounds, report: newReport("Kernels in Go", c.Device().String(), "job", "OpenCL C", "unchecked", "checked")}
	if c.Device().Type() == devices.GPU {
		r.scale = 8
	}
	var failures [3]error
	r.inC, failures[0] = jobs.BuildC(ctx, c)
	r.inGo[0], failures[1] = jobs.BuildUnchecked(ctx, c)
	r.inGo[1], failures[2] = jobs.BuildChecked(ctx, c)
	if err := errors.Join(failures[:]...); err != nil {
		return err
	}
	for _, job := range []struct {
		name string
		run  func(name string) error
	}{{"mandelbrot", r.mandelbrot}, {"n-body", r.forces}, {"product", r.multiply}, {"histogram", r.histogram}} {
		if *only == "" || *only == job.name {
			if err := job.run(job.name); err != nil {
				return fmt.Errorf("%s: %w", job.name, err)
			}
		}
	}
	r.report.print()
	return nil
}

// compareJob times the three forms of a job. Each writes to a zeroed buffer of its own, whose first result check is given.
func compareJob[T any](r *goKernelsRig, name string, n int, inC func(*compute.Buffer[T]) error, inGo func(goJobs, *compute.Buffer[T]) error, check func([]T) bool) error {
	var turns []turn
	for _, run := range []func(*compute.Buffer[T]) error{
		inC, func(out *compute.Buffer[T]) error { return inGo(r.inGo[0], out) }, func(out *compute.Buffer[T]) error { return inGo(r.inGo[1], out) },
	} {
		out, err := compute.NewBuffer[T](r.c, n)
		if err == nil {
			err = run(out)
		}
		if err != nil {
			return err
		}
		if got, err := out.Download(r.ctx); err != nil || !check(got) {
			return errors.Join(err, fmt.Errorf("form %d has a wrong result", len(turns)))
		}
		turns = append(turns, func() (time.Duration, error) { return timed(1, func() error { return run(out) }) })
	}
	times, err := alternate(r.ctx, r.rounds, turns...)
	if err != nil {
		return err
	}
	r.report.row(name, formatTime(times[0]), formatTime(times[1]), formatTime(times[2]))
	logRatio("go-kernels unchecked", name, "OpenCL C", ratio(times[0], times[1]))
	logRatio("go-kernels checked", name, "OpenCL C", ratio(times[0], times[2]))
	r.report.ratio(name+": C's time / unchecked", ratio(times[0], times[1]), atLeast(0.95))
	r.report.ratio(name+": C's time / checked", ratio(times[0], times[2]), atLeast(0.8))
	return nil
}

// sampled reports whether right holds for all but so many of a sample.
func sampled(n, misses int, right func(i int) bool) bool {
	for range 200 {
		if !right(rand.IntN(n)) {
			misses--
		}
	}
	return misses >= 0
}

func (r *goKernelsRig) mandelbrot(name string) error {
	const limit = 256
	side := 512 * r.scale
	grid, scale := compute.Grid(side, side), 2.5/float32(side)
	return compareJob(r, name, side*side,
		func(out *compute.Buffer[int32]) error { return r.inC.Mandelbrot(r.ctx, grid, out, scale, limit) },
		func(p goJobs, out *compute.Buffer[int32]) error { return p.Mandelbrot(r.ctx, grid, out, scale, limit) },
		func(got []int32) bool {
			const tipped = 5 // a fused product may change the count of a point at the set's edge
			return sampled(len(got), tipped, func(i int) bool {
				return got[i] == jobs.Escape(float32(i%side)*scale-2, float32(i/side)*scale-1.25, limit)
			})
		})
}

func (r *goKernelsRig) forces(name string) error {
	host := make([]jobs.Body, 4096*r.scale)
	for i := range host {
		host[i] = jobs.Body{X: rand.Float32(), Y: rand.Float32(), Z: rand.Float32(), Mass: 1 / float32(len(host))}
	}
	bodies, err := compute.Upload(r.ctx, r.c, host)
	if err != nil {
		return err
	}
	grid, want := compute.Grid(len(host)).Local(128), make([]jobs.Body, len(host))
	asC := func(b *compute.Buffer[jobs.Body]) *compute.Buffer[jobs.CBody] {
		cast, _ := compute.Cast[jobs.CBody](b) // the launch reports a nil
		return cast
	}
	return compareJob(r, name, len(host),
		func(out *compute.Buffer[jobs.Body]) error {
			return r.inC.Forces(r.ctx, grid, asC(out), asC(bodies), int32(len(host)))
		},
		func(p goJobs, out *compute.Buffer[jobs.Body]) error { return p.Forces(r.ctx, grid, out, bodies) },
		func(got []jobs.Body) bool {
			return sampled(len(got), 0, func(i int) bool {
				err := work.Run(r.ctx, compute.Grid(1).Offset(i), func(it work.Item) { jobs.Forces(it, want, host) })
				return err == nil && work.Abs(got[i].X-want[i].X)+work.Abs(got[i].Y-want[i].Y)+work.Abs(got[i].Z-want[i].Z) < 1e-3
			})
		})
}

func (r *goKernelsRig) multiply(name string) error {
	n := 512 * min(r.scale, 4)
	host := make([]float32, n*n+1)
	for i := range host {
		host[i] = float32(rand.IntN(9) - 4) // so that sums are exact
	}
	a, errA := compute.Upload(r.ctx, r.c, host[:n*n])
	b, errB := compute.Upload(r.ctx, r.c, host[1:])
	if err := errors.Join(errA, errB); err != nil {
		return err
	}
	grid := compute.Grid(n, n).Local(jobs.Tile, jobs.Tile)
	return compareJob(r, name, n*n,
		func(out *compute.Buffer[float32]) error { return r.inC.Multiply(r.ctx, grid, out, a, b, int32(n)) },
		func(p goJobs, out *compute.Buffer[float32]) error { return p.Multiply(r.ctx, grid, out, a, b, n) },
		func(got []float32) bool {
			return sampled(len(got), 0, func(i int) bool {
				var sum float32
				for k := range n {
					sum += host[i/n*n+k] * host[1+k*n+i%n]
				}
				return got[i] == sum
			})
		})
}

func (r *goKernelsRig) histogram(name string) error {
	host, want := make([]uint8, 4<<20*r.scale*r.scale), make([]uint32, 256)
	for i := range host {
		host[i] = uint8(rand.Uint32())
		want[host[i]]++
	}
	data, err := compute.Upload(r.ctx, r.c, host)
	if err != nil {
		return err
	}
	grid := compute.Grid(256 * 8 * r.c.Device().Limits().ComputeUnits).Local(256)
	return compareJob(r, name, len(want),
		func(out *compute.Buffer[uint32]) error {
			return r.inC.Histogram(r.ctx, grid, out, data, int32(len(host)))
		},
		func(p goJobs, out *compute.Buffer[uint32]) error { return p.Histogram(r.ctx, grid, out, data) },
		func(got []uint32) bool { return slices.Equal(got, want) })
}

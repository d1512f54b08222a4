package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/clkit/clkit/bench/internal/jobs"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/gen"
	"github.com/clkit/clkit/work"
)

func init() {
	suites["go-host"] = suite{"work.Run beside a parallel loop, and the time to translate 50 kernels; run it in the checkout", runGoHost}
}

func runGoHost(ctx context.Context, _ []string) error {
	r := newReport("Kernels in Go with no driver", fmt.Sprint(runtime.GOMAXPROCS(0), " cores"), "work", "time")
	err := errors.Join(measureItems(ctx, r), measureHostMandelbrot(ctx, r), measureGenerating(ctx, r))
	r.print()
	return err
}

// measureItems counts the time of all cores. A prime grid has groups of one work-item, which is the worst case.
func measureItems(ctx context.Context, r *report) error {
	for _, sizes := range [][]int{{1 << 24}, {16_777_213}, {4096, 4096}} {
		marks, width := make([]uint8, 1<<24), sizes[0]
		times, err := alternate(ctx, 7, func() (time.Duration, error) {
			return timed(1, func() error {
				return work.Run(ctx, compute.Grid(sizes...), func(it work.Item) { marks[it.Global(1)*width+it.Global(0)]++ })
			})
		})
		if err != nil || slices.Min(marks[:16_777_213]) != 8 {
			return errors.Join(err, errors.New("not every work-item ran once"))
		}
		name := fmt.Sprint("grid ", sizes)
		r.row(name, formatTime(times[0]))
		r.figure(name+": a core's time for each work-item", float64(times[0])*float64(runtime.GOMAXPROCS(0))/(1<<24), " ns", atMost(5))
	}
	return nil
}

func measureHostMandelbrot(ctx context.Context, r *report) error {
	const side, limit, scale = 1024, 256, float32(2.5) / 1024
	byHand, byRun := make([]int32, side*side), make([]int32, side*side)
	loop := func() error {
		var next atomic.Int32
		var workers sync.WaitGroup
		for range runtime.GOMAXPROCS(0) {
			workers.Go(func() {
				for y := next.Add(1) - 1; y < side; y = next.Add(1) - 1 {
					for x := range int32(side) {
						byHand[y*side+x] = jobs.Escape(float32(x)*scale-2, float32(y)*scale-1.25, limit)
					}
				}
			})
		}
		workers.Wait()
		return nil
	}
	run := func() error {
		return work.Run(ctx, compute.Grid(side, side), func(it work.Item) { jobs.Mandelbrot(it, byRun, scale, limit) })
	}
	times, err := alternate(ctx, 7, func() (time.Duration, error) { return timed(1, loop) }, func() (time.Duration, error) { return timed(1, run) })
	if err != nil || !slices.Equal(byHand, byRun) {
		return errors.Join(err, errors.New("the pictures differ"))
	}
	r.row("Mandelbrot by a parallel loop", formatTime(times[0]))
	r.row("Mandelbrot by work.Run", formatTime(times[1]))
	r.ratio("Mandelbrot: the loop's time / work.Run's", ratio(times[0], times[1]), atLeast(0.7))
	return nil
}

// measureGenerating makes its package from numbered copies of the four jobs.
func measureGenerating(ctx context.Context, r *report) (err error) {
	source, err := os.ReadFile("bench/internal/jobs/jobs.go")
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("bench", "generated")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	text, body, _ := strings.Cut(string(source), "// Mandelbrot counts")
	for n := range 13 {
		var pairs []string
		for _, name := range []string{"Mandelbrot", "Escape", "Body", "Forces", "Tile", "Multiply", "Histogram"} {
			pairs = append(pairs, name, fmt.Sprint(name, n))
		}
		text += "//" + strings.NewReplacer(pairs...).Replace(body)
	}
	request := gen.Request{Files: []string{filepath.Join(dir, "many.go")}}
	if err := os.WriteFile(request.Files[0], []byte(text), 0o666); err != nil {
		return err
	}
	outputs := map[string]bool{}
	times, err := alternate(ctx, 5, func() (time.Duration, error) {
		return timed(1, func() error {
			file, err := gen.Generate(ctx, nil, request)
			if err == nil {
				outputs[string(file.Code)] = true
			}
			return err
		})
	})
	if err != nil || len(outputs) != 1 {
		return errors.Join(err, errors.New("the bindings differ from run to run"))
	}
	r.row("generating 52 kernels", formatTime(times[0]))
	r.figure("generating 52 kernels", times[0].Seconds(), " s", atMost(3))
	return nil
}

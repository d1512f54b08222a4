package selftest

import (
	"fmt"
	"testing/fstest"
	"time"

	"github.com/clkit/clkit/compute"
)

func transfer(t *trial, n int) {
	data := spread[uint8](t, n)
	expect(t, "buffer", upload(t, data), data)
}

const roundTripName = "cache round trip"

// mirrorSource has what a binary must carry: a header, an option, a struct, local memory and a barrier.
var mirrorSource = compute.Source{File: "mirror.cl", Options: []string{"-DONE=1"}, FS: fstest.MapFS{
	"line.h": {Data: []byte("typedef struct { int slope, offset; } line;\n")},
	"mirror.cl": {Data: []byte(`#include "line.h"
kernel void mirror(global int *x, local int *shared, line f) {
	shared[get_local_id(0)] = x[get_global_id(0)];
	barrier(CLK_LOCAL_MEM_FENCE);
	x[get_global_id(0)] = f.slope * shared[get_local_size(0) - ONE - get_local_id(0)] + f.offset;
}
`)},
}}

// cachedKernel is either half of the round trip.
func cachedKernel(t *trial, n int) {
	origin := compute.Compiled
	if t.stored {
		origin = compute.FromDisk
	}
	t.input = fmt.Sprintf("%s (%v)", t.input, origin)
	program, err := t.context.Build(t.ctx, mirrorSource)
	if !t.ok(err) {
		return
	}
	if got := program.Origin(); got != origin && got != compute.FromMemory { // as it is for the second length
		t.ok(fmt.Errorf("the program's origin is %v", got))
	}
	runMirror(t, program, n)
	if t.err == nil && !t.stored {
		t.ok(program.Store(t.ctx))
	}
}

func runMirror(t *trial, program *compute.Program, n int) {
	kernel, err := program.Kernel("mirror")
	if !t.ok(err) {
		return
	}
	limits, err := kernel.Limits(t.context.Device())
	if !t.ok(err) {
		return
	}
	group := min(15, limits.MaxWorkGroup)
	n -= n % group
	x, f := whole[int32](t, n, 1000), struct{ Slope, Offset int32 }{3, 7}
	b := upload(t, x)
	t.ok(kernel.Run(t.ctx, compute.Grid(n).Local(group), b, compute.Local[int32](group), f))
	expect(t, "x", b, generate(n, func(i int) int32 { return f.Slope*x[i-i%group+group-1-i%group] + f.Offset }))
}

// profiling checks that the device's times are in nanoseconds, by a pause between two launches.
func profiling(t *trial) {
	const pause = 100 * time.Millisecond
	program, err := t.context.Build(t.ctx, compute.Source{Code: "kernel void mark(global int *x) { *x = 1; }"})
	if !t.ok(err) {
		return
	}
	kernel, err := program.Kernel("mark")
	if !t.ok(err) {
		return
	}
	x := output[int32](t, 1)
	launch := func() (timing compute.Timing) {
		if event, err := t.context.Queue().Launch(kernel, compute.Grid(1), x); t.ok(err) && t.ok(event.Wait(t.ctx)) {
			timing, err = event.Timing()
			t.ok(err)
		}
		return timing
	}
	launch() // which may compile
	start, first := time.Now(), launch()
	time.Sleep(pause)
	second := launch()
	if got, most := second.Start-first.End, time.Since(start); got < pause/2 || got > 2*most {
		t.ok(fmt.Errorf("the device's clock gives %v between two launches, want %v to %v", got, pause, most))
	}
	expect(t, "x", x, []int32{1})
}

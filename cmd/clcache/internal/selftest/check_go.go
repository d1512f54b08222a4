package selftest

import (
	"errors"
	"slices"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
	"github.com/clkit/clkit/work"
)

func mapFunc(t *trial, n int) {
	x, dst := spread[int32](t, n), output[int32](t, n)
	t.ok(kernels.MapFunc(t.ctx, dst, scrambleFunc, upload(t, x)))
	expect(t, "dst", dst, generate(n, func(i int) int32 { return scramble(x[i]) }))
}

func mapFunc2(t *trial, n int) {
	x, y, dst := spread[int32](t, n), whole[int32](t, n, 9), output[int32](t, n)
	t.ok(kernels.MapFunc2(t.ctx, dst, quotientFunc, upload(t, x), upload(t, y)))
	expect(t, "dst", dst, generate(n, func(i int) int32 { return quotient(x[i], y[i]) }))
}

func mapFunc3(t *trial, n int) {
	x, y, z, dst := spread[int32](t, n), spread[int32](t, n), spread[int32](t, n), output[int32](t, n)
	t.ok(kernels.MapFunc3(t.ctx, dst, medianFunc, upload(t, x), upload(t, y), upload(t, z)))
	expect(t, "dst", dst, generate(n, func(i int) int32 { return median(x[i], y[i], z[i]) }))
}

func filterFunc(t *trial, n int) {
	src, dst := spread[int32](t, n), output[int32](t, n)
	count, err := kernels.FilterFunc(t.ctx, dst, upload(t, src), isOddFunc)
	t.ok(err)
	expectKept(t, dst, count, slices.DeleteFunc(src, func(x int32) bool { return !isOdd(x) }))
}

func opFunc(t *trial, n int) {
	x, want := spread[int32](t, n), int32(0)
	for _, value := range x {
		want = exclusiveOr(want, value)
	}
	got, err := kernels.Reduce(t.ctx, upload(t, x), kernels.OpFunc(exclusiveOrFunc, 0))
	t.ok(err)
	expectValue(t, "the result", got, want)
}

// goKernel has local memory, a barrier and atomics, and then an index out of range.
func goKernel(t *trial, n int) {
	x, want := spread[uint8](t, n), make([]int32, 256)
	program, err := buildGoKernels(t.ctx, t.context)
	if !t.ok(err) {
		return
	}
	grid, counts := compute.Grid(n).RoundUp(), upload(t, want)
	t.ok(work.Run(t.ctx, grid, func(it work.Item) { tally(it, want, x) }))
	t.ok(program.Tally(t.ctx, grid, counts, upload(t, x)))
	expect(t, "counts", counts, want)
	if err := program.Tally(t.ctx, grid, output[int32](t, 1), upload(t, x)); !errors.As(err, new(*work.PanicError)) {
		t.ok(errors.Join(errors.New("an index out of range did not panic"), err))
	}
}

package selftest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

// A reducer is a function of package kernels such as Sum or MinIndex.
type reducer[T kernels.Number, R number] func(context.Context, *compute.Buffer[T], ...kernels.Option) (R, error)

func (onDevice reducer[T, R]) expect(t *trial, x []T, want R) {
	got, err := onDevice(t.ctx, upload(t, x))
	t.ok(err)
	expectValue(t, "the result", got, want)
}

func sum[T kernels.Number](x []T) (total T) {
	for _, value := range x {
		total += value
	}
	return total
}

func reduction[T kernels.Number](onDevice reducer[T, T], inGo func([]T) T) func(*trial, int) {
	return func(t *trial, n int) {
		x := terms[T](t, n)
		onDevice.expect(t, x, inGo(x))
	}
}

// extreme tries floats again with a NaN, which some devices' min and max drop.
func extreme[T kernels.Number, R number](onDevice reducer[T, R], inGo func([]T) R) func(*trial, int) {
	return func(t *trial, n int) {
		x := spread[T](t, n)
		onDevice.expect(t, x, inGo(x))
		if isFloat[T]() {
			x[n-2] = T(math.NaN())
			onDevice.expect(t, x, inGo(x))
		}
	}
}

func indexOf[T kernels.Number](pick func([]T) T) func([]T) int {
	return func(x []T) int {
		picked := pick(x)
		return slices.IndexFunc(x, func(value T) bool { return same(value, picked) })
	}
}

func dot[T kernels.Number](t *trial, n int) {
	x, y := whole[T](t, n, 1000), whole[T](t, n, 2)
	got, err := kernels.Dot(t.ctx, upload(t, x), upload(t, y))
	t.ok(err)
	expectValue(t, "the result", got, sum(generate(n, func(i int) T { return x[i] * y[i] })))
}

// sumOfHalves also covers a slice that is not aligned, and a result that stays on the device.
func sumOfHalves(t *trial, n int) {
	x, total := whole[float32](t, n, 8), output[float32](t, 1)
	halves, err := compute.Upload(t.ctx, total.Context(), generate(n, func(i int) compute.Half { return compute.NewHalf(x[i]) }))
	t.ok(err)
	tail, err := halves.Slice(1, n)
	t.ok(err)
	_, err = kernels.SumAs[float32](t.ctx, tail, kernels.Into(total))
	t.ok(errors.Join(err, halves.Close()))
	expect(t, "the total", total, []float32{sum(x[1:])})
}

func orderedReduce(t *trial, n int) {
	op := composition()
	x := op.data(t, n)
	got, err := kernels.Reduce(t.ctx, upload(t, x), op.Op)
	t.ok(err)
	expectValue(t, "the result", got, op.prefixes(x)[n])
}

func countAbove[T kernels.Number](t *trial, n int) {
	x := spread[T](t, n)
	got, err := kernels.MapReduce(t.ctx, kernels.Add[int64](), "x > limit", kernels.Args{"x": upload(t, x), "limit": T(20)})
	t.ok(err)
	expectValue(t, "the result", got, int64(len(slices.DeleteFunc(x, func(x T) bool { return x <= 20 }))))
}

// histogram tries bins that fit local memory and bins that do not. Powers of two keep the edges exact for floats.
func histogram[T kernels.Number, C kernels.Index](t *trial, n int) {
	const hi = 4096
	x, input := whole[T](t, n, 5000), t.input
	for _, bins := range []int{64, 1 << 15} {
		t.input = fmt.Sprintf("%s in %d bins", input, bins)
		want, counts := make([]C, bins), output[C](t, bins)
		for _, value := range x {
			switch {
			case value < 0 || int(value) > hi:
			case isFloat[T]():
				want[min(int(value)*bins/hi, bins-1)]++
			default:
				want[int(value)*bins/(hi+1)]++
			}
		}
		t.ok(kernels.Histogram(t.ctx, counts, upload(t, x), 0, fromInt[T](hi)))
		expect(t, "counts", counts, want)
	}
}

// fromInt converts a constant that not every T can hold.
func fromInt[T kernels.Number](value int) T { return T(value) }

// An operator is an Op with its counterpart in Go, and data that suits it.
type operator[T kernels.Number] struct {
	kernels.Op[T]
	apply func(a, b T) T
	data  func(t *trial, n int) []T
}

func addition[T kernels.Number]() operator[T] {
	return operator[T]{kernels.Add[T](), func(a, b T) T { return a + b }, terms[T]}
}

// composition chains functions x → mx + c modulo 2¹⁶, with m in the high half and
// c in the low one. It does not commute, so elements taken out of order show.
func composition() operator[uint32] {
	return operator[uint32]{
		Op:    kernels.Op[uint32]{Expr: "((a >> 16) * (b >> 16) << 16) | ((a * (b >> 16) + b) & 0xffff)", Identity: 1 << 16},
		apply: func(a, b uint32) uint32 { return (a>>16)*(b>>16)<<16 | (a*(b>>16)+b)&0xffff },
		data: func(t *trial, n int) []uint32 {
			return generate(n, func(int) uint32 { return t.random.Uint32() | 1<<16 }) // an even m would erase the past
		},
	}
}

// prefixes returns the combinations of the first 0, 1, … len(x) elements.
func (op operator[T]) prefixes(x []T) []T {
	all := append(make([]T, 0, len(x)+1), op.Identity)
	for i, value := range x {
		all = append(all, op.apply(all[i], value))
	}
	return all
}

// The number of elements in a scan's first result.
const exclusive, inclusive = 0, 1

type scanner[T kernels.Number] func(ctx context.Context, dst, src *compute.Buffer[T], op kernels.Op[T], opts ...kernels.Option) error

func scan[T kernels.Number](onDevice scanner[T], op operator[T], first int) func(*trial, int) {
	return func(t *trial, n int) {
		x, dst := op.data(t, n), output[T](t, n)
		t.ok(onDevice(t.ctx, dst, upload(t, x), op.Op))
		expect(t, "dst", dst, op.prefixes(x)[first:first+n])
	}
}

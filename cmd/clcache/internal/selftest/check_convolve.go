package selftest

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/kernels"
)

// slide checks a square or a row of weights, whose side is odd, on a source that wraps around. Of many results it checks a sample.
func slide[T kernels.Number](t *trial, rows, cols, side int, weights []T, reversed bool, onDevice func(dst, src, weights kernels.Matrix[T]) error) {
	high := len(weights) / side
	t.input = fmt.Sprintf("%d×%d by %d×%d", rows, cols, high, side)
	src, dst := whole[T](t, rows*cols, 4), kernels.Matrix[T]{Data: output[T](t, rows*cols), Rows: rows, Cols: cols}
	if !t.ok(onDevice(dst, matrix(t, src, rows, cols), matrix(t, weights, high, side))) {
		return
	}
	if reversed {
		slices.Reverse(weights)
	}
	got, err := dst.Data.Download(t.ctx)
	for i := 0; t.ok(err) && i < len(got); i += 1 + t.random.IntN(1+len(got)*len(weights)>>22) {
		var total T
		for k, weight := range weights {
			total += weight * src[(i/cols+k/side-high/2+rows)%rows*cols+(i%cols+k%side-side/2+cols)%cols]
		}
		// Transforms round, but by far less than the distance between whole numbers.
		expectValue(t, fmt.Sprintf("dst[%d]", i), math.Round(float64(got[i])), float64(total))
	}
}

func slideSignal[T kernels.Number](function func(_ context.Context, dst, src, weights *compute.Buffer[T], _ kernels.Mode, _ ...kernels.Option) error, reversed bool) func(*trial) {
	return eachLength(func(t *trial, n int) {
		slide(t, 1, n, 19, whole[T](t, 19, 4), reversed, func(dst, src, weights kernels.Matrix[T]) error {
			return function(t.ctx, dst.Data, src.Data, weights.Data, kernels.ModeSame, kernels.Pad(kernels.EdgeWrap))
		})
	})
}

// slidePicture has weights for direct sums, for two passes and for transforms.
func slidePicture(function func(_ context.Context, dst, src, weights kernels.Matrix[float32], _ kernels.Mode, _ ...kernels.Option) error, reversed bool) func(*trial) {
	return func(t *trial) {
		onDevice := func(dst, src, weights kernels.Matrix[float32]) error {
			return function(t.ctx, dst, src, weights, kernels.ModeSame, kernels.Pad(kernels.EdgeWrap))
		}
		slide(t, 37, 131, 3, whole[float32](t, 9, 4), reversed, onDevice)
		if t.context.Device().Type() == devices.Other { // a simulator
			return
		}
		const side = 63
		line := whole[float32](t, side, 2)
		slide(t, 1021, 1031, side, generate(side*side, func(k int) float32 { return line[k/side] * line[k%side] }), reversed, onDevice)
		slide(t, 1021, 1031, side, whole[float32](t, side*side, 4), reversed, onDevice)
	}
}

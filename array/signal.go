package array

import (
	"context"
	"fmt"
	"slices"

	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

// FFT returns the discrete Fourier transform along some axes, as numpy.fft.fftn does. None means all.
func FFT[C kernels.ComplexElement](x *Array[C], axes ...int) *Array[C] {
	return derive[C](at("FFT"), x, func(b builder, x node) node { return transformAll(b, "FFT", kernels.FFT[C], x, b.fourierAxes(x, axes)) })
}

// IFFT is the inverse of [FFT].
func IFFT[C kernels.ComplexElement](x *Array[C], axes ...int) *Array[C] {
	return derive[C](at("IFFT"), x, func(b builder, x node) node {
		return transformAll(b, "IFFT", kernels.IFFT[C], x, b.fourierAxes(x, axes))
	})
}

// RFFT is [FFT] of real numbers, as in RFFT[complex64](x). Of the last of the axes, which has n elements,
// it keeps the first n/2+1 frequencies. C and F have one precision.
func RFFT[C kernels.ComplexElement, F kernels.FloatElement](x *Array[F], axes ...int) *Array[C] {
	return derive[C](at("RFFT"), x, func(b builder, x node) node {
		b.samePrecision(graph.TypeOf[C](), x.Type)
		rest, last := splitAxes(b.fourierAxes(x, axes))
		n := x.Shape[last[len(last)-1]]
		return transformAll(b, "FFT", kernels.FFT[C], transform(b, "RFFT", kernels.RFFT[C, F], x, last, n, n/2+1), rest)
	})
}

// IRFFT is the inverse of [RFFT], as in IRFFT[float32](z, n). The last of the axes has n/2+1 elements, and gets n.
func IRFFT[F kernels.FloatElement, C kernels.ComplexElement](x *Array[C], n int, axes ...int) *Array[F] {
	return derive[F](at("IRFFT"), x, func(b builder, x node) node {
		b.samePrecision(x.Type, graph.TypeOf[F]())
		rest, last := splitAxes(b.fourierAxes(x, axes))
		if axis := last[len(last)-1]; n < 1 || x.Shape[axis] != n/2+1 {
			b.Refuse("axis %d of the shape %s is no spectrum of %d real numbers, which has n/2+1", axis, graph.Describe(x.Shape), n)
		}
		return transform(b, "IRFFT", kernels.IRFFT[F, C], transformAll(b, "IFFT", kernels.IFFT[C], x, rest), last, n, n)
	})
}

func (b builder) samePrecision(spectrum, signal graph.Type) {
	if spectrum.Part() != signal {
		b.Refuse("%v and %v differ in precision; use Convert", signal, spectrum)
	}
}

func (b builder) fourierAxes(x node, axes []int) []int {
	list := b.listAxes(x, axes)
	if len(list) == 0 || slices.ContainsFunc(list, func(axis int) bool { return x.Shape[axis] == 0 }) {
		b.Refuse("the shape %s has no elements to transform along those axes", graph.Describe(x.Shape))
	}
	return list
}

// splitAxes takes off as many as one call can transform.
func splitAxes(axes []int) (rest, last []int) {
	const most = 3
	return axes[:max(len(axes)-most, 0)], axes[max(len(axes)-most, 0):]
}

type fourier[R, T Element] func(ctx context.Context, dst *compute.Buffer[R], src *compute.Buffer[T], shape []int, opts ...kernels.Option) error

func transformAll[C Element](b builder, name string, f fourier[C, C], x node, axes []int) node {
	for len(axes) > 0 {
		rest, last := splitAxes(axes)
		n := x.Shape[last[len(last)-1]]
		x, axes = transform(b, name, f, x, last, n, n), rest
	}
	return x
}

// transform is of length n along the last of the axes, where the result has so many elements.
func transform[R, T Element](b builder, name string, f fourier[R, T], x node, axes []int, n, results int) node {
	moved, back := b.moveLast(x, axes...)
	last := len(x.Shape) - 1
	lengths := withLength(moved.Shape, last, n)[len(x.Shape)-len(axes):]
	return back(callOn(b, graph.Call{Key: fmt.Sprint(name, lengths)}, withLength(moved.Shape, last, results), func(ctx context.Context, dst *compute.Buffer[R], in []graph.Operand) error {
		return f(ctx, dst, as[T](in[0].Bytes), lengths, noWait)
	}, moved))
}

// Convolve returns the convolution of two arrays of one axis, or of two, as [kernels.Convolve] and [kernels.Convolve2D] do.
// Beyond its edges x is 0. For another rule use [Array.Pad] and [kernels.ModeValid], and for a correlation [Array.Flip] the weights.
func Convolve[T kernels.Element](x, weights *Array[T], mode kernels.Mode) *Array[T] {
	return combine[T](at("Convolve"), x, weights, func(b builder, x, weights node) node {
		rank := len(x.Shape)
		if rank < 1 || rank > 2 || len(weights.Shape) != rank || x.Len() == 0 || weights.Len() == 0 {
			b.Refuse("the shapes %s and %s need one axis each, or two, and some elements", graph.Describe(x.Shape), graph.Describe(weights.Shape))
		}
		if mode < kernels.ModeFull || mode > kernels.ModeValid || mode == kernels.ModeValid && (x.Shape[0]-weights.Shape[0])*(x.Shape[rank-1]-weights.Shape[rank-1]) < 0 {
			b.Refuse("the shapes %s and %s have no convolution in mode %d", graph.Describe(x.Shape), graph.Describe(weights.Shape), mode)
		}
		shape := slices.Clone(x.Shape)
		for axis, k := range weights.Shape {
			if n := shape[axis]; mode == kernels.ModeFull {
				shape[axis] = n + k - 1
			} else if mode == kernels.ModeValid {
				shape[axis] = max(n-k, k-n) + 1
			}
		}
		if rank == 1 {
			x, weights = b.expand(x, 0), b.expand(weights, 0)
		}
		from, by, to := x.Shape, weights.Shape, []int{graph.Elements(shape[:rank-1]), shape[rank-1]}
		// The call waits, which lets it see whether the weights are separable.
		return callOn(b, graph.Call{Key: fmt.Sprint("Convolve", mode), Matrices: true}, shape, func(ctx context.Context, dst *compute.Buffer[T], in []graph.Operand) error {
			return kernels.Convolve2D(ctx, denseMatrix(dst, to), batchOf[T](in[0], from).First, batchOf[T](in[1], by).First, mode)
		}, x, weights)
	})
}

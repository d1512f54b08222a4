package kernels

import (
	"context"
	"math"
	"unsafe"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/fft"
)

// FFT sets dst to the discrete Fourier transform of src, as numpy.fft.fftn does. In one dimension,
// dst[k] is the sum over j of src[j] · exp(-2πi·j·k/n).
//
// shape is the row-major shape of one transform, with 1 to 3 dimensions of any length. The buffers hold any
// number of such transforms, one after another. A nil shape means one transform of the whole of src.
// One transform has fewer than 2^31 elements.
//
// dst may be src. Any other overlap is an error. The first call with a new length compiles a program for it.
func FFT[C ComplexElement](ctx context.Context, dst, src *compute.Buffer[C], shape []int, opts ...Option) error {
	return complexFFT(ctx, "kernels.FFT", dst, src, shape, fft.Forward, opts)
}

// IFFT is the inverse of [FFT], as numpy.fft.ifftn is: the exponent is positive, and results are divided by
// the number of elements in the shape.
func IFFT[C ComplexElement](ctx context.Context, dst, src *compute.Buffer[C], shape []int, opts ...Option) error {
	return complexFFT(ctx, "kernels.IFFT", dst, src, shape, fft.Inverse, opts)
}

// RFFT is [FFT] for real numbers, as numpy.fft.rfftn is. shape is that of src. Where its last axis has n
// elements, that of dst has the first n/2+1 frequencies, since the others are their conjugates.
//
// C and F have one precision. dst and src may start at the same byte, by [compute.Cast], and src's rows
// are not padded even then. Any other overlap is an error.
func RFFT[C ComplexElement, F FloatElement](ctx context.Context, dst *compute.Buffer[C], src *compute.Buffer[F], shape []int, opts ...Option) error {
	return run(ctx, "kernels.RFFT", opts, on(dst, src), func(c *call) {
		to, from := floatsOf(dst), algo.BufferOf(src)
		if shape, ok := c.realShape(shape, "src", from, "dst", to); ok {
			fft.FromReal(c.Call, to, from, shape)
		}
	})
}

// IRFFT is the inverse of [RFFT], and takes the same shape, which is now that of dst. A nil shape means the whole of dst.
//
// As numpy.fft.irfftn does, it ignores the imaginary part of frequency 0 of the last axis, and of frequency n/2 if n is even.
// It leaves src unchanged, unless dst starts at the same byte.
func IRFFT[F FloatElement, C ComplexElement](ctx context.Context, dst *compute.Buffer[F], src *compute.Buffer[C], shape []int, opts ...Option) error {
	return run(ctx, "kernels.IRFFT", opts, on(dst, src), func(c *call) {
		to, from := algo.BufferOf(dst), floatsOf(src)
		if shape, ok := c.realShape(shape, "dst", to, "src", from); ok {
			fft.ToReal(c.Call, to, from, shape)
		}
	})
}

func complexFFT[C ComplexElement](ctx context.Context, name string, dst, src *compute.Buffer[C], shape []int, d fft.Direction, opts []Option) error {
	return run(ctx, name, opts, on(dst, src), func(c *call) {
		to, from := floatsOf(dst), floatsOf(src)
		shape, batch := c.batchOf(shape, "src", src.Len())
		c.sameLength("dst", algo.BufferOf(dst), "src", algo.BufferOf(src))
		c.Fail(c.Supports(from.Type))
		if !c.Fail(to.CheckInPlace("src", from)) && batch > 0 {
			fft.Complex(c.Call, to, from, shape, d)
		}
	})
}

// floatsOf views complex numbers as their parts.
func floatsOf[C ComplexElement](b *compute.Buffer[C]) algo.Buffer {
	floats := algo.BufferOf(b)
	floats.Type, floats.Len = algo.TypeOf[float32](), 2*floats.Len
	if unsafe.Sizeof(C(0)) == 16 {
		floats.Type = algo.TypeOf[float64]()
	}
	return floats
}

// batchOf returns the shape of a transform, and how many of those a buffer of n elements holds. That is 0 if the call has failed.
func (c *call) batchOf(shape []int, name string, n int) (_ []int, batch int) {
	if shape == nil {
		shape = []int{n}
	}
	if len(shape) == 0 || len(shape) > 3 {
		c.Fail(algo.Invalid("the shape %v has %d dimensions, and a transform has 1 to 3; nil means the whole buffer", shape, len(shape)))
	}
	elements := 1
	for _, length := range shape {
		switch {
		case length < 0:
			c.Fail(algo.Invalid("the shape %v has a negative length", shape))
		case length > 0 && elements > math.MaxInt/length:
			elements = math.MaxInt // more than any buffer has
		default:
			elements *= length
		}
	}
	if n > 0 && (elements == 0 || n%elements != 0) {
		c.Fail(algo.Invalid("%s has %d elements, which is no whole number of transforms of shape %v", name, n, shape))
	}
	if n == 0 || c.Err() != nil {
		return shape, 0
	}
	return shape, n / elements
}

// realShape checks the two sides of a real transform. It returns the shape, and whether there is work to do.
func (c *call) realShape(shape []int, signalName string, signal algo.Buffer, spectrumName string, spectrum algo.Buffer) (_ []int, ok bool) {
	if signal.Type != spectrum.Type {
		c.Fail(algo.Invalid("the precisions differ: %s holds float%d, so %s must hold complex%d and not complex%d",
			signalName, 8*signal.Type.Size, spectrumName, 16*signal.Type.Size, 16*spectrum.Type.Size))
	}
	c.Fail(c.Supports(signal.Type))
	shape, batch := c.batchOf(shape, signalName, signal.Len)
	want := 0
	if batch > 0 {
		n := shape[len(shape)-1]
		want = signal.Len / n * (n/2 + 1)
	}
	if spectrum.Len/2 != want {
		c.Fail(algo.Invalid("%s holds %d real transforms of shape %v, so %s needs %d elements (n/2+1 for each n of the last axis) and has %d",
			signalName, batch, shape, spectrumName, want, spectrum.Len/2))
	}
	if signal.Overlaps(spectrum) && !signal.Slice(0, 1).Overlaps(spectrum.Slice(0, 1)) {
		c.Fail(algo.Invalid("dst overlaps src without starting at the same byte"))
	}
	return shape, c.Err() == nil && batch > 0
}

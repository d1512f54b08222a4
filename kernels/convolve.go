package kernels

import (
	"context"
	"errors"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/convolve"
)

// Mode says which results of a convolution to keep. The modes are those of scipy.signal.
type Mode int

// The lengths are for n elements of the source and k weights, along each axis.
const (
	// ModeFull keeps all n+k-1 results in which a weight meets the source.
	ModeFull Mode = iota
	// ModeSame keeps the n in the middle of those.
	ModeSame
	// ModeValid keeps the n-k+1 that need nothing beyond the source. If the weights
	// are larger, the two change places, so one must be at least as large as the other along every axis.
	ModeValid
)

// Convolve sets dst to the convolution of src with weights, as scipy.signal.convolve does. In [ModeFull]
//
//	dst[i] = Σ weights[a] · src[i-a]
//
// and [ModeSame] starts at element (k-1)/2 of that, for k weights. Beyond its ends src is 0, or what
// [Pad] or [PadWith] says. dst has the length that the mode gives, and overlaps neither input. If an input is empty, dst may be too.
//
// Integers wrap as in Go, and halves are computed as float32. Floats take the fastest of direct sums and Fourier
// transforms, and give the same bits on every run on one device. A direct sum is within about k·ε·Σ|weights[a]·src[i-a]| of
// the exact one. Transforms serve many weights, and are within about 8·ε·Σ|weights|·max|src|, so a result that
// is far smaller than others has few correct digits. Either way a NaN or an infinity in src reaches only the results whose sums hold it.
func Convolve[T Element](ctx context.Context, dst, src, weights *compute.Buffer[T], mode Mode, opts ...Option) error {
	return slide(ctx, convolution, rowOf(dst), rowOf(src), rowOf(weights), mode, opts)
}

// Correlate is [Convolve] with the weights in reverse order, as scipy.signal.correlate. So in [ModeValid]
//
//	dst[i] = Σ weights[a] · src[i+a]
func Correlate[T Element](ctx context.Context, dst, src, weights *compute.Buffer[T], mode Mode, opts ...Option) error {
	return slide(ctx, correlation, rowOf(dst), rowOf(src), rowOf(weights), mode, opts)
}

// Convolve2D is [Convolve] along both axes, as scipy.signal.convolve2d. The matrices may have any layouts.
//
// Weights of float32 or float64 that are a column times a row, such as a Gaussian's, take two passes along one axis each
// where that is faster. To find that out the call reads the weights, so with [NoWait] it does without.
func Convolve2D[T Element](ctx context.Context, dst, src, weights Matrix[T], mode Mode, opts ...Option) error {
	return slide(ctx, convolution2D, dst, src, weights, mode, opts)
}

// Correlate2D is [Convolve2D] with the weights reversed along both axes, as scipy.signal.correlate2d.
// Like that, and unlike [Correlate], it starts [ModeSame] at element k/2 of the full result, which differs if k is even.
func Correlate2D[T Element](ctx context.Context, dst, src, weights Matrix[T], mode Mode, opts ...Option) error {
	return slide(ctx, correlation2D, dst, src, weights, mode, opts)
}

// A sliding is one of the four functions above.
type sliding struct {
	name             string
	correlates, is2D bool
}

var (
	convolution   = sliding{"kernels.Convolve", false, false}
	correlation   = sliding{"kernels.Correlate", true, false}
	convolution2D = sliding{"kernels.Convolve2D", false, true}
	correlation2D = sliding{"kernels.Correlate2D", true, true}
)

func rowOf[T Element](b *compute.Buffer[T]) Matrix[T] {
	return Matrix[T]{Data: b, Rows: 1, Cols: b.Len()}
}

func slide[T Element](ctx context.Context, s sliding, dst, src, weights Matrix[T], mode Mode, opts []Option) error {
	return slideBy(ctx, convolve.Fastest, s, dst, src, weights, mode, opts)
}

// slideBy leaves the choice of a method to its caller.
func slideBy[T Element](ctx context.Context, choose func(*algo.Call, convolve.Job) convolve.Method,
	s sliding, dst, src, weights Matrix[T], mode Mode, opts []Option) error {
	return runWith(ctx, s.name, opts, on(dst.Data, src.Data, weights.Data), takesEdge, func(c *call) {
		to, errDst := dst.view("dst")
		from, errSrc := src.view("src")
		by, errWeights := weights.view("weights")
		e := algo.TypeOf[T]()
		if c.Fail(errors.Join(errDst, errSrc, errWeights, c.Supports(e), c.checkEdge(e))) {
			return
		}
		to.Data, from.Data, by.Data = extent(to), extent(from), extent(by)
		j := convolve.Job{Dst: to, Src: from, Weights: by, FlipWeights: !s.correlates, Edge: convolve.Edge(c.edge), Fill: c.fill}
		if from.Empty() { // there is nothing to repeat
			j.Edge = convolve.Constant
		}
		if !c.Fail(errors.Join(s.place(&j, mode), to.Data.CheckApart("src", from.Data), to.Data.CheckApart("weights", by.Data))) && !to.Empty() {
			choose(c.Call, j).Run(c.Call)
		}
	})
}

// place sets where j's weights start in its source, and checks the shape of its destination.
func (s sliding) place(j *convolve.Job, mode Mode) error {
	src, weights := j.Src, j.Weights
	switch covers := func(a, b algo.Matrix) bool { return a.Rows >= b.Rows && a.Cols >= b.Cols }; {
	case mode < ModeFull || mode > ModeValid:
		return algo.Invalid("the mode is %d, and must be ModeFull, ModeSame or ModeValid", mode)
	case j.Dst.Empty() && (src.Empty() || weights.Empty()):
		return nil
	case mode != ModeValid || covers(src, weights):
	case covers(weights, src): // a convolution commutes, and a correlation then runs backwards
		j.Src, j.Weights, j.FlipDst = weights, src, s.correlates
	default:
		return algo.Invalid("src is %v and weights is %v, but ModeValid needs one to be at least as large as the other along both axes", src, weights)
	}
	var rows, cols int
	rows, j.Top = s.axis(mode, j.Src.Rows, j.Weights.Rows)
	cols, j.Left = s.axis(mode, j.Src.Cols, j.Weights.Cols)
	switch {
	case j.Dst.Rows == rows && j.Dst.Cols == cols:
		return nil
	case s.is2D:
		return algo.Invalid("src is %v and weights is %v, so in this mode dst must be %d×%d and not %v", src, weights, rows, cols, j.Dst)
	}
	return algo.Invalid("src has %d elements and weights %d, so in this mode dst must have %d and not %d", src.Cols, weights.Cols, cols, j.Dst.Cols)
}

// axis returns the length of the result for n elements and k weights, and the first element that its first sum holds.
func (s sliding) axis(mode Mode, n, k int) (length, first int) {
	switch {
	case mode == ModeFull:
		return max(n+k-1, 0), 1 - k
	case mode == ModeValid:
		return n - k + 1, 0
	case s.correlates && s.is2D:
		return n, -((k - 1) / 2)
	}
	return n, -(k / 2)
}

// Package convolve slides a matrix of weights over a source, and sums the products at each place.
//
// There are three methods: [Direct] sums, two [Separable] passes of those, and [Fourier] transforms.
// Each estimates its time from the figures in speed.go, and [Fastest] picks one.
package convolve

import (
	"slices"

	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

// Edge is how the source continues beyond its ends. The values are those of kernels.Edge.
type Edge int32

// Constant continues the source with [Job.Fill].
const Constant Edge = 0

// A Job sets Dst[i, j] to the sum of Weights[a, b] · Src[Top+i+a, Left+j+b]. Dst is not empty, and
// overlaps neither of the others. If Src is empty, Edge is Constant. The weights' Data ends with their last element.
type Job struct {
	Dst, Src, Weights    algo.Matrix
	Top, Left            int
	FlipDst, FlipWeights bool // the formula counts that matrix's rows and columns from the end
	Edge                 Edge
	Fill                 float64
}

// A Method is a plan for one job.
type Method interface {
	Run(c *algo.Call)
	// nanoseconds estimates how long Run keeps the caller waiting.
	nanoseconds() float64
}

// Fastest returns the method that should take the least time. It may read the weights, if the call waits anyway.
func Fastest(c *algo.Call, j Job) Method {
	s := speedOf(c.Target)
	var best Method = PlanDirect(c.Target, j)
	if !j.Dst.Data.Type.Float || best.nanoseconds() < 2*s.launch+s.read { // no other method takes less
		return best
	}
	if f, ok := PlanFourier(c.Target, j); ok && f.nanoseconds() < best.nanoseconds() {
		best = f
	}
	// The read is lost if the weights prove not to be separable, so it must be a small part of the gain.
	const stake = 3
	if two, ok := PlanSeparable(c.Target, j); ok && c.Waits() && two.nanoseconds()+stake*s.reading(j.Weights) < best.nanoseconds() && two.Factor(c) {
		best = two
	}
	return best
}

// transposed is the same job with rows and columns exchanged.
func (j Job) transposed() Job {
	j.Dst, j.Src, j.Weights, j.Top, j.Left = j.Dst.Transposed(), j.Src.Transposed(), j.Weights.Transposed(), j.Left, j.Top
	return j
}

// byRows is j or its transpose, whichever has the source's neighbours in rows.
func (j Job) byRows() Job {
	if j.Src.ColStep != 1 || j.Src.RowStep == 1 && j.Src.Rows > j.Src.Cols {
		return j.transposed()
	}
	return j
}

// element is the type of the job's programs, which serve the signed and the unsigned integers of a size alike.
func (j Job) element() codegen.Scalar {
	if e := j.Dst.Data.Type; e.Float {
		return e
	}
	return codegen.Unsigned(j.Dst.Data.Type.Size)
}

// isHuge reports whether a sum of a few positions or distances might not fit 32 bits.
func (j Job) isHuge() bool {
	return slices.ContainsFunc([]algo.Matrix{j.Dst, j.Src, j.Weights}, func(m algo.Matrix) bool {
		const most = 1 << 29
		return max(m.Rows, m.Cols, m.RowStep, m.ColStep) > most || int64(m.Rows-1)*int64(m.RowStep)+int64(m.Cols-1)*int64(m.ColStep) > most
	})
}

// template describes a program that includes picture.h.
func template(t algo.Target, file string, e codegen.Scalar, huge bool, tiling algo.Tiling) algo.Template {
	if huge || t.Path == algo.CPUPath {
		return algo.Template{File: file, Type: e, Tiling: tiling, Macros: "INDEX=long"}
	}
	return algo.Template{File: file, Type: e, Tiling: tiling, Macros: "INDEX=int"}
}

// number returns x in the type that the job is computed in.
func (j Job) number(x float64) algo.Value {
	switch e := j.element().Computed(); {
	case e.Float && e.Size == 4:
		return algo.ValueOf(float32(x))
	case e.Float:
		return algo.ValueOf(x)
	case x < 0:
		return algo.ValueOf(int64(x))[:e.Size] // the host is little-endian
	default:
		return algo.ValueOf(uint64(x))[:e.Size]
	}
}

// matrixArguments are a buffer and its LAYOUT; see picture.h.
func matrixArguments(m algo.Matrix, flip bool) []any {
	if flip {
		m.RowStep, m.ColStep = -m.RowStep, -m.ColStep
	}
	return []any{m.Data, m.Cols, m.Rows, m.ColStep, m.RowStep}
}

// sourceArguments are a SOURCE.
func (j Job) sourceArguments() []any {
	return append(matrixArguments(j.Src, false), j.Left, j.Top, int32(j.Edge), j.number(j.Fill))
}

// Programs lists the direct sums of float32. The others are built on first use.
func Programs(t algo.Target) []algo.Program {
	return []algo.Program{t.Program(directTemplate(t, algo.TypeOf[float32](), false), algo.Expression{})}
}

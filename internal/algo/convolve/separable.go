package convolve

import (
	"math"

	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

// Separable serves weights that are a column times a row. It applies the row that has the greatest weight
// to the source, and then that weight's column to the result. Both stay where they are on the device.
type Separable struct {
	weights     algo.Matrix
	along, down *Direct
}

// PlanSeparable fails unless the weights have several rows and columns of float32 or float64. Call Factor before Run.
func PlanSeparable(t algo.Target, j Job) (_ *Separable, ok bool) {
	j = j.byRows()
	e, w := j.element(), j.Weights
	middle := algo.Matrix{Data: algo.Buffer{Type: e}, Rows: j.Src.Rows, Cols: j.Dst.Cols, RowStep: j.Dst.Cols, ColStep: 1}
	if !e.Float || e == codegen.Half || w.Rows < 2 || w.Cols < 2 || middle.Empty() || int64(middle.Rows) > t.Limits.MaxBuffer/int64(middle.Cols*e.Size) {
		return nil, false
	}
	along, down := j, j
	along.Dst, along.FlipDst, along.Weights, along.Top = middle, false, w.Block(0, 0, 1, w.Cols), 0
	down.Src, down.Weights, down.Left = middle, w.Block(0, 0, w.Rows, 1), 0
	return &Separable{w, PlanDirect(t, along), PlanDirect(t, down)}, true
}

func (s *Separable) nanoseconds() float64 { return s.along.time + s.down.time }

// Factor reads the weights, and reports whether they are separable.
func (s *Separable) Factor(c *algo.Call) bool {
	if s.weights.Data.Type.Size == 4 {
		return factor(s, algo.Download[float32](c, s.weights.Data), 0x1p-23, 0x1p-126)
	}
	return factor(s, algo.Download[float64](c, s.weights.Data), 0x1p-52, 0x1p-1022)
}

// roundings is how far a weight may lie from the product of its factors, in units of the last place. A product
// that was rounded, normalised and rounded again stays within half of that.
const roundings = 8

// factor takes the type's epsilon and its least normal number.
func factor[T float32 | float64](s *Separable, data []T, epsilon, least float64) bool {
	w := s.weights
	at := func(a, b int) float64 { return float64(data[a*w.RowStep+b*w.ColStep]) }
	row, col, pivot := 0, 0, 0.0
	for a := range w.Rows {
		for b := range w.Cols {
			if math.Abs(at(a, b)) > math.Abs(pivot) {
				row, col, pivot = a, b, at(a, b)
			}
		}
	}
	if safe := math.Sqrt(least); math.Abs(pivot) < safe || math.Abs(pivot) > 1/safe { // the scales would leave the type's range
		return false
	}
	for a := range w.Rows {
		ratio := at(a, col) / pivot
		for b := range w.Cols {
			if fits := math.Abs(ratio*at(row, b)-at(a, b)) <= roundings*epsilon*math.Abs(at(a, b))+least; !fits { // as for a NaN
				return false
			}
		}
	}

	// The row's weights add up to at most 1, so that the first pass cannot overflow.
	size, fill := 0.0, 0.0
	for b := range w.Cols {
		size += math.Abs(at(row, b))
	}
	_, exponent := math.Frexp(size)
	scale := math.Ldexp(1, -exponent)
	for b := range w.Cols {
		fill += scale * at(row, b) * s.along.Fill
	}
	s.along.scale, s.down.scale, s.down.Fill = scale, 1/(scale*pivot), fill
	s.along.Weights.Data, s.down.Weights.Data = w.Block(row, 0, 1, w.Cols).Data, w.Block(0, col, w.Rows, 1).Data
	return true
}

// Run enqueues both passes.
func (s *Separable) Run(c *algo.Call) {
	middle := c.Scratch(s.weights.Data.Type, shapeOf(s.along.Dst).area())
	s.along.Dst.Data, s.down.Src.Data = middle, middle
	s.along.Run(c)
	s.down.Run(c)
}

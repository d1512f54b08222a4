package main

import (
	"math"

	"github.com/clkit/clkit/array"
)

// A formula is work on a matrix, and plain Go that gives a row of its result. No result comes near 0, so each has a relative error.
type formula struct {
	name  string
	work  func(x floats) floats
	right func(x hostMatrix, row int) func(col int) float64
}

func (f formula) trial(r *rig) kernelTrial {
	x, host := matrixFor(r)
	return arrayTrial(r, func() floats { return f.work(x) }, func(row int) func(int) float64 { return f.right(host, row) })
}

func (m hostMatrix) rowMean(row int, of func(float64) float64) (mean float64) {
	for col := range m.cols {
		mean += of(m.at(row, col)) / float64(m.cols)
	}
	return mean
}

var formulas = []formula{
	{"formula", func(x floats) floats {
		one := x.Const(1)
		return array.Sqrt(x.Mul(x.Const(2)).Add(one)).Add(array.Log(x.Mul(x).Add(one)).Mul(array.Exp(x.Neg())))
	}, func(m hostMatrix, row int) func(int) float64 {
		return func(col int) float64 {
			x := m.at(row, col)
			return math.Sqrt(2*x+1) + math.Log(x*x+1)*math.Exp(-x)
		}
	}},
	{"stencil", func(x floats) floats { return neighbours(x).Mul(x.Const(0.25)) }, func(m hostMatrix, row int) func(int) float64 {
		return func(col int) float64 { return m.neighbours(row+1, col+1) / 4 }
	}},
	{"standardise", func(x floats) floats {
		return x.Sub(array.Mean(x, 1).ExpandDims(1)).Div(array.Std(x, 1).ExpandDims(1)).Add(x.Const(5))
	}, func(m hostMatrix, row int) func(int) float64 {
		mean := m.rowMean(row, func(x float64) float64 { return x })
		spread := math.Sqrt(m.rowMean(row, func(x float64) float64 { return (x - mean) * (x - mean) }))
		return func(col int) float64 { return (m.at(row, col)-mean)/spread + 5 }
	}},
	{"softmax", func(x floats) floats {
		e := array.Exp(x.Sub(x.Max(1).ExpandDims(1)))
		return e.Div(e.Sum(1).ExpandDims(1))
	}, func(m hostMatrix, row int) func(int) float64 {
		sum := m.rowMean(row, math.Exp) * float64(m.cols)
		return func(col int) float64 { return math.Exp(m.at(row, col)) / sum }
	}},
}

// neighbours adds the four of each element that is not on the edge.
func neighbours(x floats) floats {
	rows, cols := x.Slice(0, 1, -1), x.Slice(1, 1, -1)
	return cols.Slice(0, 0, -2).Add(cols.Slice(0, 2, array.End)).Add(rows.Slice(1, 0, -2)).Add(rows.Slice(1, 2, array.End))
}

func (m hostMatrix) neighbours(row, col int) float64 {
	return m.at(row-1, col) + m.at(row+1, col) + m.at(row, col-1) + m.at(row, col+1)
}

// heatTrial is a step of examples/heat.
func heatTrial(r *rig) kernelTrial {
	side, element := int(math.Sqrt(float64(r.n))), r.floats(1)
	u := array.Wrap(tabulate(r, side*side, element), side, side)
	m := hostMatrix{side, side, func(row, col int) float64 { return float64(element(row*side + col)) }}
	return arrayTrial(r, func() floats {
		inner := u.Slice(0, 1, -1).Slice(1, 1, -1)
		return u.Replace(inner.Add(neighbours(u).Sub(inner.Mul(u.Const(4))).Mul(u.Const(0.2))), 1, 1)
	}, func(row int) func(int) float64 {
		return func(col int) float64 {
			if min(row, col) == 0 || max(row, col) == side-1 {
				return m.at(row, col)
			}
			return m.at(row, col) + 0.2*(m.neighbours(row, col)-4*m.at(row, col))
		}
	})
}

// kmeansTrial is a step of examples/kmeans. Point i lies near centre i % k, so rounding changes no label.
func kmeansTrial(r *rig) kernelTrial {
	const k, width = 64, 32
	n, noise := r.n/width, r.floats(0)
	element := func(i int) float32 { return otherFloat(i%(k*width)) + noise(i)/8 }
	x := array.Wrap(tabulate(r, n*width, element), n, width)
	centres := x.Slice(0, 0, k)
	return arrayTrial(r, func() floats {
		distances := centres.Mul(centres).Sum(1).Sub(array.MatMul(x, centres.T()).Mul(x.Const(2)))
		labels := array.ArgMin(distances, 1)
		sums := array.ScatterAdd(array.Zeros[float32](r.c, k, width), labels, x)
		counts := array.ScatterAdd(array.Zeros[float32](r.c, k), labels, x.Const(1))
		return sums.Div(counts.Maximum(x.Const(1)).ExpandDims(1))
	}, func(row int) func(int) float64 {
		return func(col int) float64 {
			sum, count := 0.0, 0.0
			for i := row; i < n; i += k {
				sum, count = sum+float64(element(i*width+col)), count+1
			}
			return sum / count
		}
	})
}

// chainTrial is 100 operations on so little data that the host's time is all.
func chainTrial(r *rig) kernelTrial {
	const pairs = 50
	element := r.floats(0.25)
	x := array.Wrap(tabulate(r, r.n, element))
	a := array.Wrap(tabulate(r, r.n, func(i int) float32 { return otherFloat(i) / 2 }))
	return arrayTrial(r, func() floats {
		y := x
		for range pairs {
			y = y.Mul(a).Add(x)
		}
		return y
	}, func(int) func(int) float64 {
		return func(i int) float64 {
			y := float64(element(i))
			for range pairs {
				y = y*float64(otherFloat(i)/2) + float64(element(i))
			}
			return y
		}
	})
}

package reduce

import (
	"math"
	"slices"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

type Extreme bool

const Least, Greatest Extreme = false, true

func (which Extreme) operator(e codegen.Scalar) algo.Operator {
	switch {
	case which == Least && e.Float:
		return algo.Operator{Expr: "(a != a) | (a < b) | ((a == b) & signbit(a)) ? a : b", Lanewise: true}
	case which == Greatest && e.Float:
		return algo.Operator{Expr: "(a != a) | (a > b) | ((a == b) & signbit(b)) ? a : b", Lanewise: true}
	case which == Least:
		return algo.Operator{Expr: "min(a, b)", Lanewise: true}
	}
	return algo.Operator{Expr: "max(a, b)", Lanewise: true}
}

// Farthest is the value that every other beats.
func Farthest[T algo.Number](which Extreme) T {
	e := algo.TypeOf[T]()
	lowest, highest := T(0), T(uint64(math.MaxUint64)>>(64-8*e.Size))
	if e.Float {
		lowest, highest = T(math.Inf(-1)), T(math.Inf(1))
	} else if e.Signed {
		highest = T(int64(math.MaxInt64) >> (64 - 8*e.Size))
		lowest = -highest - 1
	}
	if which == Least {
		return highest
	}
	return lowest
}

func towards[T algo.Number](c *algo.Call, which Extreme) Reduction[T] {
	return Reduction[T]{c, which.operator(algo.TypeOf[T]()), Farthest[T](which)}
}

// ExtremeValue returns the least or greatest element of x.
func ExtremeValue[T algo.Number](c *algo.Call, which Extreme, x *compute.Buffer[T]) (T, error) {
	return towards[T](c, which).All(x.Len(), "x", []codegen.Operand{algo.Named("x", x)})
}

// ExtremeIndex has the device find each span's extreme, and then searches the winning span itself.
func ExtremeIndex[T algo.Number](c *algo.Call, which Extreme, x *compute.Buffer[T]) (int, error) {
	totals, span, err := towards[T](c, which).pass(x.Len(), "x", []codegen.Operand{algo.Named("x", x)})
	if err != nil {
		return 0, err
	}
	extremes, err := algo.Download(c, totals)
	if err != nil {
		return 0, err
	}
	start := firstExtreme(which, extremes) * span
	values, err := algo.DownloadPart(c, x, start, span)
	if err != nil {
		return 0, err
	}
	return start + firstExtreme(which, values), nil
}

func firstExtreme[T algo.Number](which Extreme, values []T) int {
	find := slices.Min[[]T]
	if which == Greatest {
		find = slices.Max
	}
	best := find(values)
	return slices.IndexFunc(values, func(v T) bool {
		return math.IsNaN(float64(v)) || v == best && math.Signbit(float64(v)) == math.Signbit(float64(best))
	})
}

package kernels

import (
	"context"
	"math"
	"slices"

	"github.com/clkit/clkit/compute"
)

// Min returns the least element of x, as [slices.Min] does: any NaN makes the
// result NaN, and -0 is less than +0. An empty x is an error.
func Min[T Number](ctx context.Context, x *compute.Buffer[T], opts ...Option) (T, error) {
	return extremeValue(ctx, "Min", least, x, opts)
}

// Max returns the greatest element of x, under the rules of [Min].
func Max[T Number](ctx context.Context, x *compute.Buffer[T], opts ...Option) (T, error) {
	return extremeValue(ctx, "Max", greatest, x, opts)
}

// MinIndex returns the first index of the value that [Min] returns, and so that of the first NaN if there is one.
func MinIndex[T Number](ctx context.Context, x *compute.Buffer[T], opts ...Option) (int, error) {
	return extremeIndex(ctx, "MinIndex", least, x, opts)
}

// MaxIndex returns the first index of the value that [Max] returns, and so that of the first NaN if there is one.
func MaxIndex[T Number](ctx context.Context, x *compute.Buffer[T], opts ...Option) (int, error) {
	return extremeIndex(ctx, "MaxIndex", greatest, x, opts)
}

type extreme bool

const least, greatest extreme = false, true

func (which extreme) operator(e element) operator {
	switch {
	case which == least && e.float:
		return operator{"(a != a) | (a < b) | ((a == b) & signbit(a)) ? a : b", true}
	case which == greatest && e.float:
		return operator{"(a != a) | (a > b) | ((a == b) & signbit(b)) ? a : b", true}
	case which == least:
		return operator{"min(a, b)", true}
	}
	return operator{"max(a, b)", true}
}

// farthest is the value that every other beats.
func farthest[T Number](which extreme) T {
	e := elementOf[T]()
	lowest, highest := T(0), T(uint64(math.MaxUint64)>>(64-8*e.size))
	if e.float {
		lowest, highest = T(math.Inf(-1)), T(math.Inf(1))
	} else if e.signed {
		highest = T(int64(math.MaxInt64) >> (64 - 8*e.size))
		lowest = -highest - 1
	}
	if which == least {
		return highest
	}
	return lowest
}

func runExtreme[T Number](ctx context.Context, name string, which extreme, x *compute.Buffer[T], opts []Option, find func(reduction[T], []operand) error) error {
	return run(ctx, name, opts, on(x), func(c *call) error {
		if x.Len() == 0 {
			return invalid("the buffer is empty")
		}
		return find(reduction[T]{c, which.operator(elementOf[T]()), farthest[T](which)}, []operand{bufferNamed("x", x)})
	})
}

func extremeValue[T Number](ctx context.Context, name string, which extreme, x *compute.Buffer[T], opts []Option) (value T, err error) {
	err = runExtreme(ctx, name, which, x, opts, func(r reduction[T], operands []operand) error {
		value, err = r.all(x.Len(), "x", operands)
		return err
	})
	return value, err
}

// extremeIndex has the device find each span's extreme, and then searches the winning span itself.
func extremeIndex[T Number](ctx context.Context, name string, which extreme, x *compute.Buffer[T], opts []Option) (index int, err error) {
	err = runExtreme(ctx, name, which, x, opts, func(r reduction[T], operands []operand) error {
		totals, span, err := r.pass(x.Len(), "x", operands)
		if err != nil {
			return err
		}
		extremes, err := download(r.call, totals)
		if err != nil {
			return err
		}
		start := firstExtreme(which, extremes) * span
		values, err := downloadPart(r.call, x, start, span)
		if err == nil {
			index = start + firstExtreme(which, values)
		}
		return err
	})
	return index, err
}

func firstExtreme[T Number](which extreme, values []T) int {
	find := slices.Min[[]T]
	if which == greatest {
		find = slices.Max
	}
	best := find(values)
	return slices.IndexFunc(values, func(v T) bool {
		return math.IsNaN(float64(v)) || v == best && math.Signbit(float64(v)) == math.Signbit(float64(best))
	})
}

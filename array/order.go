package array

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/kernels"
)

// To package kernels NaN is the least, and to NumPy the greatest. So floats go there negated, to be ordered the other way.

// keys returns what stands for x in package kernels, and is its own inverse.
func (b builder) keys(x node) node {
	if x.Type.IsFloat() {
		return b.neg(x)
	}
	return x
}

// direction returns the options that order the keys of type T so that their elements ascend, or else descend.
func direction[T kernels.Element](ascending bool) []kernels.Option {
	if graph.TypeOf[T]().IsFloat() == ascending {
		return []kernels.Option{noWait, kernels.Descending()}
	}
	return []kernels.Option{noWait, kernels.Ascending()}
}

// Sort returns the elements along an axis in ascending order, with NaN last.
func Sort[T kernels.Element](x *Array[T], axis int) *Array[T] {
	return derive[T](at("Sort"), x, func(b builder, x node) node { return sorted[T](b, x, axis) })
}

func sorted[T kernels.Element](b builder, x node, axis int) node {
	rows, back := b.rowsAlong(x, axis)
	shape := rows.Shape
	return back(b.keys(callOn(b, graph.Call{Key: "Sort", InPlace: true}, shape, func(ctx context.Context, dst *compute.Buffer[T], _ []graph.Operand) error {
		return kernels.SortRows(ctx, denseMatrix(dst, shape), direction[T](true)...)
	}, b.keys(rows))))
}

// Argsort returns the positions of the elements in the order of [Sort]. Equal ones keep their order.
func Argsort[T kernels.Element](x *Array[T], axis int) *Array[int64] {
	return derive[int64](at("Argsort"), x, func(b builder, x node) node {
		rows, back := b.rowsAlong(x, axis)
		shape := rows.Shape
		return back(callOn(b, graph.Call{Key: "Argsort", Matrices: true}, shape, func(ctx context.Context, dst *compute.Buffer[int64], in []graph.Operand) error {
			return kernels.ArgsortRows(ctx, denseMatrix(dst, shape), batchOf[T](in[0], shape).First, direction[T](true)...)
		}, b.keys(rows)))
	})
}

// TopK returns the k greatest elements along an axis, greatest first, and their positions. NaN is
// the greatest, and of equal elements the first comes first. For the least, negate x.
func TopK[T kernels.Element](x *Array[T], k, axis int) (values *Array[T], indices *Array[int64]) {
	site := at("TopK")
	var shape []int
	// One buffer has the indices and then the values, so that computing either stores both.
	both := derive[uint8](site, x, func(b builder, x node) node {
		rows, _ := b.rowsAlong(x, axis)
		from := rows.Shape
		if k < 0 || k > from[1] {
			b.Refuse("axis %d of the shape %s has no top %d", axis, graph.Describe(x.Shape), k)
		}
		shape = []int{from[0], k}
		split := 8 * from[0] * k
		return callOn(b, graph.Call{Key: "TopK", Matrices: true}, []int{split + from[0]*k*x.Type.Size()}, func(ctx context.Context, dst *compute.Buffer[byte], in []graph.Operand) error {
			first, errFirst := dst.Slice(0, split)
			second, errSecond := dst.Slice(split, dst.Len())
			if err := errors.Join(errFirst, errSecond); err != nil {
				return err
			}
			return kernels.TopKRows(ctx, denseMatrix(as[T](second), shape), denseMatrix(as[int64](first), shape), batchOf[T](in[0], from).First, direction[T](false)...)
		}, b.keys(rows))
	})
	part := func(b builder, both node, t graph.Type, first int) node {
		_, back := b.rowsAlong(b.use(x), axis)
		return back(b.Part(both, t, shape, first))
	}
	indices = derive[int64](site, both, func(b builder, both node) node { return part(b, both, graph.Int64, 0) })
	values = derive[T](site, both, func(b builder, both node) node {
		t := graph.TypeOf[T]()
		return b.keys(part(b, both, t, 8*graph.Elements(shape)/t.Size()))
	})
	if err := both.Close(); err != nil {
		return failed[T](site, err), failed[int64](site, err)
	}
	return values, indices
}

// Quantile returns the value that a share q, from 0 to 1, of the elements along some axes lie below. It
// follows NumPy's linear rule, so 0.5 gives the median, and any NaN gives NaN. Quantiles that are evaluated together share one sort.
func Quantile[T Float](x *Array[T], q float64, axes ...int) *Array[T] {
	return derive[T](at("Quantile"), x, func(b builder, x node) node {
		list := b.listAxes(x, axes)
		moved, _ := b.moveLast(x, list...)
		kept := moved.Shape[:len(x.Shape)-len(list)]
		n, last, t := graph.Elements(moved.Shape[len(kept):]), len(kept), x.Type.Computed()
		if !(q >= 0 && q <= 1) || n == 0 {
			b.Refuse("the shape %s has no quantile %v along those axes", graph.Describe(x.Shape), q)
		}
		order := sorted[T](b, b.Reshape(moved, append(slices.Clone(kept), n)), last)
		element := func(i int) node { return b.convert(b.index(order, last, i), t) }
		below, above, share := algo.QuantilePlace(q, n)
		lo, hi, greatest := element(below), element(above), element(n-1)
		// It starts from the nearer neighbour, and so gives either one exactly.
		gap := b.sub(hi, lo)
		between := b.where(constant(b, share < 0.5), b.add(lo, b.mul(gap, b.float(t, share))), b.sub(hi, b.mul(gap, b.float(t, 1-share))))
		return b.convert(b.where(b.isNaN(greatest), greatest, between), x.Type)
	})
}

// SearchSorted returns for each value the first position at which it fits among the elements of one axis, which are in the order of [Sort].
func SearchSorted[T kernels.Element](sorted, values *Array[T]) *Array[int64] {
	return combine[int64](at("SearchSorted"), sorted, values, func(b builder, sorted, values node) node {
		if len(sorted.Shape) != 1 {
			b.Refuse("the sorted array has the shape %s, and needs one axis", graph.Describe(sorted.Shape))
		}
		return callOn(b, graph.Call{Key: "SearchSorted"}, values.Shape, func(ctx context.Context, dst *compute.Buffer[int64], in []graph.Operand) error {
			return kernels.LowerBound(ctx, dst, as[T](in[0].Bytes), as[T](in[1].Bytes), direction[T](true)...)
		}, b.keys(sorted), b.keys(values))
	})
}

// Unique returns the distinct elements in ascending order, with at most one NaN, and how often each occurs.
// It sorts x and waits, since the results' shape depends on it.
func Unique[T kernels.Element](ctx context.Context, x *Array[T]) (values *Array[T], counts *Array[int64], err error) {
	site := at("Unique")
	order := derive[T](site, x, func(b builder, x node) node { return sorted[T](b, b.flatten(x), 0) })
	isFirst := derive[bool](site, order, func(b builder, order node) node {
		n := order.Len()
		if n == 0 {
			return b.isNaN(order)
		}
		before, after := b.Slice(order, 0, 0, n-1), b.Slice(order, 0, 1, n)
		return b.padWith(b.apply(graph.And, b.notEqual(before, after), b.equal(before, before)), 0, 1, 0, b.Number(graph.Bool, 1))
	})
	defer func() { err = cmp.Or(err, order.Close(), isFirst.Close()) }()
	if err := evaluate(ctx, site, order, isFirst); err != nil {
		return nil, nil, err
	}
	starts, err := nonzero(ctx, site, isFirst)
	if err != nil {
		return nil, nil, err
	}
	values = derive[T](site, order, func(b builder, order node) node { return b.Take(order, b.use(starts), 0) })
	counts = derive[int64](site, starts, func(b builder, starts node) node {
		ends := b.padWith(starts, 0, 0, 1, constant(b, int64(order.Len())))
		return b.sub(b.Slice(ends, 0, 1, ends.Len()), starts)
	})
	if err := cmp.Or(values.err, counts.err, starts.Close()); err != nil {
		return nil, nil, err
	}
	return values, counts, nil
}

// Histogram counts x's elements in equal bins from lo to hi, both included, as [kernels.Histogram] does.
func Histogram[T kernels.Element](x *Array[T], bins int, lo, hi T) *Array[int64] {
	return derive[int64](at("Histogram"), x, func(b builder, x node) node {
		if width := floatOf(hi) - floatOf(lo); bins < 1 || x.Type.IsFloat() && !(width > 0 && width < math.Inf(1)) || x.Type.IsInteger() && lo > hi {
			b.Refuse("there are no %d bins from %v to %v, for the shape %s", bins, lo, hi, graph.Describe(x.Shape))
		}
		return callOn(b, graph.Call{Key: fmt.Sprint("Histogram", lo, hi)}, []int{bins}, func(ctx context.Context, dst *compute.Buffer[int64], in []graph.Operand) error {
			return kernels.Histogram(ctx, dst, as[T](in[0].Bytes), lo, hi, noWait)
		}, x)
	})
}

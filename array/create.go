package array

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/bridge"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/kernels"
)

// Upload makes an array of a copy of data, row by row. No shape means one axis, and one length may be -1 for what is left.
func Upload[T Element](ctx context.Context, c *compute.Context, data []T, shape ...int) (*Array[T], error) {
	if len(shape) == 0 {
		shape = []int{len(data)}
	}
	return upload[T](ctx, at("Upload"), c, cl.Bytes(data), shape)
}

func upload[T Element](ctx context.Context, site graph.Site, c *compute.Context, data []byte, shape []int) (*Array[T], error) {
	shape, err := fitShape(len(data)/cl.SizeOf[T](), shape)
	if err != nil {
		return nil, blame(site, err)
	}
	bytes, err := compute.Upload(ctx, c, data, compute.Pooled())
	if err != nil {
		return nil, blame(site, fmt.Errorf("for the shape %s: %w", graph.Describe(shape), err))
	}
	bridge.Watch(bytes)
	x := create[T](site, c, func(b builder) node { return b.Input(graph.TypeOf[T](), shape, &graph.Memory{Buffer: bytes}) })
	if x.err != nil {
		return nil, cmp.Or(x.err, bytes.Close())
	}
	return x, nil
}

// fitShape returns a shape for n elements, with a length of -1 worked out.
func fitShape(n int, given []int) ([]int, error) {
	shape, open := cloneShape(given), -1
	for axis, length := range shape {
		if length == -1 && open < 0 {
			shape[axis], open = 1, axis
		}
	}
	if open >= 0 && slices.Contains(shape, -1) {
		return nil, errs.Invalid("the shape %s has more than one -1", graph.Describe(given))
	}
	if err := graph.CheckShape(shape); err != nil {
		return nil, err
	}
	others := graph.Elements(shape)
	if open >= 0 && others > 0 {
		shape[open] = n / others
	}
	if graph.Elements(shape) != n || open >= 0 && others == 0 {
		return nil, errs.Invalid("%d elements do not make the shape %s", n, graph.Describe(given))
	}
	return shape, nil
}

// Wrap makes an array of a buffer's elements, with no copy. The shape is as for [Upload]. The buffer stays yours to close.
//
// The buffer is read whenever something that depends on the array is computed, in the order of the context's first queue.
// So leave it open and unchanged until all that you derive from it has been evaluated. After that only
// its views, such as slices, transposes and reshapes, still show a change. For a snapshot, evaluate a [Array.Copy].
func Wrap[T Element](buffer *compute.Buffer[T], shape ...int) *Array[T] {
	site := at("Wrap")
	if len(shape) == 0 {
		shape = []int{buffer.Len()}
	}
	bytes, err := compute.Cast[byte](buffer)
	if err == nil {
		shape, err = fitShape(buffer.Len(), shape)
	}
	if err == nil && buffer.Access() == compute.WriteOnly {
		err = errs.Invalid("the buffer is write-only")
	}
	if err != nil {
		return failed[T](site, err)
	}
	return create[T](site, buffer.Context(), func(b builder) node {
		return b.Input(graph.TypeOf[T](), shape, &graph.Memory{Buffer: bytes, Borrowed: true})
	})
}

// constant makes a user's value, which is an argument of any kernel that uses it.
func constant[T Element](b builder, value T) node {
	t := graph.TypeOf[T]()
	bits := algo.ValueOf(value)
	if !t.IsComplex() {
		return b.Const(t, algo.As[uint64](bits))
	}
	re, im := bits[:len(bits)/2], bits[len(bits)/2:]
	return b.Map(graph.Complex, t, b.Const(t.Part(), algo.As[uint64](re)), b.Const(t.Part(), algo.As[uint64](im)))
}

// float makes a user's value that has to be rounded to a real type.
func (b builder) float(t graph.Type, value float64) node {
	if t == graph.Float64 {
		return constant(b, value)
	}
	return b.convert(constant(b, float32(value)), t)
}

// Const returns a value as an array with no axes, in x's context, to combine with x. A new value compiles nothing.
// A [compute.Half] is its bits, so write compute.NewHalf(3) and not 3.
func (x *Array[T]) Const(value T) *Array[T] {
	return derive[T](at("Const"), x, func(b builder, _ node) node { return constant(b, value) })
}

// Full returns an array that has one value throughout. No shape means no axes. Like a range, it takes no memory unless it is evaluated.
func Full[T Element](c *compute.Context, value T, shape ...int) *Array[T] {
	return full(at("Full"), c, value, shape)
}

// Zeros is [Full] of zeros.
func Zeros[T Element](c *compute.Context, shape ...int) *Array[T] {
	var zero T
	return full(at("Zeros"), c, zero, shape)
}

func full[T Element](site graph.Site, c *compute.Context, value T, shape []int) *Array[T] {
	return create[T](site, c, func(b builder) node { return b.Broadcast(constant(b, value), cloneShape(shape)) })
}

// Eye returns the identity matrix of n rows.
func Eye[T Element](c *compute.Context, n int) *Array[T] {
	return create[T](at("Eye"), c, func(b builder) node {
		return b.convert(b.Map(graph.Equal, graph.Bool, b.Iota(n, 0, 2), b.Iota(n, 1, 2)), graph.TypeOf[T]())
	})
}

// Arange returns start, start+step, and so on, up to but without stop.
func Arange[T kernels.Element](c *compute.Context, start, stop, step T) *Array[T] {
	return create[T](at("Arange"), c, func(b builder) node {
		t, first, end, by := graph.TypeOf[T](), floatOf(start), floatOf(stop), floatOf(step)
		count := max(math.Ceil((end-first)/by), 0)
		if t.IsInteger() && step != 0 {
			count = float64(integerSteps(start, stop, step))
		}
		if by == 0 || math.IsInf(by, 0) || !(count < math.MaxInt>>1) {
			b.Refuse("there is no such range as from %v to %v by %v", start, stop, step)
		}
		if t.IsInteger() {
			return b.add(constant(b, start), b.mul(b.convert(b.Iota(int(count), 0, 1), t), constant(b, step)))
		}
		return b.convert(b.ramp(first, by, int(count)), t)
	})
}

// integerSteps counts in 64 bits without sign, which hold every distance.
func integerSteps[T kernels.Element](start, stop, step T) uint64 {
	distance, by := uint64(stop)-uint64(start), uint64(step)
	if step < 0 {
		distance, by = -distance, -by
	}
	if start == stop || start < stop != (step > 0) {
		return 0
	}
	return (distance-1)/by + 1
}

// Linspace returns n evenly spaced numbers from start to stop, both included.
func Linspace[T Float](c *compute.Context, start, stop T, n int) *Array[T] {
	return create[T](at("Linspace"), c, func(b builder) node {
		values := b.convert(b.ramp(floatOf(start), (floatOf(stop)-floatOf(start))/float64(max(n-1, 1)), n), graph.TypeOf[T]())
		isLast := b.Map(graph.Equal, graph.Bool, b.Iota(n, 0, 1), constant(b, int64(max(n-1, 1))))
		return b.where(isLast, constant(b, stop), values)
	})
}

// ramp returns first + i·step, in the widest type that the device has.
func (b builder) ramp(first, step float64, n int) node {
	t := b.widestFloat()
	return b.add(b.mul(b.convert(b.Iota(n, 0, 1), t), b.float(t, step)), b.float(t, first))
}

func (b builder) widestFloat() graph.Type {
	if b.engine.Device.NoFloat64 {
		return graph.Float32
	}
	return graph.Float64
}

func floatOf[T kernels.Element](x T) float64 {
	if reflect.TypeFor[T]() == reflect.TypeFor[compute.Half]() {
		return float64(compute.Half(x).Float32())
	}
	return float64(x)
}

// Uniform returns numbers in [0, 1), as [kernels.Uniform] gives them. The same g always gives the same numbers.
func Uniform[T kernels.FloatElement](c *compute.Context, g kernels.Philox, shape ...int) *Array[T] {
	return random(at("Uniform"), c, kernels.Uniform[T], g, shape)
}

// Normal returns numbers of mean 0 and variance 1, as [kernels.Normal] gives them.
func Normal[T kernels.FloatElement](c *compute.Context, g kernels.Philox, shape ...int) *Array[T] {
	return random(at("Normal"), c, kernels.Normal[T], g, shape)
}

// Random returns integers whose bits are all random, as [kernels.Random] gives them.
func Random[T kernels.IntegerElement](c *compute.Context, g kernels.Philox, shape ...int) *Array[T] {
	site := at("Random")
	if graph.TypeOf[T]() == graph.Half {
		return failed[T](site, errs.Invalid("compute.Half is no integer; Convert the result of Uniform"))
	}
	return random(site, c, kernels.Random[T], g, shape)
}

func random[T kernels.Element](site graph.Site, c *compute.Context,
	fill func(context.Context, *compute.Buffer[T], kernels.Philox, ...kernels.Option) error, g kernels.Philox, shape []int) *Array[T] {
	return create[T](site, c, func(b builder) node {
		return callOn(b, graph.Call{Key: fmt.Sprint(site.Name, g)}, cloneShape(shape), func(ctx context.Context, dst *compute.Buffer[T], _ []graph.Operand) error {
			return fill(ctx, dst, g, noWait)
		})
	})
}

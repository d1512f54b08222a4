package graph

import (
	"math"
	"slices"

	"github.com/clkit/clkit/internal/errs"
)

// A Builder adds the nodes of one call. Its methods do not return after a mistake; [Graph.Build] returns that.
type Builder struct {
	graph *Graph
	site  Site
	made  []*Node // which it holds until the call ends
}

// failure carries an error up to Build.
type failure struct{ err error }

// Build runs a call's steps under the graph's lock. The caller then holds the result. If that is
// heavy, it depends on too much that is pending, and the caller computes [Graph.Cut].
func (g *Graph) Build(site Site, steps func(*Builder) *Node) (result *Node, heavy bool, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	b := &g.builder
	b.graph, b.site = g, site
	defer func() {
		for _, n := range b.made {
			n.release(&err)
		}
		clear(b.made)
		b.made = b.made[:0]
		switch reason := recover().(type) {
		case nil:
		case failure:
			err = reason.err
		default:
			panic(reason)
		}
	}()
	result = steps(b)
	result.holders++
	result.public = true
	return result, result.isHeavy(), nil
}

// Check ends the call if err is not nil.
func (b *Builder) Check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// Refuse ends the call with an error that matches compute.ErrInvalid.
func (b *Builder) Refuse(format string, args ...any) { b.Check(errs.Invalid(format, args...)) }

// maxElements keeps every size in bytes, and every sum of a few, within an int.
const maxElements = math.MaxInt >> 8

// CheckShape refuses a shape that no array has.
func CheckShape(shape []int) error {
	if len(shape) > MaxRank {
		return errs.Invalid("the shape has %d axes, and the limit is %d", len(shape), MaxRank)
	}
	n := 1
	for _, length := range shape {
		if length < 0 {
			return errs.Invalid("the shape %s has a negative length", Describe(shape))
		}
		if length > maxElements/n {
			return errs.Invalid("the shape %s has too many elements", Describe(shape))
		}
		n *= max(length, 1)
	}
	return nil
}

// add makes a node. One with no elements needs no operands, so later steps never meet those of an empty one.
func (b *Builder) add(n *Node, operands ...*Node) *Node {
	b.Check(CheckShape(n.Shape))
	b.Check(b.graph.Supports(n.Type))
	if n.memory == nil && n.Len() == 0 {
		n, operands = &Node{Op: Const, Type: n.Type, Shape: n.Shape, Derived: true}, nil
	}
	b.graph.nodes++
	n.Site, n.number, n.holders, n.operands = b.site, b.graph.nodes, 1, append(n.room[:0], operands...)
	for _, operand := range operands {
		operand.holders++
	}
	if n.memory != nil {
		n.memory.holders++
	}
	n.weigh()
	b.made = append(b.made, n)
	return n
}

// Input makes a node of row-major elements. It closes their buffer when they are no longer needed.
func (b *Builder) Input(t Type, shape []int, m *Memory) *Node {
	return b.add(&Node{Op: Input, Type: t, Shape: shape, memory: m, layout: RowMajor(shape)})
}

// Detach returns x or, if that lies in borrowed memory, a pending node that gets memory of its own when it is stored.
func (b *Builder) Detach(x *Node) *Node {
	if x.memory == nil || !x.memory.Borrowed {
		return x
	}
	return b.add(&Node{Op: Reshape, Type: x.Type, Shape: x.Shape}, x)
}

// Const makes a user's real or boolean value, with no axes.
func (b *Builder) Const(t Type, bits uint64) *Node {
	return b.add(&Node{Op: Const, Type: t, Bits: bits})
}

// Number makes a real or boolean value that follows from the operation or its shapes.
func (b *Builder) Number(t Type, x float64) *Node {
	return b.add(&Node{Op: Const, Type: t, Bits: t.bitsOf(x), Derived: true})
}

// Iota makes the int64 numbers from 0 up to n, along one of so many axes.
func (b *Builder) Iota(n, axis, rank int) *Node {
	shape := slices.Repeat([]int{1}, rank)
	shape[axis] = n
	return b.add(&Node{Op: Iota, Type: Int64, Shape: shape, Axis: axis})
}

// Map makes an operation on each element, whose result has type t.
func (b *Builder) Map(op Op, t Type, operands ...*Node) *Node {
	shape := operands[0].Shape
	for _, operand := range operands[1:] {
		shape = b.CommonShape(shape, operand.Shape)
	}
	return b.add(&Node{Op: op, Type: t, Shape: shape}, operands...)
}

// CommonShape returns the shape to which NumPy broadcasts both.
func (b *Builder) CommonShape(x, y []int) []int {
	if !Broadcasts(x, y) {
		advice := ""
		if n := min(len(x), len(y)); Broadcasts(x[:n], y[:n]) {
			advice = ", since shapes are matched from the right; add the missing axes with ExpandDims"
		}
		b.Refuse("the shapes %s and %s do not broadcast%s", Describe(x), Describe(y), advice)
	}
	common, short := x, y
	if len(y) > len(x) {
		common, short = y, x
	}
	for i, length := range short {
		if axis := len(common) - len(short) + i; common[axis] == 1 && length != 1 {
			common = slices.Clone(common)
			common[axis] = length
		}
	}
	return common
}

// Broadcasts reports whether two shapes have a common one: from the last axis on, their lengths are equal or 1.
func Broadcasts(x, y []int) bool {
	for i := 1; i <= min(len(x), len(y)); i++ {
		if a, b := x[len(x)-i], y[len(y)-i]; a != b && a != 1 && b != 1 {
			return false
		}
	}
	return true
}

// Reduce combines the elements along some axes, which the result lacks. Only sums and products may be of none.
func (b *Builder) Reduce(op Op, x *Node, axes AxisSet) *Node {
	shape, count := reduced(x.Shape, axes)
	t := x.Type
	finds := op == ArgMin || op == ArgMax
	if finds {
		t = Int64
	}
	switch {
	case count == 0 && op == Sum || count == 1 && finds:
		return b.Broadcast(b.Whole(t, 0), shape)
	case count == 0 && op == Prod:
		return b.Broadcast(b.Whole(t, 1), shape)
	case count == 0:
		b.Refuse("the shape %s has no elements to choose from along those axes", Describe(x.Shape))
	case count == 1:
		return b.Reshape(x, shape)
	}
	return b.add(&Node{Op: op, Type: t, Shape: shape, Reduced: axes}, x)
}

// reduced returns what is left of a shape, and how many elements go into each result.
func reduced(whole []int, axes AxisSet) (shape []int, count int) {
	shape, count = make([]int, 0, len(whole)), 1
	for axis, length := range whole {
		if axes.Has(axis) {
			count *= length
		} else {
			shape = append(shape, length)
		}
	}
	return shape, count
}

// Whole is Number for any type.
func (b *Builder) Whole(t Type, x float64) *Node {
	if t.IsComplex() {
		return b.Map(Complex, t, b.Number(t.Part(), x), b.Number(t.Part(), 0))
	}
	return b.Number(t, x)
}

// Paste makes an array of the given shape that has patch from a corner on, and base elsewhere. All have one rank.
func (b *Builder) Paste(base, patch *Node, shape, corner []int) *Node {
	switch {
	case slices.Equal(patch.Shape, shape):
		return patch
	case patch.Len() == 0 && slices.Equal(base.Shape, shape):
		return base
	}
	return b.add(&Node{Op: Paste, Type: base.Type, Shape: shape, Corner: corner}, base, patch)
}

// Take reads x along an axis at int64 indices of the same rank. The other axes are broadcast.
func (b *Builder) Take(x, indices *Node, axis int) *Node {
	others := slices.Clone(x.Shape)
	others[axis] = indices.Shape[axis]
	shape := b.CommonShape(others, indices.Shape)
	if x.Shape[axis] == 0 && Elements(shape) > 0 {
		b.Refuse("the shape %s has no elements to take along axis %d", Describe(x.Shape), axis)
	}
	return b.add(&Node{Op: Take, Type: x.Type, Shape: shape, Axis: axis}, x, indices)
}

// Index checks int64 indices for an axis, and counts negative ones from its end.
func (b *Builder) Index(indices *Node, length int) *Node {
	if indices.findsAmong(length) { // a check would have the host wait
		return indices
	}
	return b.add(&Node{Op: Index, Type: Int64, Shape: indices.Shape, Length: length}, indices)
}

// findsAmong reports whether n is a pending search for positions among at most so many elements.
func (n *Node) findsAmong(length int) bool {
	for n.Op == Reshape && n.memory == nil {
		n = n.operands[0]
	}
	return (n.Op == ArgMin || n.Op == ArgMax) && n.memory == nil && n.Reduced.Elements(n.operands[0].Shape) <= length
}

// Copy makes a row-major copy.
func (b *Builder) Copy(x *Node) *Node {
	return b.add(&Node{Op: Copy, Type: x.Type, Shape: x.Shape}, x)
}

// Call makes the result of a call, from up to three operands.
func (b *Builder) Call(call *Call, t Type, shape []int, operands ...*Node) *Node {
	return b.add(&Node{Op: Library, Type: t, Shape: shape, Call: call}, operands...)
}

// Part makes one of several results of a call whose own type is Uint8. It starts at its first-th element of type t.
func (b *Builder) Part(results *Node, t Type, shape []int, first int) *Node {
	return b.add(&Node{Op: Part, Type: t, Shape: shape, Corner: []int{first}}, results)
}

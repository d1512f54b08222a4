package lower

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"

	"github.com/clkit/clkit/internal/translate/ir"
)

// indexable gives an array an address if it has none, since C indexes no other.
func (f *frame) indexable(x *ir.Expr) *ir.Expr {
	if root := x.Root(); x.Type.Kind == ir.Array && root.Op != ir.Load && root.Op != ir.Index {
		return f.temporary(x)
	}
	return x
}

// sequence lowers what is indexed or sliced, to an array or a slice.
func (f *frame) sequence(e ast.Expr) *ir.Expr {
	if text := f.constantOf(e); text != nil {
		return f.textTable(constant.StringVal(text))
	}
	switch x := f.expr(e); {
	case x.Type.Kind == ir.Pointer:
		return f.follow(x, e.Pos())
	case x.Type.IsSlice && x.Op != ir.Compose:
		return f.reusable(x)
	case x.Type.IsSlice:
		return f.pin(x)
	default:
		return f.indexable(x)
	}
}

func length(x *ir.Expr) *ir.Expr {
	if x.Type.IsSlice {
		return x.Part(ir.SliceLen)
	}
	return ir.Number(x.Type.Len)
}

func element(x, i *ir.Expr) *ir.Expr {
	if x.Type.IsSlice {
		x = x.Part(ir.SliceData)
	}
	return x.At(i)
}

// position lowers an index, or a bound of a slice.
func (f *frame) position(e ast.Expr) *ir.Expr {
	if e == nil {
		return nil
	} else if value := f.constantOf(e); value != nil {
		return constantIn(ir.IntType, value)
	} else if f.checked {
		return f.reusable(f.expr(e))
	}
	return f.expr(e)
}

// verb returns the format of a check's first or second value.
func verb(value *ir.Expr, first bool) string {
	return map[[2]bool]string{{true, true}: "%[1]d", {true, false}: "%[2]d", {false, true}: "%[3]d", {false, false}: "%[4]d"}[[2]bool{value.Type.Signed, first}]
}

func (f *frame) index(e *ast.IndexExpr) *ir.Expr {
	x, i := f.sequence(e.X), f.position(e.Index)
	f.check(e.Lbrack, ir.Below, "index out of range ["+verb(i, true)+"] with length %[2]d", i, length(x))
	return element(x, i)
}

// wholeSlice returns array[:].
func (f *frame) wholeSlice(array *ir.Expr) *ir.Expr {
	n := ir.Number(array.Type.Len)
	data := f.address(array.At(ir.Number(0)))
	return ir.Make(ir.SliceOf(data.Type), data, n, n)
}

func (f *frame) slice(e *ast.SliceExpr) *ir.Expr {
	f.typeOf(f.goType(e))
	x, limit := f.sequence(e.X), " with capacity %[2]d"
	if !x.Type.IsSlice {
		x, limit = f.wholeSlice(x), " with length %[2]d"
	}
	bound := func(e ast.Expr) *ir.Expr {
		if e == nil {
			return nil
		}
		return f.reusable(f.position(e))
	}
	low, high, most, capacity := bound(e.Low), bound(e.High), bound(e.Max), x.Part(ir.SliceCap)
	const outside = "slice bounds out of range "
	switch {
	case most != nil:
		f.check(e.Lbrack, ir.AtMost, outside+"[::"+verb(most, true)+"]"+limit, most, capacity)
		f.check(e.Lbrack, ir.AtMost, outside+"[:"+verb(high, true)+":%[2]d]", high, most)
	case high != nil:
		f.check(e.Lbrack, ir.AtMost, outside+"[:"+verb(high, true)+"]"+limit, high, capacity)
	default:
		high = x.Part(ir.SliceLen)
	}
	if low == nil {
		low = ir.Number(0)
	} else if most != nil {
		f.check(e.Lbrack, ir.AtMost, outside+"["+verb(low, true)+":%[2]d:]", low, high)
	} else {
		f.check(e.Lbrack, ir.AtMost, outside+"["+verb(low, true)+":%[2]d]", low, high)
	}
	from := func(end *ir.Expr) *ir.Expr { return ir.Apply(end.To(ir.IntType), token.SUB, low.To(ir.IntType)) }
	return ir.Make(x.Type, f.address(element(x, low)), from(high), from(cmp.Or(most, capacity)))
}

// sliceAsArray converts a slice to an array, or to a pointer to one.
func (f *frame) sliceAsArray(x *ir.Expr, to *ir.Type, pos token.Pos) *ir.Expr {
	n, data := to.Len, x.Part(ir.SliceData)
	if to.Kind == ir.Pointer {
		n = to.Elem.Len
	}
	f.check(pos, ir.AtMost, "cannot convert slice with length %[2]d to array or pointer to array with length %[1]d", ir.Number(n), length(x))
	pointer := &ir.Expr{Op: ir.Convert, Type: ir.PointerTo(ir.ArrayOf(data.Type.Elem, n), data.Type.Region), Args: []*ir.Expr{data}}
	if to.Kind == ir.Pointer {
		return pointer
	}
	return pointer.At(ir.Number(0))
}

// repeat writes a loop from 0 up to n.
func (f *frame) repeat(n *ir.Expr, body func(i *ir.Expr)) {
	i := f.variable(ir.Whole(n.Type, 0))
	f.add(&ir.Stmt{Action: ir.Loop, X: ir.Apply(i, token.LSS, n), Post: increment(i), Body: f.collect(func() { body(i) })})
}

func increment(i *ir.Expr) []*ir.Stmt {
	return []*ir.Stmt{{Action: ir.Assign, To: i, X: ir.Apply(i, token.ADD, ir.Whole(i.Type, 1))}}
}

func (f *frame) copy(to, from *ir.Expr) *ir.Expr {
	to, from = f.pin(to), f.pin(from)
	f.unify(to.Part(ir.SliceData).Type.Elem, element(from, ir.Number(0)))
	f.noteStore(to.Part(ir.SliceData))
	n := f.temporary(ir.Named("min", ir.IntType, length(to), length(from)))
	f.add(&ir.Stmt{Action: ir.Do, X: ir.Named("copy", ir.Empty, to.Part(ir.SliceData), from.Part(ir.SliceData), n)})
	return n
}

package lower

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"

	"github.com/clkit/clkit/internal/translate/ir"
)

func (f *frame) unary(e *ast.UnaryExpr) *ir.Expr {
	if e.Op == token.ARROW {
		f.refuse(e.Pos(), noChannels)
	}
	x := f.expr(e.X)
	negate := func(x *ir.Expr) *ir.Expr {
		return &ir.Expr{Op: ir.Unary, Type: x.Type, Token: e.Op, Args: []*ir.Expr{x}}
	}
	switch {
	case e.Op == token.AND:
		return f.address(x)
	case e.Op == token.ADD:
		return x
	case e.Op == token.NOT:
		return ir.Not(x)
	case x.Type.Kind == ir.Struct:
		x = f.pin(x)
		return ir.Make(x.Type, negate(x.Part(0)), negate(x.Part(1)))
	}
	return negate(x)
}

func (f *frame) binary(e *ast.BinaryExpr) *ir.Expr {
	switch info := f.pkg.Info; {
	case e.Op == token.LAND || e.Op == token.LOR:
		return f.logical(e)
	case info.Types[e.X].IsNil():
		return f.isNil(e.Y, e.Op)
	case info.Types[e.Y].IsNil():
		return f.isNil(e.X, e.Op)
	}
	x := f.expr(e.X)
	return f.operate(x, e.Op, f.rightOperand(e.Y, e.Op), e.OpPos)
}

func (f *frame) rightOperand(e ast.Expr, op token.Token) *ir.Expr {
	if count := f.constantOf(e); count != nil && (op == token.SHL || op == token.SHR) { // it may have no type
		return &ir.Expr{Op: ir.Const, Type: ir.Uint64Type, Value: constant.ToInt(count)}
	}
	return f.expr(e)
}

func (f *frame) logical(e *ast.BinaryExpr) *ir.Expr {
	x := f.value(e.X)
	if x.Op == ir.Const && constant.BoolVal(x.Value) == (e.Op == token.LOR) {
		return x
	}
	return f.shortCircuit(x, e.Op, func() *ir.Expr { return f.value(e.Y) })
}

// shortCircuit lowers && or ||.
func (f *frame) shortCircuit(x *ir.Expr, op token.Token, right func() *ir.Expr) *ir.Expr {
	var y *ir.Expr
	steps := f.collect(func() { y = right() })
	if len(steps) == 0 {
		return ir.Apply(x, op, y)
	}
	result := f.variable(x)
	undecided := result
	if op == token.LOR {
		undecided = ir.Not(result)
	}
	f.add(&ir.Stmt{Action: ir.If, X: undecided, Body: append(steps, &ir.Stmt{Action: ir.Assign, To: result, X: y})})
	return result
}

// value lowers an expression that is evaluated on its own.
func (f *frame) value(e ast.Expr) *ir.Expr {
	f.ordered(e)
	return f.expr(e)
}

func (f *frame) isNil(e ast.Expr, op token.Token) *ir.Expr {
	x := f.expr(e)
	var isNil *ir.Expr
	switch {
	case f.closures[x.Type] != nil:
		return ir.Truth(op == token.NEQ)
	case x.Type.IsSlice:
		x = f.reusable(x)
		data := x.Part(ir.SliceData)
		isNil = ir.Apply(ir.Apply(x.Part(ir.SliceCap), token.EQL, ir.Number(0)), token.LAND, ir.Apply(data, token.EQL, ir.ZeroOf(data.Type)))
	default:
		f.noteNilTest(x)
		isNil = ir.Named("is_nil", ir.BoolType, x)
	}
	if op == token.NEQ {
		return ir.Not(isNil)
	}
	return isNil
}

// operate applies a binary operator that evaluates both operands.
func (f *frame) operate(x *ir.Expr, op token.Token, y *ir.Expr, pos token.Pos) *ir.Expr {
	switch {
	case op == token.EQL:
		return f.equal(x, y)
	case op == token.NEQ && x.Type.Kind >= ir.Array:
		return ir.Not(f.equal(x, y))
	case x.Type.Kind == ir.Struct:
		return f.complexOperation(f.pin(x), op, f.pin(y))
	case x.Type.Kind != ir.Int || y.Op == ir.Const && constant.Sign(y.Value) > 0:
	case op == token.QUO || op == token.REM:
		y = f.reusable(y)
		f.check(pos, ir.NonZero, "integer divide by zero", y)
	case (op == token.SHL || op == token.SHR) && y.Type.Signed:
		y = f.reusable(y)
		f.check(pos, ir.NonNegative, "negative shift amount %[1]d", y)
	}
	return ir.Apply(x, op, y)
}

func (f *frame) complexOperation(x *ir.Expr, op token.Token, y *ir.Expr) *ir.Expr {
	a, b, c, d := x.Part(0), x.Part(1), y.Part(0), y.Part(1)
	times := func(x, y *ir.Expr) *ir.Expr { return ir.Apply(x, token.MUL, y) }
	switch op {
	case token.MUL:
		return ir.Make(x.Type, ir.Apply(times(a, c), token.SUB, times(b, d)), ir.Apply(times(a, d), token.ADD, times(b, c)))
	case token.QUO:
		return ir.Named("divide_complex", x.Type, x, y)
	}
	return ir.Make(x.Type, ir.Apply(a, op, c), ir.Apply(b, op, d))
}

func (f *frame) equal(x, y *ir.Expr) *ir.Expr {
	switch t := x.Type; {
	case t.Size == 0:
		return ir.Truth(true)
	case t.Kind == ir.Pointer:
		return ir.Named("same_pointer", ir.BoolType, x, y)
	case t.Kind == ir.Struct:
		x, y = f.pin(x), f.pin(y)
		all := ir.Truth(true)
		for i, field := range t.Fields {
			if field.Name == "_" {
				continue
			} else if same := f.equal(x.Part(i), y.Part(i)); all.Op == ir.Const {
				all = same
			} else {
				all = ir.Apply(all, token.LAND, same)
			}
		}
		return all
	case t.Kind == ir.Array:
		x, y = f.indexable(f.pin(x)), f.indexable(f.pin(y))
		all := f.variable(ir.Truth(true))
		f.repeat(ir.Number(t.Len), func(i *ir.Expr) { f.store(all, ir.Apply(all, token.LAND, f.equal(x.At(i), y.At(i)))) })
		return all
	}
	return ir.Apply(x, token.EQL, y)
}

// conversion lowers T(x).
func (f *frame) conversion(e *ast.CallExpr) *ir.Expr {
	goType := f.goType(e)
	if isSignature(goType) {
		return f.expr(e.Args[0])
	}
	to := f.typeOf(goType)
	if special := f.narrowSpecial(e, to); special != nil {
		return special
	}
	if builtin, operands := f.narrowCall(e); builtin != "" {
		result := ir.Named(builtin, to)
		for _, operand := range operands {
			result.Args = append(result.Args, f.expr(operand))
		}
		return result
	}
	if value := f.constantOf(e.Args[0]); value != nil && f.holdsExactly(to, value) { // only a type parameter leaves this to do
		return constantIn(to, value)
	}
	x := f.exprAs(e.Args[0], goType)
	switch {
	case to.Kind == ir.Float && x.Op == ir.Binary && x.Token == token.MUL && x.Type.Size == to.Size && x.Type.Kind == ir.Float:
		return ir.Named("rounded_product", to, x.Args...) // which is how Go forbids fusing it with an addition
	case to.Kind == ir.Int || to.Kind == ir.Float:
		return x.To(to)
	case isComplex(goType) && to.Size != x.Type.Size:
		x = f.pin(x)
		return ir.Make(to, x.Part(0).To(to.Fields[0].Type), x.Part(1).To(to.Fields[0].Type))
	case x.Type.IsSlice && !to.IsSlice:
		return f.sliceAsArray(f.pin(x), to, e.Pos())
	}
	return x
}

func (f *frame) holdsExactly(t *ir.Type, value constant.Value) bool {
	if t.Kind != ir.Int {
		return value.Kind() != constant.String && t.Kind != ir.Array && t.Kind != ir.Pointer
	}
	value = constant.ToInt(value)
	return value.Kind() == constant.Int && constant.Sign(value) >= 0 && constant.BitLen(value) < 8*t.Size
}

// narrowSpecial recognises float32(math.Inf(1)) and float32(math.NaN()), which need no float64.
func (f *frame) narrowSpecial(conversion *ast.CallExpr, to *ir.Type) *ir.Expr {
	call, ok := ast.Unparen(conversion.Args[0]).(*ast.CallExpr)
	if !ok || to.Kind != ir.Float || to.Size != 4 || f.staticCallee(call.Fun) == nil {
		return nil
	}
	var bits int64
	switch name := f.staticCallee(call.Fun).FullName(); {
	case name == "math.NaN":
		bits = 0x7fc00000
	case name != "math.Inf" || f.constantOf(call.Args[0]) == nil:
		return nil
	case constant.Sign(f.constantOf(call.Args[0])) >= 0:
		bits = 0x7f800000
	default:
		bits = 0xff800000
	}
	return ir.Named("bits", to, ir.Whole(ir.IntOf(4, false), bits))
}

// narrowCall recognises float32(math.Sqrt(float64(x))) of a float32, and its like, which need no float64 to give the same result.
func (f *frame) narrowCall(conversion *ast.CallExpr) (builtin string, operands []ast.Expr) {
	isNarrow := func(e ast.Expr) bool {
		t := f.pkg.Info.TypeOf(e)
		return t != nil && types.Identical(f.concrete(t, nil).Underlying(), types.Typ[types.Float32])
	}
	call, ok := ast.Unparen(conversion.Args[0]).(*ast.CallExpr)
	if !ok || !isNarrow(conversion) {
		return "", nil
	}
	function := f.staticCallee(call.Fun)
	if function == nil || function.Pkg().Path() != "math" || !exactFunctions[function.Name()] {
		return "", nil
	}
	for _, arg := range call.Args {
		widening, ok := ast.Unparen(arg).(*ast.CallExpr)
		if !ok || !f.pkg.Info.Types[widening.Fun].IsType() || !isNarrow(widening.Args[0]) {
			return "", nil
		}
		operands = append(operands, widening.Args[0])
	}
	return mathFunctions[function.Name()], operands
}

package lower

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strings"

	"github.com/clkit/clkit/internal/translate/ir"
)

// expr lowers a value. After a refusal it returns a stand-in, if the type has one.
func (f *frame) expr(e ast.Expr) (value *ir.Expr) {
	if made := f.early[e]; made != nil {
		return made
	}
	f.visited[e] = true
	if f.attempt(func() { f.at = e.Pos(); value = f.lowerExpr(e) }) {
		return value
	}
	f.survey(e)
	if t := f.pkg.Info.TypeOf(e); t != nil {
		if converted, problem := f.convert(f.concrete(t, nil), nil); problem == "" {
			return f.temporary(ir.ZeroOf(converted))
		}
	}
	panic(abort{})
}

// exprAs lowers a value that Go assigns to a concrete type. That gives a type to nil.
func (f *frame) exprAs(e ast.Expr, to types.Type) *ir.Expr {
	isNil := f.pkg.Info.Types[e].IsNil()
	if _, toInterface := to.Underlying().(*types.Interface); !isNil && !toInterface {
		return f.expr(e)
	}
	t, problem := f.convert(to, nil)
	if problem != "" {
		f.refuse(e.Pos(), "%s", problem)
	}
	return zero(t)
}

func (f *frame) lowerExpr(e ast.Expr) *ir.Expr {
	if value := f.constantOf(e); value != nil {
		return constantIn(f.typeOf(f.goType(e)), value)
	}
	if _, isCall := ast.Unparen(e).(*ast.CallExpr); !isCall && f.isFunction(e) {
		return f.function(e)
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return f.expr(e.X)
	case *ast.Ident:
		return f.ident(e)
	case *ast.SelectorExpr:
		if f.pkg.Info.Selections[e] == nil {
			return f.ident(e.Sel)
		}
		value, _ := f.selection(e)
		return value
	case *ast.StarExpr:
		return f.follow(f.expr(e.X), e.Pos())
	case *ast.UnaryExpr:
		return f.unary(e)
	case *ast.BinaryExpr:
		return f.binary(e)
	case *ast.IndexExpr:
		return f.index(e)
	case *ast.SliceExpr:
		return f.slice(e)
	case *ast.CompositeLit:
		return f.composite(e)
	case *ast.CallExpr:
		return f.call(e)
	}
	f.refuse(e.Pos(), noInterfaces) // only a type assertion is left
	return nil
}

func (f *frame) constantOf(e ast.Expr) constant.Value {
	// Package math asks this way whether the processor has an instruction, and the answer must not depend on who generates.
	if id, ok := e.(*ast.Ident); ok && f.pkg.Library && strings.HasPrefix(id.Name, "haveArch") {
		return constant.MakeBool(false)
	}
	return f.pkg.Info.Types[e].Value
}

// constantIn rounds an exact constant once, to its type.
func constantIn(t *ir.Type, value constant.Value) *ir.Expr {
	switch t.Kind {
	case ir.Struct:
		return ir.Make(t, constantIn(t.Fields[0].Type, constant.Real(value)), constantIn(t.Fields[1].Type, constant.Imag(value)))
	case ir.Int:
		value = constant.ToInt(value)
	case ir.Float:
		rounded, _ := constant.Float64Val(constant.ToFloat(value))
		if narrow, _ := constant.Float32Val(constant.ToFloat(value)); t.Size == 4 {
			rounded = float64(narrow)
		}
		value = constant.MakeFloat64(rounded)
	}
	return &ir.Expr{Op: ir.Const, Type: t, Value: value}
}

func (f *frame) ident(id *ast.Ident) *ir.Expr {
	v, ok := f.pkg.Info.Uses[id].(*types.Var)
	switch {
	case !ok:
		f.refuse(f.at, "%s cannot be used on a device", id.Name)
	case v.Kind() == types.PackageVar:
		return f.table(v)
	case f.vars[v] == nil:
		panic(abort{})
	}
	return f.vars[v]
}

// selection returns a field, or a method and what it is called on.
func (f *frame) selection(e *ast.SelectorExpr) (*ir.Expr, *method) {
	return f.member(f.expr(e.X), f.goType(e.X), e)
}

// A method has the type that declares it, with that type's arguments.
type method struct {
	*types.Func
	of types.Type
}

func (f *frame) member(value *ir.Expr, t types.Type, e *ast.SelectorExpr) (*ir.Expr, *method) {
	object, path, _ := types.LookupFieldOrMethod(t, true, f.pkg.Info.Selections[e].Obj().Pkg(), e.Sel.Name)
	function, isMethod := object.(*types.Func)
	if isMethod {
		path = path[:len(path)-1]
	} else if object == nil {
		f.refuse(e.Sel.Pos(), "%s cannot be used on a device", e.Sel.Name)
	}
	for _, field := range path {
		if pointer, ok := t.Underlying().(*types.Pointer); ok {
			value, t = f.follow(value, e.Sel.Pos()), pointer.Elem()
		}
		value, t = value.Part(field), t.Underlying().(*types.Struct).Field(field).Type()
	}
	if !isMethod {
		return value, nil
	}
	_, wantsPointer := types.Unalias(function.Signature().Recv().Type()).(*types.Pointer)
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		if t = pointer.Elem(); !wantsPointer {
			value = f.follow(value, e.Sel.Pos())
		}
	} else if wantsPointer {
		value = f.address(value)
	}
	return value, &method{function, types.Unalias(t)}
}

func (f *frame) composite(e *ast.CompositeLit) *ir.Expr {
	goType := f.goType(e)
	pointer, implied := goType.Underlying().(*types.Pointer) // as in []*T{{…}}
	if implied {
		goType = pointer.Elem()
	}
	t := f.typeOf(goType)
	var value *ir.Expr
	switch u := goType.Underlying().(type) {
	case *types.Struct:
		value = f.structLiteral(e, t, u)
	case *types.Array:
		value = f.arrayLiteral(e, t, u.Elem())
	case *types.Slice:
		value = f.wholeSlice(f.allocate(f.sliceElements(e, u)))
	}
	if implied {
		return f.address(f.allocate(value))
	}
	return value
}

func (f *frame) structLiteral(e *ast.CompositeLit, t *ir.Type, goType *types.Struct) *ir.Expr {
	parts := make([]*ir.Expr, len(t.Fields))
	for i, element := range e.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			for i, element = 0, pair.Value; t.Fields[i].Name != pair.Key.(*ast.Ident).Name; i++ {
			}
		}
		if value := f.unify(t.Fields[i].Type, f.exprAs(element, goType.Field(i).Type())); t.Fields[i].Name != "_" {
			parts[i] = value
		}
	}
	for i, part := range parts {
		if part == nil {
			zero(t.Fields[i].Type)
		}
	}
	return ir.Make(t, parts...)
}

// positions returns the index of each element of a literal, and the length that they need.
func (f *frame) positions(e *ast.CompositeLit) (indexes []int, length int) {
	next := 0
	for _, element := range e.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			key, _ := constant.Int64Val(constant.ToInt(f.constantOf(pair.Key)))
			next = int(key)
		}
		indexes, length = append(indexes, next), max(length, next+1)
		next++
	}
	return indexes, length
}

func (f *frame) sliceElements(e *ast.CompositeLit, t *types.Slice) *ir.Expr {
	_, length := f.positions(e)
	return f.arrayLiteral(e, f.typeOf(types.NewArray(t.Elem(), int64(length))), t.Elem())
}

func (f *frame) arrayLiteral(e *ast.CompositeLit, t *ir.Type, elem types.Type) *ir.Expr {
	if t.Size > maxVariableBytes {
		f.refuse(e.Pos(), "this has %d bytes, and a variable or a table may have %d; pass it to the kernel as a slice", t.Size, maxVariableBytes)
	}
	indexes, length := f.positions(e)
	parts := make([]*ir.Expr, length)
	for i, element := range e.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			element = pair.Value
		}
		parts[indexes[i]] = f.unify(t.Elem, f.exprAs(element, elem))
	}
	if len(e.Elts) < t.Len {
		zero(t.Elem)
	}
	return ir.Make(t, parts...)
}

// ordered makes the calls in a statement's expressions, from left to right, if any of them may change what
// another part reads. The rest is then evaluated after them, which Go allows and its compiler does.
func (f *frame) ordered(list ...ast.Expr) {
	hasEffects := false
	for _, e := range list {
		f.eachCall(e, func(e ast.Expr) bool {
			call, ok := e.(*ast.CallExpr)
			hasEffects = hasEffects || ok && f.hasEffects(call)
			return !hasEffects
		})
	}
	for _, e := range list {
		f.eachCall(e, func(e ast.Expr) bool {
			if hasEffects && f.early[e] == nil && !f.visited[e] {
				f.early[e] = f.pin(f.expr(e))
			}
			return false
		})
	}
}

// eachCall visits the calls and the logical operations, which are what Go evaluates in order.
func (f *frame) eachCall(root ast.Expr, visit func(ast.Expr) (inside bool)) {
	if root == nil {
		return
	}
	ast.Inspect(root, func(node ast.Node) bool {
		e, _ := node.(ast.Expr)
		if e != nil && f.constantOf(e) != nil {
			return false
		}
		switch e := e.(type) {
		case *ast.CallExpr:
			if !f.pkg.Info.Types[e.Fun].IsType() {
				return visit(e)
			}
			builtin, operands := f.narrowCall(e)
			for _, operand := range operands {
				f.eachCall(operand, visit)
			}
			return builtin == ""
		case *ast.BinaryExpr:
			return e.Op != token.LAND && e.Op != token.LOR || visit(e)
		case *ast.FuncLit:
			return false
		}
		return true
	})
}

func (f *frame) hasEffects(call *ast.CallExpr) bool {
	passes := func(e ast.Expr) bool {
		t := f.pkg.Info.TypeOf(e)
		return t != nil && mayChange(f.concrete(t, nil))
	}
	switch fun := ast.Unparen(call.Fun).(type) {
	case *ast.SelectorExpr:
		if s := f.pkg.Info.Selections[fun]; s != nil && isWork(s.Recv(), "Item") {
			return fun.Sel.Name == "Barrier"
		} else if s != nil {
			if m, ok := s.Obj().(*types.Func); !ok || mayChange(m.Signature().Recv().Type()) {
				return true
			}
		}
	case *ast.Ident:
		if f.pkg.Info.Types[fun].IsBuiltin() {
			return fun.Name == "copy"
		} else if _, isClosure := f.pkg.Info.Uses[fun].(*types.Var); isClosure {
			return true
		}
	case *ast.FuncLit:
		return true
	}
	for _, arg := range call.Args {
		if passes(arg) {
			return true
		}
	}
	return false
}

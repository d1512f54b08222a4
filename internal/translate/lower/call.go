package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/clkit/clkit/internal/translate/ir"
	"github.com/clkit/clkit/internal/translate/load"
	"github.com/clkit/clkit/internal/translate/pass"
)

// maxInstances is far past real code. Calls that branch at each of many levels reach it, and would stall a driver's compiler.
const maxInstances = 10_000

// A closure is the target of a function value. The value itself is a struct of what the function captures.
type closure struct {
	object   *types.Func  // of a declared function
	literal  *ast.FuncLit // or else
	pkg      *load.Package
	typeArgs map[*types.TypeParam]types.Type
	key      string // tells the type arguments apart
	captured []*types.Var
	changes  map[types.Object]change
	name     string
}

// staticCallee returns the declared function that e names, or nil.
func (f *frame) staticCallee(e ast.Expr) *types.Func {
	function, _ := f.pkg.Info.Uses[f.calleeName(e)].(*types.Func)
	return function
}

func (f *frame) calleeName(e ast.Expr) *ast.Ident {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e
	case *ast.SelectorExpr:
		if f.pkg.Info.Selections[e] == nil {
			return e.Sel
		}
	case *ast.IndexExpr:
		if f.pkg.Info.Types[e.Index].IsType() {
			return f.calleeName(e.X)
		}
	case *ast.IndexListExpr:
		return f.calleeName(e.X)
	}
	return nil
}

func (f *frame) declared(function *types.Func, params *types.TypeParamList, args *types.TypeList) *closure {
	c := &closure{object: function.Origin(), name: function.Name(), typeArgs: map[*types.TypeParam]types.Type{}}
	for i := range min(params.Len(), args.Len()) {
		arg := f.concrete(args.At(i), nil)
		c.typeArgs[params.At(i)], c.key = arg, c.key+" "+typeKey(arg)
	}
	return c
}

// typeKey is equal only for identical types, also where two functions declare types of one name.
func typeKey(t types.Type) string {
	key := types.TypeString(t, nil)
	if _, basic := t.(*types.Basic); !basic {
		key += fmt.Sprintf("@%p", t)
	}
	return key
}

func (f *frame) methodOf(m *method) *closure {
	named, ok := m.of.(*types.Named)
	if !ok || types.IsInterface(named) {
		f.refuse(f.at, noInterfaces)
	}
	c := f.declared(m.Func, m.Origin().Signature().RecvTypeParams(), named.TypeArgs())
	c.name = named.Obj().Name() + "." + c.name
	return c
}

// function lowers a value of a function's type.
func (f *frame) function(e ast.Expr) *ir.Expr {
	if function := f.staticCallee(e); function != nil {
		value := ir.Make(ir.StructOf(""))
		f.closures[value.Type] = f.declared(function, function.Origin().Signature().TypeParams(), f.pkg.Info.Instances[f.calleeName(e)].TypeArgs)
		return value
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.FuncLit:
		return f.capture(e)
	case *ast.Ident:
		if value := f.ident(e); f.closures[value.Type] != nil {
			return value
		}
	case *ast.SelectorExpr:
		if s := f.pkg.Info.Selections[e]; s != nil && s.Kind() != types.FieldVal {
			f.refuse(e.Pos(), "a device cannot take a method as a value; call the method in a function literal")
		}
	}
	f.refuse(e.Pos(), noFuncValues)
	return nil
}

// capturedBy lists the variables of the functions around a literal that it uses.
func capturedBy(pkg *load.Package, literal *ast.FuncLit) (list []*types.Var) {
	ast.Inspect(literal.Body, func(node ast.Node) bool {
		id, _ := node.(*ast.Ident)
		v, ok := pkg.Info.Uses[id].(*types.Var)
		if ok && !v.IsField() && v.Kind() != types.PackageVar && (v.Pos() < literal.Pos() || v.Pos() >= literal.End()) && !slices.Contains(list, v) {
			list = append(list, v)
		}
		return true
	})
	return list
}

// capture takes the variables that never change by value, and the others by pointer.
func (f *frame) capture(literal *ast.FuncLit) *ir.Expr {
	c := &closure{literal: literal, pkg: f.pkg, typeArgs: f.typeArgs, changes: f.changes, name: f.fn.Name + ".func"}
	var fields []ir.Field
	var values []*ir.Expr
	for _, v := range capturedBy(f.pkg, literal) {
		value := f.vars[v]
		if value == nil {
			continue
		} else if f.changes[v].assigned {
			value = f.address(value)
		}
		c.captured, fields, values = append(c.captured, v), append(fields, ir.Field{Name: v.Name(), Type: value.Type}), append(values, value)
	}
	value := ir.Make(ir.StructOf("captured", fields...), values...)
	f.closures[value.Type] = c
	return value
}

func (f *frame) call(e *ast.CallExpr) *ir.Expr {
	fun := ast.Unparen(e.Fun)
	switch info := f.pkg.Info.Types[fun]; {
	case info.IsType():
		return f.conversion(e)
	case info.IsBuiltin():
		return f.builtin(e)
	}
	selector, _ := fun.(*ast.SelectorExpr)
	selection, operands := f.pkg.Info.Selections[selector], e.Args
	var target *closure
	var args []*ir.Expr
	if selection != nil && selection.Kind() != types.FieldVal {
		receiver := selector.X
		if selection.Kind() == types.MethodExpr {
			receiver, operands = operands[0], operands[1:]
		}
		f.ordered(append([]ast.Expr{receiver}, operands...)...)
		value, m := f.member(f.expr(receiver), f.goType(receiver), selector)
		target, args = f.methodOf(m), []*ir.Expr{value}
	} else {
		value := f.expr(fun)
		if target = f.closures[value.Type]; target.literal != nil {
			args = []*ir.Expr{value}
		}
	}
	code, signature := f.codeOf(target)
	callee := f.enter(target.pkg, code, &ir.Func{Name: target.name}, e.Pos())
	callee.typeArgs = target.typeArgs
	f.checkSignature(e, callee, signature)
	args = append(args, f.arguments(e, operands, callee, signature)...)
	if result := f.intrinsic(target, args, e); result != nil {
		return result
	}
	return f.invoke(callee, target, signature, args)
}

// codeOf returns nil code for a function that has no body in Go.
func (f *frame) codeOf(c *closure) (ast.Node, *types.Signature) {
	if c.literal != nil {
		return c.literal, c.pkg.Info.TypeOf(c.literal).(*types.Signature)
	}
	pkg, decl := f.program.Decl(c.object)
	if pkg == nil {
		f.refuse(f.at, "%s cannot run on a device", c.name)
	}
	if c.pkg = pkg; decl.(*ast.FuncDecl).Body == nil {
		decl = nil
	}
	return decl, c.object.Signature()
}

// checkSignature refuses a library's function by its name, which tells more than the types of its arguments would.
func (f *frame) checkSignature(e *ast.CallExpr, callee *frame, signature *types.Signature) {
	if !callee.pkg.Library || callee.pkg.Types.Path() == load.WorkPath && callee.fn.Name != "Run" {
		return
	}
	for _, v := range slices.AppendSeq(slices.Collect(signature.Params().Variables()), signature.Results().Variables()) {
		if t := callee.concrete(v.Type(), nil); !isSignature(t) {
			if _, problem := f.convert(t, nil); problem != "" {
				f.refuse(e.Pos(), "%s cannot run on a device, which has no strings, interfaces or allocation; "+
					"call it on the host, or debug the kernel under work.Run", types.ExprString(e.Fun))
			}
		}
	}
}

// arguments has a nil in the place of each that is refused.
func (f *frame) arguments(e *ast.CallExpr, operands []ast.Expr, callee *frame, signature *types.Signature) (args []*ir.Expr) {
	params := signature.Params()
	packs := signature.Variadic() && e.Ellipsis == token.NoPos
	var last types.Type
	if packs {
		last = callee.concrete(params.At(params.Len()-1).Type().(*types.Slice).Elem(), nil)
	}
	f.attempt(func() { f.ordered(operands...) })
	if len(operands) == 1 && isTuple(f.pkg.Info.TypeOf(operands[0])) {
		args, operands = f.spread(operands[0]), nil
	}
	for i, operand := range operands {
		t, arg := last, (*ir.Expr)(nil)
		if !packs || i < params.Len()-1 {
			t = callee.concrete(params.At(i).Type(), nil)
		}
		f.attempt(func() { arg = f.exprAs(operand, t) })
		args = append(args, arg)
	}
	if !packs {
		return args
	}
	fixed, rest := slices.Clip(args[:params.Len()-1]), args[params.Len()-1:]
	if slices.Contains(rest, nil) {
		return append(fixed, nil)
	} else if len(rest) == 0 {
		return append(fixed, ir.ZeroOf(f.typeOf(types.NewSlice(last))))
	}
	array := ir.Make(f.typeOf(types.NewArray(last, int64(len(rest)))))
	for _, arg := range rest {
		array.Args = append(array.Args, f.unify(array.Type.Elem, arg))
	}
	return append(fixed, f.wholeSlice(f.allocate(array)))
}

func isTuple(t types.Type) bool {
	_, ok := t.(*types.Tuple)
	return ok
}

// spread returns the several results of a call.
func (f *frame) spread(e ast.Expr) (values []*ir.Expr) {
	if _, isCall := ast.Unparen(e).(*ast.CallExpr); !isCall { // it is v, ok := …
		f.expr(e)
		panic(abort{})
	}
	results := f.pin(f.value(e))
	for i := range results.Type.Fields {
		values = append(values, results.Part(i))
	}
	return values
}

func (f *frame) enter(pkg *load.Package, code ast.Node, fn *ir.Func, at token.Pos) *frame {
	callee := f.newFrame(pkg, code, fn)
	callee.caller, callee.calledAt, callee.scope, callee.once, callee.at = f, at, &scope{f.scope}, f.once, at
	return callee
}

func (u *Unit) newFrame(pkg *load.Package, code ast.Node, fn *ir.Func) *frame {
	return &frame{
		Unit: u, pkg: pkg, code: code, fn: fn, out: &fn.Body, scope: &scope{}, once: true,
		vars: map[types.Object]*ir.Expr{}, labels: map[types.Object]*labels{}, early: map[ast.Expr]*ir.Expr{}, visited: map[ast.Node]bool{},
	}
}

func (f *frame) invoke(callee *frame, target *closure, signature *types.Signature, args []*ir.Expr) *ir.Expr {
	shareable := target.literal == nil && !callee.pkg.Library && // a library's panics name the caller's line
		!slices.ContainsFunc(args, func(arg *ir.Expr) bool { return arg == nil || arg.Type.Refers || f.closures[arg.Type] != nil })
	key := fmt.Sprintf("%p %t %s", target.object, f.checked, target.key)
	fn := f.instances[key]
	if fn == nil || !shareable {
		f.checkCall(callee, target)
		fn = callee.fn
		callee.lowerFunc(target, signature, args)
		if shareable && !fn.Syncs && len(fn.Shared) == 0 && !fn.Result.Refers {
			f.instances[key] = fn
		}
	}
	if slices.Contains(args, nil) {
		panic(abort{})
	}
	f.fn.Syncs, f.fn.Groups, f.fn.Scratch = f.fn.Syncs || fn.Syncs, f.fn.Groups || fn.Groups, max(f.fn.Scratch, fn.Scratch)
	f.fn.Shared, f.fn.Sized = append(f.fn.Shared, fn.Shared...), f.fn.Sized || fn.Sized
	f.hold(fn.Result)
	result := &ir.Expr{Op: ir.Call, Type: fn.Result, Func: fn, Args: args}
	if fn.Result.Size == 0 {
		f.add(&ir.Stmt{Action: ir.Do, X: result})
		return ir.ZeroOf(fn.Result)
	} else if !fn.Pure {
		return f.temporary(result)
	}
	return result
}

func (f *frame) checkCall(callee *frame, target *closure) {
	if callee.code == nil {
		f.refuse(f.at, "%s has no body in Go, so it cannot run on a device", target.name)
	}
	if f.lowered++; f.lowered > maxInstances {
		first := f
		for first.caller != nil {
			first = first.caller
		}
		first.refuse(first.code.Pos(), "this makes more than %d calls with slices or pointers, each of which a device compiles apart; use loops", maxInstances)
	}
	cycle := []string{target.name}
	for caller := f; caller != nil; caller = caller.caller {
		cycle = append(cycle, caller.fn.Name)
		if caller.code == callee.code && !passedOn(caller, f) {
			slices.Reverse(cycle)
			f.refuse(f.at, "a device has no recursion (%s); use a loop, with an array as its stack", strings.Join(cycle, " calls "))
		}
	}
}

// passedOn reports whether outer has led to inner by way of a literal from further out, as in each(func() { each(…) }). That ends.
func passedOn(outer, inner *frame) bool {
	for ; inner != outer; inner = inner.caller {
		if literal, ok := inner.code.(*ast.FuncLit); ok {
			for around := outer.caller; around != nil; around = around.caller {
				if around.code.Pos() <= literal.Pos() && literal.End() <= around.code.End() {
					return true
				}
			}
		}
	}
	return false
}

func isPure(body []*ir.Stmt) bool {
	return !ir.Any(body, func(s *ir.Stmt) bool {
		calls := s.X != nil && (s.X.Op == ir.Call && !s.X.Func.Pure || strings.HasPrefix(s.X.Name, "atomic") || s.X.Name == "copy")
		return calls || s.Action == ir.Check || s.Action == ir.Barrier || s.Action == ir.Assign && s.To.Root().Op == ir.Index
	})
}

// lowerFunc fills in f.fn. Its parameters take the types of the arguments, and so their regions and targets.
func (f *frame) lowerFunc(target *closure, signature *types.Signature, args []*ir.Expr) {
	f.findChanges()
	params := slices.Collect(signature.Params().Variables())
	var body *ast.BlockStmt
	switch code := f.code.(type) {
	case *ast.FuncDecl:
		if body = code.Body; signature.Recv() != nil {
			params = slices.Insert(params, 0, signature.Recv())
		}
	case *ast.FuncLit:
		body = code.Body
		f.bindCaptured(target, args[0].Type)
		args = args[1:]
	}
	for i, param := range params {
		if args[i] != nil {
			f.fn.Params = append(f.fn.Params, f.newVar(param, args[i].Type))
		}
	}
	f.declareResults(signature.Results())
	f.stmts(body.List)
	if f.fn.Result == nil {
		panic(abort{})
	}
	if f.fn.Syncs && len(f.gotos) > 0 {
		f.note(f.gotos[0], "a function with a barrier cannot have a goto on a device; use a loop, or move the goto to a function of its own")
	}
	f.fn.Body = append(f.top, f.fn.Body...)
	pass.DropChecks(f.fn)
	pass.HoistChecks(f.fn)
	f.fn.Pure = isPure(f.fn.Body)
}

func (f *frame) bindCaptured(c *closure, t *ir.Type) {
	captured := &ir.Var{Name: "captured", Type: t, Space: ir.Private}
	f.fn.Params = append(f.fn.Params, captured)
	for i, v := range c.captured {
		if f.vars[v], f.changes[v] = captured.Expr().Part(i), c.changes[v]; c.changes[v].assigned {
			f.vars[v] = f.vars[v].At(ir.Number(0))
		}
	}
}

func (f *frame) declareResults(results *types.Tuple) {
	f.returns, _ = f.concrete(results, nil).(*types.Tuple)
	var fields []ir.Field
	for i := range results.Len() {
		result := results.At(i)
		f.attempt(func() {
			f.at = result.Pos()
			t := f.typeOf(f.returns.At(i).Type())
			if fields = append(fields, ir.Field{Name: result.Name(), Type: t}); result.Name() != "" {
				f.changes[result] = change{true, f.changes[result].addressed}
				v := f.newVar(result, t)
				f.add(&ir.Stmt{Action: ir.Declare, Var: v, X: zero(t)})
				f.results = append(f.results, v.Expr())
			}
		})
	}
	if len(fields) == 1 && results.Len() == 1 {
		f.fn.Result = fields[0].Type
	} else if len(fields) == results.Len() {
		f.fn.Result = ir.StructOf("results", fields...)
	}
}

package lower

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/clkit/clkit/internal/translate/ir"
)

func (f *frame) stmts(list []ast.Stmt) {
	scope := f.scope
	for _, s := range list {
		f.stmt(s)
	}
	f.scope = scope // a goto's label starts one
}

// block returns statements that run under a condition.
func (f *frame) block(list []ast.Stmt) []*ir.Stmt {
	return f.collect(func() { f.nested(func() { f.stmts(list) }) })
}

func (f *frame) stmt(s ast.Stmt) {
	if s == nil {
		return
	}
	f.visited[s] = true
	if !f.attempt(func() { f.at = s.Pos(); f.lowerStmt(s, nil) }) {
		f.standIn(s)
		f.survey(s)
	}
}

// standIn declares the variables of a refused statement, so that their uses are still looked at.
func (f *frame) standIn(s ast.Stmt) {
	ast.Inspect(s, func(node ast.Node) bool {
		id, _ := node.(*ast.Ident)
		if v, ok := f.pkg.Info.Defs[id].(*types.Var); ok && !v.IsField() && f.vars[v] == nil {
			if t, problem := f.convert(f.concrete(v.Type(), nil), nil); problem == "" {
				f.vars[v] = (&ir.Var{Type: t, Space: ir.Private, Changes: true}).Expr()
			}
		}
		return true
	})
}

// lowerStmt takes the labels of a statement that has a name.
func (f *frame) lowerStmt(s ast.Stmt, named *labels) {
	switch s := s.(type) {
	case *ast.EmptyStmt:
	case *ast.ExprStmt:
		if last := f.justMade(f.expr(s.X)); last != nil {
			last.Action, last.Var = ir.Do, nil
		}
	case *ast.DeclStmt:
		f.declaration(s.Decl.(*ast.GenDecl))
	case *ast.AssignStmt:
		if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
			f.assign(s.Lhs, s.Rhs)
		} else {
			f.update(s.Lhs[0], s.Tok-token.ADD_ASSIGN+token.ADD, s.Rhs[0], s.TokPos)
		}
	case *ast.IncDecStmt:
		f.update(s.X, map[token.Token]token.Token{token.INC: token.ADD, token.DEC: token.SUB}[s.Tok], nil, s.TokPos)
	case *ast.BlockStmt:
		f.nested(func() { f.stmts(s.List) })
	case *ast.IfStmt:
		f.nested(func() { f.ifStmt(s) })
	case *ast.ReturnStmt:
		f.returnStmt(s)
	case *ast.LabeledStmt:
		f.labeled(s)
	case *ast.BranchStmt:
		f.branch(s)
	case *ast.ForStmt:
		f.breakable(named, true, func(own *labels) { f.forStmt(s, own) })
	case *ast.RangeStmt:
		f.breakable(named, true, func(own *labels) { f.rangeStmt(s, own) })
	case *ast.SwitchStmt:
		f.breakable(named, false, func(own *labels) { f.switchStmt(s, own) })
	case *ast.GoStmt:
		f.refuse(s.Pos(), "a device has no goroutines; call the function, or give the grid more work-items")
	case *ast.DeferStmt:
		f.refuse(s.Pos(), "a device has no defer; make the call before each return")
	case *ast.TypeSwitchStmt:
		f.refuse(s.Pos(), noInterfaces)
	default:
		f.refuse(s.Pos(), noChannels)
	}
}

// justMade returns the latest statement, if value is the temporary that it declares.
func (f *frame) justMade(value *ir.Expr) *ir.Stmt {
	if n := len(*f.out); n > 0 && value.Op == ir.Load && value.Var.Name == "" && !value.Var.Changes && (*f.out)[n-1].Var == value.Var {
		return (*f.out)[n-1]
	}
	return nil
}

func (f *frame) declaration(d *ast.GenDecl) {
	if d.Tok != token.VAR {
		return
	}
	for _, spec := range d.Specs {
		spec := spec.(*ast.ValueSpec)
		var names []ast.Expr
		for _, name := range spec.Names {
			names = append(names, name)
			if object := f.pkg.Info.Defs[name]; len(spec.Values) == 0 {
				f.attempt(func() { f.at = name.Pos(); f.define(object, zero(f.typeOf(f.concrete(object.Type(), nil)))) })
			}
		}
		if len(spec.Values) > 0 {
			f.assign(names, spec.Values)
		}
	}
}

func (f *frame) define(object types.Object, value *ir.Expr) {
	if object.Name() == "_" {
		return
	}
	if t := f.concrete(object.Type(), nil); !isSignature(t) {
		f.typeOf(t)
	}
	v := f.newVar(object, value.Type)
	if last := f.justMade(value); last != nil {
		last.Var = v
		return
	}
	f.add(&ir.Stmt{Action: ir.Declare, Var: v, X: value})
}

// A target is one left side of an assignment. It has a new variable or a place, or neither if it is blank.
type target struct {
	object types.Object
	place  *ir.Expr
	t      types.Type
}

func (f *frame) target(e ast.Expr, fixed bool) target {
	id, _ := ast.Unparen(e).(*ast.Ident)
	if id != nil && id.Name == "_" {
		return target{}
	} else if object := f.pkg.Info.Defs[id]; object != nil {
		return target{object: object, t: f.concrete(object.Type(), nil)}
	}
	f.checkTarget(e)
	place := f.expr(e)
	if fixed {
		place = f.fix(place)
	}
	return target{place: place, t: f.goType(e)}
}

// fix returns a place that later assignments cannot move.
func (f *frame) fix(place *ir.Expr) *ir.Expr {
	switch place.Op {
	case ir.Select:
		return f.fix(place.Args[0]).Part(place.Field)
	case ir.Element:
		return f.fix(place.Args[0]).At(f.pin(place.Args[1]))
	case ir.Index:
		return f.pin(place.Args[0]).At(f.pin(place.Args[1]))
	}
	return place
}

func (f *frame) set(t target, value *ir.Expr) {
	if t.object != nil {
		f.define(t.object, value)
	} else if t.place != nil {
		f.store(t.place, value)
	}
}

func (f *frame) assign(left, right []ast.Expr) {
	for _, e := range left {
		f.checkTarget(e)
	}
	f.ordered(slices.Concat(left, right)...)
	several := len(left) > 1
	var targets []target
	for _, e := range left {
		targets = append(targets, f.target(e, several))
	}
	var values []*ir.Expr
	for i, e := range right {
		switch {
		case len(right) < len(left):
			values = f.spread(e)
		case targets[i].t == nil:
			values = append(values, f.expr(e))
		default:
			values = append(values, f.exprAs(e, targets[i].t))
		}
	}
	// Only an assignment to what exists can change the other values.
	if several && slices.ContainsFunc(targets, func(t target) bool { return t.place != nil }) {
		for i := range values {
			values[i] = f.pin(values[i])
		}
	}
	for i, t := range targets {
		f.set(t, values[i])
	}
}

// update lowers place op= right, where a nil right is 1.
func (f *frame) update(left ast.Expr, op token.Token, right ast.Expr, pos token.Pos) {
	f.checkTarget(left)
	f.ordered(left, right)
	place := f.expr(left)
	if place.Any(func(e *ir.Expr) bool { return e != place.Root() && e.Op == ir.Index || e.Op == ir.Call }) {
		place = f.fix(place)
	}
	if right == nil {
		f.store(place, f.operate(place, op, constantIn(place.Type, constant.MakeInt64(1)), pos))
	} else {
		f.store(place, f.operate(place, op, f.rightOperand(right, op), pos))
	}
}

func (f *frame) ifStmt(s *ast.IfStmt) {
	f.stmt(s.Init)
	condition := f.value(s.Cond)
	if condition.Op != ir.Const {
		f.add(&ir.Stmt{Action: ir.If, X: condition, Body: f.block(s.Body.List), Else: f.block([]ast.Stmt{s.Else})})
	} else if constant.BoolVal(condition.Value) { // the other branch may have what a device lacks, as in if debug {…}
		f.stmt(s.Body)
	} else {
		f.stmt(s.Else)
	}
}

func (f *frame) returnStmt(s *ast.ReturnStmt) {
	if f.fn.Result == nil {
		panic(abort{})
	}
	values := f.results
	if f.ordered(s.Results...); len(s.Results) == 1 && f.returns.Len() > 1 {
		values = f.spread(s.Results[0])
	} else if len(s.Results) > 0 {
		values = nil
		for i, e := range s.Results {
			values = append(values, f.exprAs(e, f.returns.At(i).Type()))
		}
	}
	result := ir.Make(f.fn.Result, values...)
	if len(values) == 1 {
		result = f.unify(f.fn.Result, values[0])
	} else {
		for i, value := range values {
			f.unify(f.fn.Result.Fields[i].Type, value)
		}
	}
	if result.Type.Size == 0 {
		result = nil
	}
	f.add(&ir.Stmt{Action: ir.Return, X: result})
}

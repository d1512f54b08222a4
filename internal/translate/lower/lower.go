// Package lower turns typed Go into package ir's form, and refuses what a device cannot do.
//
// A function is lowered anew for each set of type arguments and, if pointers go in or out, for each
// call. So within a kernel every pointer has one space, and every function value one target.
//
// A refusal abandons only the innermost expression or statement, so that one run finds all of them.
package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"github.com/clkit/clkit/internal/translate/ir"
	"github.com/clkit/clkit/internal/translate/load"
)

// A Unit lowers the functions that go into one program.
type Unit struct {
	Refusals, Warnings []Refusal
	// Needs has the first use of each extension.
	Needs []Need

	program      *load.Program
	tableChanges map[*types.Var][]load.TableChange
	tables       map[string]*ir.Expr
	tableBytes   int
	plain        map[types.Type]*ir.Type // those that hold no pointers
	closures     map[*ir.Type]*closure
	instances    map[string]*ir.Func // of functions that take no pointers
	refused      map[token.Pos]bool

	// These are for one marked function.
	checked             bool
	lowered, localBytes int
	memory
}

// A Refusal is a mistake, and the calls that lead to it from the innermost on.
type Refusal struct {
	load.Problem
	Calls []Call
}

// A Call is where one function calls another.
type Call struct {
	Pos            token.Pos
	Caller, Callee string
}

// A Need is a use of something that not every device has.
type Need struct {
	Pos             token.Pos
	What, Extension string
}

// NewUnit starts a program.
func NewUnit(p *load.Program, changes map[*types.Var][]load.TableChange) *Unit {
	return &Unit{
		program: p, tableChanges: changes, tables: map[string]*ir.Expr{}, plain: map[types.Type]*ir.Type{},
		closures: map[*ir.Type]*closure{}, instances: map[string]*ir.Func{}, refused: map[token.Pos]bool{},
	}
}

// A frame lowers one instance of a function.
type frame struct {
	*Unit
	pkg      *load.Package
	fn       *ir.Func
	code     ast.Node
	caller   *frame
	calledAt token.Pos
	typeArgs map[*types.TypeParam]types.Type

	vars    map[types.Object]*ir.Expr // a variable whose declaration was refused is absent
	changes map[types.Object]change
	results []*ir.Expr // the named ones
	returns *types.Tuple
	labels  map[types.Object]*labels
	jumps   labels // of the innermost loop or switch
	gotos   []token.Pos

	out   *[]*ir.Stmt
	top   []*ir.Stmt // declarations that go before the body
	scope *scope
	// once is set where each work-item passes at most once, and takes no branch to get there.
	once    bool
	early   map[ast.Expr]*ir.Expr // the calls of this statement that have been made
	visited map[ast.Node]bool
	at      token.Pos // of the innermost node
}

// abort unwinds to the nearest attempt, after a refusal or a use of something refused.
type abort struct{}

// note records a refusal and goes on. One in a library is put at the user's call.
func (f *frame) note(pos token.Pos, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	for ; f.pkg.Library && f.caller != nil; f = f.caller {
		if pos = f.calledAt; !f.caller.pkg.Library && f.pkg.Types.Path() != load.WorkPath {
			text = fmt.Sprintf("%s.%s cannot run on a device; call it on the host, and pass the result", f.pkg.Types.Name(), f.fn.Name)
			if f.pkg.Types.Name() == "rand" {
				text += ", or give each work-item a variable of math/rand/v2's type PCG"
			}
		}
	}
	if !f.refused[pos] {
		f.refused[pos] = true
		f.Refusals = append(f.Refusals, Refusal{load.Problem{Pos: pos, Text: text}, f.calls()})
	}
}

func (f *frame) calls() (list []Call) {
	for ; f.caller != nil; f = f.caller {
		list = append(list, Call{f.calledAt, f.caller.fn.Name, f.fn.Name})
	}
	return list
}

// refuse records a refusal and does not return.
func (f *frame) refuse(pos token.Pos, format string, args ...any) {
	f.note(pos, format, args...)
	panic(abort{})
}

// attempt reports whether do returns. It leaves the frame as it found it, apart from what was written.
func (f *frame) attempt(do func()) (returned bool) {
	out, scope, once, jumps, at := f.out, f.scope, f.once, f.jumps, f.at
	defer func() {
		if f.at = at; returned {
			return
		}
		if reason := recover(); reason != (abort{}) {
			panic(reason)
		}
		f.out, f.scope, f.once, f.jumps = out, scope, once, jumps
	}()
	do()
	return true
}

// survey lowers the parts of a refused node that were not reached, for their own refusals.
func (f *frame) survey(node ast.Node) {
	ast.Inspect(node, func(part ast.Node) bool {
		if part == node || part == nil {
			return true
		} else if f.visited[part] {
			return false
		}
		switch part := part.(type) {
		case *ast.CaseClause, *ast.CommClause, *ast.BlockStmt:
		case ast.Stmt:
			f.stmt(part)
			return false
		case *ast.FuncLit:
			return false
		case *ast.CallExpr, *ast.IndexExpr, *ast.CompositeLit:
			if e := part.(ast.Expr); !f.pkg.Info.Types[e].IsType() && !f.isFunction(e) {
				f.attempt(func() { f.expr(e) })
				return false
			}
		}
		return true
	})
}

// site returns the place to name in a panic: the user's own line.
func (f *frame) site(pos token.Pos, format string) ir.Site {
	for ; f.pkg.Library && f.caller != nil; f = f.caller {
		pos = f.calledAt
	}
	return ir.Site{Pos: pos, Format: format}
}

func (f *frame) need(what, extension string) {
	for _, known := range f.Needs {
		if known.Extension == extension {
			return
		}
	}
	f.Needs = append(f.Needs, Need{f.site(f.at, "").Pos, what, extension})
}

func (f *frame) add(s *ir.Stmt) {
	if s.Site.Pos == token.NoPos {
		s.Site = f.site(f.at, "")
	}
	*f.out = append(*f.out, s)
}

// collect returns the statements that do writes, which run under some condition.
func (f *frame) collect(do func()) (list []*ir.Stmt) {
	out, once := f.out, f.once
	f.out, f.once = &list, false
	do()
	f.out, f.once = out, once
	return list
}

// temporary declares a variable that has no name in Go.
func (f *frame) temporary(value *ir.Expr) *ir.Expr {
	v := &ir.Var{Type: value.Type, Space: ir.Private}
	f.add(&ir.Stmt{Action: ir.Declare, Var: v, X: value})
	return v.Expr()
}

// variable is temporary for one that will be assigned.
func (f *frame) variable(value *ir.Expr) *ir.Expr {
	v := f.temporary(value)
	v.Var.Changes = true
	return v
}

// pin returns a value that later statements cannot change.
func (f *frame) pin(value *ir.Expr) *ir.Expr {
	if isFixed(value) {
		return value
	}
	return f.temporary(value)
}

func isFixed(e *ir.Expr) bool {
	for e.Op == ir.Select {
		e = e.Args[0]
	}
	return e.Op == ir.Const || e.Op == ir.Zero || e.Op == ir.Load && !e.Var.Changes
}

// reusable returns a value that one statement may use twice: it is short, and reads no memory that another work-item could change.
func (f *frame) reusable(value *ir.Expr) *ir.Expr {
	parts := 0
	const most = 9
	if value.Any(func(e *ir.Expr) bool { parts++; return e.Op == ir.Index || e.Op == ir.Call || parts > most }) {
		return f.pin(value)
	}
	return value
}

// check has the work-item panic unless the values pass a test.
func (f *frame) check(pos token.Pos, test ir.Test, format string, values ...*ir.Expr) {
	if (f.checked || test == ir.Never) && f.pkg.Types.Path() != load.WorkPath {
		f.add(&ir.Stmt{Action: ir.Check, Test: test, Values: values, Site: f.site(pos, format)})
	}
}

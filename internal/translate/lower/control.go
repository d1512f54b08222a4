package lower

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/clkit/clkit/internal/translate/ir"
)

// labels are where goto, break and continue lead for one statement.
type labels struct{ start, end, next *ir.Label }

func (f *frame) labelsOf(object types.Object) *labels {
	if f.labels[object] == nil {
		name := object.Name()
		f.labels[object] = &labels{&ir.Label{Name: name}, &ir.Label{Name: "after_" + name}, &ir.Label{Name: "next_" + name}}
	}
	return f.labels[object]
}

func (f *frame) labeled(s *ast.LabeledStmt) {
	object := f.pkg.Info.Defs[s.Label]
	if object == nil {
		f.lowerStmt(s.Stmt, nil)
		return
	}
	ast.Inspect(f.code, func(node ast.Node) bool {
		jump, ok := node.(*ast.BranchStmt)
		if ok && jump.Tok == token.GOTO && f.pkg.Info.Uses[jump.Label] == object && !f.visited[s.Label] {
			// What follows may run again, with new variables each time.
			f.visited[s.Label], f.scope, f.once = true, &scope{f.scope}, false
			f.add(&ir.Stmt{Action: ir.Mark, Label: f.labelsOf(object).start})
		}
		return true
	})
	f.visited[s.Stmt], f.at = true, s.Stmt.Pos()
	if !f.attempt(func() { f.lowerStmt(s.Stmt, f.labelsOf(object)) }) {
		f.standIn(s.Stmt)
		f.survey(s.Stmt)
	}
}

func (f *frame) branch(s *ast.BranchStmt) {
	to := &f.jumps
	if s.Label != nil {
		to = f.labelsOf(f.pkg.Info.Uses[s.Label])
	}
	switch s.Tok {
	case token.GOTO:
		f.gotos, f.once = append(f.gotos, s.Pos()), false
		f.add(&ir.Stmt{Action: ir.Jump, Label: to.start})
	case token.BREAK:
		f.add(&ir.Stmt{Action: ir.Jump, Label: to.end})
	case token.CONTINUE:
		f.add(&ir.Stmt{Action: ir.Jump, Label: to.next})
	}
}

// breakable lowers a loop or a switch, in a scope of its own.
func (f *frame) breakable(own *labels, isLoop bool, lower func(*labels)) {
	own = cmp.Or(own, &labels{end: &ir.Label{Name: "end"}, next: &ir.Label{Name: "next"}})
	outer := f.jumps
	if f.jumps.end = own.end; isLoop {
		f.jumps.next = own.next
	}
	f.nested(func() { lower(own) })
	f.jumps = outer
}

func (f *frame) forStmt(s *ast.ForStmt, own *labels) {
	declared := len(*f.out)
	f.stmt(s.Init)
	loop := &ir.Stmt{Action: ir.Loop, Label: own.end, Next: own.next, Site: f.site(s.Pos(), "")}
	f.nested(func() {
		for _, init := range (*f.out)[declared:] { // each iteration has its own
			if init.Action == ir.Declare && init.Var.Name != "" {
				f.lifetimes[init.Var] = f.scope
			}
		}
		if s.Cond != nil {
			if loop.Body = f.collect(func() { loop.X = f.value(s.Cond) }); len(loop.Body) > 0 {
				leave := &ir.Stmt{Action: ir.If, X: ir.Not(loop.X), Body: []*ir.Stmt{{Action: ir.Jump, Label: own.end}}, Site: loop.Site}
				loop.X, loop.Body = nil, append(loop.Body, leave)
			}
		}
		loop.Body = append(loop.Body, f.block(s.Body.List)...)
		loop.Post = f.block([]ast.Stmt{s.Post})
	})
	f.add(loop)
}

func (f *frame) rangeStmt(s *ast.RangeStmt, own *labels) {
	goType := f.goType(s.X)
	if isSignature(goType) {
		f.refuse(s.X.Pos(), "a device cannot range over a function; range over the slice or the count itself")
	}
	id, _ := s.Value.(*ast.Ident)
	wantsValue := s.Value != nil && (id == nil || id.Name != "_")
	x := f.value(s.X)
	var n *ir.Expr
	switch {
	case x.Type.Kind == ir.Int:
		n = f.pin(x)
	case x.Type.Kind == ir.Pointer:
		if n = ir.Number(x.Type.Elem.Len); wantsValue {
			x = f.follow(f.pin(x), s.X.Pos())
		}
	case x.Type.IsSlice || wantsValue:
		x = f.indexable(f.pin(x)) // the loop goes over a copy
		fallthrough
	default:
		n = length(x)
	}
	i := f.variable(ir.Whole(n.Type, 0))
	loop := &ir.Stmt{Action: ir.Loop, X: ir.Apply(i, token.LSS, n), Post: increment(i), Label: own.end, Next: own.next}
	loop.Body = f.collect(func() {
		f.nested(func() {
			var key, value target
			if f.ordered(s.Key, s.Value); s.Key != nil {
				key = f.target(s.Key, wantsValue)
			}
			if wantsValue {
				value = f.target(s.Value, true)
			}
			if key.object != nil && !f.changes[key.object].assigned {
				i.Var.Name, f.vars[key.object] = key.object.Name(), i
			} else {
				f.set(key, i)
			}
			if wantsValue {
				f.set(value, element(x, i))
			}
			f.stmts(s.Body.List)
		})
	})
	f.add(loop)
}

func (f *frame) switchStmt(s *ast.SwitchStmt, own *labels) {
	f.stmt(s.Init)
	var tag *ir.Expr
	if s.Tag != nil {
		tag = f.pin(f.value(s.Tag))
	}
	var clauses []*ast.CaseClause
	for _, clause := range s.Body.List {
		clauses = append(clauses, clause.(*ast.CaseClause))
	}
	block := &ir.Stmt{Action: ir.Block, Label: own.end}
	if !slices.ContainsFunc(clauses, fallsThrough) {
		block.Body = f.choose(s, tag, clauses, 0, func(k int) []*ir.Stmt { return f.block(clauses[k].Body) })
		f.add(block)
		return
	}
	chosen := f.variable(ir.Number(-1))
	choose := func(k int) []*ir.Stmt { return []*ir.Stmt{{Action: ir.Assign, To: chosen, X: ir.Number(k)}} }
	block.Body = f.choose(s, tag, clauses, 0, choose)
	for k, clause := range clauses {
		body := f.block(clause.Body)
		if fallsThrough(clause) {
			body = append(body, choose(k+1)...)
		}
		block.Body = append(block.Body, &ir.Stmt{Action: ir.If, X: ir.Apply(chosen, token.EQL, ir.Number(k)), Body: body, Site: f.site(clause.Pos(), "")})
	}
	f.add(block)
}

func fallsThrough(clause *ast.CaseClause) bool {
	for _, last := range slices.Backward(clause.Body) {
		for labeled, ok := last.(*ast.LabeledStmt); ok; labeled, ok = last.(*ast.LabeledStmt) {
			last = labeled.Stmt
		}
		if _, empty := last.(*ast.EmptyStmt); !empty {
			jump, ok := last.(*ast.BranchStmt)
			return ok && jump.Tok == token.FALLTHROUGH
		}
	}
	return false
}

// choose returns the tests of the clauses from the k-th on.
func (f *frame) choose(s *ast.SwitchStmt, tag *ir.Expr, clauses []*ast.CaseClause, k int, body func(k int) []*ir.Stmt) []*ir.Stmt {
	if k == len(clauses) {
		if k = slices.IndexFunc(clauses, func(c *ast.CaseClause) bool { return c.List == nil }); k < 0 {
			return nil
		}
		return body(k)
	} else if clauses[k].List == nil {
		return f.choose(s, tag, clauses, k+1, body)
	}
	return f.collect(func() {
		var matches *ir.Expr
		for _, e := range clauses[k].List {
			test := func() *ir.Expr {
				if tag == nil {
					return f.value(e)
				}
				f.ordered(e)
				return f.equal(tag, f.exprAs(e, f.goType(s.Tag)))
			}
			if matches == nil {
				matches = test()
			} else {
				matches = f.shortCircuit(matches, token.LOR, test)
			}
		}
		f.add(&ir.Stmt{Action: ir.If, X: matches, Body: body(k), Else: f.choose(s, tag, clauses, k+1, body)})
	})
}

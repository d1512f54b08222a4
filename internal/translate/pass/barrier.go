package pass

import (
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/clkit/clkit/internal/translate/ir"
)

// GuardBarriers makes sure that all work-items of a group reach the same barriers, whatever happens.
//
// One that has panicked cannot return, or the others would wait for ever. It skips the code between the
// barriers, and goes on to the next, which tells the group; loops with barriers then end. To find its way it
// still computes what reads no memory, and so has the uniform variables, which are equal throughout the group. Where
// the way depends on anything else, the group agrees on it at a barrier of its own, and those who differ panic.
func GuardBarriers(kernel *ir.Func, checked bool) {
	if !kernel.Syncs || !checked && !kernel.Panics() {
		return
	}
	bodies := map[*ir.Func][]*ir.Stmt{}
	if agrees := guardFunc(kernel, map[*ir.Var]bool{}, bodies); agrees || kernel.Panics() {
		for fn, body := range bodies {
			fn.Body, fn.Guarded = body, true
		}
	}
}

const disagreement = "only some work-items of the group go on from here to a barrier; let none return or branch off before it"

// A guard rewrites one function.
type guard struct {
	varying map[*ir.Var]bool // the variables that are not uniform
	sizes   map[*ir.Var]bool // those that cannot be 0
	exit    map[*ir.Stmt]bool
	calls   map[*ir.Func][]bool
	result  *ir.Expr
	agrees  bool
}

func guardFunc(fn *ir.Func, varying map[*ir.Var]bool, bodies map[*ir.Func][]*ir.Stmt) (agrees bool) {
	g := &guard{varying: varying, sizes: map[*ir.Var]bool{}, exit: map[*ir.Stmt]bool{}, calls: map[*ir.Func][]bool{}}
	body := clone(fn.Body, map[*ir.Label]*ir.Label{})
	if fn.Result.Size > 0 {
		body = g.shareResult(body, fn.Result)
	}
	// A variable that turns out to vary makes others do so.
	for count := -1; count != g.countVarying(body); {
		count, g.agrees = g.countVarying(body), false
		bodies[fn] = g.list(body, map[*ir.Label]bool{nil: true})
	}
	if g.result != nil {
		bodies[fn] = append(bodies[fn], &ir.Stmt{Action: ir.Return, X: g.result})
	}
	for callee, uniform := range g.calls {
		params := map[*ir.Var]bool{}
		for i, param := range callee.Params {
			params[param] = !uniform[i]
		}
		g.agrees = guardFunc(callee, params, bodies) || g.agrees
	}
	return g.agrees
}

func (g *guard) countVarying(body []*ir.Stmt) (n int) {
	for s := range ir.All(body...) {
		if g.varying[s.Assigned()] {
			n++
		}
	}
	return n
}

// shareResult has every return go through one variable, so that one can be put off.
func (g *guard) shareResult(body []*ir.Stmt, t *ir.Type) []*ir.Stmt {
	v := &ir.Var{Name: "result", Type: t, Space: ir.Private, Changes: true}
	g.result, g.varying[v] = v.Expr(), true
	for _, s := range slices.Collect(ir.All(body...)) {
		if s.Action == ir.Return {
			steps := []*ir.Stmt{{Action: ir.Assign, To: g.result, X: s.X}, {Action: ir.Return, X: g.result, Site: s.Site}}
			*s = ir.Stmt{Action: ir.If, X: ir.Truth(true), Body: steps, Site: s.Site}
		}
	}
	return slices.Insert(body, 0, &ir.Stmt{Action: ir.Declare, Var: v, X: ir.ZeroOf(t)})
}

// isHarmless reports whether a work-item may evaluate e after it has skipped its checks.
func (g *guard) isHarmless(e *ir.Expr) bool {
	switch {
	case e == nil || e.Op == ir.Address && e.Args[0].Op == ir.Element && e.Args[0].Args[0].Op == ir.Load && e.Args[0].Args[1].Op == ir.Const:
		return true
	case e.Op == ir.Index || e.Op == ir.Element || e.Op == ir.Call || strings.HasPrefix(e.Name, "atomic"):
		return false
	case e.Type.Kind == ir.Int && (e.Token == token.QUO || e.Token == token.REM) && !g.isSize(e.Args[1]):
		return false
	}
	return !slices.ContainsFunc(e.Args, func(arg *ir.Expr) bool { return !g.isHarmless(arg) })
}

func (g *guard) isUniform(e *ir.Expr) bool {
	return g.isHarmless(e) && !e.Any(func(e *ir.Expr) bool {
		return e.Name == "get_global_id" || e.Name == "get_local_id" || e.Op == ir.Load && e.Var.Space == ir.Private && (g.varying[e.Var] || e.Var.Addressed)
	})
}

// isSize reports whether e is not 0 even if the work-item has skipped its checks.
func (g *guard) isSize(e *ir.Expr) bool { return g.sizes[e.Var] || facts{}.showsNonZero(e) }

// exits returns the jumps that leave s. The label of a return is nil.
func exits(s *ir.Stmt) (jumps []*ir.Stmt) {
	own := map[*ir.Label]bool{}
	for part := range ir.All(s) {
		if part.Action == ir.Loop || part.Action == ir.Block {
			own[part.Label], own[part.Next] = true, true
		} else if part.Action == ir.Return || part.Action == ir.Jump && !own[part.Label] {
			jumps = append(jumps, part)
		}
	}
	return jumps
}

func syncs(s *ir.Stmt) bool { return ir.Any([]*ir.Stmt{s}, (*ir.Stmt).Syncs) }

// list rewrites statements that the whole group runs. A jump to one of the free labels
// skips no barrier if it comes from the list's end, so work-items may differ over it.
func (g *guard) list(list []*ir.Stmt, free map[*ir.Label]bool) []*ir.Stmt {
	freeAfter, isShared := make([]map[*ir.Label]bool, len(list)), make([]bool, len(list))
	for i, s := range slices.Backward(list) {
		freeAfter[i] = free
		if isShared[i] = syncs(s) || slices.ContainsFunc(exits(s), func(jump *ir.Stmt) bool { return !free[jump.Label] }); isShared[i] {
			free = nil
		}
	}
	w := &listWriter{guard: g}
	maySkip := false
	for i, s := range list {
		switch v := s.Assigned(); {
		case isShared[i]:
			w.shared(s, freeAfter[i])
		case v != nil && g.isHarmless(s.X) && g.isHarmless(s.To):
			g.varying[v] = g.varying[v] || maySkip || !g.isUniform(s.X)
			g.sizes[v] = v.Type.Kind == ir.Int && !v.Changes && !maySkip && g.isSize(s.X)
			w.add(s)
		default:
			w.own(s)
		}
		maySkip = maySkip || slices.ContainsFunc(exits(s), func(jump *ir.Stmt) bool { return freeAfter[i][jump.Label] })
	}
	return w.finish()
}

// A listWriter gathers the statements that only live work-items run into guards.
type listWriter struct {
	*guard
	out []*ir.Stmt
}

func (w *listWriter) add(s ...*ir.Stmt) { w.out = append(w.out, s...) }

// own adds a statement that a work-item runs unless it has panicked.
func (w *listWriter) own(s *ir.Stmt) {
	for part := range ir.All(s) {
		if v := part.Assigned(); v != nil {
			w.varying[v], w.sizes[v] = true, false
		}
	}
	if last := len(w.out) - 1; last < 0 || w.out[last].Action != ir.Guard {
		w.add(&ir.Stmt{Action: ir.Guard})
	}
	last := w.out[len(w.out)-1]
	last.Body = append(last.Body, s)
}

// keep returns a variable with the value of e, or with zero in a work-item that has panicked.
func (w *listWriter) keep(e *ir.Expr) *ir.Expr {
	v := &ir.Var{Type: e.Type, Space: ir.Private, Changes: true}
	w.own(&ir.Stmt{Action: ir.Declare, Var: v, X: e})
	return v.Expr()
}

// agree gives a variable the value that it has in the group's first work-item, or 0 once the group has stopped.
func (w *listWriter) agree(v *ir.Expr, at ir.Site) *ir.Expr {
	w.agrees = true
	w.add(&ir.Stmt{Action: ir.Assign, To: v, X: ir.Named("agree", v.Type, v), Site: ir.Site{Pos: at.Pos, Format: disagreement}})
	return v
}

// shared adds a statement that has a barrier, or decides which barrier comes next.
func (w *listWriter) shared(s *ir.Stmt, free map[*ir.Label]bool) {
	c := *s
	switch {
	case s.Action == ir.Barrier || s.Action == ir.Jump || s.Action == ir.Return:
	case s.Syncs():
		call, uniform := *s.X, make([]bool, len(s.X.Args))
		call.Args = slices.Clone(call.Args)
		for i, arg := range call.Args {
			if uniform[i] = w.isUniform(arg); !uniform[i] {
				call.Args[i] = w.keep(arg)
			}
		}
		c.X, w.calls[call.Func], w.varying[s.Assigned()] = &call, uniform, s.Assigned() != nil
	case w.exit[s]: // a group that has stopped takes it
		c.X = ir.Not(w.agree(w.keep(ir.Not(s.X)), s.Site))
	case s.Action == ir.If && (syncs(s) || w.isUniform(s.X)):
		if !w.isUniform(s.X) {
			c.X = w.agree(w.keep(s.X), s.Site)
		}
		c.Body, c.Else = w.list(s.Body, free), w.list(s.Else, free)
	case s.Action == ir.Block && syncs(s):
		inside := map[*ir.Label]bool{s.Label: true}
		maps.Copy(inside, free)
		c.Body = w.list(s.Body, inside)
	case syncs(s):
		w.loop(&c)
	default:
		w.putOffExits(s)
		return
	}
	w.add(&c)
}

// loop adds no second way out where it can help it, since PoCL compiles all that follows a loop of barriers once for each.
func (w *listWriter) loop(s *ir.Stmt) {
	if s.X != nil && !w.isUniform(s.X) {
		leave := &ir.Stmt{Action: ir.If, X: ir.Not(s.X), Body: []*ir.Stmt{{Action: ir.Jump, Label: s.Label}}, Site: s.Site}
		s.X, s.Body = nil, append([]*ir.Stmt{leave}, s.Body...)
	}
	running := ir.Named("running", ir.BoolType)
	if first := slices.IndexFunc(s.Body, func(s *ir.Stmt) bool { return len(exits(s)) > 0 }); s.X == nil && first >= 0 && w.isAgreedExit(s.Body[first], s) {
		w.exit[s.Body[first]] = true
	} else {
		if !slices.ContainsFunc(s.Body, (*ir.Stmt).Syncs) { // or it might go round for ever, and never hear of a panic
			s.Body = append([]*ir.Stmt{{Action: ir.Barrier}}, s.Body...)
		}
		if s.X != nil {
			running = ir.Apply(s.X, token.LAND, running)
		}
		s.X = running
	}
	s.Body, s.Post = w.list(s.Body, map[*ir.Label]bool{s.Next: true}), w.list(s.Post, nil)
}

// isAgreedExit reports whether s is if c { break } for the loop, and needs agreeing on.
func (g *guard) isAgreedExit(s, loop *ir.Stmt) bool {
	return s.Action == ir.If && len(s.Body) == 1 && len(s.Else) == 0 && s.Body[0].Action == ir.Jump && s.Body[0].Label == loop.Label && !g.isUniform(s.X)
}

// putOffExits has a statement only note where it would jump, and jumps there once the group agrees.
func (w *listWriter) putOffExits(s *ir.Stmt) {
	way := w.keep(ir.Whole(ir.IntOf(4, true), 0))
	block := &ir.Stmt{Action: ir.Block, Label: &ir.Label{Name: "decided"}, Body: clone([]*ir.Stmt{s}, map[*ir.Label]*ir.Label{})}
	var jumps []ir.Stmt
	for _, jump := range exits(block.Body[0]) {
		k := slices.IndexFunc(jumps, func(other ir.Stmt) bool { return other.Label == jump.Label })
		if k < 0 {
			k, jumps = len(jumps), append(jumps, *jump)
		}
		note := &ir.Stmt{Action: ir.Assign, To: way, X: ir.Whole(way.Type, int64(k+1))}
		*jump = ir.Stmt{Action: ir.If, X: ir.Truth(true), Body: []*ir.Stmt{note, {Action: ir.Jump, Label: block.Label}}}
	}
	w.own(block)
	w.agree(way, s.Site)
	for k := range jumps {
		w.add(&ir.Stmt{Action: ir.If, X: ir.Apply(way, token.EQL, ir.Whole(way.Type, int64(k+1))), Body: []*ir.Stmt{&jumps[k]}})
	}
}

// finish moves out of each guard the declarations that later statements need.
func (w *listWriter) finish() (list []*ir.Stmt) {
	for i, s := range w.out {
		for k, part := range s.Body {
			isIt := func(e *ir.Expr) bool { return e.Var == part.Var }
			if s.Action == ir.Guard && part.Action == ir.Declare && ir.Any(w.out[i+1:], func(later *ir.Stmt) bool { return later.Uses(isIt) }) {
				list = append(list, &ir.Stmt{Action: ir.Declare, Var: part.Var, X: ir.ZeroOf(part.Var.Type)})
				s.Body[k] = &ir.Stmt{Action: ir.Assign, To: part.Var.Expr(), X: part.X}
			}
		}
		list = append(list, s)
	}
	return list
}

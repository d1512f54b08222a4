// Package pass rewrites lowered functions: it makes their checks cheap, and their barriers safe from panics.
package pass

import (
	"go/token"
	"slices"

	"github.com/clkit/clkit/internal/translate/ir"
)

// DropChecks removes the checks that cannot fail. A kernel with none left needs no record of panics,
// and only a function with none left can be an operator.
func DropChecks(fn *ir.Func) { fn.Body, _ = drop(fn.Body, nil) }

func drop(list []*ir.Stmt, known facts) ([]*ir.Stmt, facts) {
	var kept []*ir.Stmt
	for _, s := range list {
		switch s.Action {
		case ir.Check:
			var needed bool
			if known, needed = afterCheck(s, known); !needed {
				continue
			}
		case ir.Declare, ir.Assign:
			place, v := s.To, s.Assigned()
			if place == nil {
				place = v.Expr()
			}
			if v != nil {
				after := known.without(func(other *ir.Var) bool { return other == v })
				if place.Op == ir.Load {
					after = after.assigned(place, s.X, known)
				}
				known = after
			}
		case ir.If:
			known = dropInIf(s, known)
		case ir.Loop:
			known = dropInLoop(s, known)
		case ir.Block:
			s.Body, _ = drop(s.Body, known)
			known = known.without(assignedIn(s))
		case ir.Mark:
			known = nil
		}
		kept = append(kept, s)
	}
	return kept, known
}

func afterCheck(s *ir.Stmt, known facts) (_ facts, needed bool) {
	zero := ir.Number(0)
	switch s.Test {
	case ir.Below, ir.AtMost:
		a, op, b := s.Values[0], map[ir.Test]token.Token{ir.Below: token.LSS, ir.AtMost: token.LEQ}[s.Test], s.Values[1]
		if known.shows(zero, token.LEQ, a) && known.shows(a, op, b) {
			return known, false
		}
		return known.with(zero, token.LEQ, a).with(a, op, b), true
	case ir.NonZero:
		return known.with(s.Values[0], token.NEQ, zero), !known.showsNonZero(s.Values[0])
	case ir.NonNegative:
		return known.with(zero, token.LEQ, s.Values[0]), !known.shows(zero, token.LEQ, s.Values[0])
	}
	return known, true
}

func dropInIf(s *ir.Stmt, known facts) facts {
	var afterBody, afterElse facts
	s.Body, afterBody = drop(s.Body, known.given(s.X, true))
	s.Else, afterElse = drop(s.Else, known.given(s.X, false))
	switch {
	case leaves(s.Body):
		return afterElse.without(declaredIn(s))
	case leaves(s.Else):
		return afterBody.without(declaredIn(s))
	}
	return known.without(assignedIn(s))
}

func leaves(list []*ir.Stmt) bool {
	if len(list) == 0 {
		return false
	}
	last := list[len(list)-1]
	return last.Action == ir.Jump || last.Action == ir.Return || last.Action == ir.Check && last.Test == ir.Never
}

func dropInLoop(s *ir.Stmt, before facts) facts {
	known := before.without(assignedIn(s))
	inside := known
	if c, ok := counterOf(s); ok && c.step.Op == ir.Const {
		step, _ := c.step.Int()
		s.Counts = step == 1 && !c.inclusive
		// If it cannot wrap, it never falls below its start.
		limit := known.bounds(c.limit)
		if s.Counts && (c.Type.Signed || limit.lo >= 0) || step > 0 && (c.Type.Signed || limit.lo >= 0) && limit.hi <= rangeOf(c.Type).hi-step {
			inside = inside.with(ir.Whole(ir.IntType, before.bounds(c.Expr()).lo), token.LEQ, c.Expr())
		}
	}
	if s.X != nil {
		inside = inside.given(s.X, true)
	}
	s.Body, _ = drop(s.Body, inside)
	s.Post, _ = drop(s.Post, known)
	return known
}

func assignedIn(list ...*ir.Stmt) func(*ir.Var) bool {
	assigned := map[*ir.Var]bool{}
	for s := range ir.All(list...) {
		assigned[s.Assigned()] = true
	}
	return func(v *ir.Var) bool { return assigned[v] }
}

func declaredIn(s *ir.Stmt) func(*ir.Var) bool {
	return func(v *ir.Var) bool {
		return ir.Any([]*ir.Stmt{s}, func(s *ir.Stmt) bool { return s.Var == v })
	}
}

// A counter is the variable of a loop such as for ; i < limit; i += step, which nothing else changes.
type counter struct {
	*ir.Var
	limit, step *ir.Expr
	inclusive   bool
}

func counterOf(loop *ir.Stmt) (c counter, ok bool) {
	test := loop.X
	if test == nil || test.Token != token.LSS && test.Token != token.LEQ || test.Args[0].Op != ir.Load || len(loop.Post) != 1 {
		return c, false
	}
	i, post := test.Args[0], loop.Post[0]
	if i.Type.Kind != ir.Int || i.Var.Addressed || !i.Equal(post.To) || post.X.Token != token.ADD || !i.Equal(post.X.Args[0]) {
		return c, false
	}
	c = counter{i.Var, test.Args[1], post.X.Args[1], test.Token == token.LEQ}
	return c, !slices.ContainsFunc(loop.Body, func(s *ir.Stmt) bool { return assignedIn(s)(i.Var) })
}

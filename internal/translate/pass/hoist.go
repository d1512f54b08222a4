package pass

import (
	"cmp"
	"go/token"
	"slices"

	"github.com/clkit/clkit/internal/translate/ir"
)

// HoistChecks tests the indexes of each innermost loop once, before it, where they grow evenly with its counter.
// If they are in range, a copy of the loop runs that lacks their checks, which compilers can then
// unroll and turn into vectors. Otherwise the original runs, and panics where Go would.
func HoistChecks(fn *ir.Func) {
	for _, s := range slices.Collect(ir.All(fn.Body...)) {
		if s.Action != ir.Loop || ir.Any(s.Body, func(s *ir.Stmt) bool { return s.Action == ir.Loop || s.Action == ir.Mark || s.Syncs() }) {
			continue
		}
		if c, ok := counterOf(s); ok && c.Type.Size >= 4 {
			h := hoister{counter: c, changes: assignedIn(s), values: map[*ir.Var]*ir.Expr{}}
			h.split(s)
		}
	}
}

type hoister struct {
	counter
	changes func(*ir.Var) bool
	values  map[*ir.Var]*ir.Expr // of the variables that the body declares, and never assigns
}

func (h *hoister) split(loop *ir.Stmt) {
	if !h.isInvariant(h.limit) || !h.isInvariant(h.step) {
		return
	}
	var safe *ir.Expr
	require := func(condition *ir.Expr) {
		if safe == nil {
			safe = condition
		} else if !safe.Any(condition.Equal) {
			safe = ir.Apply(safe, token.LAND, condition)
		}
	}
	var rest []*ir.Stmt
	for _, s := range loop.Body {
		if s.Action == ir.Declare && !s.Var.Changes {
			h.values[s.Var] = h.expand(s.X)
		}
		if covered := h.covers(s); covered != nil {
			require(covered)
		} else {
			rest = append(rest, s)
		}
	}
	if safe == nil {
		return
	}
	if !loop.Counts { // the counter must not wrap
		require(ir.Apply(h.step, token.GTR, ir.Whole(h.Type, 0)))
		require(ir.Apply(h.limit, token.LEQ, ir.Apply(ir.Whole(h.Type, rangeOf(h.Type).hi), token.SUB, h.step)))
	}
	slow, fast := *loop, *loop
	fast.Body, slow.Rare = rest, true
	*loop = ir.Stmt{Action: ir.If, X: safe, Body: clone([]*ir.Stmt{&fast}, map[*ir.Label]*ir.Label{}), Else: []*ir.Stmt{&slow}, Site: loop.Site}
}

// maxParts keeps a chain of variables, each of which uses the last twice, from growing without end.
const maxParts = 64

// expand puts in the values of the body's variables. It returns nil if that is too long.
func (h *hoister) expand(e *ir.Expr) *ir.Expr {
	e, parts := e.Replace(func(e *ir.Expr) *ir.Expr { return h.values[e.Var] }), 0
	if e.Any(func(*ir.Expr) bool { parts++; return parts > maxParts }) {
		return nil
	}
	return e
}

// isInvariant reports whether e can be evaluated before the loop, with no harm and the same result.
func (h *hoister) isInvariant(e *ir.Expr) bool {
	return e != nil && isSteady(e) && !e.Any(func(e *ir.Expr) bool {
		divides := (e.Token == token.QUO || e.Token == token.REM) && e.Args[1].Op != ir.Const
		return divides || e.Op == ir.Element || e.Op == ir.Load && h.changes(e.Var)
	})
}

// isAffine reports whether e is a*counter + b, in the arithmetic of its type.
func (h *hoister) isAffine(e *ir.Expr) bool {
	switch {
	case h.isInvariant(e), e.Op == ir.Load && e.Var == h.Var:
		return true
	case e.Op == ir.Convert:
		from := e.Args[0]
		return from.Op == ir.Load && from.Var == h.Var || from.Type.Kind == ir.Int && from.Type.Size >= e.Type.Size && h.isAffine(from)
	case e.Op != ir.Binary:
		return false
	}
	switch a, b := e.Args[0], e.Args[1]; e.Token {
	case token.ADD, token.SUB:
		return h.isAffine(a) && h.isAffine(b)
	case token.MUL:
		return h.isAffine(a) && h.isInvariant(b) || h.isInvariant(a) && h.isAffine(b)
	case token.SHL:
		return h.isAffine(a) && b.Op == ir.Const
	}
	return false
}

// covers returns a condition under which a check passes in every iteration, or nil.
func (h *hoister) covers(check *ir.Stmt) *ir.Expr {
	if check.Action != ir.Check || check.Test != ir.Below {
		return nil
	}
	index, length := h.expand(check.Values[0]), h.expand(check.Values[1])
	if index == nil || !h.isInvariant(length) {
		return nil
	}
	if index = widened(index); index.Type.Size < 4 || !h.isAffine(index) {
		return nil
	}
	i, signed := h.Expr(), ir.IntOf(index.Type.Size, true)
	next := index.Replace(func(e *ir.Expr) *ir.Expr {
		if e.Op == ir.Load && e.Var == h.Var {
			return ir.Apply(i, token.ADD, ir.Whole(i.Type, 1))
		}
		return nil
	})
	if index.Type.Size < 8 {
		length = ir.Named("min", ir.IntType, length, ir.Whole(ir.IntType, rangeOf(index.Type).hi))
	}
	steps := ir.Apply(h.limit.To(ir.IntType), token.SUB, i.To(ir.IntType))
	if !h.inclusive {
		steps = ir.Apply(steps, token.SUB, ir.Number(1))
	}
	return ir.Named("stays_below", ir.BoolType, index.To(ir.IntType), ir.Apply(next, token.SUB, index).To(signed).To(ir.IntType), steps, length)
}

// clone copies statements, with labels of their own.
func clone(list []*ir.Stmt, labels map[*ir.Label]*ir.Label) (copies []*ir.Stmt) {
	for _, s := range list {
		c := *s
		for _, label := range []*ir.Label{s.Label, s.Next} {
			if label != nil && s.Action != ir.Jump {
				labels[label] = &ir.Label{Name: label.Name}
			}
		}
		c.Label, c.Next = cmp.Or(labels[s.Label], s.Label), labels[s.Next]
		c.Body, c.Else, c.Post = clone(s.Body, labels), clone(s.Else, labels), clone(s.Post, labels)
		copies = append(copies, &c)
	}
	return copies
}

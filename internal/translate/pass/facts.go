package pass

import (
	"go/token"
	"math"
	"math/bits"
	"slices"

	"github.com/clkit/clkit/internal/translate/ir"
)

// A fact relates two integers by <, <= or !=. A uint64 counts as the int64 with its bits, as it does in a check.
type fact struct {
	a  *ir.Expr
	op token.Token
	b  *ir.Expr
}

// facts are what is known at a place. A list never changes, so branches share it.
type facts []fact

// maxFacts keeps the pass linear in a long function.
const maxFacts = 96

// isSteady reports whether only an assignment to one of its variables can change e.
func isSteady(e *ir.Expr) bool {
	return !e.Any(func(e *ir.Expr) bool {
		return e.Op == ir.Index || e.Op == ir.Call || e.Op == ir.Load && e.Var.Addressed
	})
}

// widened strips the conversions that keep the value.
func widened(e *ir.Expr) *ir.Expr {
	for e.Op == ir.Convert && e.Args[0].Type.Kind == ir.Int && rangeOf(e.Type).holds(rangeOf(e.Args[0].Type)) {
		e = e.Args[0]
	}
	return e
}

func (known facts) with(a *ir.Expr, op token.Token, b *ir.Expr) facts {
	if a.Type.Kind != ir.Int || !isSteady(a) || !isSteady(b) {
		return known
	}
	return append(slices.Clip(known[max(len(known)+1-maxFacts, 0):]), fact{widened(a), op, widened(b)})
}

func (known facts) without(changed func(*ir.Var) bool) facts {
	uses := func(e *ir.Expr) bool { return e.Op == ir.Load && changed(e.Var) }
	return slices.DeleteFunc(slices.Clone(known), func(f fact) bool { return f.a.Any(uses) || f.b.Any(uses) })
}

var opposites = map[token.Token]token.Token{
	token.LSS: token.GEQ, token.GEQ: token.LSS, token.GTR: token.LEQ, token.LEQ: token.GTR, token.EQL: token.NEQ, token.NEQ: token.EQL,
}

// given adds that a condition has the given value.
func (known facts) given(e *ir.Expr, holds bool) facts {
	switch {
	case e.Op == ir.Unary:
		return known.given(e.Args[0], !holds)
	case e.Op != ir.Binary:
		return known
	case e.Token == token.LAND && holds || e.Token == token.LOR && !holds:
		return known.given(e.Args[0], holds).given(e.Args[1], holds)
	case e.Args[0].Type.Kind != ir.Int:
		return known
	}
	a, op, b := e.Args[0], e.Token, e.Args[1]
	if !holds {
		op = opposites[op]
	}
	if op == token.GTR || op == token.GEQ {
		a, op, b = b, opposites[map[token.Token]token.Token{token.GTR: token.GEQ, token.GEQ: token.GTR}[op]], a
	}
	switch {
	case op == token.NEQ:
		return known.with(a, op, b)
	case op == token.EQL:
		return known.with(a, token.LEQ, b).with(b, token.LEQ, a)
	case a.Type.Signed || a.Type.Size < 8:
		return known.with(a, op, b)
	case known.bounds(b).lo >= 0:
		return known.with(a, op, b).with(ir.Number(0), token.LEQ, a)
	case op == token.LSS:
		return known.with(b, token.NEQ, ir.Number(0))
	}
	return known
}

// assigned adds that a place has a value. before is what was known until then.
func (known facts) assigned(place, value *ir.Expr, before facts) facts {
	if place.Type.IsSlice {
		for _, part := range []int{ir.SliceLen, ir.SliceCap} {
			known = known.assigned(place.Part(part), value.Part(part), before)
		}
	}
	if place.Type.Kind != ir.Int {
		return known
	}
	if r, all := before.bounds(value), rangeOf(place.Type); r != all {
		known = known.with(ir.Whole(ir.IntType, r.lo), token.LEQ, place).with(place, token.LEQ, ir.Whole(ir.IntType, r.hi))
	}
	uppers := []*ir.Expr{value}
	if value.Name == "min" && place.Type.Signed {
		uppers = value.Args
	}
	for _, upper := range uppers {
		if upper.Op == ir.Select && upper.Root().Var != place.Root().Var {
			known = known.with(place, token.LEQ, upper)
		}
	}
	return known
}

// An interval includes both ends.
type interval struct{ lo, hi int64 }

func (r interval) holds(other interval) bool { return r.lo <= other.lo && other.hi <= r.hi }

func rangeOf(t *ir.Type) interval {
	if t.Signed || t.Size == 8 {
		return interval{math.MinInt64 >> (64 - 8*t.Size), math.MaxInt64 >> (64 - 8*t.Size)}
	}
	return interval{0, 1<<(8*t.Size) - 1}
}

// small is a range in which sums cannot overflow.
var small = interval{-1 << 61, 1 << 61}

func (known facts) bounds(e *ir.Expr) interval {
	if n, ok := e.Int(); ok {
		return interval{n, n}
	}
	r := rangeOf(e.Type)
	if own, ok := known.derive(e); ok && r.holds(own) {
		r = own
	}
	e = widened(e)
	for _, f := range known {
		gap := int64(0)
		if f.op == token.LSS {
			gap = 1
		}
		if f.op != token.NEQ && f.a.Equal(e) {
			r.hi = min(r.hi, max(known.constantBounds(f.b).hi, math.MinInt64+1)-gap)
		} else if f.op != token.NEQ && f.b.Equal(e) {
			r.lo = max(r.lo, min(known.constantBounds(f.a).lo, math.MaxInt64-1)+gap)
		}
	}
	return r
}

// constantBounds is bounds by the facts that compare with constants alone, which cannot go round in a circle.
func (known facts) constantBounds(e *ir.Expr) interval {
	return slices.DeleteFunc(slices.Clone(known), func(f fact) bool { return f.a.Op != ir.Const && f.b.Op != ir.Const || e.Op == ir.Const }).bounds(e)
}

// derive returns the bounds that follow from the operands, had the type no limit.
func (known facts) derive(e *ir.Expr) (_ interval, ok bool) {
	const mostInGroup = 1 << 16
	switch {
	case e.Op == ir.Select && e.Args[0].Type.IsSlice, e.Name == "get_global_id", e.Name == "get_group_id":
		return interval{0, math.MaxInt64}, true
	case e.Name == "get_global_size", e.Name == "get_num_groups":
		return interval{1, math.MaxInt64}, true
	case e.Name == "get_local_id":
		return interval{0, mostInGroup}, true
	case e.Name == "get_local_size":
		return interval{1, mostInGroup}, true
	case e.Op == ir.Convert && e.Args[0].Type.Kind == ir.Int:
		return known.bounds(e.Args[0]), true
	case e.Op != ir.Binary && e.Name != "min" && e.Name != "max":
		return interval{}, false
	}
	a, b := known.bounds(e.Args[0]), known.bounds(e.Args[1])
	ordered := e.Type.Signed || a.lo >= 0 && b.lo >= 0
	switch e.Token {
	case token.ILLEGAL:
		if e.Name == "min" {
			return interval{min(a.lo, b.lo), min(a.hi, b.hi)}, ordered
		}
		return interval{max(a.lo, b.lo), max(a.hi, b.hi)}, ordered
	case token.ADD:
		return interval{a.lo + b.lo, a.hi + b.hi}, small.holds(a) && small.holds(b)
	case token.SUB:
		return interval{a.lo - b.hi, a.hi - b.lo}, small.holds(a) && small.holds(b)
	case token.MUL:
		return interval{a.lo * b.lo, a.hi * b.hi}, a.lo >= 0 && b.lo >= 0 && bits.Len64(uint64(a.hi))+bits.Len64(uint64(b.hi)) < 63
	case token.QUO:
		return interval{0, a.hi / max(b.lo, 1)}, a.lo >= 0 && b.lo > 0
	case token.REM:
		return interval{0, b.hi - 1}, (a.lo >= 0 || !e.Type.Signed) && b.lo > 0
	case token.AND:
		if a.lo >= 0 && (b.lo < 0 || a.hi < b.hi) {
			b = a
		}
		return interval{0, b.hi}, b.lo >= 0
	case token.SHR:
		if a.lo < 0 && !e.Type.Signed {
			return interval{0, int64(uint64(math.MaxUint64) >> max(b.lo, 1))}, b.lo > 0
		}
		return interval{0, a.hi >> max(b.lo, 0)}, a.lo >= 0
	}
	return interval{}, false
}

// shows reports whether a < b follows, or a <= b.
func (known facts) shows(a *ir.Expr, op token.Token, b *ir.Expr) bool {
	a, b = widened(a), widened(b)
	if x, y := known.bounds(a), known.bounds(b); x.hi < y.lo || op == token.LEQ && (x.hi == y.lo || a.Equal(b)) {
		return true
	}
	return slices.ContainsFunc(known, func(f fact) bool {
		atMostB := func(g fact) bool { return g.op != token.NEQ && g.a.Equal(f.b) && g.b.Equal(b) }
		return (f.op == token.LSS || f.op == op) && f.a.Equal(a) && (f.b.Equal(b) || slices.ContainsFunc(known, atMostB))
	})
}

func (known facts) showsNonZero(e *ir.Expr) bool {
	r := known.bounds(e)
	return r.lo > 0 || r.hi < 0 || slices.ContainsFunc(known, func(f fact) bool {
		n, ok := f.b.Int()
		return f.op == token.NEQ && ok && n == 0 && f.a.Equal(widened(e))
	})
}

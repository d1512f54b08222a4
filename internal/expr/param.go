package expr

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
)

// Param is a parameter of a Code, which stands for a constant at some of its places.
type Param struct {
	Name string
	Type Type

	constant *constant
	role     role
	// For a comparison: its operator with the constant on the right, and the type of the left.
	op       string
	compared Type
}

// A role says how a constant's value becomes an argument.
type role uint8

const (
	converted role = iota // as by a cast
	checked               // the same, and a value that does not fit is an error
	tested                // to 0 or 1
	threshold             // the right side of a comparison
	override              // what settles a comparison of integers where no threshold can
)

// declare returns p's name, which equal parameters share.
func (t *typer) declare(p Param) string {
	k := slices.IndexFunc(t.params, func(q Param) bool { q.Name = ""; return p == q })
	if k < 0 {
		k, p.Name = len(t.params), "clkit_"+strconv.Itoa(len(t.params))
		t.params = append(t.params, p)
	}
	return t.params[k].Name
}

func (p Param) argument(n number) (any, error) {
	overflows := p.Type == Float && math.IsInf(float64(float32(n.real)), 0) && !math.IsInf(n.real, 0)
	switch {
	case p.role == checked && overflows:
		return nil, fmt.Errorf("%s is %g, which does not fit a float32; cast what it meets to double", p.constant.text, n.real)
	case p.role == checked && p.Type.isInteger() && !p.Type.holds(n.whole):
		return nil, fmt.Errorf("%s is %v, which does not fit OpenCL's %v; use a wider type, or pass a sized one", p.constant.text, n.whole, p.Type)
	case p.role == tested:
		n = truthOf(n.isTrue())
	case p.role == threshold && overflows:
		n.real = thresholdPastFloats(p.op, n.real)
	case p.role == threshold && p.Type.isInteger():
		n.whole, _ = integerThreshold(p.op, p.compared, n)
	case p.role == override:
		_, settled := integerThreshold(p.op, p.compared, n)
		n = truthOf(settled == joinsByOr(p.op))
	}
	return n.as(p.Type), nil
}

// thresholdPastFloats returns a float that compares with every other as does c, which lies between the largest and infinity.
func thresholdPastFloats(op string, c float64) float64 {
	switch {
	case op == "==" || op == "!=":
		return math.NaN()
	case (op == "<" || op == ">=") == (c > 0):
		return c * math.Inf(1)
	}
	return math.Copysign(math.MaxFloat32, c)
}

// joinsByOr reports whether a threshold can make the comparison false for all of a type's values, but not true.
// With the other operators it is the reverse.
func joinsByOr(op string) bool { return op == "<" || op == ">" || op == "!=" }

// integerThreshold returns an n of type t for which "x op n" equals "x op c" for every x of type t.
// If there is none, settled is set: "x op c" is always true if joinsByOr, and otherwise always false.
// n is then an end of t's range, which gives that answer for every x but the ends.
func integerThreshold(op string, t Type, c number) (n *big.Int, settled bool) {
	if math.IsNaN(c.real) {
		// No value lies beyond an end of the range, as none compares with NaN.
		if op == ">" || op == ">=" {
			return ranges[t].greatest, op == ">="
		}
		return ranges[t].least, op != "<"
	}
	n = c.whole
	equality := op == "==" || op == "!="
	if n == nil {
		rounded := math.Floor(c.real)
		if op == "<" || op == ">=" {
			rounded = math.Ceil(c.real)
		}
		if equality && rounded != c.real {
			return ranges[t].least, true
		}
		n, _ = big.NewFloat(max(-0x1p65, min(rounded, 0x1p65))).Int(nil)
	}
	switch {
	case t.holds(n):
		return n, false
	case n.Sign() > 0:
		return ranges[t].greatest, equality || op == "<" || op == ">="
	}
	return ranges[t].least, equality || op == ">" || op == "<="
}

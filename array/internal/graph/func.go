package graph

import (
	"github.com/clkit/clkit/internal/codegen"
	"github.com/clkit/clkit/internal/errs"
)

// MaxOperands is the most that an operation has.
const MaxOperands = 8

// Apply makes a Go function of each element, whose result has type t.
func (b *Builder) Apply(f *codegen.Func, t Type, operands ...*Node) *Node {
	if len(operands) != len(f.Params) || len(operands) > MaxOperands {
		b.Refuse("%s has %d parameters, and is given %d arrays; the limit is %d", f.Name, len(f.Params), len(operands), MaxOperands)
	}
	matches := func(t Type, s codegen.Scalar) bool { return !t.IsComplex() && t.Scalar() == s }
	if !matches(t, f.Result) {
		b.Refuse("the result of %s is no %v", f.Name, t)
	}
	shape := operands[0].Shape
	for i, operand := range operands {
		if shape = b.CommonShape(shape, operand.Shape); !matches(operand.Type, f.Params[i]) {
			b.Refuse("parameter %d of %s is no %v; see Convert", i+1, f.Name, operand.Type)
		}
	}
	return b.add(&Node{Op: Apply, Type: t, Shape: shape, Func: f}, operands...)
}

// Fold is Reduce with a Go function, whose identity is a Const.
func (b *Builder) Fold(f *codegen.Func, identity, x *Node, axes AxisSet) *Node {
	if err := f.CheckOperator(); err != nil {
		b.Check(errs.Classify(errs.ErrInvalid, err))
	}
	shape, count := reduced(x.Shape, axes)
	switch count {
	case 0:
		return b.Broadcast(identity, shape)
	case 1:
		return b.Reshape(x, shape)
	}
	return b.add(&Node{Op: Fold, Type: x.Type, Shape: shape, Reduced: axes, Func: f, Bits: identity.Bits}, x)
}

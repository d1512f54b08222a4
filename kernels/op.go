package kernels

import (
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

// Op is an associative operator. It need not be commutative.
type Op[T Element] struct {
	// Expr is an expression of a and b, where a is the earlier. See [Args] for its rules.
	Expr string
	// Identity leaves a value as it is, from either side. It is the result for
	// no elements, and the first of an [ExclusiveScan]. Other results are right
	// even if it is no identity, as the 0 of an Op{Expr: "min(a, b)"} is not.
	Identity T
}

// Add returns addition, which is faster and more accurate than other ways to spell it. Integers wrap around.
func Add[T Element]() Op[T] { return Op[T]{Expr: algo.Addition} }

// MinOp returns the operator that keeps the lesser value, by the rules of [Min].
// Its identity is the greatest value of T, which for floats is infinity.
func MinOp[T Element]() Op[T] { return extremeOp[T](false) }

// MaxOp returns the operator that keeps the greater value, by the rules of [Max].
func MaxOp[T Element]() Op[T] { return extremeOp[T](true) }

func extremeOp[T Element](greatest bool) Op[T] {
	op := algo.Extreme(algo.TypeOf[T](), greatest)
	if op.Type == codegen.Half {
		return Op[T]{op.Expr, T(compute.NewHalf(algo.As[float32](op.Identity)))}
	}
	return Op[T]{op.Expr, algo.As[T](op.Identity)}
}

// checked returns op as the algorithms take it.
func (op Op[T]) checked(c *call) algo.Op {
	return c.Operator(algo.TypeOf[T](), op.Expr, algo.ValueOf(op.Identity))
}

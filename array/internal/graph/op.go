package graph

// An Op is what a node does. Besides these it may be a mathematical function of OpenCL C, such as "exp".
type Op string

// Sources, and operations that move elements.
const (
	Input   Op = "input"   // is stored from the start
	Const   Op = "const"   // has one value throughout
	Iota    Op = "iota"    // is each element's position along an axis
	View    Op = "view"    // picks positions of its operand
	Reshape Op = "reshape" // keeps the row-major order
	Part    Op = "part"    // is row-major elements within its operand's bytes
	Copy    Op = "copy"    // is row-major, in memory of its own
	Paste   Op = "paste"   // is its second operand from a corner on, and elsewhere its first, which need not reach further
	Take    Op = "take"    // reads its first operand, along an axis, at the indices in its second
	Index   Op = "index"   // is its int64 operand as a position up to Length, from the end if it is negative
	Library Op = "library" // is a Call
)

// Operations on each element, whose operands are broadcast. Only the last four take complex numbers.
const (
	Add        Op = "add"
	Sub        Op = "sub"
	Mul        Op = "mul"
	Div        Op = "div"
	Rem        Op = "rem"
	Neg        Op = "neg"
	Abs        Op = "abs"
	Minimum    Op = "minimum"
	Maximum    Op = "maximum"
	Less       Op = "less"
	LessEqual  Op = "less_equal"
	Equal      Op = "equal"
	NotEqual   Op = "not_equal"
	And        Op = "and"
	Or         Op = "or"
	Xor        Op = "xor"
	Not        Op = "not"
	ShiftLeft  Op = "shift_left"
	ShiftRight Op = "shift_right"
	Apply      Op = "func" // a Go function
	Convert    Op = "convert"
	Where      Op = "where"
	Real       Op = "real"
	Imag       Op = "imag"
	Complex    Op = "complex"
)

// Reductions, of at least one element. Halves are not rounded before the end.
const (
	Sum    Op = "sum"
	Prod   Op = "prod"
	Min    Op = "min"
	Max    Op = "max"
	ArgMin Op = "argmin"
	ArgMax Op = "argmax"
	Fold   Op = "reduce_func" // by a Go function
	// Deviations adds up the squared distances from the mean, in one pass.
	Deviations Op = "deviations"
)

// Reduces reports whether op is a reduction.
func (op Op) Reduces() bool {
	return op == Sum || op == Prod || op == Min || op == Max || op == ArgMin || op == ArgMax || op == Fold || op == Deviations
}

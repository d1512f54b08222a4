package codegen

import "encoding/binary"

// Half is the type that is stored in 16 bits and computed as a float.
var Half = Scalars[len(Scalars)-1]

// Computed returns the type in which values of s are computed.
func (s Scalar) Computed() Scalar {
	if s == Half {
		s, _ = ByName("float")
	}
	return s
}

// Stored returns the type that kernels give to memory of s. Few devices have half itself.
func (s Scalar) Stored() Scalar {
	if s == Half {
		return Unsigned(s.Size)
	}
	return s
}

// An Operand is a named value in an expression.
type Operand struct {
	Name string
	Type Scalar
	Role Role
	Func *Func // of a GoFunc
}

// A Role says what an operand's name stands for. With no bit set it is a scalar.
type Role uint8

const (
	// Element is a buffer's element at the current index.
	Element Role = 1 << iota
	// Table is a buffer that the expression reads at indices of its own. It may be an Element too.
	Table
	// Checked is set for a Table whose indices the device must check.
	Checked
	// Previous is the element of the first operand before the current one, or at index 0 that itself.
	Previous
	// Weak is a Go int or float64, whose type depends on what it meets. It is replaced before code is written.
	Weak
	// GoFunc is a function that the expression may call.
	GoFunc
)

// IsBuffer reports whether the operand is given as a buffer.
func (o Operand) IsBuffer() bool { return o.Role&(Element|Table) != 0 }

// AppendSignature appends what tells the operands from any other list.
func AppendSignature(signature []byte, operands []Operand) []byte {
	for _, o := range operands {
		signature = append(binary.AppendUvarint(signature, uint64(len(o.Name))), o.Name...)
		signature = append(append(signature, o.Type.Name...), byte(o.Role))
		if o.Func != nil {
			signature = append(signature, o.Func.ID...)
		}
	}
	return signature
}

// MaxParameters keeps a kernel's parameters, with its own, within the 1024 bytes that every device allows.
const MaxParameters = 104

// Packed reports whether the operands are too many for parameters. Their numbers
// (offsets, lengths and scalars) then reach the kernel in a buffer, with 8 bytes for each.
func Packed(operands []Operand) bool {
	count := 0
	for _, o := range operands {
		if count++; o.IsBuffer() {
			count += 2
		}
	}
	return count > MaxParameters
}

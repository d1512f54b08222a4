package codegen

import "encoding/binary"

// An Operand is a named value in an expression.
type Operand struct {
	Name string
	Scalar
	Kind  OperandKind
	Value any
}

// OperandKind says what an operand's name stands for.
type OperandKind int

const (
	ScalarOperand OperandKind = iota
	BufferOperand
	// PreviousOperand is the element before the current one of the first operand, or at index 0 that itself.
	PreviousOperand
	// WeakOperand is an int or a float64, whose type depends on what it meets. It is replaced before code is written.
	WeakOperand
	// TabledOperand is a scalar that is no parameter, but lies in the last operand, a TableOperand.
	TabledOperand
	TableOperand
)

// Buffers describes buffers of one type, for a program that is not run yet.
func Buffers(e Scalar, names ...string) (list []Operand) {
	for _, name := range names {
		list = append(list, Operand{Name: name, Scalar: e, Kind: BufferOperand})
	}
	return list
}

// Signature tells apart lists of operands, by all but their values.
func Signature(operands []Operand) string {
	signature := make([]byte, 0, 128)
	for _, o := range operands {
		signature = append(binary.AppendUvarint(signature, uint64(len(o.Name))), o.Name...)
		signature = append(append(signature, o.Scalar.Name...), byte(o.Kind))
	}
	return string(signature)
}

// Arguments appends the operands' kernel arguments.
func Arguments(operands []Operand, args ...any) []any {
	for _, o := range operands {
		if o.Kind != PreviousOperand && o.Kind != TabledOperand {
			args = append(args, o.Value)
		}
	}
	return args
}

// Widest is the size of the largest element among e and the buffers.
func Widest(e Scalar, operands []Operand) int {
	size := e.Size
	for _, o := range operands {
		if o.Kind == BufferOperand {
			size = max(size, o.Size)
		}
	}
	return size
}

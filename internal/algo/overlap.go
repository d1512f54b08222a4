package algo

import (
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/codegen"
)

// CheckApart refuses an input that shares memory with dst.
func CheckApart[T any](dst *compute.Buffer[T], name string, input compute.AnyBuffer) error {
	if dst.Overlaps(input) {
		return Invalid("the destination overlaps %s", name)
	}
	return nil
}

// CheckInPlace refuses an input of dst's length that shares memory with it, unless element for element.
func CheckInPlace[T Number](dst *compute.Buffer[T], input codegen.Operand) error {
	b, ok := input.Value.(interface {
		compute.AnyBuffer
		Handle() (uintptr, int)
	})
	if !ok || !dst.Overlaps(b) {
		return nil
	}
	handle, offset := dst.Handle()
	if h, o := b.Handle(); h != handle || o != offset || input.Size != TypeOf[T]().Size {
		return Invalid("the destination overlaps %s without being the same elements", input.Name)
	}
	return nil
}

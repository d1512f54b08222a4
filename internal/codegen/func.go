package codegen

import (
	"fmt"

	"github.com/clkit/clkit/devices"
)

// A Func is a Go function of numbers, translated.
//
// Its Code defines Result ID(Params…, long *panic), and only names that start as ID does. To panic
// it stores three numbers, of which the first is not 0, and returns 0. Users' generated files hold
// such code, so this contract never changes.
type Func struct {
	Name, ID, Code string
	Params         []Scalar // a bool is a uchar
	Result         Scalar
	// Supported refuses a device that lacks something that the code uses.
	Supported func(*devices.Device) error
	// Explain turns the numbers of a panic into an error. It is nil if the code cannot panic.
	Explain func(panic [3]int64) error
}

// Definition returns the code, in a form that a program may hold twice.
func (f *Func) Definition() string {
	return fmt.Sprintf("#ifndef %s_defined\n#define %[1]s_defined\n%s#endif\n", f.ID, f.Code)
}

// CheckOperator refuses a function that may panic, since a reduction or a scan also applies its operator to padding.
func (f *Func) CheckOperator() error {
	if f.Explain == nil {
		return nil
	}
	return fmt.Errorf("%s cannot be an operator, since it has a check that may fail, as in %q; test the value first, or mark it //clkit:unchecked",
		f.Name, f.Explain([3]int64{1}).Error())
}

// A FuncRef is the inside of a work.Func, which converts to and from it.
type FuncRef struct{ f *Func }

// Ref wraps f.
func (f *Func) Ref() FuncRef { return FuncRef{f} }

// Func returns nil for the zero FuncRef.
func (r FuncRef) Func() *Func { return r.f }

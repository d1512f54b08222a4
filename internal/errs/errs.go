// Package errs holds the classes of error that package compute exports, so
// that the packages below it can return them.
package errs

import (
	"errors"
	"fmt"
)

// The classes. Package compute says what each reports.
var (
	ErrClosed       = errors.New("closed")
	ErrInvalid      = errors.New("invalid input")
	ErrNotFound     = errors.New("not found")
	ErrOutOfMemory  = errors.New("out of device memory")
	ErrUncacheable  = errors.New("cannot be cached")
	ErrWouldCompile = errors.New("compiling is not allowed")
)

// ErrFrozen refuses a write to the buffer that an array hands out.
var ErrFrozen = Invalid("the buffer is an array's and read-only; for one to write to, use compute.NewBuffer and CopyFrom")

type classified struct{ class, cause error }

func (e *classified) Error() string   { return e.cause.Error() }
func (e *classified) Unwrap() []error { return []error{e.class, e.cause} }

// Classify returns an error that reads as cause and also matches class.
func Classify(class, cause error) error { return &classified{class, cause} }

// Invalid formats an error that matches ErrInvalid.
func Invalid(format string, args ...any) error {
	return Classify(ErrInvalid, fmt.Errorf(format, args...))
}

// Unsupported reports that a device lacks a feature.
func Unsupported(device fmt.Stringer, feature string) error {
	return Classify(errors.ErrUnsupported, fmt.Errorf("%v does not support %s", device, feature))
}

// Closed reports the use of a closed object of the given kind.
func Closed(kind string) error { return fmt.Errorf("the %s is %w", kind, ErrClosed) }

// Foreign reports an object that was made in another context.
func Foreign(kind string) error { return Invalid("the %s belongs to another context", kind) }

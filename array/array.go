package array

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/clkit/clkit/array/internal/engine"
	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/kernels"
)

// The constraints on elements. Functions of real numbers take [kernels.Element], and those of complex ones [kernels.ComplexElement].
type (
	// Element lists the types that an array may hold.
	Element interface{ Number | ~bool }
	// Number lists the real and the complex types.
	Number interface {
		kernels.Element | kernels.ComplexElement
	}
	// Float lists the real types that have fractions.
	Float interface {
		kernels.FloatElement | compute.Half
	}
	// Inexact lists the floats and the complex types.
	Inexact interface {
		Float | kernels.ComplexElement
	}
	// Bitwise lists bool and the integers. Go cannot keep [compute.Half] out, so that is an error of the call.
	Bitwise interface {
		kernels.IntegerElement | ~bool
	}
)

// An Array is elements of type T on a device, along up to 8 axes. It never changes, and goroutines may share it.
type Array[T Element] struct{ handle }

// AnyArray is an *[Array] of any element type. Only this package implements it.
type AnyArray interface {
	Shape() []int
	Err() error
	Close() error
	untyped() *handle
	writeNPY(context.Context, graph.Site, io.Writer) error
}

// A handle holds a node until it is closed, or else carries an error.
type handle struct {
	engine *engine.Engine
	node   *graph.Node
	err    error
	closed atomic.Bool
}

var errNil = errs.Invalid("the array is nil, or was not made by this package")

func (x *Array[T]) untyped() *handle {
	if x == nil || x.node == nil && x.err == nil {
		return &handle{err: errNil}
	}
	return &x.handle
}

// Shape returns the length of each axis. It is nil for an array that carries an error.
func (x *Array[T]) Shape() []int {
	if h := x.untyped(); h.err == nil {
		return append([]int{}, h.node.Shape...)
	}
	return nil
}

// Len returns the number of elements.
func (x *Array[T]) Len() int {
	if h := x.untyped(); h.err == nil {
		return h.node.Len()
	}
	return 0
}

// Err returns the first mistake in the calls that led to x, without waiting. Any call that waits returns it too.
func (x *Array[T]) Err() error { return x.untyped().err }

// Close gives up x, and frees its memory unless a view or a pending result still needs that.
// It is optional: the memory of an array that is dropped is reclaimed too, though later.
func (x *Array[T]) Close() error {
	h := x.untyped()
	if h.err != nil || h.closed.Swap(true) {
		return nil
	}
	return h.engine.Release(h.node)
}

// An Error is the failure of one call, which may have shown only in a later call that waited.
type Error struct {
	Op   string // the function or method, such as "Add"
	File string // where it was called
	Line int
	Err  error
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s:%d: array.%s: %v", e.File, e.Line, e.Op, e.Err)
}
func (e *Error) Unwrap() error { return e.Err }

// at returns the site of the call to the exported function that calls it.
func at(name string) graph.Site {
	var pc [1]uintptr
	runtime.Callers(3, pc[:])
	return graph.Site{Name: name, PC: pc[0]}
}

// blame gives an error to the call at a site, unless it is an earlier call's.
func blame(site graph.Site, err error) error {
	if _, carried := errors.AsType[*Error](err); carried || err == nil {
		return err
	}
	if step, ok := errors.AsType[*engine.StepError](err); ok {
		site, err = step.Site, step.Err
	}
	file, line := site.Position()
	return &Error{Op: site.Name, File: file, Line: line, Err: err}
}

func cloneShape(shape []int) []int { return slices.Clip(slices.Clone(shape)) }

package compute

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"

	"github.com/clkit/clkit/internal/alloc"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
	"github.com/clkit/clkit/internal/life"
	"github.com/clkit/clkit/internal/signature"
	"github.com/clkit/clkit/internal/stream"
)

// Buffer is an array in device memory. T is a number, or an array or struct of
// numbers; a type that holds Go pointers is refused.
type Buffer[T any] struct {
	// A launch recognises a buffer and its element type by these two fields.
	view view
	_    [0]*T
}

// view is a range of bytes in an allocation.
type view struct {
	memory       *memory
	offset, size int
	owner        bool // closing it closes the memory
	frozen       bool // it is an array's, which never changes
	closed       atomic.Bool
}

// AnyBuffer is a *[Buffer] of any element type. Only this package implements it.
type AnyBuffer interface {
	Len() int
	Context() *Context
	bytes() *view
	element() reflect.Type
}

// NewBuffer makes a buffer of n zeroed elements.
func NewBuffer[T any](c *Context, n int, opts ...MemoryOption) (*Buffer[T], error) {
	return newBuffer[T](c, n, configureMemory(opts))
}

func newBuffer[T any](c *Context, n int, cfg memoryConfig) (*Buffer[T], error) {
	co, err := c.enter()
	if err != nil {
		return nil, err
	}
	defer c.leave()
	var m *alloc.Memory
	if err = checkElement[T](); err == nil {
		err = co.allocator.CheckSize(n, cl.SizeOf[T]())
	}
	if err == nil {
		m, err = allocate(co.allocator, n*cl.SizeOf[T](), cfg)
	}
	if err != nil {
		return nil, fmt.Errorf("making a buffer: %w", err)
	}
	return bufferOver[T](newMemory(c, m, cfg.access)), nil
}

func bufferOver[T any](m *memory) *Buffer[T] {
	return &Buffer[T]{view: view{memory: m, size: m.Size, owner: true}}
}

func checkElement[T any]() error {
	if err := signature.CheckPlain(reflect.TypeFor[T]()); err != nil {
		return errs.Classify(ErrInvalid, err)
	}
	return nil
}

// Upload makes a buffer that holds a copy of data.
func Upload[T any](ctx context.Context, c *Context, data []T, opts ...MemoryOption) (*Buffer[T], error) {
	cfg := configureMemory(opts)
	cfg.uninitialized, cfg.uploads = true, true
	b, err := newBuffer[T](c, len(data), cfg)
	if err != nil {
		return nil, err
	}
	if err := b.Write(ctx, data, onServiceQueue); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

// Close frees the buffer once its commands have ended. On a result of
// [Buffer.Slice] or [Cast], which need no closing, it closes only that view.
func (b *Buffer[T]) Close() error {
	if b == nil || b.view.closed.Swap(true) || !b.view.owner {
		return nil
	}
	return b.view.memory.close()
}

func (b *Buffer[T]) bytes() *view {
	if b == nil {
		return nil
	}
	return &b.view
}

func (*Buffer[T]) element() reflect.Type { return reflect.TypeFor[T]() }

// Len returns the number of elements.
func (b *Buffer[T]) Len() int {
	if b == nil || b.view.size == 0 {
		return 0
	}
	return b.view.size / cl.SizeOf[T]()
}

// Context returns the buffer's context, or nil if the buffer is nil or closed.
func (b *Buffer[T]) Context() *Context {
	if b.bytes().check() != nil {
		return nil
	}
	return b.view.memory.context
}

// Access returns what kernels may do with the buffer.
func (b *Buffer[T]) Access() Access {
	if b == nil || b.view.memory == nil {
		return ReadWrite
	}
	if b.view.frozen {
		return ReadOnly
	}
	return b.view.memory.access
}

// Address returns the address of the first element of a [SharedVirtual] buffer,
// and 0 for any other. A kernel may follow pointers into the buffers among its arguments.
func (b *Buffer[T]) Address() uint64 {
	if b.bytes().check() != nil || b.view.memory.Address == 0 {
		return 0
	}
	return uint64(b.view.memory.Address) + uint64(b.view.offset)
}

// Slice returns the elements from lo up to hi as a buffer that shares b's memory.
// Transfers and package kernels take any slice. For a kernel of your own, its
// start in bytes must be a multiple of the device's Limits.Alignment. On NVIDIA
// the first launch with a range waits for the commands that use that memory,
// and cancelling does not end that wait.
func (b *Buffer[T]) Slice(lo, hi int) (*Buffer[T], error) {
	if err := b.bytes().check(); err != nil {
		return nil, err
	}
	if lo < 0 || hi < lo || hi > b.Len() {
		return nil, errs.Invalid("the range [%d:%d] is out of bounds for a buffer of length %d", lo, hi, b.Len())
	}
	size := cl.SizeOf[T]()
	return &Buffer[T]{view: view{memory: b.view.memory, offset: b.view.offset + lo*size, size: (hi - lo) * size, frozen: b.view.frozen}}, nil
}

// Cast views b's bytes as elements of another type.
func Cast[To, From any](b *Buffer[From]) (*Buffer[To], error) {
	if err := errors.Join(b.bytes().check(), checkElement[To]()); err != nil {
		return nil, err
	}
	t := reflect.TypeFor[To]()
	if b.view.size%int(t.Size()) != 0 || b.view.offset%t.Align() != 0 {
		return nil, errs.Invalid("%d bytes at offset %d are no whole number of aligned %v", b.view.size, b.view.offset, t)
	}
	return &Buffer[To]{view: view{memory: b.view.memory, offset: b.view.offset, size: b.view.size, frozen: b.view.frozen}}, nil
}

// Overlaps reports whether the two buffers share any memory.
func (b *Buffer[T]) Overlaps(other AnyBuffer) bool {
	return b != nil && other != nil && other.bytes() != nil && b.view.overlaps(other.bytes())
}

func (v *view) overlaps(w *view) bool {
	if v.size == 0 || w.size == 0 || v.memory.Root != w.memory.Root {
		return false
	}
	vStart, wStart := v.memory.RootOffset+v.offset, w.memory.RootOffset+w.offset
	return vStart < wStart+w.size && wStart < vStart+v.size
}

func (v *view) check() error {
	if v == nil || v.memory == nil || v.closed.Load() || v.memory.Life.Closed() {
		return errs.Closed("buffer")
	}
	return nil
}

// asArgument returns the memory object that stands for the view in the launch c.
func (v *view) asArgument(c *stream.Command, p *signature.Param) (*life.Resource, cl.Mem, error) {
	err := v.check()
	if err == nil {
		err = v.memory.RetainFor(c)
	}
	if err != nil {
		return nil, 0, err
	}
	m, d := v.memory, c.Device()
	if p.Const && m.access == WriteOnly {
		return nil, 0, errs.Invalid("the kernel only reads it, but the buffer is write-only")
	}
	if v.frozen && p.Pointer && !p.Const {
		return nil, 0, fmt.Errorf("the parameter is not const, but %w", errs.ErrFrozen)
	}
	if p.Space == signature.Constant && int64(v.size) > d.Limits.ConstantMemory {
		return nil, 0, errs.Invalid("%d bytes are more than the device's %d of constant memory", v.size, d.Limits.ConstantMemory)
	}
	// A slice that starts where its buffer does needs no sub-buffer, unless another device may be writing the rest.
	if v.size == 0 || v.size == m.Size || v.offset == 0 && len(m.context.queues) == 1 && p.Space != signature.Constant {
		return m.Life, m.Handle, nil
	}
	if offset := m.RootOffset + v.offset; offset%d.Limits.Alignment != 0 {
		return nil, 0, &alignmentError{d.Limits.Alignment, offset, d.String()}
	}
	return m.SubBuffer(c, v.offset, v.size)
}

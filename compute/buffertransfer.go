package compute

import (
	"context"
	"fmt"
	"math/bits"

	"github.com/clkit/clkit/internal/alloc"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
)

// Download returns a copy of the buffer.
func (b *Buffer[T]) Download(ctx context.Context, opts ...TransferOption) ([]T, error) {
	if err := b.bytes().check(); err != nil {
		return nil, err
	}
	data := make([]T, b.Len())
	if err := b.Read(ctx, data, opts...); err != nil {
		return nil, err
	}
	return data, nil
}

// Read copies the buffer into dst, which has the same length.
func (b *Buffer[T]) Read(ctx context.Context, dst []T, opts ...TransferOption) error {
	if len(opts) == 0 && b.bytes().copyIfIdle(ctx, alloc.ToHost, cl.Bytes(dst)) {
		return b.view.memory.context.Queue().afterWait(ctx, nil)
	}
	t := b.planHostCopy(new(transfer), alloc.ToHost, dst, opts)
	if err := t.run(ctx); err != nil {
		return err
	}
	return t.publicQueue().afterWait(ctx, nil)
}

// Write copies src, which has the same length, into the buffer.
func (b *Buffer[T]) Write(ctx context.Context, src []T, opts ...TransferOption) error {
	if len(opts) == 0 && b.bytes().copyIfIdle(ctx, alloc.ToDevice, cl.Bytes(src)) {
		return nil
	}
	return b.planHostCopy(new(transfer), alloc.ToDevice, src, opts).run(ctx)
}

// copyIfIdle is the commonest transfer, a plain one with nothing ahead of it, without the
// bookkeeping that adds 7% to a small one on a GPU. It reports false for anything else,
// failures too, which the full path then explains.
func (v *view) copyIfIdle(ctx context.Context, dir alloc.Direction, host []byte) bool {
	if v.check() != nil || len(host) != v.size || len(host) == 0 || len(host) > pieceBytes || ctx.Err() != nil {
		return false
	}
	m := v.memory
	if v.frozen && dir == alloc.ToDevice || m.Mapped() || m.context.core.allocator.Mapping(host) != nil || m.Life.Retain() != nil {
		return false
	}
	defer m.Life.Release()
	h, q := alloc.HostCopy{Direction: dir, Host: host, Buffer: m.Handle, Offset: v.offset}, m.context.Queue().queue
	if m.Behind(q) != nil || ctx.Done() != nil && q.Device.Busy() || !q.RunIfIdle(dir == alloc.ToDevice, h.Enqueue) {
		return false
	}
	m.context.core.tally.addTransfer(dir, len(host))
	return true
}

// StartRead is [Buffer.Read] that does not wait. Leave dst alone until the event
// ends. Only memory from [NewPinned] is sure to overlap with kernels at full speed.
func (b *Buffer[T]) StartRead(dst []T, opts ...TransferOption) (*Event, error) {
	return b.planHostCopy(new(transfer), alloc.ToHost, dst, opts).start()
}

// StartWrite is [Buffer.Write] that does not wait. Do not change src until the
// event ends. It stays valid for that long even if the caller drops it.
func (b *Buffer[T]) StartWrite(src []T, opts ...TransferOption) (*Event, error) {
	return b.planHostCopy(new(transfer), alloc.ToDevice, src, opts).start()
}

// setUpFor is setUp for a buffer, which may be closed.
func (t *transfer) setUpFor(name string, v *view, writes bool, opts []TransferOption) bool {
	if err := v.check(); err != nil {
		t.err = fmt.Errorf("%s: %w", name, err)
	}
	if t.err == nil && writes && v.frozen {
		t.err = fmt.Errorf("%s: %w", name, errs.ErrFrozen)
	}
	return t.err == nil && t.setUp(name, v.memory, opts)
}

func (b *Buffer[T]) planHostCopy(t *transfer, dir alloc.Direction, data []T, opts []TransferOption) *transfer {
	if !t.setUpFor(string(dir), b.bytes(), dir == alloc.ToDevice, opts) {
		return t
	}
	t.HostCopy = alloc.HostCopy{Direction: dir, Host: cl.Bytes(data), Buffer: b.view.memory.Handle, Offset: b.view.offset}
	switch {
	case t.rect != nil:
		t.err = t.planHostRect(&b.view, cl.SizeOf[T]())
	case len(data) != b.Len():
		t.err = errs.Invalid("%s: the slice has %d elements and the buffer %d; use Slice for a range", dir, len(data), b.Len())
	default:
		t.bytes = len(t.Host)
	}
	return t
}

// CopyFrom copies src, which has the same length and does not overlap b, within the device.
func (b *Buffer[T]) CopyFrom(ctx context.Context, src *Buffer[T], opts ...TransferOption) error {
	return b.planCopy(new(transfer), src, opts).run(ctx)
}

// StartCopyFrom is [Buffer.CopyFrom] that does not wait.
func (b *Buffer[T]) StartCopyFrom(src *Buffer[T], opts ...TransferOption) (*Event, error) {
	return b.planCopy(new(transfer), src, opts).start()
}

func (b *Buffer[T]) planCopy(t *transfer, src *Buffer[T], opts []TransferOption) *transfer {
	if !t.setUpFor("copy", b.bytes(), true, opts) {
		return t
	}
	to, from := b.bytes(), src.bytes()
	if err := from.check(); err != nil {
		return t.refuse(fmt.Errorf("copy: source: %w", err))
	}
	t.memories[1] = from.memory
	switch {
	case t.rect != nil:
		t.err = t.planCopyRect(to, from, cl.SizeOf[T]())
	case from.size != to.size:
		t.err = errs.Invalid("copy: the source has %d elements and the destination %d; use Slice for a range", src.Len(), b.Len())
	case to.overlaps(from):
		t.err = errs.Invalid("copy: the source and the destination overlap")
	default:
		t.bytes = to.size
		t.enqueue = func(cmd *cl.Command) error {
			return cmd.Copy(to.memory.Handle, to.offset, from.memory.Handle, from.offset, to.size)
		}
	}
	return t
}

// Fill sets every element to value.
func (b *Buffer[T]) Fill(ctx context.Context, value T, opts ...TransferOption) error {
	return b.planFill(new(transfer), value, opts).run(ctx)
}

// StartFill is [Buffer.Fill] that does not wait.
func (b *Buffer[T]) StartFill(value T, opts ...TransferOption) (*Event, error) {
	return b.planFill(new(transfer), value, opts).start()
}

// maxPattern is the longest pattern that OpenCL repeats.
const maxPattern = 128

func (b *Buffer[T]) planFill(t *transfer, value T, opts []TransferOption) *transfer {
	if !t.setUpFor("fill", b.bytes(), true, opts) {
		return t
	}
	if t.rect != nil {
		return t.refuse(errs.Invalid("fill: a Rect does not apply"))
	}
	v, pattern := b.bytes(), cl.Bytes([]T{value})
	t.bytes = v.size
	t.enqueue = func(cmd *cl.Command) error {
		if n := len(pattern); n <= maxPattern && bits.OnesCount(uint(n)) == 1 && v.offset%n == 0 {
			return cmd.Fill(v.memory.Handle, v.offset, v.size, pattern)
		}
		return fillByDoubling(cmd, v, pattern)
	}
	return t
}

// fillByDoubling sets the first element in pieces that OpenCL takes as patterns, and then
// doubles the filled part by copying it.
func fillByDoubling(cmd *cl.Command, v *view, pattern []byte) error {
	handle, filled := v.memory.Handle, 0
	return cmd.InSteps(func() (more bool, err error) {
		at, n := v.offset+filled, min(filled, v.size-filled)
		if filled < len(pattern) {
			n = 1 << min(bits.Len(uint(len(pattern)-filled))-1, bits.TrailingZeros(uint(at|maxPattern)))
			err = cmd.Fill(handle, at, n, pattern[filled:filled+n])
		} else {
			err = cmd.Copy(handle, at, handle, v.offset, n)
		}
		filled += n
		return filled < v.size, err
	})
}

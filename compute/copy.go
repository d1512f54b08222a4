package compute

import (
	"context"
	"fmt"
	"math/bits"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
)

// CopyFrom copies src, which has the same length and does not overlap b, within the device.
func (b *Buffer[T]) CopyFrom(ctx context.Context, src *Buffer[T], opts ...TransferOption) error {
	t, err := b.copyTransfer(src, opts)
	if err != nil {
		return err
	}
	return t.finish(ctx)
}

// StartCopyFrom is [Buffer.CopyFrom] that does not wait.
func (b *Buffer[T]) StartCopyFrom(src *Buffer[T], opts ...TransferOption) (*Event, error) {
	return start(b.copyTransfer(src, opts))
}

func (b *Buffer[T]) copyTransfer(src *Buffer[T], opts []TransferOption) (*transfer, error) {
	t, err := b.newTransfer("copy", opts)
	if err != nil {
		return nil, err
	}
	to, from := b.bytes(), src.bytes()
	if err := from.check(); err != nil {
		return nil, fmt.Errorf("copy: source: %w", err)
	}
	t.memories[1] = from.memory
	switch {
	case t.rect != nil:
		return t, t.planCopyRect(to, from, cl.SizeOf[T]())
	case from.size != to.size:
		return nil, errs.Invalid("copy: the source has %d elements and the destination %d; use Slice for a range", src.Len(), b.Len())
	case to.overlaps(from):
		return nil, errs.Invalid("copy: the source and the destination overlap")
	}
	t.bytes = to.size
	t.enqueue = func(cmd *cl.Command) error {
		return cmd.Copy(to.memory.handle, to.offset, from.memory.handle, from.offset, to.size)
	}
	return t, nil
}

// Fill sets every element to value.
func (b *Buffer[T]) Fill(ctx context.Context, value T, opts ...TransferOption) error {
	t, err := b.fillTransfer(value, opts)
	if err != nil {
		return err
	}
	return t.finish(ctx)
}

// StartFill is [Buffer.Fill] that does not wait.
func (b *Buffer[T]) StartFill(value T, opts ...TransferOption) (*Event, error) {
	return start(b.fillTransfer(value, opts))
}

// maxPattern is the longest pattern that OpenCL repeats.
const maxPattern = 128

func (b *Buffer[T]) fillTransfer(value T, opts []TransferOption) (*transfer, error) {
	t, err := b.newTransfer("fill", opts)
	if err != nil {
		return nil, err
	}
	if t.rect != nil {
		return nil, errs.Invalid("fill: a Rect does not apply")
	}
	v, pattern := b.bytes(), cl.Bytes([]T{value})
	t.bytes = v.size
	t.enqueue = func(cmd *cl.Command) error {
		if n := len(pattern); n <= maxPattern && bits.OnesCount(uint(n)) == 1 && v.offset%n == 0 {
			return cmd.Fill(v.memory.handle, v.offset, v.size, pattern)
		}
		return fillByDoubling(cmd, v, pattern)
	}
	return t, nil
}

// fillByDoubling sets the first element in pieces that OpenCL takes as patterns, then copies what is done.
func fillByDoubling(cmd *cl.Command, v *view, pattern []byte) error {
	handle, done := v.memory.handle, 0
	return inSteps(cmd, func() (more bool, err error) {
		at, n := v.offset+done, min(done, v.size-done)
		if done < len(pattern) {
			n = 1 << min(bits.Len(uint(len(pattern)-done))-1, bits.TrailingZeros(uint(at|maxPattern)))
			err = cmd.Fill(handle, at, n, pattern[done:done+n])
		} else {
			err = cmd.Copy(handle, at, handle, v.offset, n)
		}
		done += n
		return done < v.size, err
	})
}

package compute

import (
	"context"
	"fmt"

	"github.com/clkit/clkit/internal/alloc"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
)

// Read copies the image into dst, which has room for exactly that. With a
// [Rect], dst holds just the box, so its Position stays zero.
func (img *Image[T]) Read(ctx context.Context, dst []T, opts ...TransferOption) error {
	t, err := img.planHostCopy(alloc.ToHost, dst, opts)
	if err != nil {
		return err
	}
	return t.run(ctx)
}

// Write copies src into the image, under the rules of [Image.Read].
func (img *Image[T]) Write(ctx context.Context, src []T, opts ...TransferOption) error {
	t, err := img.planHostCopy(alloc.ToDevice, src, opts)
	if err != nil {
		return err
	}
	return t.run(ctx)
}

// CopyFrom copies an image of the same format and size, or a [Rect] of one of any size.
func (img *Image[T]) CopyFrom(ctx context.Context, src *Image[T], opts ...TransferOption) error {
	t, err := img.planCopy(src, opts)
	if err != nil {
		return err
	}
	return t.run(ctx)
}

// StartRead is [Image.Read] that does not wait. Leave dst alone until the event ends.
func (img *Image[T]) StartRead(dst []T, opts ...TransferOption) (*Event, error) {
	return start(img.planHostCopy(alloc.ToHost, dst, opts))
}

// StartWrite is [Image.Write] that does not wait. Do not change src until the event ends.
func (img *Image[T]) StartWrite(src []T, opts ...TransferOption) (*Event, error) {
	return start(img.planHostCopy(alloc.ToDevice, src, opts))
}

// StartCopyFrom is [Image.CopyFrom] that does not wait.
func (img *Image[T]) StartCopyFrom(src *Image[T], opts ...TransferOption) (*Event, error) {
	return start(img.planCopy(src, opts))
}

// newTransfer also returns the transfer's Rect, which is the whole image by default, and its size.
func (s *surface) newTransfer(name string, opts []TransferOption) (t transfer, r *Rect, region [3]int, err error) {
	if err := s.check(); err != nil {
		return t, nil, region, fmt.Errorf("%s: %w", name, err)
	}
	if t, err = newTransfer(name, s.memory, opts); err != nil {
		return t, nil, region, err
	}
	if r = t.rect; r == nil {
		r = &Rect{Width: s.size[0], Height: s.size[1], Depth: s.size[2]}
	}
	region, err = r.size()
	return t, r, region, err
}

// place checks that a box at p lies in the image.
func (s *surface) place(p Position, region [3]int) ([3]int, error) {
	origin := [3]int{p.X, p.Y, p.Z}
	for i := range origin {
		if origin[i] < 0 || region[i] > s.size[i]-origin[i] {
			return origin, errs.Invalid("a box of %v at %d,%d,%d does not lie in an image of %v", extent{3, region}, p.X, p.Y, p.Z, extent{3, s.size})
		}
	}
	return origin, nil
}

func (img *Image[T]) planHostCopy(dir alloc.Direction, data []T, opts []TransferOption) (transfer, error) {
	s := img.pixels()
	t, r, region, err := s.newTransfer(string(dir)+" image", opts)
	if err != nil {
		return t, err
	}
	inImage, inHost := r.From, r.To
	if dir == alloc.ToDevice {
		inImage, inHost = inHost, inImage
	}
	origin, err := s.place(inImage, region)
	if err != nil {
		return t, err
	}
	if want := s.samples(region); len(data) != want || inHost != (Position{}) {
		return t, errs.Invalid("%s: want a slice of %d samples and no position in it, got %d", t.name, want, len(data))
	}
	host := cl.Bytes(data)
	t.Direction, t.Host, t.bytes = dir, host, len(host)
	t.enqueue = func(cmd *cl.Command) error {
		if dir == alloc.ToHost {
			return cmd.ReadImage(s.memory.Handle, origin, region, host)
		}
		return cmd.WriteImage(s.memory.Handle, origin, region, host)
	}
	return t, nil
}

func (img *Image[T]) planCopy(src *Image[T], opts []TransferOption) (transfer, error) {
	to, from := img.pixels(), src.pixels()
	t, r, region, err := to.newTransfer("copy image", opts)
	if err == nil {
		err = from.check()
	}
	if err != nil {
		return t, err
	}
	if from.format != to.format || t.rect == nil && from.size != to.size {
		return t, errs.Invalid("copy image: the images differ in format or size")
	}
	fromOrigin, err := from.place(r.From, region)
	if err != nil {
		return t, err
	}
	toOrigin, err := to.place(r.To, region)
	overlap := from.memory == to.memory
	for i := range region {
		overlap = overlap && max(toOrigin[i]-fromOrigin[i], fromOrigin[i]-toOrigin[i]) < region[i]
	}
	if err == nil && overlap {
		err = errs.Invalid("copy image: the source and the destination overlap")
	}
	t.memories[1], t.bytes = from.memory, to.samples(region)*cl.SizeOf[T]()
	t.enqueue = func(cmd *cl.Command) error {
		return cmd.CopyImage(to.memory.Handle, toOrigin, from.memory.Handle, fromOrigin, region)
	}
	return t, err
}

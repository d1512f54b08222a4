package compute

import (
	"cmp"
	"context"
	"fmt"

	"github.com/clkit/clkit/internal/alloc"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
)

// Read copies the image into dst, which has room for exactly that. With a
// [Rect], dst holds just the box, so its Position stays zero.
func (img *Image[T]) Read(ctx context.Context, dst []T, opts ...TransferOption) error {
	return img.planHostCopy(new(transfer), alloc.ToHost, dst, opts).run(ctx)
}

// Write copies src into the image, under the rules of [Image.Read].
func (img *Image[T]) Write(ctx context.Context, src []T, opts ...TransferOption) error {
	return img.planHostCopy(new(transfer), alloc.ToDevice, src, opts).run(ctx)
}

// CopyFrom copies an image of the same format and size, or a [Rect] of one of any size.
func (img *Image[T]) CopyFrom(ctx context.Context, src *Image[T], opts ...TransferOption) error {
	return img.planCopy(new(transfer), src, opts).run(ctx)
}

// StartRead is [Image.Read] that does not wait. Leave dst alone until the event ends.
func (img *Image[T]) StartRead(dst []T, opts ...TransferOption) (*Event, error) {
	return img.planHostCopy(new(transfer), alloc.ToHost, dst, opts).start()
}

// StartWrite is [Image.Write] that does not wait. Do not change src until the event ends.
func (img *Image[T]) StartWrite(src []T, opts ...TransferOption) (*Event, error) {
	return img.planHostCopy(new(transfer), alloc.ToDevice, src, opts).start()
}

// StartCopyFrom is [Image.CopyFrom] that does not wait.
func (img *Image[T]) StartCopyFrom(src *Image[T], opts ...TransferOption) (*Event, error) {
	return img.planCopy(new(transfer), src, opts).start()
}

// setUpForImage is setUp for an image. It returns the transfer's Rect, which is the whole image by default, and its size.
func (t *transfer) setUpForImage(name string, s *surface, opts []TransferOption) (r *Rect, region [3]int) {
	if err := s.check(); err != nil {
		t.err = fmt.Errorf("%s: %w", name, err)
	} else if t.setUp(name, s.memory, opts) {
		r = cmp.Or(t.rect, &Rect{Width: s.size[0], Height: s.size[1], Depth: s.size[2]})
		region, t.err = r.size()
	}
	return r, region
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

func (img *Image[T]) planHostCopy(t *transfer, dir alloc.Direction, data []T, opts []TransferOption) *transfer {
	s := img.pixels()
	r, region := t.setUpForImage(string(dir)+" image", s, opts)
	if t.err != nil {
		return t
	}
	inImage, inHost := r.From, r.To
	if dir == alloc.ToDevice {
		inImage, inHost = inHost, inImage
	}
	origin, err := s.place(inImage, region)
	if err != nil {
		return t.refuse(err)
	}
	if want := s.samples(region); len(data) != want || inHost != (Position{}) {
		return t.refuse(errs.Invalid("%s: want a slice of %d samples and no position in it, got %d", t.name, want, len(data)))
	}
	host := cl.Bytes(data)
	t.Direction, t.Host, t.bytes = dir, host, len(host)
	t.enqueue = func(cmd *cl.Command) error {
		if dir == alloc.ToHost {
			return cmd.ReadImage(s.memory.Handle, origin, region, host)
		}
		return cmd.WriteImage(s.memory.Handle, origin, region, host)
	}
	return t
}

func (img *Image[T]) planCopy(t *transfer, src *Image[T], opts []TransferOption) *transfer {
	to, from := img.pixels(), src.pixels()
	r, region := t.setUpForImage("copy image", to, opts)
	if err := cmp.Or(t.err, from.check()); err != nil {
		return t.refuse(err)
	}
	if from.format != to.format || t.rect == nil && from.size != to.size {
		return t.refuse(errs.Invalid("copy image: the images differ in format or size"))
	}
	fromOrigin, fromErr := from.place(r.From, region)
	toOrigin, toErr := to.place(r.To, region)
	overlap := from.memory == to.memory
	for i := range region {
		overlap = overlap && max(toOrigin[i]-fromOrigin[i], fromOrigin[i]-toOrigin[i]) < region[i]
	}
	if t.err = cmp.Or(fromErr, toErr); t.err == nil && overlap {
		t.err = errs.Invalid("copy image: the source and the destination overlap")
	}
	t.memories[1], t.bytes = from.memory, to.samples(region)*cl.SizeOf[T]()
	t.enqueue = func(cmd *cl.Command) error {
		return cmd.CopyImage(to.memory.Handle, toOrigin, from.memory.Handle, fromOrigin, region)
	}
	return t
}

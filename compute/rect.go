package compute

import (
	"cmp"
	"fmt"

	"github.com/clkit/clkit/internal/alloc"
	"github.com/clkit/clkit/internal/bridge"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/errs"
)

// Rect is a [TransferOption] that limits a read, write or copy to a box. Both
// sides are taken as arrays of rows and planes, and may differ in size.
// Everything counts elements, or for an image pixels.
type Rect struct {
	Width, Height int
	Depth         int // 0 counts as 1
	From, To      Position
}

// Position places a [Rect] in its source or destination.
type Position struct {
	X, Y, Z int
	// RowLength and PlaneLength are the distances between rows and between
	// planes. At 0 they are those of the box itself. An image knows its own.
	RowLength, PlaneLength int
}

// Place makes a Rect a [TransferOption].
func (r Rect) Place(p *bridge.Placement) { p.Rect = &r }

func (r *Rect) size() ([3]int, error) {
	if r.Width < 0 || r.Height < 0 || r.Depth < 0 {
		return [3]int{}, errs.Invalid("the Rect is %d×%d×%d", r.Width, r.Height, r.Depth)
	}
	return [3]int{r.Width, r.Height, max(r.Depth, 1)}, nil
}

// box checks that a box at p lies within length bytes that start at offset, and places it in bytes.
func (p Position) box(size [3]int, elementSize, offset, length int) (cl.Box, error) {
	elements := length / elementSize
	row, plane := cmp.Or(p.RowLength, size[0]), p.PlaneLength
	if min(p.X, p.Y, p.Z, row, plane) < 0 || size[0] > row-p.X {
		return cl.Box{}, errs.Invalid("columns %d to %d do not fit rows of %d", p.X, p.X+size[0], row)
	}
	// Each factor is bounded first, so that no product overflows.
	outside := errs.Invalid("the Rect at %d,%d,%d reaches past the %d elements there are", p.X, p.Y, p.Z, elements)
	if size[1] > elements || p.Y > elements || !productWithin(row, p.Y+size[1]-1, elements) {
		return cl.Box{}, outside
	}
	if plane == 0 {
		plane = row * (p.Y + size[1])
	}
	if plane%row != 0 || plane/row < p.Y+size[1] {
		return cl.Box{}, errs.Invalid("planes of %d elements do not hold a whole number of rows, at least %d", plane, p.Y+size[1])
	}
	if size[2] > elements || p.Z > elements || !productWithin(plane, p.Z+size[2]-1, elements) {
		return cl.Box{}, outside
	}
	first := p.Z*plane + p.Y*row + p.X
	if first < 0 || first+(size[2]-1)*plane+(size[1]-1)*row+size[0] > elements {
		return cl.Box{}, outside
	}
	// A distance that the box never steps over can be of any size, and must not reach the driver.
	if size[2] == 1 && size[1] == 1 {
		row = size[0]
	}
	start, rowPitch := offset+first*elementSize, row*elementSize
	slicePitch := (start/rowPitch + size[1]) * rowPitch
	if size[2] > 1 {
		slicePitch = plane * elementSize
	}
	origin := [3]int{start % rowPitch, start % slicePitch / rowPitch, start / slicePitch}
	return cl.Box{Origin: origin, RowPitch: rowPitch, SlicePitch: slicePitch}, nil
}

func startOf(b cl.Box) int { return b.Origin[2]*b.SlicePitch + b.Origin[1]*b.RowPitch + b.Origin[0] }

// boxesOverlap reports whether a region with b's pitches meets itself when moved by distance bytes.
func boxesOverlap(b cl.Box, region [3]int, distance int) bool {
	distance = max(distance, -distance)
	for z := distance / b.SlicePitch; z <= distance/b.SlicePitch+1 && z < region[2]; z++ {
		inPlane := max(distance-z*b.SlicePitch, z*b.SlicePitch-distance)
		y, x := inPlane/b.RowPitch, inPlane%b.RowPitch
		if y < region[1] && x < region[0] || y+1 < region[1] && b.RowPitch-x < region[0] {
			return true
		}
	}
	return false
}

func productWithin(a, b, limit int) bool { return a <= limit/max(b, 1) || b == 0 }

// side is the bytes on one end of a transfer.
type side struct{ offset, length int }

// planRect checks the transfer's Rect and puts it in bytes. It leaves t.bytes 0 for an empty one.
func (t *transfer) planRect(dst, src side, elementSize int) (to, from cl.Box, region [3]int, err error) {
	size, err := t.rect.size()
	if err != nil || size[0] == 0 || size[1] == 0 {
		return to, from, region, err
	}
	if from, err = t.rect.From.box(size, elementSize, src.offset, src.length); err != nil {
		return to, from, region, fmt.Errorf("%s: source: %w", t.name, err)
	}
	if to, err = t.rect.To.box(size, elementSize, dst.offset, dst.length); err != nil {
		return to, from, region, fmt.Errorf("%s: destination: %w", t.name, err)
	}
	region = [3]int{size[0] * elementSize, size[1], size[2]}
	t.bytes = region[0] * region[1] * region[2]
	return to, from, region, nil
}

// enqueueRect enqueues a box whole or else row by row. NVIDIA refuses a box whose
// last row the buffer does not hold to its full pitch, and PoCL sees overlaps in a single row.
func enqueueRect(cmd *cl.Command, to, from cl.Box, region [3]int, whole func() error, row func(to, from int) error) error {
	rows := region[1] * region[2]
	if rows > 1 {
		if err := whole(); !cl.HasCode(err, cl.InvalidValue) {
			return err
		}
	}
	next := 0
	return cmd.InSteps(func() (bool, error) {
		y, z := next%region[1], next/region[1]
		next++
		return next < rows, row(startOf(to)+y*to.RowPitch+z*to.SlicePitch, startOf(from)+y*from.RowPitch+z*from.SlicePitch)
	})
}

func (t *transfer) planHostRect(v *view, elementSize int) error {
	inBuffer, inHost, handle, host := side{v.offset, v.size}, side{0, len(t.Host)}, t.Buffer, t.Host
	if t.Direction == alloc.ToHost {
		to, from, region, err := t.planRect(inHost, inBuffer, elementSize)
		t.enqueue = func(cmd *cl.Command) error {
			return enqueueRect(cmd, to, from, region,
				func() error { return cmd.ReadRect(handle, from, host, to, region) },
				func(to, from int) error { return cmd.Read(handle, from, host[to:][:region[0]]) })
		}
		return err
	}
	to, from, region, err := t.planRect(inBuffer, inHost, elementSize)
	t.enqueue = func(cmd *cl.Command) error {
		return enqueueRect(cmd, to, from, region,
			func() error { return cmd.WriteRect(handle, to, host, from, region) },
			func(to, from int) error { return cmd.Write(handle, to, host[from:][:region[0]]) })
	}
	return err
}

func (t *transfer) planCopyRect(dst, src *view, elementSize int) error {
	to, from, region, err := t.planRect(side{dst.offset, dst.size}, side{src.offset, src.size}, elementSize)
	if t.bytes > 0 && dst.memory.Root == src.memory.Root {
		distance := dst.memory.RootOffset + startOf(to) - src.memory.RootOffset - startOf(from)
		if region[2] == 1 {
			to.SlicePitch = max(to.SlicePitch, from.SlicePitch)
			from.SlicePitch = to.SlicePitch
		}
		if to.RowPitch != from.RowPitch || to.SlicePitch != from.SlicePitch {
			return errs.Invalid("copy: within one buffer, both sides need the same RowLength and PlaneLength")
		}
		if boxesOverlap(to, region, distance) {
			return errs.Invalid("copy: the source and the destination overlap")
		}
	}
	t.enqueue = func(cmd *cl.Command) error {
		return enqueueRect(cmd, to, from, region,
			func() error { return cmd.CopyRect(dst.memory.Handle, to, src.memory.Handle, from, region) },
			func(to, from int) error { return cmd.Copy(dst.memory.Handle, to, src.memory.Handle, from, region[0]) })
	}
	return err
}

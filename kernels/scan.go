package kernels

import (
	"context"
	"errors"

	"github.com/clkit/clkit/compute"
)

// InclusiveScan sets dst[i] to the combination of src[0] to src[i], in order.
// The buffers have one length. They may be the same, but may not overlap otherwise.
//
// How the elements are grouped is the same on every run on one device, so floats
// are too. It differs between neighbours, so with [Add] a float result can be a
// rounding error less than the one before it. That error is no worse than a plain loop's bound.
func InclusiveScan[T Number](ctx context.Context, dst, src *compute.Buffer[T], op Op[T], opts ...Option) error {
	return runScan(ctx, "InclusiveScan", dst, src, op, false, opts)
}

// ExclusiveScan is [InclusiveScan] without src[i] itself, so that dst[0] is op.Identity.
// It is an error, which leaves src as it is, if that is no identity for src[0].
func ExclusiveScan[T Number](ctx context.Context, dst, src *compute.Buffer[T], op Op[T], opts ...Option) error {
	return runScan(ctx, "ExclusiveScan", dst, src, op, true, opts)
}

func runScan[T Number](ctx context.Context, name string, dst, src *compute.Buffer[T], op Op[T], exclusive bool, opts []Option) error {
	return run(ctx, name, opts, on(dst, src), func(c *call) error {
		if dst.Len() != src.Len() {
			return invalid("the lengths differ: dst has %d elements, and src %d", dst.Len(), src.Len())
		}
		op, err := typedOp(c, op)
		if err := errors.Join(checkInPlace(dst, bufferNamed("src", src)), err); err != nil {
			return err
		}
		if exclusive && src.Len() > 0 && !op.operator().lanewise {
			return scanAfterIdentity(c, dst, src, op)
		}
		return enqueueScan(c, dst, src, op, exclusive)
	})
}

func prepareScan[T Number](c *call, op Op[T]) (recipe, program, error) {
	r := c.tunedRecipe(c.scanRecipe(elementOf[T](), op.operator()), nil)
	p, err := c.prepare(r, nil)
	return r, p, err
}

func enqueueScan[T Number](c *call, dst, src *compute.Buffer[T], op Op[T], exclusive bool) error {
	r, p, err := prepareScan(c, op)
	if err != nil {
		return err
	}
	tiles := ceilDiv(src.Len(), r.tiling.size())
	args := []any{dst, src, src.Len(), op.Identity, kernelFlag(exclusive)}
	if c.path != cpuPath {
		return launchWithCarries(c, p, "scan", r.tiling, tiles, op, args...)
	}
	state, err := filledScratch[uint32](c, 16+tiles*ceilDiv(r.element.size, 2), 0)
	if err != nil {
		return err
	}
	return c.launch(p, "scan", r.grid(min(tiles, c.limits.ComputeUnits)), append([]any{state}, args...)...)
}

func (t target) scanRecipe(e element, op operator) recipe {
	if t.path == cpuPath {
		const tileBytes = 64 << 10 // well within a core's own cache
		return recipe{file: "scan_cpu.cl", element: e, operator: op.expr, lanewise: op.lanewise,
			tiling: tiling{1, tileBytes / e.size / cpuLanes, cpuLanes}}
	}
	r := t.prefixRecipe("scan.cl", e, e.size)
	r.operator, r.lanewise = op.expr, op.lanewise
	return r
}

// prefixRecipe starts the recipe of a file that uses prefix.h on a GPU. Its largest elements have the given size.
func (t target) prefixRecipe(file string, e element, size int) recipe {
	// A work-item holds up to 16 elements in 64 bytes, which a filter also needs in local memory.
	r := recipe{file: file, element: e, tiling: t.gpuTiling(min(size, 4), size, 64+16)}
	if t.path == nvidiaPath {
		r.flag = "LOOK_BACK"
		r.steps *= 2
	}
	return r
}

// launchWithCarries runs a kernel that takes its state as prefix.h does, and whose tiles' totals combine by op.
func launchWithCarries[W Number](c *call, p program, name string, t tiling, tiles int, op Op[W], args ...any) error {
	launch := func(state compute.AnyBuffer, recording bool) error {
		return c.launch(p, name, t.grid(tiles), append([]any{state, kernelFlag(recording)}, args...)...)
	}
	if c.path == nvidiaPath {
		state, err := lookBackState(c, tiles, elementOf[W]())
		if err != nil {
			return err
		}
		return launch(state, false)
	}
	carries, err := scratch[W](c, max(1, tiles))
	if err == nil && tiles > 1 {
		if err = launch(carries, true); err == nil {
			err = enqueueScan(c, carries, carries, op, true)
		}
	}
	if err != nil {
		return err
	}
	return launch(carries, false)
}

// lookBackState is the memory that prefix_nvidia.h describes.
func lookBackState(c *call, tiles int, total element) (*compute.Buffer[uint64], error) {
	slots := 1
	for count := tiles; count > 0; count /= 32 {
		slots += ceilDiv(count, 32) * 32
	}
	words := 32 + slots*ceilDiv(total.size, 4)
	if tiles <= 1 {
		return scratch[uint64](c, words) // nothing reads it
	}
	return filledScratch[uint64](c, words, 0)
}

// kernelFlag is a bool for a kernel, which takes it as an int.
func kernelFlag(set bool) int32 {
	if set {
		return 1
	}
	return 0
}

var _ = builtin(func(t target) (programs []program) {
	for _, e := range t.elements() {
		programs = append(programs, t.scanRecipe(e, operator{addition, true}).program(nil))
	}
	return programs
})

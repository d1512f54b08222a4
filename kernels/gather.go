package kernels

import (
	"context"
	"errors"
	"math"

	"github.com/clkit/clkit/compute"
)

// Gather sets dst[i] to src[indices[i]]. dst has the length of indices, and overlaps neither input.
//
// An index out of range is an error that names the first one. Such an index
// reads and writes nothing, and the others have their effect.
func Gather[T Number, I Index](ctx context.Context, dst, src *compute.Buffer[T], indices *compute.Buffer[I], opts ...Option) error {
	return run(ctx, "Gather", opts, on(dst, src, indices), func(c *call) error {
		return moveByIndex(c, dst, src, indices, false)
	})
}

// Scatter sets dst[indices[i]] to src[i], and leaves the rest of dst as it is.
// src has the length of indices. Where an index repeats, any one of its values
// is stored. The rules for overlap and range are those of [Gather].
func Scatter[T Number, I Index](ctx context.Context, dst, src *compute.Buffer[T], indices *compute.Buffer[I], opts ...Option) error {
	return run(ctx, "Scatter", opts, on(dst, src, indices), func(c *call) error {
		return moveByIndex(c, dst, src, indices, true)
	})
}

func moveByIndex[T Number, I Index](c *call, dst, src *compute.Buffer[T], indices *compute.Buffer[I], scatter bool) error {
	n, name, inStep, indexed := indices.Len(), "dst", dst, src
	if scatter {
		name, inStep, indexed = "src", src, dst
	}
	if inStep.Len() != n {
		return invalid("the lengths differ: %s has %d elements, and indices %d", name, inStep.Len(), n)
	}
	if err := errors.Join(checkApart(dst, "src", src), checkApart(dst, "indices", indices)); err != nil {
		return err
	}
	// One program serves all types of a size. A negative index is then a large one.
	limit := uint64(indexed.Len())
	if elementOf[I]() == elementOf[int32]() {
		limit = min(limit, math.MaxInt32+1)
	}
	to, errTo := asUnsigned(dst)
	from, errFrom := asUnsigned(src)
	by, errBy := asUnsigned(indices)
	r := c.gatherRecipe(elementOf[T](), elementOf[I]())
	p, err := c.prepare(r, nil)
	if err := errors.Join(err, errTo, errFrom, errBy); err != nil {
		return err
	}
	flag, err := filledScratch[uint32](c, 1, math.MaxUint32)
	if err != nil {
		return err
	}
	tile := r.tiling.size()
	if err := c.launch(p, "move", r.grid(ceilDiv(n, tile)), flag, to, from, by, n, limit, kernelFlag(scatter)); err != nil {
		return err
	}
	badTile, err := download(c, flag)
	if err != nil || badTile[0] == math.MaxUint32 {
		return err
	}
	return explainBadIndex(c, indices, int(badTile[0])*tile, tile, indexed.Len())
}

// explainBadIndex finds the index out of range among the n from start.
func explainBadIndex[I Index](c *call, indices *compute.Buffer[I], start, n, length int) error {
	suspects, err := downloadPart(c, indices, start, n)
	if err != nil {
		return err
	}
	for i, index := range suspects {
		if uint64(index) >= uint64(length) {
			return invalid("indices[%d] is %d, which is out of range for %d elements", start+i, index, length)
		}
	}
	return invalid("an index was out of range, and has changed since")
}

// asUnsigned views b as the unsigned integers of its size.
func asUnsigned[T Number](b *compute.Buffer[T]) (compute.AnyBuffer, error) {
	switch elementOf[T]().size {
	case 1:
		return compute.Cast[uint8](b)
	case 2:
		return compute.Cast[uint16](b)
	case 4:
		return compute.Cast[uint32](b)
	}
	return compute.Cast[uint64](b)
}

var unsignedOfSize = map[int]element{1: elementOf[uint8](), 2: elementOf[uint16](), 4: elementOf[uint32](), 8: elementOf[uint64]()}

func (t target) gatherRecipe(e, index element) recipe {
	r := recipe{file: "gather.cl", element: unsignedOfSize[e.size], flag: "INDEX " + unsignedOfSize[index.size].name}
	if r.tiling = (tiling{t.groupUpTo(256), 4, 1}); t.path == cpuPath {
		r.tiling = tiling{1, 4096, 1}
	}
	return r
}

var _ = builtin(func(t target) (programs []program) {
	for _, e := range t.elements() {
		for _, index := range []element{elementOf[uint32](), elementOf[uint64]()} {
			programs = append(programs, t.gatherRecipe(e, index).program(nil))
		}
	}
	return programs
})

// Package gather moves elements by their indices.
package gather

import (
	"errors"
	"math"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

// Move gathers or scatters, and waits to learn whether an index was out of range.
func Move[T, I algo.Number](c *algo.Call, dst, src *compute.Buffer[T], indices *compute.Buffer[I], scatter bool) error {
	n, name, inStep, indexed := indices.Len(), "dst", dst, src
	if scatter {
		name, inStep, indexed = "src", src, dst
	}
	if inStep.Len() != n {
		return algo.Invalid("the lengths differ: %s has %d elements, and indices %d", name, inStep.Len(), n)
	}
	if err := errors.Join(algo.CheckApart(dst, "src", src), algo.CheckApart(dst, "indices", indices)); err != nil {
		return err
	}
	// One program serves all types of a size. A negative index is then a large one.
	limit := uint64(indexed.Len())
	if algo.TypeOf[I]() == algo.TypeOf[int32]() {
		limit = min(limit, math.MaxInt32+1)
	}
	to, errTo := asUnsigned(dst)
	from, errFrom := asUnsigned(src)
	by, errBy := asUnsigned(indices)
	r := Template(c.Target, algo.TypeOf[T](), algo.TypeOf[I]())
	p, err := c.Prepare(r, nil)
	if err := errors.Join(err, errTo, errFrom, errBy); err != nil {
		return err
	}
	flag, err := algo.FilledScratch[uint32](c, 1, math.MaxUint32)
	if err != nil {
		return err
	}
	tile := r.Tiling.Size()
	if err := c.Launch(p, "move", r.Grid(algo.CeilDiv(n, tile)), flag, to, from, by, n, limit, algo.Flag(scatter)); err != nil {
		return err
	}
	badTile, err := algo.Download(c, flag)
	if err != nil || badTile[0] == math.MaxUint32 {
		return err
	}
	return explainBadIndex(c, indices, int(badTile[0])*tile, tile, indexed.Len())
}

// explainBadIndex finds the index out of range among the n from start.
func explainBadIndex[I algo.Number](c *algo.Call, indices *compute.Buffer[I], start, n, length int) error {
	suspects, err := algo.DownloadPart(c, indices, start, n)
	if err != nil {
		return err
	}
	for i, index := range suspects {
		if uint64(index) >= uint64(length) {
			return algo.Invalid("indices[%d] is %v, which is out of range for %d elements", start+i, index, length)
		}
	}
	return algo.Invalid("an index was out of range, and has changed since")
}

// asUnsigned views b as the unsigned integers of its size.
func asUnsigned[T algo.Number](b *compute.Buffer[T]) (compute.AnyBuffer, error) {
	switch algo.TypeOf[T]().Size {
	case 1:
		return compute.Cast[uint8](b)
	case 2:
		return compute.Cast[uint16](b)
	case 4:
		return compute.Cast[uint32](b)
	}
	return compute.Cast[uint64](b)
}

func Template(t algo.Target, e, index codegen.Scalar) algo.Template {
	r := algo.Template{File: "gather.cl", Scalar: codegen.Unsigned(e.Size), Flag: "INDEX " + codegen.Unsigned(index.Size).Name}
	if r.Tiling = (algo.Tiling{Group: t.GroupUpTo(256), Steps: 4, Lanes: 1}); t.Path == algo.CPUPath {
		r.Tiling = algo.Tiling{Group: 1, Steps: 4096, Lanes: 1}
	}
	return r
}

// Programs lists the programs that need no text of a caller's.
func Programs(t algo.Target) (programs []algo.Program) {
	for _, e := range t.Types() {
		for _, index := range []codegen.Scalar{algo.TypeOf[uint32](), algo.TypeOf[uint64]()} {
			programs = append(programs, Template(t, e, index).Program(nil))
		}
	}
	return programs
}

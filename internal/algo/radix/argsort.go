package radix

import (
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

// slack is the bytes of scratch memory that a sort may take beyond its share, to save time.
const slack = 1 << 20

// Argsort sets the values to the positions of the keys in sorted order, and leaves the keys alone.
func Argsort(c *algo.Call, data Data) {
	if !c.Fail(c.Supports(data.Keys.Type)) && data.Keys.Len > 0 {
		newIndexer(c, data.Keys.Type).argsort(data)
	}
}

// An indexer sorts the keys' images, with their indices as values.
type indexer struct {
	*sorter
	images, narrow algo.Buffer
}

func newIndexer(c *algo.Call, key codegen.Scalar) *indexer {
	return &indexer{sorter: newSorter(c, key)}
}

// numbers reports whether rows of this length need no images, and are argsorted in one launch.
func (x *indexer) numbers(cols int) bool { return cols <= x.local.Tile }

// argsort has room for one copy of keys and indices, where a sort of pairs needs two copies of the images.
func (x *indexer) argsort(data Data) {
	keys, indices := data.Keys, data.Values
	n, image := keys.Len, codegen.Unsigned(keys.Type.Size)
	switch {
	case x.numbers(n) || x.merges(n, n):
		x.argsortRows(data, n)
	case image.Size == 1 && n > slack: // one pass, which can read the keys where they are
		numbered := x.spareFor(data)
		x.number(numbered, data, n)
		p := x.passes(Data{numbered.Keys.As(keys.Type), indices, data.Descending}, x.rows(keys, n))
		p.away.Keys = keys
		p.counted(true)
	case indices.Type.Size == 8 && n>>32 == 0: // the indices travel as 32 bits, and their own buffer is spare memory until the end
		pairs := Data{Keys: x.reserve(&x.images, image, n), Values: x.reserve(&x.narrow, algo.UInt, n)}
		if x.spare.Keys = indices.As(image).Slice(0, n); image.Size < 8 {
			x.spare.Values = indices.As(algo.UInt).Slice(n, 2*n)
		}
		x.number(pairs, data, n)
		x.sortRows(pairs, n)
		x.each(keys, "widen", indices, pairs.Values, n)
	case keys.Size() <= slack:
		x.argsortRows(data, n)
	default: // by the lower halves and then the upper, as two buffers of halves take the room of one copy
		half := codegen.Unsigned(image.Size / 2)
		x.local = LocalPlan(x.c.Target, half)
		pairs := Data{Keys: x.reserve(&x.images, half, n), Values: indices}
		x.number(pairs, data, n)
		x.sortRows(pairs, n)
		x.each(keys, "fetch_upper", pairs.Keys, indices, int32(indices.Type.Size), keys, n, keys.Type.Float, data.flip())
		x.sortRows(pairs, n)
	}
}

// argsortRows takes dense rows. Long ones need scratch memory for two copies of the keys and one of the indices.
func (x *indexer) argsortRows(data Data, cols int) {
	n := data.Keys.Len
	data.Keys = data.Keys.Thawed() // the kernels that sort in place also number
	if x.merges(n, cols) {
		x.merge(data, algo.Offsets{Buffer: data.Keys}, cols, true)
		return
	}
	if x.numbers(cols) {
		x.sortShort(data, x.rows(data.Keys, cols), false, true)
		return
	}
	pairs := Data{Keys: x.reserve(&x.images, codegen.Unsigned(data.Keys.Type.Size), n).Slice(0, n), Values: data.Values}
	x.number(pairs, data, cols)
	x.sortRows(pairs, cols)
}

func (x *indexer) number(to, from Data, cols int) {
	x.each(from.Keys, "number", to.Keys, int32(to.Keys.Type.Size), to.Values, int32(to.Values.Type.Size),
		from.Keys, from.Keys.Len, cols, from.Keys.Type.Float, from.flip())
}

// each launches a kernel of sort_indices.cl over the keys.
func (x *indexer) each(keys algo.Buffer, kernel string, args ...any) {
	group := x.c.GroupUpTo(256)
	items := algo.RoundUp(algo.CeilDiv(keys.Len, indexSteps(x.c.Target)), group)
	x.c.Launch(indicesProgram(x.c.Target, keys.Type), kernel, compute.Grid(items).Local(group), args...)
}

// indexSteps is the loads that a work-item has in flight.
func indexSteps(t algo.Target) int {
	if t.Path == algo.CPUPath {
		return 1
	}
	return 4
}

func indicesProgram(t algo.Target, key codegen.Scalar) algo.Program {
	return variant{file: "sort_indices.cl", keySize: key.Size, steps: indexSteps(t)}.program()
}

package kernels

import (
	"context"
	"errors"
	"math/bits"

	"github.com/clkit/clkit/compute"
)

// Transpose sets element (j, i) of dst to element (i, j) of src, bit for bit.
// Their buffers must not overlap. To multiply by a transpose, [Matrix.T] needs no copy.
func Transpose[T Number](ctx context.Context, dst, src Matrix[T], opts ...Option) error {
	return run(ctx, "Transpose", opts, on(dst.Data, src.Data), func(c *call) error {
		to, errTo := dst.view("dst")
		from, errFrom := src.view("src")
		switch err := errors.Join(errTo, errFrom); {
		case err != nil:
			return err
		case to.rows != from.cols || to.cols != from.rows:
			return invalid("src is %v, so dst must be %v and not %v", from, from.transposed(), to)
		case dst.Data.Overlaps(src.Data):
			return invalid("dst overlaps src")
		case to.empty():
			return nil
		}
		if dst.Transposed {
			to = to.transposed()
		} else {
			from = from.transposed()
		}
		return c.transposeCopy(elementOf[T](), to, transposeWhole, from)
	})
}

// transposeWhole is a panel that is wider than any matrix.
const transposeWhole = 1 << (bits.UintSize - 2)

// transposeCopy copies from into the row-major to, which may be larger and is then
// padded with zeros. Each panel of columns is stored whole before the next.
func (c *call) transposeCopy(e element, to matrixView, panel int, from matrixView) error {
	p, choice := c.tuned(transposeTunable(c.target, e))
	tile := choice["TILE"]
	down := ceilDiv(to.rows, tile)
	grid := compute.Grid(down*ceilDiv(to.cols, tile)*tile, choice["LINES"])
	if c.path == cpuPath {
		grid = compute.Grid(down * ceilDiv(to.cols, min(tile, panel)))
	}
	return c.launch(p, "transpose", grid,
		to.data, to.start, to.rowStep, panel, to.rows, to.cols,
		from.data, from.start, from.rowStep, from.colStep, from.rows, from.cols)
}

func transposeTunable(t target, e element) tunable {
	options := "-DT=" + matrixBits(e)
	if t.path == cpuPath {
		// No tile is narrower than a panel of the matrix product.
		return tunable{"transpose", program{file: "transpose_cpu.cl", options: options}, []Param{tuneParam("TILE", 64, 128, 256)}}
	}
	group, tile := t.groupUpTo(256), 64
	for tile > group || int64(tile*(tile+1)*e.size) > t.limits.LocalMemory {
		tile /= 2
	}
	return tunable{"transpose", program{file: "transpose_gpu.cl", options: options}, []Param{
		tuneParam("TILE", tile, 16, 32, 64),
		tuneParam("LINES", min(group/tile, tile), 2, 4, 8, 16),
	}}
}

var _ = builtin(func(t target) (list []program) {
	for _, e := range t.elements() {
		list = append(list, transposeTunable(t, e).untuned())
	}
	return list
})

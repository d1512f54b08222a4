package segment

import (
	"github.com/clkit/clkit/internal/algo"
)

// Mode is what to store.
type Mode int32

const (
	// Totals stores one result for each segment.
	Totals Mode = iota
	// Inclusive stores for each element the total of its segment up to there.
	Inclusive
	// Exclusive is Inclusive without the element itself.
	Exclusive
)

// ownSearchTiles is the most tiles that each search the offsets, which spares a launch.
const ownSearchTiles = 1024

// Ragged reduces or scans the segments of src that the offsets give.
func Ragged(c *algo.Call, mode Mode, dst, src algo.Buffer, offsets algo.Offsets, op algo.Op) {
	job{mode: mode, dst: dst, src: src, offsets: offsets, length: src.Len}.run(c, op)
}

// Rows reduces or scans the rows of src, which is not empty. The elements of a row are adjacent, in a scan's dst too.
func Rows(c *algo.Call, mode Mode, dst, src algo.Matrix, op algo.Op) {
	length := src.Rows * src.Cols
	j := job{mode: mode, dst: dst.Data, src: src.Data, offsets: algo.RowOffsets(src), length: length, cols: src.Cols}
	if src.Rows > 1 {
		j.dstGap, j.gap = dst.RowStep-dst.Cols, src.RowStep-src.Cols
	}
	j.run(c, op)
}

type job struct {
	mode              Mode
	dst, src          algo.Buffer
	offsets           algo.Offsets
	length            int
	cols, dstGap, gap int // of rows
}

func (j job) run(c *algo.Call, op algo.Op) {
	op, src := Shared(op, j.src)
	r, e := Template(c.Target, op), algo.Elements(src)
	p, span, places := c.Prepare(r, e), r.Size(), j.length+j.offsets.Segments+1
	tiles := algo.CeilDiv(places, span)
	switch {
	case c.Path != algo.CPUPath:
		var starts algo.Buffer
		found := j.cols == 0 && tiles > ownSearchTiles
		if found {
			starts = c.Scratch(algo.Long, tiles+1)
			c.Launch(p, "find_marks", r.Grid(tiles/r.Group+1), starts, tiles, j.offsets)
		}
		launch(c, p, "segmented", r, tiles, anyHeads, j.dst, j.dstGap, j.gap, j.offsets, j.cols, int32(j.mode), op.Identity, starts, found, e)
	case j.cols > 0 && j.cols < span: // tiles of whole rows need no state
		rows := span / (j.cols + 1)
		c.Launch(p, "segmented", r.Grid(algo.CeilDiv(j.offsets.Segments, rows)), algo.Buffer{}, uint32(1),
			j.dst, j.dstGap, j.gap, j.offsets, j.cols, int32(j.mode), op.Identity, rows*(j.cols+1), true, e)
	default:
		launch(c, p, "segmented", r, tiles, anyHeads, j.dst, j.dstGap, j.gap, j.offsets, j.cols, int32(j.mode), op.Identity, span, false, e)
	}
}

// Template describes the program for offsets and rows.
func Template(t algo.Target, op algo.Op) algo.Template {
	return tiled(t, "segmented", op, anyHeads, op.Type.Computed().Size, segmentItemBytes)
}

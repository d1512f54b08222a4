package convolve

import (
	"math/bits"
	"slices"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

// Direct adds up each result's products; see direct.h. Sizes reach its kernels as arguments, so one program serves all weights.
type Direct struct {
	Job
	template    algo.Template
	tile, block shape // of results, and of weights
	parts       int
	time        float64

	scale  float64 // multiplies each weight
	repair bool    // only tiles that hold a result that is not finite are computed
}

// A shape is that of a rectangle.
type shape struct{ rows, cols int }

func shapeOf(m algo.Matrix) shape { return shape{m.Rows, m.Cols} }

func (s shape) area() int { return s.rows * s.cols }

// in returns how many pieces cover s, down and across.
func (s shape) in(piece shape) shape {
	return shape{algo.CeilDiv(s.rows, piece.rows), algo.CeilDiv(s.cols, piece.cols)}
}

const (
	// gpuRoom is the most bytes of local memory that a group takes. It holds 31 × 31 floats with their window, and several groups still share a compute unit.
	gpuRoom = 42 << 10
	// cpuRoom leaves most of a core's second cache to the data that streams through it.
	cpuRoom = 256 << 10
	// shortLoopsRoom is the most elements with which a work-item's loops are short enough for [driver.Features.ShortLoops].
	shortLoopsRoom = 4 << 10
	// groupsPerUnit fills a compute unit.
	groupsPerUnit = 4
)

// PlanDirect plans j or its transpose, whichever is faster.
func PlanDirect(t algo.Target, j Job) *Direct {
	j = j.byRows()
	along, down := planDirect(t, j), planDirect(t, j.transposed())
	if down.time < along.time {
		return down
	}
	return along
}

func planDirect(t algo.Target, j Job) *Direct {
	d := &Direct{Job: j, template: directTemplate(t, j.element(), j.isHuge()), scale: 1}
	room := roomOf(t, j.element())
	if t.Path == algo.CPUPath {
		d.chooseCPUTile(room, t.Features.ShortLoops)
	} else {
		d.chooseGPUTile()
	}
	d.chooseBlock(room)

	tiles, blocks := shapeOf(j.Dst).in(d.tile).area(), d.blocks().area()
	d.parts = max(1, min(blocks, groupsPerUnit*t.Limits.ComputeUnits/tiles))
	if t.Features.ShortLoops {
		d.parts = max(1, blocks)
	}
	d.estimate(t, tiles)
	return d
}

// roomOf is the elements of local memory that a group may take.
func roomOf(t algo.Target, e codegen.Scalar) int {
	const reserve = 256 // for a kernel's own variables, and its driver's
	most := gpuRoom
	if t.Path == algo.CPUPath {
		most = cpuRoom
	}
	room := min(most, int(t.Limits.LocalMemory)-reserve) / max(e.Computed().Size, 4)
	if t.Features.ShortLoops {
		return min(room, shortLoopsRoom)
	}
	return room
}

func directTemplate(t algo.Target, e codegen.Scalar, huge bool) algo.Template {
	size := max(e.Computed().Size, 4)
	if t.Path == algo.CPUPath {
		tiling := algo.Tiling{Group: 1, Steps: 3, Lanes: 64 / size} // two such rows leave AVX2 just the registers for their factors
		if t.Features.ShortLoops {                                  // that driver makes a loop of each lane's load, and is slow to compile many
			tiling.Steps, tiling.Lanes = 1, 4
		}
		return template(t, "direct_cpu.cl", e, huge, tiling)
	}
	steps := 64/size - 1
	// The tile takes at most half of the room.
	r := template(t, "direct_gpu.cl", e, huge, algo.Tiling{Group: t.GroupUpTo(min(256, roomOf(t, e)/(2*steps+2))), Steps: steps, Lanes: 1})
	if t.Path == algo.WarpPath && t.Features.AsyncCopy && e.Size >= 4 {
		r.Macros += " ASYNC_COPY"
	}
	return r
}

// powerOfTwo returns the least from n up.
func powerOfTwo(n int) int { return 1 << bits.Len(uint(max(n, 1)-1)) }

// chooseGPUTile gives each work-item of a warp another row, unless the result is too flat or too narrow for that.
func (d *Direct) chooseGPUTile() {
	r := d.template
	rows := min(32, r.Group, powerOfTwo(d.Dst.Rows))
	across := min(r.Group/rows, powerOfTwo(algo.CeilDiv(d.Dst.Cols, r.Steps)))
	d.tile = shape{r.Group / across, across * r.Steps}
}

// chooseCPUTile has long rows, which memory delivers fastest, but enough of them that the window is not much larger than the tile.
func (d *Direct) chooseCPUTile(room int, shortLoops bool) {
	strip := d.template.Size()
	strips := max(1, room/4/strip)
	if shortLoops {
		strips = min(strips, 4)
	}
	const mostAcross = 64 // keeps several tiles for a short signal
	rows := min(max(2*d.Weights.Rows, 16), 64, d.Dst.Rows, strips)
	needed := algo.CeilDiv(d.Dst.Cols, strip)
	tiles := algo.CeilDiv(needed, min(strips/rows, mostAcross))
	d.tile = shape{rows, strip * algo.CeilDiv(needed, tiles)}
}

// chooseBlock cuts the weights evenly into blocks that fit the room.
func (d *Direct) chooseBlock(room int) {
	weights := shape{max(d.Weights.Rows, 1), max(d.Weights.Cols, 1)}
	d.block = shape{min(weights.rows, room), min(weights.cols, room)}
	for d.room() > room && d.block.area() > 1 {
		if d.block.rows*d.tile.cols > d.block.cols*d.tile.rows && d.block.rows > 1 || d.block.cols == 1 {
			d.block.rows -= algo.CeilDiv(d.block.rows, 8)
		} else {
			d.block.cols -= algo.CeilDiv(d.block.cols, 8)
		}
	}
	d.block = weights.in(weights.in(d.block))
}

func (d *Direct) blocks() shape { return shapeOf(d.Weights).in(d.block) }

func (d *Direct) onCPU() bool { return d.template.Lanes > 1 }

// window is the part of the source that a block meets for a tile. Its columns are the pitch.
func (d *Direct) window() shape {
	w := shape{d.tile.rows + d.block.rows - 1, d.tile.cols + d.block.cols}
	if w.cols |= 1; d.onCPU() {
		w.cols = algo.RoundUp(w.cols, d.template.Lanes)
	}
	return w
}

// room is the elements of local memory that a group needs.
func (d *Direct) room() int {
	if d.onCPU() {
		return d.window().area() + algo.RoundUp(d.block.area(), d.template.Lanes) + d.tile.area()
	}
	return d.window().area() + d.block.area() + 1
}

func (d *Direct) estimate(t algo.Target, tiles int) {
	s, blocks := speedOf(t), d.blocks()
	if d.Edge == Constant && d.Fill == 0 { // blocks that miss the source are skipped
		met := shape{d.Src.Rows + d.tile.rows + d.block.rows, d.Src.Cols + d.tile.cols + d.block.cols}.in(d.block)
		blocks = shape{min(blocks.rows, met.rows), min(blocks.cols, met.cols)}
	}
	products := float64(d.tile.area()) * (float64(d.block.rows) + s.perBlock) * (float64(d.block.cols) + s.perRow)
	moved := float64(d.window().area())
	if d.onCPU() && d.Src.ColStep != 1 {
		moved *= 8 // by single elements
	}
	each := float64(blocks.area())*(products/s.products+moved/s.memory) + float64(d.parts*d.tile.area())/s.memory
	units := min(t.Limits.ComputeUnits, tiles*d.parts)
	d.time = float64(min(d.parts, 2))*s.launch + each*float64(tiles)*float64(max(d.element().Computed().Size, 4))/float64(max(units, 1))
}

func (d *Direct) nanoseconds() float64 { return d.time }

// Run enqueues the sums.
func (d *Direct) Run(c *algo.Call) {
	r, e := d.template, d.element().Computed()
	tiles, blocks, window := shapeOf(d.Dst).in(d.tile), d.blocks(), d.window()
	across := tiles.cols
	if d.Src.ColStep != 1 {
		across = tiles.rows
	}
	inPart, results := max(1, algo.CeilDiv(blocks.area(), d.parts)), shapeOf(d.Dst).area()
	count := max(1, algo.CeilDiv(blocks.area(), inPart))
	var parts algo.Buffer
	if count > 1 {
		parts = c.Scratch(e, count*results)
	}
	p, dst := c.Prepare(r, algo.Expression{}), matrixArguments(d.Dst, d.FlipDst)
	c.Launch(p, "correlate", compute.Grid(tiles.area()*r.Group, count).Local(r.Group, 1), slices.Concat(
		dst, d.sourceArguments(), matrixArguments(d.Weights, d.FlipWeights),
		[]any{d.number(d.scale), parts, d.repair, d.tile.cols, d.tile.rows, across, d.block.cols, d.block.rows, blocks.cols, blocks.area(), inPart,
			window.cols, window.area(), compute.Local[uint64](algo.CeilDiv(d.room()*e.Size, 8))})...)
	if count > 1 {
		c.Launch(p, "add_parts", r.Grid(algo.CeilDiv(results, r.Group)), append(dst, parts, count, d.repair)...)
	}
}

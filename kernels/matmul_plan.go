package kernels

import (
	"fmt"
	"math"

	"github.com/clkit/clkit/devices"
)

// A matmulPlan is how one product is cut up.
type matmulPlan struct {
	program
	rows, cols, depth    int // of a block, padded
	panelRows, panelCols int
	stage                int // a block's depth is a multiple of this
	slices               int // the parts of a block's depth that are multiplied side by side
	group                int // work-items in a group, on a GPU
	panels               int // that a work-item takes in each direction, on a CPU
}

const (
	// matmulLanes is the width of matmul_gpu.cl's vectors.
	matmulLanes = 4
	// matmulSliceDepth is the least depth that is worth a work-group of its own.
	matmulSliceDepth = 256
)

func (c *call) matmulPlan(e element, rows, cols, depth int) matmulPlan {
	plan := matmulPlan{stage: 1, slices: 1}
	var choice Choice
	if c.path == cpuPath {
		plan.program, choice = c.tuned(matmulCPU(c.target, e))
		plan.panelRows, plan.panelCols, plan.panels = choice["ROWS"], choice["VECTORS"]*c.matmulWidth(e), choice["PANELS"]
	} else {
		plan.program, choice = c.tuned(matmulGPU(c.target, e, c.matmulIsLarge(rows, cols)))
		plan.panelRows, plan.panelCols, plan.stage = choice["TILE_ROWS"], choice["TILE_COLS"], choice["DEPTH"]
		plan.group = plan.panelRows / choice["ITEM_ROWS"] * plan.panelCols / choice["ITEM_COLS"]
		// Too few tiles leave the device idle, unless they share out the depth.
		tiles := ceilDiv(rows, plan.panelRows) * ceilDiv(cols, plan.panelCols)
		plan.slices = max(1, min(3*c.limits.ComputeUnits/tiles, depth/matmulSliceDepth))
	}
	room := int(min(matmulPackBytes, c.limits.MaxBuffer, c.limits.GlobalMemory/16)) / e.size
	rows, cols = matrixRound(rows, plan.panelRows), matrixRound(cols, plan.panelCols)
	// The depth is cut last, since each of its blocks is another pass over c.
	deepest := max(room/max(rows, cols), int(math.Sqrt(float64(room)))/4)
	fit := func(n, most, multiple int) int { return min(matrixRound(n, multiple), max(most/multiple, 1)*multiple) }
	plan.depth = fit(max(depth, 1), deepest, plan.stage*plan.slices)
	plan.rows, plan.cols = fit(rows, room/plan.depth, plan.panelRows), fit(cols, room/plan.depth, plan.panelCols)
	return plan
}

// matmulIsLarge reports whether a product has enough large tiles to fill a GPU.
func (t target) matmulIsLarge(rows, cols int) bool {
	const tile = 128
	return (rows/tile)*(cols/tile) >= 3*t.limits.ComputeUnits/2
}

func matmulGPU(t target, e element, large bool) tunable {
	const ampere = 8
	base := program{file: "matmul_gpu.cl", options: "-DT=" + wrappingType(e)}
	async := t.path == nvidiaPath && e.size >= 4 && t.computeCapability() >= ampere
	if async {
		base.options += " -DASYNC_COPY"
	}
	name, rows, cols, itemRows, itemCols, depth := "large matrix product", 64, 64, 8, 4, 16
	switch {
	case !large:
		name = "small matrix product"
	case async && e.size == 4:
		cols, itemCols = 128, 8
	case async || e.size <= 4: // wider sums would not fit every GPU's registers
		rows, cols, itemCols, depth = 128, 128, 8, 8
	}
	for rows > itemRows && rows/itemRows*cols/itemCols > t.groupUpTo(256) {
		rows /= 2
	}
	for depth > 2 && int64(2*depth*(rows+cols)*e.size) > t.limits.LocalMemory {
		depth /= 2
	}
	return tunable{name, base, []Param{
		tuneParam("DEPTH", depth, 8, 16, 32),
		tuneParam("ITEM_ROWS", itemRows, 4, 8, 16),
		tuneParam("ITEM_COLS", itemCols, 4, 8, 16),
		tuneParam("TILE_ROWS", rows, 64, 128, 256),
		tuneParam("TILE_COLS", cols, 64, 128, 256),
	}}
}

// matmulRegister returns the bytes in one of a CPU's vector registers.
func (t target) matmulRegister() int {
	const nativeVectorWidthFloat = 0x103A
	floats, _ := devices.Info[uint32](t.device, nativeVectorWidthFloat)
	return 4 * max(int(floats), 4)
}

// matmulWidth returns the lanes of matmul_cpu.cl's vectors.
func (t target) matmulWidth(e element) int { return min(t.matmulRegister()/e.size, 16) }

func matmulCPU(t target, e element) tunable {
	rows := 6 // with two vectors in each, and the factors, it fills 16 registers
	if t.matmulRegister() >= 64 {
		rows = 8 // there are 32
	}
	base := program{file: "matmul_cpu.cl", options: fmt.Sprintf("-DT=%s -DWIDTH=%d", wrappingType(e), t.matmulWidth(e))}
	return tunable{"matrix product", base, []Param{
		tuneParam("ROWS", rows, 4, 6, 8, 12),
		tuneParam("VECTORS", 2, 1, 3, 4),
		tuneParam("DEPTH", 512, 128, 256, 1024),
		tuneParam("PANELS", 8, 4, 16),
	}}
}

var _ = builtin(func(t target) (list []program) {
	for _, e := range t.elements() {
		if t.path == cpuPath {
			list = append(list, matmulCPU(t, e).untuned())
		} else {
			list = append(list, matmulGPU(t, e, false).untuned(), matmulGPU(t, e, true).untuned())
		}
	}
	return list
})

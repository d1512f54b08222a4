package gemm

import (
	"fmt"
	"math"

	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
	"github.com/clkit/clkit/internal/tune"
)

// A blocking is how one product is cut up.
type blocking struct {
	algo.Program
	rows, cols, depth    int // of a block, padded
	panelRows, panelCols int
	stage                int // a block's depth is a multiple of this
	slices               int // the parts of a block's depth that are multiplied side by side
	group                int // work-items in a group, on a GPU
	panels               int // that a work-item takes in each direction, on a CPU
}

const (
	// lanes is the width of matmul_gpu.cl's vectors.
	lanes = 4
	// sliceDepth is the least depth that is worth a work-group of its own.
	sliceDepth = 256
)

func planFor(c *algo.Call, e codegen.Scalar, rows, cols, depth int) blocking {
	plan := blocking{stage: 1, slices: 1}
	var choice tune.Choice
	if c.Path == algo.CPUPath {
		plan.Program, choice = c.Tuned(CPU(c.Target, e))
		plan.panelRows, plan.panelCols, plan.panels = choice["ROWS"], choice["VECTORS"]*vectorWidth(c.Target, e), choice["PANELS"]
	} else {
		plan.Program, choice = c.Tuned(GPU(c.Target, e, IsLarge(c.Target, rows, cols)))
		plan.panelRows, plan.panelCols, plan.stage = choice["TILE_ROWS"], choice["TILE_COLS"], choice["DEPTH"]
		plan.group = plan.panelRows / choice["ITEM_ROWS"] * plan.panelCols / choice["ITEM_COLS"]
		// Too few tiles leave the device idle, unless they share out the depth.
		tiles := algo.CeilDiv(rows, plan.panelRows) * algo.CeilDiv(cols, plan.panelCols)
		plan.slices = max(1, min(3*c.Limits.ComputeUnits/tiles, depth/sliceDepth))
	}
	room := int(min(packBytes, c.Limits.MaxBuffer, c.Limits.GlobalMemory/16)) / e.Size
	rows, cols = algo.RoundUp(rows, plan.panelRows), algo.RoundUp(cols, plan.panelCols)
	// The depth is cut last, since each of its blocks is another pass over c.
	deepest := max(room/max(rows, cols), int(math.Sqrt(float64(room)))/4)
	fit := func(n, most, multiple int) int { return min(algo.RoundUp(n, multiple), max(most/multiple, 1)*multiple) }
	plan.depth = fit(max(depth, 1), deepest, plan.stage*plan.slices)
	plan.rows, plan.cols = fit(rows, room/plan.depth, plan.panelRows), fit(cols, room/plan.depth, plan.panelCols)
	return plan
}

// IsLarge reports whether a product has enough large tiles to fill a GPU.
func IsLarge(t algo.Target, rows, cols int) bool {
	const tile = 128
	return (rows/tile)*(cols/tile) >= 3*t.Limits.ComputeUnits/2
}

func GPU(t algo.Target, e codegen.Scalar, large bool) algo.Tunable {
	base := algo.Program{File: "matmul_gpu.cl", Options: "-DT=" + algo.WrappingType(e)}
	async := t.Path == algo.WarpPath && e.Size >= 4 && t.Features.AsyncCopy
	if async {
		base.Options += " -DASYNC_COPY"
	}
	name, rows, cols, itemRows, itemCols, depth := "large matrix product", 64, 64, 8, 4, 16
	switch {
	case !large:
		name = "small matrix product"
	case async && e.Size == 4:
		cols, itemCols = 128, 8
	case async || e.Size <= 4: // wider sums would not fit every GPU's registers
		rows, cols, itemCols, depth = 128, 128, 8, 8
	}
	for rows > itemRows && rows/itemRows*cols/itemCols > t.GroupUpTo(256) {
		rows /= 2
	}
	for depth > 2 && int64(2*depth*(rows+cols)*e.Size) > t.Limits.LocalMemory {
		depth /= 2
	}
	return algo.Tunable{Name: name, Base: base, Params: []tune.Param{
		algo.Param("DEPTH", depth, 8, 16, 32),
		algo.Param("ITEM_ROWS", itemRows, 4, 8, 16),
		algo.Param("ITEM_COLS", itemCols, 4, 8, 16),
		algo.Param("TILE_ROWS", rows, 64, 128, 256),
		algo.Param("TILE_COLS", cols, 64, 128, 256),
	}}
}

// registerBytes returns the bytes in one of a CPU's vector registers.
func registerBytes(t algo.Target) int {
	const nativeVectorWidthFloat = 0x103A
	floats, _ := devices.Info[uint32](t.Device, nativeVectorWidthFloat)
	return 4 * max(int(floats), 4)
}

// vectorWidth returns the lanes of matmul_cpu.cl's vectors.
func vectorWidth(t algo.Target, e codegen.Scalar) int { return min(registerBytes(t)/e.Size, 16) }

func CPU(t algo.Target, e codegen.Scalar) algo.Tunable {
	rows := 6 // with two vectors in each, and the factors, it fills 16 registers
	if registerBytes(t) >= 64 {
		rows = 8 // there are 32
	}
	base := algo.Program{File: "matmul_cpu.cl", Options: fmt.Sprintf("-DT=%s -DWIDTH=%d", algo.WrappingType(e), vectorWidth(t, e))}
	return algo.Tunable{Name: "matrix product", Base: base, Params: []tune.Param{
		algo.Param("ROWS", rows, 4, 6, 8, 12),
		algo.Param("VECTORS", 2, 1, 3, 4),
		algo.Param("DEPTH", 512, 128, 256, 1024),
		algo.Param("PANELS", 8, 4, 16),
	}}
}

// Programs lists the programs that need no text of a caller's.
func Programs(t algo.Target) (list []algo.Program) {
	for _, e := range t.Types() {
		if e == codegen.Half {
			continue
		}
		if t.Path == algo.CPUPath {
			list = append(list, CPU(t, e).Untuned())
		} else {
			list = append(list, GPU(t, e, false).Untuned(), GPU(t, e, true).Untuned())
		}
	}
	return list
}

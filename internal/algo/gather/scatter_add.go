package gather

import (
	"errors"
	"fmt"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

// Add adds each element of src to that of dst at its index. An index out of range adds nothing, and is the call's fault.
func Add(c *algo.Call, dst, src, indices algo.Buffer) {
	limit, check := CheckIndices(c, indices, dst.Len)
	add(c, dst, src, indices, limit, check)
}

// AddInRange is Add for indices that have been checked. The next wait then has no fault record to read.
func AddInRange(c *algo.Call, dst, src, indices algo.Buffer) {
	add(c, dst, src, indices, uint64(dst.Len), algo.Check{})
}

func add(c *algo.Call, dst, src, indices algo.Buffer, limit uint64, check algo.Check) {
	if !canAdd(c.Target, dst.Type) {
		c.Fail(fmt.Errorf("%v cannot add float64 atomically (cl_khr_int64_base_atomics); use SortPairs and ReduceByKey: %w", c.Device, errors.ErrUnsupported))
	}
	if src.Len == 0 {
		return
	}
	r := addTemplate(c.Target, dst.Type, indices.Type)
	if p := c.Prepare(r, algo.Expression{}); c.Path == algo.CPUPath {
		addOnCPU(c, p, r.Tiling, dst, src, indices, limit, check)
	} else {
		addOnGPU(c, p, r.Tiling, dst, src, indices, limit, check)
	}
}

func canAdd(t algo.Target, e codegen.Scalar) bool {
	return !e.Float || e.Size < 8 || t.Path != algo.GPUPath || t.Device == nil || t.Device.HasExtension("cl_khr_int64_base_atomics")
}

// The plan on a GPU.
const (
	slotsPerItem  = 8 // of a group's table
	mostCopyBits  = 5 // a slot for each lane of a warp
	groupsPerUnit = 8
	mostTiles     = 64 // for one group, after which its table may hold indices that have gone out of use
)

func addOnGPU(c *algo.Call, p algo.Program, t algo.Tiling, dst, src, indices algo.Buffer, limit uint64, check algo.Check) {
	copyBits := 0
	for copyBits < mostCopyBits && dst.Len<<(copyBits+1) <= slotsPerItem*t.Group {
		copyBits++
	}
	span := t.Size() * min(mostTiles, algo.CeilDiv(src.Len, t.Size()*groupsPerUnit*c.Limits.ComputeUnits))
	c.Launch(p, "scatter_add", t.Grid(algo.CeilDiv(src.Len, span)), check, dst, dst.Len, c.Zeroed(), src, indices, src.Len, limit, span, int32(copyBits))
	if !dst.Aligned(4) || dst.Size()%4 != 0 {
		c.Launch(p, "add_edges", compute.Grid(1), dst, dst.Len, c.Zeroed())
	}
}

func addOnCPU(c *algo.Call, p algo.Program, t algo.Tiling, dst, src, indices algo.Buffer, limit uint64, check algo.Check) {
	const (
		leastShare = 1 << 15 // of values, for another core to help
		cacheLine  = 128
	)
	items := max(1, min(c.Limits.ComputeUnits, src.Len/leastShare))
	// The lengths of a launch keep a work-item's loops within what llvmpipe allows.
	copies, room, chunk := dst, 0, 1<<17
	if padded := algo.RoundUp(dst.Len+1, cacheLine); items > 1 && dst.Len <= src.Len {
		items = min(items, 1+max(1, src.Len/(2*padded)))
		copies, room, chunk = c.Scratch(dst.Type, (items-1)*padded), padded, items<<20
		c.Fill(copies, 0)
	}
	for first := 0; first < src.Len; first += chunk {
		c.Launch(p, "scatter_add", t.Grid(items), check, dst, copies, room, src, indices, first, min(first+chunk, src.Len), limit)
	}
	if span := max(1, leastShare/items); room > 0 && dst.Len > 0 {
		c.Launch(p, "add_copies", t.Grid(algo.CeilDiv(dst.Len, span)), dst, dst.Len, span, copies, room, items-1)
	}
}

// addTemplate describes the program, which serves integers of either sign.
func addTemplate(t algo.Target, e, index codegen.Scalar) algo.Template {
	r := algo.Template{File: "scatter_add_cpu.cl", Type: e, Tiling: algo.Tiling{Group: 1, Steps: 64, Lanes: 1}, Macros: "INDEX=" + codegen.Unsigned(index.Size).Name}
	if t.Path != algo.CPUPath {
		r.File, r.Tiling = "scatter_add.cl", t.GPUTiling(4, 16, slotsPerItem*(8+4))
		r.Macros += fmt.Sprintf(" SIZE=%d SLOTS=%d", e.Size, slotsPerItem*r.Group)
	}
	if e.Float {
		r.Macros += " FLOATS"
	} else {
		r.Type = codegen.Unsigned(e.Size)
	}
	return r
}

package gemm

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
	"github.com/clkit/clkit/internal/driver"
)

// A tensorTile is a variant of matmul_tensor.cl.
type tensorTile struct {
	rows, cols, warpRows, warpCols, stages int
	speed                                  float64
}

func (t tensorTile) outline() outline {
	return outline{t.rows, t.cols, 32 * (t.rows / t.warpRows) * (t.cols / t.warpCols), t.speed, false}
}

// usesWGMMA tells by the shape in which wgmma leaves its sums.
func (t tensorTile) usesWGMMA() bool { return t.warpRows == 16 && t.warpCols == t.cols }

// tensorTiles lists those that a device has for a type, where float stands for TF32.
func (e elements) tensorTiles(t algo.Target) []tensorTile {
	cores, half := t.Features.TensorCores, e.in == codegen.Half
	if t.Path != algo.WarpPath || !e.in.Float || e.in.Computed() != e.sum || cores < driver.Turing || cores < driver.Ampere && !half {
		return nil
	}
	small, large := tensorTile{64, 64, 32, 32, 3, 1.2}, tensorTile{128, 128, 64, 64, 3, 1.75}
	switch e.in.Size {
	case 2:
		small.speed, large = 3.5, tensorTile{128, 256, 16, 256, 4, 11}
	case 8:
		small.stages, small.speed, large = 4, 1.35, tensorTile{128, 64, 64, 32, 3, 1.4}
	}
	if cores != driver.Hopper { // the others' local memory is taken to be as small as they say
		small.stages = 2
		return []tensorTile{small}
	}
	return []tensorTile{small, large}
}

func (j *Job) wantsTensorCores(t algo.Target, e elements) bool {
	return (j.TF32 || e.in.Size != 4) && len(e.tensorTiles(t)) > 0
}

// planOnTensorCores finds a plan that costs less than another, if there is one. It copies a factor that is not aligned.
func (j *Job) planOnTensorCores(c *algo.Call, e elements, toBeat float64) (_ plan, ok bool) {
	if !j.wantsTensorCores(c.Target, e) || !j.canAlign(c.Target, j.A, j.C.Cols) || !j.canAlign(c.Target, j.B, j.C.Rows) {
		return plan{}, false
	}
	for tiles := e.tensorTiles(c.Target); len(tiles) > 0; {
		best, guess := cheapest(c.Target, j, tiles)
		if guess.cost > toBeat {
			break
		}
		// wgmma needs a later target than the compiler's, which not every driver may take.
		p := best.program(c.Target, e, j.A.ColStep == 1, j.B.ColStep != 1)
		if !best.usesWGMMA() || c.Builds(p) {
			j.A, j.B = aligned(c, j.A), aligned(c, j.B)
			return j.tiled(c.Target, p, best.outline(), guess.slices), true
		}
		tiles = slices.DeleteFunc(tiles, tensorTile.usesWGMMA)
	}
	return plan{}, false
}

// isAligned reports whether each row, or each column if it lies that way, starts at a multiple of 16 bytes.
func (b Batch) isAligned() bool {
	stride := b.RowStep
	if b.ColStep != 1 {
		stride = b.ColStep
	}
	return b.Data.Aligned(16) && (stride|b.Step)*b.Data.Type.Size%16 == 0
}

// canAlign reports whether a factor is aligned, or each of its elements has enough uses to pay for a copy.
func (j *Job) canAlign(t algo.Target, m Batch, uses int) bool {
	const leastUses, leastWork, copyBytes = 256, 1 << 27, 256 << 20
	room := min(copyBytes, t.Limits.MaxBuffer, t.Limits.GlobalMemory/16)
	padded := int64(algo.RoundUp(m.Rows, 64)) * int64(algo.RoundUp(m.Cols, 64)) * int64(m.Data.Type.Size)
	return m.isAligned() || (j.Count == 1 || m.Step == 0) && padded <= room && j.Count*uses >= leastUses && j.Count*uses*m.Rows >= leastWork/m.Cols
}

// aligned returns m, or else a copy in the same layout.
func aligned(c *algo.Call, m Batch) Batch {
	switch {
	case m.isAligned():
		return m
	case m.ColStep == 1:
		return copied(c, m)
	}
	return copied(c, m.transposed()).transposed()
}

// program takes whether each factor lies along the depth.
func (t tensorTile) program(on algo.Target, e elements, aBySteps, bBySteps bool) algo.Program {
	options := fmt.Sprintf(" -DTENSOR_CORES=%d -DWGMMA=%d -DA_BY_STEPS=%d -DB_BY_STEPS=%d -DTILE_ROWS=%d -DTILE_COLS=%d -DWARP_ROWS=%d -DWARP_COLS=%d -DSTAGES=%d",
		on.Features.TensorCores, algo.Flag(t.usesWGMMA()), algo.Flag(aBySteps), algo.Flag(bBySteps), t.rows, t.cols, t.warpRows, t.warpCols, t.stages)
	if e.in.Size == 4 {
		options += " -DTF32"
	}
	if on.Features.AsyncCopy {
		options += " -DASYNC_COPY"
	}
	p := e.program(on, "matmul_tensor.cl", options)
	if t.usesWGMMA() {
		p.Prelude = wgmmaInstruction()
	}
	return p
}

// wgmmaInstruction is generated, since it names every sum.
var wgmmaInstruction = sync.OnceValue(func() string {
	const cols = 256
	var names, sums []string
	for i := range cols / 2 {
		names, sums = append(names, fmt.Sprintf("%%%d", i)), append(sums, fmt.Sprintf(`"+f"(sum[%d][%d])`, i/4, i%4))
	}
	n := len(names)
	return fmt.Sprintf(`#define WGMMA_INSTRUCTION(sum, a, b) asm volatile("wgmma.mma_async.sync.aligned.m64n%dk16.f32.f16.f16 {%s}, %%%d, %%%d, 1, 1, 1, %%%d, %%%d;" `+
		`: %s : "l"(a), "l"(b), "n"(!A_BY_STEPS), "n"(!B_BY_STEPS) : "memory")`, cols, strings.Join(names, ", "), n, n+1, n+2, n+3, strings.Join(sums, ", "))
})

package gemm

import (
	"fmt"
	"math"

	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/tune"
)

const (
	// blocksPerCore evens out cores that fall behind.
	blocksPerCore = 4
	// leastWork is the multiplications that are worth another work-item, if each factor's element is used often.
	leastWork = 1 << 20
	// leastElements is the same where each is used once.
	leastElements = 1 << 16
	// vectorBlock is the rows whose sums matvec_cpu.cl keeps in the first cache.
	vectorBlock = 2048
)

// blocksFor returns how many work-items should share each of the job's products.
func (j *Job) blocksFor(t algo.Target, least int) int {
	work := float64(j.C.Rows) * float64(j.C.Cols) * float64(j.depth())
	return max(1, int(min(work/float64(least), float64(algo.CeilDiv(blocksPerCore*t.Limits.ComputeUnits, j.Count)))))
}

func (j *Job) planOnCPU(c *algo.Call, e elements) plan {
	p, choice := c.Tuned(e.cpuTunable(c.Target))
	tileRows, tileCols := choice["ROWS"], choice["VECTORS"]*e.vectorWidth(c.Target)
	across := algo.CeilDiv(j.C.Cols, choice["PANELS"]*tileCols)
	blocks := algo.CeilDiv(j.blocksFor(c.Target, leastWork), across)
	// Each block of rows copies b again, so a deep product with few rows is cut along its depth.
	const fewRows, leastDepth = 256, 1024
	slices := max(1, min(blocks/algo.CeilDiv(j.C.Rows, fewRows), j.depth()/max(leastDepth, 4*j.C.Rows)))
	blocks = algo.CeilDiv(blocks, slices)
	// Where that is not enough, blocks stay about square.
	if squarer := int(math.Sqrt(float64(blocks*across) * float64(j.C.Cols) / float64(j.C.Rows))); squarer > across {
		squarer = min(squarer, blocks*across, algo.CeilDiv(j.C.Cols, tileCols))
		blocks, across = algo.CeilDiv(blocks*across, squarer), squarer
	}
	rows, cols := algo.RoundUp(algo.CeilDiv(j.C.Rows, blocks), tileRows), algo.RoundUp(algo.CeilDiv(j.C.Cols, across), tileCols)
	return plan{
		Program: p, kernel: "matmul", group: 1, tiles: algo.CeilDiv(j.C.Rows, rows) * algo.CeilDiv(j.C.Cols, cols),
		sliceDepth: j.sliceDepth(c.Target, slices), more: []int{rows, cols}, unrounded: j.depth() > choice["DEPTH"],
	}
}

// planVectorOnCPU may replace a vector that has gaps with a copy.
func (j *Job) planVectorOnCPU(c *algo.Call, e elements) plan {
	blocks, rows := j.blocksFor(c.Target, leastElements), j.C.Rows
	if j.A.ColStep == 1 && j.B.RowStep != 1 && j.B.Step == 0 && blocks > 1 {
		j.B = copied(c, j.B.transposed()).transposed()
	}
	if j.A.ColStep == 1 {
		rows = algo.RoundUp(algo.CeilDiv(rows, blocks), 4)
	} else { // a long run of each step's rows reads fastest
		rows = algo.CeilDiv(rows, algo.CeilDiv(rows, vectorBlock))
	}
	rows = min(rows, vectorBlock)
	tiles := algo.CeilDiv(j.C.Rows, rows)
	return plan{
		Program: e.vectorProgramOnCPU(c.Target), kernel: "matvec", group: 1, tiles: tiles,
		sliceDepth: j.sliceDepth(c.Target, blocks/tiles), more: []int{tiles, rows},
	}
}

func (e elements) vectorProgramOnCPU(t algo.Target) algo.Program {
	return e.program(t, "matvec_cpu.cl", fmt.Sprintf(" -DWIDTH=%d -DBLOCK=%d", e.vectorWidth(t), vectorBlock))
}

func (e elements) vectorWidth(t algo.Target) int { return min(t.Features.VectorBytes/e.sum.Size, 16) }

func (e elements) cpuTunable(t algo.Target) algo.Tunable {
	const vectors, cacheBytes = 2, 256 << 10 // which is half of a small second cache
	rows, width := 6, e.vectorWidth(t)       // with the factors, the sums fill 16 registers
	if t.Features.VectorBytes >= 64 {
		rows = 12 // there are 32
	}
	depth, panels := 256, cacheBytes/(256*vectors*width*e.sum.Size)
	for int64((depth*panels*vectors*width+rows*(depth+width))*e.sum.Size) > t.Limits.LocalMemory && depth > width {
		if panels*vectors*width > depth/2 && panels > 1 {
			panels--
		} else {
			depth /= 2
		}
	}
	return algo.Tunable{Name: "matrix product", Base: e.program(t, "matmul_cpu.cl", fmt.Sprint(" -DWIDTH=", width)), Params: []tune.Param{
		algo.Param("ROWS", rows, 4, 6, 8, 12),
		algo.Param("VECTORS", vectors, 1, 3, 4),
		algo.Param("DEPTH", depth, 128, 256, 512),
		algo.Param("PANELS", panels, 4, 8, 16),
	}}
}

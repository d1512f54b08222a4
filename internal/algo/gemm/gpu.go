package gemm

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
	"github.com/clkit/clkit/internal/tune"
)

// lanes is the width of the GPU kernels' vectors.
const lanes = 4

// An outline is what the choice of a tile depends on.
type outline struct {
	rows, cols, group int
	// speed is that of a busy compute unit, where 1 is its peak for the type without tensor cores. The figures are an H200's.
	speed float64
	// paired is set if a compute unit holds just two groups, and is as slow with one.
	paired bool
}

// A tile is a variant of matmul_gpu.cl.
type tile struct {
	name                                         string
	rows, cols, itemRows, itemCols, depth, parts int
	speed                                        float64
}

func (t tile) outline() outline {
	return outline{t.rows, t.cols, t.rows / t.itemRows * t.cols / t.itemCols * t.parts, t.speed, t.itemRows*t.itemCols > 64}
}

func (t tile) localBytes(e elements) int64 {
	return int64(2 * t.depth * (t.rows + t.cols + 2*lanes) * e.sum.Size)
}

func (e elements) copiesAsync(t algo.Target) bool {
	return t.Path == algo.WarpPath && t.Features.AsyncCopy && e.in == e.sum
}

// tiles lists those that fit a device. Integers have few, since each is another program to warm.
func (e elements) tiles(t algo.Target) []tile {
	small := tile{"small matrix product", 64, 64, 8, 4, 16, 1, 0.6}
	large := tile{"large matrix product", 128, 128, 8, 8, 8, 1, 0.75}
	tiny := tile{"tiny matrix product", 32, 32, 4, 4, 32, 2, 0.35}
	tall := tile{"tall matrix product", 128, 16, 4, 4, 16, 1, 0.4}
	wide := tile{"wide matrix product", 16, 128, 4, 4, 16, 1, 0.4}
	async := e.copiesAsync(t)
	roomy := async && e.sum.Size == 4 // no registers hold the copies, which leaves more for sums
	if roomy {
		small.itemCols, small.depth, small.parts, small.speed = 8, 32, 2, 0.7
		large.rows, large.depth = 64, 16
		tiny.depth, tiny.parts = 64, 4
	}
	most := t.GroupUpTo(256)
	for small.outline().group > most && small.cols > small.itemCols {
		if small.rows > small.itemRows {
			small.rows /= 2
		} else {
			small.cols /= 2
		}
	}
	for small.depth > 2*small.parts && small.localBytes(e) > t.Limits.LocalMemory {
		small.depth /= 2
	}
	list := append(make([]tile, 0, 8), small)
	add := func(candidate tile, suits bool) {
		if suits && candidate.outline().group <= most && candidate.localBytes(e) <= t.Limits.LocalMemory {
			list = append(list, candidate)
		}
	}
	add(large, async || e.sum.Size == 4) // wider sums would not fit every GPU's registers
	add(tile{"huge matrix product", 128, 128, 16, 8, 16, 1, 0.76}, roomy && e.in.Float)
	add(tiny, e.in.Float && e.in.Size == 4)
	add(tall, e.in.Float)
	add(wide, e.in.Float)
	add(tile{"matrix product of 32 rows", 32, 128, 8, 8, 32, 2, 0.66}, roomy && e.in.Float)
	add(tile{"batch of tiny matrix products", 32, 32, 4, 4, 32, 1, 0.39}, roomy && e.in.Float)
	return list
}

func (t tile) tunable(on algo.Target, e elements) algo.Tunable {
	options := fmt.Sprint(" -DPARTS=", t.parts)
	if e.copiesAsync(on) {
		options += " -DASYNC_COPY"
	}
	return algo.Tunable{Name: t.name, Base: e.program(on, "matmul_gpu.cl", options), Params: []tune.Param{
		algo.Param("DEPTH", t.depth, 8, 16, 32),
		algo.Param("ITEM_ROWS", t.itemRows, 4, 8, 16),
		algo.Param("ITEM_COLS", t.itemCols, 4, 8, 16),
		algo.Param("TILE_ROWS", t.rows, 64, 128, 256),
		algo.Param("TILE_COLS", t.cols, 64, 128, 256),
	}}
}

// Tunable returns the program that multiplies square matrices with such a side, unless tensor cores do.
func Tunable(t algo.Target, scalar codegen.Scalar, side int) (_ algo.Tunable, ok bool) {
	e, square := elementsOf(scalar, scalar), Batch{Matrix: algo.Matrix{Rows: side, Cols: side}}
	if usesCPUKernels(t) {
		return e.cpuTunable(t), true
	}
	j := &Job{C: square, A: square, B: square, Count: 1}
	best, _ := cheapest(t, j, e.tiles(t))
	return best.tunable(t, e), !j.wantsTensorCores(t, e)
}

// An estimate is a job's time with some tile, in multiplications of one compute unit at its peak.
type estimate struct {
	cost   float64
	slices int
}

// cheapest returns the best of some tiles. Large ones are fastest, but too few leave compute units idle
// unless they share out the depth, and those that overhang the result multiply padding.
func cheapest[T interface{ outline() outline }](t algo.Target, j *Job, tiles []T) (best T, least estimate) {
	const (
		groupSteps  = 32      // a group's start and end cost as much as this depth
		launchCost  = 1 << 20 // of adding the slices,
		partialCost = 50      // and for each of their sums
		busyItems   = 256     // keep a compute unit busy
		leastDepth  = 128     // of a slice
	)
	least.cost = math.Inf(1)
	units := max(t.Limits.ComputeUnits, 1)
	for _, candidate := range tiles {
		o := candidate.outline()
		groups := j.Count * algo.CeilDiv(j.C.Rows, o.rows) * algo.CeilDiv(j.C.Cols, o.cols)
		for perUnit := range 5 {
			slices := max(1, min(perUnit*units/groups, j.depth()/leastDepth))
			turns := algo.CeilDiv(groups*slices, units)
			if o.paired {
				turns = algo.RoundUp(turns, 2)
			}
			busy := min(1, float64(turns*o.group+busyItems)/(2*busyItems))
			cost := float64(turns) * float64(o.rows*o.cols) * (float64(j.depth()/slices)/(o.speed*busy) + groupSteps)
			if slices > 1 {
				cost += launchCost + partialCost*float64(slices*j.Count*j.C.Rows*j.C.Cols)/float64(units)
			}
			if cost < least.cost {
				best, least = candidate, estimate{cost, slices}
			}
		}
	}
	return best, least
}

// planOnGPU may replace the job's factors with copies.
func (j *Job) planOnGPU(c *algo.Call, e elements) plan {
	best, guess := cheapest(c.Target, j, e.tiles(c.Target))
	if p, ok := j.planOnTensorCores(c, e, guess.cost); ok {
		return p
	}
	p, choice := c.Tuned(best.tunable(c.Target, e))
	best.rows, best.cols, best.itemRows, best.itemCols = choice["TILE_ROWS"], choice["TILE_COLS"], choice["ITEM_ROWS"], choice["ITEM_COLS"]
	return j.tiled(c.Target, p, best.outline(), guess.slices)
}

func (j *Job) tiled(t algo.Target, p algo.Program, o outline, slices int) plan {
	tiles := algo.CeilDiv(j.C.Rows, o.rows) * algo.CeilDiv(j.C.Cols, o.cols)
	return plan{Program: p, kernel: "matmul", tiles: tiles, group: o.group, sliceDepth: j.sliceDepth(t, slices)}
}

func (j *Job) planVectorOnGPU(c *algo.Call, e elements) plan {
	p, group := e.vectorProgramOnGPU(c.Target)
	const stepsEach = 8 // that a work-item loads at once
	rows, busy := j.C.Rows, 2*c.Limits.ComputeUnits
	team := min(powerOfTwo(algo.CeilDiv(j.depth(), stepsEach)), group)
	if j.A.ColStep != 1 {
		// Teams side by side read neighbouring rows: a whole warp's worth if there are enough, and else a cache line.
		teams := 32
		for teams > 8 && j.Count*rows/(teams*lanes) < busy {
			teams /= 2
		}
		team = min(team, max(group/min(teams, powerOfTwo(algo.CeilDiv(rows, lanes))), 1))
	}
	tiles := algo.CeilDiv(rows, group/team*lanes)
	// A slice has to save more time than the second launch takes.
	const leastTurns = 8
	slices := min(4*busy/(j.Count*tiles), j.depth()/(team*stepsEach*leastTurns))
	if j.Count*tiles >= busy*3/4 {
		slices = 1
	}
	return plan{Program: p, kernel: "matvec", group: group, tiles: tiles, sliceDepth: j.sliceDepth(c.Target, slices), more: []int{tiles, team}}
}

// powerOfTwo returns the least that is n or more.
func powerOfTwo(n int) int { return 1 << bits.Len(uint(n-1)) }

func (e elements) vectorProgramOnGPU(t algo.Target) (p algo.Program, group int) {
	group = t.GroupUpTo(min(256, int(t.Limits.LocalMemory)/(lanes*e.sum.Size)))
	return e.program(t, "matvec_gpu.cl", fmt.Sprint(" -DGROUP=", group)), group
}

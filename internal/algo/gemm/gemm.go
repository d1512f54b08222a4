// Package gemm multiplies matrices. Each kind of shape has a kernel, which reads the factors where they lie.
package gemm

import (
	"fmt"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/transpose"
	"github.com/clkit/clkit/internal/codegen"
)

// A Batch is matrices of one shape, whose starts are Step elements apart.
type Batch struct {
	algo.Matrix
	Step int
}

func (b Batch) transposed() Batch { return Batch{b.Transposed(), b.Step} }

// copied returns a row-major copy of one matrix, each of whose rows starts a cache line.
func copied(c *algo.Call, m Batch) Batch {
	stride := algo.RoundUp(m.Cols, 128/m.Data.Type.Size)
	to := algo.Matrix{Data: c.Scratch(m.Data.Type, m.Rows*stride), Rows: m.Rows, Cols: m.Cols, RowStep: stride, ColStep: 1}
	transpose.Copy(c, to, m.Matrix)
	return Batch{Matrix: to}
}

// A Job is C = Alpha·A·B + Beta·C, for each of Count products.
type Job struct {
	C, A, B     Batch
	Count       int
	Alpha, Beta algo.Value // of C's type, as it is computed
	TF32        bool
}

// A plan is how a job is cut up: each product into tiles, and its depth into slices, with a work-group for each pair.
type plan struct {
	algo.Program
	kernel       string
	tiles, group int
	sliceDepth   int
	more         []int // the kernel's arguments after those that all have
	// unrounded is set if the kernel adds to its result more than once, which must then not be of halves.
	unrounded bool
}

// Run enqueues the products, of which none is empty.
func (j *Job) Run(c *algo.Call) {
	// The kernels write a column, or rows.
	if j.C.Cols > 1 && (j.C.Rows == 1 || j.C.ColStep != 1) {
		j.C, j.A, j.B = j.C.transposed(), j.B.transposed(), j.A.transposed()
	}
	// Products that share b are one tall product, if the other matrices' rows go on evenly.
	if j.B.Step == 0 && j.A.ColStep == 1 && j.A.Step == j.A.Rows*j.A.RowStep && j.C.Step == j.C.Rows*j.C.RowStep {
		j.A.Rows, j.C.Rows, j.Count = j.Count*j.A.Rows, j.Count*j.C.Rows, 1
	}
	e := elementsOf(j.A.Data.Type, j.C.Data.Type)
	var p plan
	switch onCPU := usesCPUKernels(c.Target); {
	case j.isTiny(onCPU):
		elements := j.Count * j.C.Rows * j.C.Cols
		p.Program, p.group = e.eachProgram(c.Target)
		p.kernel, p.more = "multiply_each", []int{elements}
		j.launch(c, p, algo.CeilDiv(elements, p.group), 1)
		return
	case onCPU && j.C.Cols == 1:
		p = j.planVectorOnCPU(c, e)
	case onCPU:
		p = j.planOnCPU(c, e)
	case j.C.Cols == 1:
		p = j.planVectorOnGPU(c, e)
	default:
		p = j.planOnGPU(c, e)
	}
	j.follow(c, e, p)
}

// usesCPUKernels is false of a CPU that cuts their long loops short.
func usesCPUKernels(t algo.Target) bool { return t.Path == algo.CPUPath && !t.Features.ShortLoops }

func (j *Job) depth() int { return j.A.Cols }

// isTiny reports whether a work-item for each element beats a work-group for each product.
func (j *Job) isTiny(onCPU bool) bool {
	if onCPU {
		return j.C.Rows*j.C.Cols*min(j.depth(), 256) <= 128
	}
	return j.depth() == 0 || j.depth() <= 32 && j.C.Rows*j.C.Cols <= 256
}

// sliceDepth cuts the depth into about so many slices, each a multiple that keeps vectors aligned and stages whole.
func (j *Job) sliceDepth(t algo.Target, slices int) int {
	most := 1 << 30 // the kernels count steps in an int
	if t.Features.ShortLoops {
		most = 1 << 14
	}
	return min(algo.RoundUp(algo.CeilDiv(j.depth(), max(slices, 1)), 64), most)
}

// follow launches a plan. Slices store their sums in scratch memory, and a second launch adds those.
func (j *Job) follow(c *algo.Call, e elements, p plan) {
	slices := algo.CeilDiv(j.depth(), p.sliceDepth)
	groups, size := j.Count*slices*p.tiles, j.C.Rows*j.C.Cols
	if slices == 1 && (!p.unrounded || j.C.Data.Type != codegen.Half) {
		j.launch(c, p, groups, 1)
		return
	}
	sliced := *j
	partial := c.Scratch(e.out, j.Count*slices*size)
	sliced.C = Batch{algo.Matrix{Data: partial, Rows: j.C.Rows, Cols: j.C.Cols, RowStep: j.C.Cols, ColStep: 1}, size}
	sliced.Alpha, sliced.Beta = e.one(), make(algo.Value, e.out.Size)
	sliced.launch(c, p, groups, slices)

	adder, group := e.eachProgram(c.Target)
	team := 1
	for !usesCPUKernels(c.Target) && team < min(group/8, slices/8) {
		team *= 2
	}
	grid := compute.Grid(algo.RoundUp(j.Count*size*team, group)).Local(group)
	c.Launch(adder, "add_slices", grid, append(j.appendResult(make([]any, 0, 12)), partial, slices, j.Count*size, team)...)
}

func (j *Job) launch(c *algo.Call, p plan, groups, slices int) {
	args := append(j.appendResult(make([]any, 0, 21)),
		j.A.Data, j.A.RowStep, j.A.ColStep, j.A.Step,
		j.B.Data, j.B.ColStep, j.B.RowStep, j.B.Step,
		j.depth(), p.sliceDepth, slices)
	for _, n := range p.more {
		args = append(args, n)
	}
	c.Launch(p.Program, p.kernel, compute.Grid(groups*p.group).Local(p.group), args...)
}

func (j *Job) appendResult(args []any) []any {
	return append(args, j.C.Data, j.C.RowStep, j.C.Step, j.C.Rows, j.C.Cols, asSum(j.Alpha), asSum(j.Beta), j.C.Data.Type == codegen.Half)
}

// asSum widens a narrow integer, whose added bits do not reach the result.
func asSum(v algo.Value) algo.Value {
	if len(v) >= 4 {
		return v
	}
	return algo.ValueOf(algo.As[uint32](v))
}

// elements has the types of matmul.h.
type elements struct{ in, sum, out codegen.Scalar }

// elementsOf lets signed and unsigned integers share a program, unless they are widened.
func elementsOf(factors, result codegen.Scalar) elements {
	e := elements{factors, result.Computed(), result.Computed()}
	if !result.Float {
		e.sum, e.out = codegen.Unsigned(max(result.Size, 4)), codegen.Unsigned(result.Size)
	}
	if !factors.Float && factors.Size == result.Size {
		e.in = e.out
	}
	return e
}

func (e elements) one() algo.Value {
	switch {
	case !e.sum.Float:
		return algo.ValueOf(uint64(1))[:e.sum.Size] // the host is little-endian
	case e.sum.Size == 4:
		return algo.ValueOf(float32(1))
	}
	return algo.ValueOf(1.0)
}

func (e elements) program(t algo.Target, file, options string) algo.Program {
	in := e.in.Stored().Name
	if e.in == codegen.Half {
		in += " -DHALF"
		if t.Path == algo.WarpPath && t.Features.WarpPTX {
			in += " -DWARP_PTX"
		}
	}
	return algo.Program{File: file, Options: "-DT=" + e.sum.Name + " -DOUT=" + e.out.Name + " -DIN=" + in + options}
}

func (e elements) eachProgram(t algo.Target) (p algo.Program, group int) {
	group = t.GroupUpTo(min(256, int(t.Limits.LocalMemory)/e.sum.Size))
	return e.program(t, "matmul_each.cl", fmt.Sprint(" -DGROUP=", group)), group
}

// Programs lists the programs of products whose factors have the result's type.
func Programs(t algo.Target) (list []algo.Program) {
	for _, scalar := range t.Types() {
		e := elementsOf(scalar, scalar)
		each, _ := e.eachProgram(t)
		if list = append(list, each); usesCPUKernels(t) {
			list = append(list, e.vectorProgramOnCPU(t), e.cpuTunable(t).Untuned())
			continue
		}
		vector, _ := e.vectorProgramOnGPU(t)
		list = append(list, vector)
		for _, tile := range e.tiles(t) {
			list = append(list, tile.tunable(t, e).Untuned())
		}
		for _, tile := range e.tensorTiles(t) {
			for layout := range 4 {
				list = append(list, tile.program(t, e, layout&1 == 0, layout&2 == 0))
			}
		}
	}
	return list
}

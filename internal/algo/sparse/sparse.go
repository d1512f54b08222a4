// Package sparse multiplies a matrix of compressed rows by a vector or a dense matrix.
//
// The rows and entries together are cut into equal shares, so that no mix of long, short and empty rows
// overloads a work-group. Each share finds its own start among the offsets. A row that lies in several
// shares is completed afterwards from what each has left, which are its carries.
package sparse

import (
	"math"
	"math/bits"

	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/transpose"
	"github.com/clkit/clkit/internal/codegen"
)

// A Matrix is a kernels.CSR whose lengths fit. The kernels check its content.
type Matrix struct {
	Rows, Cols               int
	Offsets, Indices, Values algo.Buffer
}

const (
	// leastWidth is the fewest columns that are worth taking side by side.
	leastWidth = 4
	// cpuShare is the rows and entries of a share on a CPU, which are few enough for [driver.Features.ShortLoops].
	cpuShare = 16 << 10
	// groupsPerUnit is how many shares of a product by a vector each of a GPU's compute units gets.
	groupsPerUnit = 16
	// itemsPerUnit is the same for the work-items of a product by a matrix, and leastTeamShare pays for their search.
	itemsPerUnit, leastTeamShare = 4096, 64
)

// A product is the arguments that all launches have.
type product struct {
	*algo.Call
	a       Matrix
	offsets algo.Offsets
	limit   uint64 // of the indices, read as unsigned
	check   algo.Check
}

// Multiply sets dst, which has at least one column, to a·b. A malformed a is the call's fault.
func Multiply(c *algo.Call, dst algo.Matrix, a Matrix, b algo.Matrix) {
	index, rows, cols := a.Indices.Type, int64(a.Rows), a.Cols
	// The kernels read offsets and indices as unsigned, so a negative one must be beyond these limits.
	greatest := uint64(math.MaxUint64) >> (64 - 8*index.Size + int(algo.Flag(index.Signed)))
	p := product{Call: c, a: a, offsets: c.Offsets(a.Offsets, int(min(uint64(a.Indices.Len), greatest))), limit: uint64(cols)}
	if p.limit > greatest {
		p.limit = greatest + 1
	}
	p.check = c.Check(func(position, value int64) error {
		number := algo.ValueOf(value).Number(index)
		if position == 0 {
			return algo.Invalid("offsets[0] is %v, and must be 0", number)
		}
		return algo.Invalid("indices[%d] is %v, which is out of range for %d columns", position-rows-1, number, cols)
	})
	if !p.goesByColumns(b) {
		p.byMatrix(dst, b)
		return
	}
	for j := range b.Cols {
		p.byVector(dst.Block(0, j, dst.Rows, 1), b.Block(0, j, b.Rows, 1))
	}
}

// goesByColumns reports whether to take each column of b as a vector. A GPU's kernel for that has 32-bit
// arithmetic, and a CPU's needs a vector without gaps.
func (p product) goesByColumns(b algo.Matrix) bool {
	if p.Path == algo.CPUPath {
		return b.Cols < leastWidth && b.RowStep == 1
	}
	return b.Cols < leastWidth && b.Rows > 0 && uint64(b.RowStep) <= math.MaxUint32/8 && (p.a.Indices.Type.Size == 8 || p.limit <= math.MaxUint32)
}

// places is the most rows and entries that there are to share out.
func (p product) places() int { return p.a.Rows + p.a.Indices.Len + 1 }

// carries returns the scratch memory of carries.h.
func (p product) carries(r algo.Template, shares, width int) (rows, sums algo.Buffer) {
	slots := algo.RoundUp(shares, r.Group)
	return p.Scratch(algo.Long, slots), p.Scratch(p.a.Values.Type.Computed(), 2*slots*width)
}

func (p product) byVector(y, x algo.Matrix) {
	r := vectorTemplate(p.Target, p.a.Values.Type, p.a.Indices.Type)
	shares := algo.CeilDiv(p.places(), cpuShare)
	if p.Path != algo.CPUPath {
		shares = min(algo.CeilDiv(p.places(), r.Size()), groupsPerUnit*p.Limits.ComputeUnits)
	}
	program := p.Prepare(r, algo.Expression{})
	rows, sums := p.carries(r, shares, 1)
	p.Launch(program, "multiply", r.Grid(shares), y.Data, y.RowStep, p.offsets, p.a.Indices, p.a.Values, p.limit, p.check,
		x.Data, x.RowStep*x.Data.Type.Size, rows, sums, shares, p.Zeroed())
	if shares > 1 && p.Path != algo.WarpPath { // where the last group has done it
		p.Launch(program, "complete", r.Grid(1), y.Data, y.RowStep, 0, rows, sums, shares)
	}
}

func (p product) byMatrix(dst, b algo.Matrix) {
	if b.ColStep != 1 && b.Rows > 0 {
		byRows := algo.Matrix{Data: p.Scratch(b.Data.Type, b.Rows*b.Cols), Rows: b.Rows, Cols: b.Cols, RowStep: b.Cols, ColStep: 1}
		transpose.Copy(p.Call, byRows, b)
		b = byRows
	}
	r, team := matrixTemplate(p.Target, p.a.Values.Type, p.a.Indices.Type, b.Cols)
	items := team * algo.CeilDiv(b.Cols, team*r.Steps*r.Lanes) // for each share
	shares := algo.CeilDiv(p.places(), cpuShare)
	if p.Path != algo.CPUPath {
		// One group completes all of a column, so few columns get no more shares than a warp's worth.
		most := algo.CeilDiv(itemsPerUnit*p.Limits.ComputeUnits, max(items, 16))
		shares = max(shares, min(algo.CeilDiv(p.places(), leastTeamShare), most))
	}
	program := p.Prepare(r, algo.Expression{})
	rows, sums := p.carries(r, shares, b.Cols)
	p.Launch(program, "multiply", r.Grid(algo.CeilDiv(shares*items, r.Group)), dst.Data, dst.RowStep, dst.ColStep,
		p.offsets, p.a.Indices, p.a.Values, p.limit, p.check, b.Data, b.RowStep, b.Cols, team, rows, sums, shares)
	if shares > 1 {
		p.Launch(program, "complete", r.Grid(b.Cols), dst.Data, dst.RowStep, dst.ColStep, rows, sums, shares)
	}
}

// template serves the signed and the unsigned integers of a size alike.
func template(file string, e, index codegen.Scalar, tiling algo.Tiling) algo.Template {
	if !e.Float {
		e = codegen.Unsigned(e.Size)
	}
	r := algo.Template{File: file, Type: e, Tiling: tiling, Macros: "INDEX=uint"}
	if index.Size == 8 {
		r.Macros = "INDEX=ulong"
	}
	return r
}

func vectorTemplate(t algo.Target, e, index codegen.Scalar) algo.Template {
	if t.Path == algo.CPUPath {
		return template("sparse_vector_cpu.cl", e, index, algo.Tiling{Group: 1, Steps: 4, Lanes: 1})
	}
	// A work-item holds an index and a value for each step in about 30 registers. Small groups wait less at barriers.
	size := max(e.Size, 4)
	tiling := t.GPUTiling(120/(size+index.Size)|1, 16, 20*size)
	tiling.Group = min(tiling.Group, 128)
	return template("sparse_vector.cl", e, index, tiling)
}

// matrixTemplate also returns how many work-items form a team, for a result of so many columns.
func matrixTemplate(t algo.Target, e, index codegen.Scalar, width int) (_ algo.Template, team int) {
	if t.Path == algo.CPUPath {
		lanes := min(algo.CPULanes, 64/e.Computed().Size, 1<<(bits.Len(uint(width))-1))
		if t.Features.ShortLoops { // a loop over the lanes for each row would be too many iterations
			lanes = 1
		}
		return template("sparse_matrix.cl", e, index, algo.Tiling{Group: 1, Steps: stepsFor(width, lanes), Lanes: lanes}), 1
	}
	tiling := t.GPUTiling(1, 16, 32)
	team = min(tiling.Group, 32, 1<<bits.Len(uint(width-1)))
	tiling.Steps = stepsFor(width, team)
	return template("sparse_matrix.cl", e, index, tiling), team
}

// stepsFor returns 1, 2 or 4, as so many columns need if a step takes that many.
func stepsFor(width, each int) int { return min(4, 1<<bits.Len(uint((width-1)/each))) }

// Programs lists the product of float32 by a vector, with 32-bit indices. The others are built on first use.
func Programs(t algo.Target) []algo.Program {
	return []algo.Program{t.Program(vectorTemplate(t, algo.TypeOf[float32](), algo.Int), algo.Expression{})}
}

// Package rows reduces and scans each row of a matrix.
package rows

import (
	"math/bits"

	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/segment"
	"github.com/clkit/clkit/internal/algo/transpose"
)

// Reduce stores the total of each row of src, which has at least one row.
func Reduce(c *algo.Call, dst algo.Buffer, src algo.Matrix, op algo.Op) {
	op, src.Data = segment.Shared(op, src.Data)
	switch {
	case !adjacent(src):
		reduceColumns(c, dst, src.Transposed(), op)
	case op.Lanewise && c.Path != algo.CPUPath:
		reduceInTeams(c, dst, src, op)
	default:
		segment.Rows(c, segment.Totals, algo.Matrix{Data: dst}, src, op)
	}
}

// Scan stores the prefixes of each row of src, which is not empty, in dst, which may be the same.
func Scan(c *algo.Call, mode segment.Mode, dst, src algo.Matrix, op algo.Op) {
	along := adjacent(dst)
	if !along {
		dst, src = dst.Transposed(), src.Transposed()
	}
	if src.ColStep != 1 && src.Cols > 1 { // the layouts differ
		transpose.Copy(c, dst, src)
		src = dst
	}
	if op, src.Data = segment.Shared(op, src.Data); along {
		segment.Rows(c, mode, dst, src, op)
	} else {
		scanColumns(c, dst, src, op, mode == segment.Exclusive)
	}
}

// adjacent reports whether it is best to go along m's rows in memory. If not, the elements of each column are adjacent.
func adjacent(m algo.Matrix) bool {
	return m.Cols > 0 && m.ColStep == 1 && (m.Cols > 1 || m.RowStep != 1)
}

// The plan of reduceInTeams.
const (
	wholeRowTiles    = 8 // a row up to this long is sooner done by one group than in two launches
	partTiles        = 4 // a longer one has parts of this length
	largeTeamVectors = 8 // what each member must have for a team to be larger than a warp
	shortRowTurns    = 4 // rows for each team, where they are short and many
	groupsPerUnit    = 8 // enough to keep a GPU busy
)

func reduceInTeams(c *algo.Call, dst algo.Buffer, src algo.Matrix, op algo.Op) {
	stage, span, parts := op, src.Cols, 1
	r := teamTemplate(c.Target, op, src.Data)
	totals, f := dst, finisher{}
	if tile := r.Size(); src.Cols > wholeRowTiles*tile {
		span = algo.RoundUp(algo.CeilDiv(src.Cols, algo.CeilDiv(src.Cols, partTiles*tile)), r.Lanes)
		parts, stage.Type = algo.CeilDiv(src.Cols, span), op.Type.Computed()
		r, totals = teamTemplate(c.Target, stage, src.Data), c.Scratch(stage.Type, src.Rows*parts)
		f = finisherFor(c, dst, src.Rows, parts, op)
	}
	const warp = 32
	vectors, team, turns := span/r.Lanes, 1, 1
	for team < r.Group && (team < warp && vectors > team*r.Steps || vectors > team*largeTeamVectors) {
		team *= 2
	}
	groups := algo.CeilDiv(src.Rows*parts, r.Group/team)
	if vectors < team*r.Steps && groups > shortRowTurns*groupsPerUnit*c.Limits.ComputeUnits {
		turns = shortRowTurns
	}
	// The kernel finds each row's aligned vectors, so the program is that of an aligned buffer.
	p := c.Prepare(r, algo.Elements(algo.Buffer{Type: src.Data.Type}))
	c.Launch(p, "reduce_rows", r.Grid(algo.CeilDiv(groups, turns)), totals, f.results, f.zeroed, src.Rows, src.Cols, src.RowStep, parts, span,
		log2(team), int32(turns), op.Identity, algo.Elements(src.Data))
	if parts > 1 && !f.finishes() {
		reduceInTeams(c, dst, dense(totals, src.Rows, parts), op)
	}
}

// A finisher has a launch's last group combine the totals of the parts, which spares a launch. The zero value does not.
type finisher struct{ results, zeroed algo.Buffer }

// finisherFor returns the zero value unless one group is soon done with so many results and parts.
func finisherFor(c *algo.Call, dst algo.Buffer, results, parts int, op algo.Op) finisher {
	const mostResults, mostParts = 64, 256
	if c.Path != algo.WarpPath || !op.Lanewise || op.Type != op.Type.Computed() || results > mostResults || parts > mostParts {
		return finisher{}
	}
	return finisher{dst, c.Zeroed()}
}

func (f finisher) finishes() bool { return f.zeroed.Len > 0 }

func teamTemplate(t algo.Target, op algo.Op, src algo.Buffer) algo.Template {
	size := max(src.Type.Size, op.Type.Computed().Size/2)
	return algo.Template{File: "row_totals.cl", Type: op.Type, Tiling: t.GPUTiling(4, size, 8)}.With(op)
}

func dense(b algo.Buffer, rows, cols int) algo.Matrix {
	return algo.Matrix{Data: b, Rows: rows, Cols: cols, RowStep: cols, ColStep: 1}
}

func log2(powerOfTwo int) int32 { return int32(bits.TrailingZeros(uint(powerOfTwo))) }

// Programs lists the programs that need no text of a caller's, beside those of package segment.
func Programs(t algo.Target) (programs []algo.Program) {
	for _, e := range t.Types() {
		for _, op := range algo.BuiltinOps(e) {
			op, src := segment.Shared(op, algo.Buffer{Type: e})
			wide := op
			wide.Type = op.Type.Computed()
			add := func(op algo.Op, src algo.Buffer) {
				if programs = append(programs, t.Program(ColumnsTemplate(t, op), algo.Elements(src))); t.Path != algo.CPUPath {
					programs = append(programs, t.Program(teamTemplate(t, op, src), algo.Elements(src)))
				}
			}
			if add(op, src); wide.Type != op.Type { // the totals of parts are not rounded
				add(wide, src)
				add(op, algo.Buffer{Type: wide.Type})
			}
		}
	}
	return programs
}

package selection

import (
	"math/bits"
	"strconv"

	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/transpose"
	"github.com/clkit/clkit/internal/codegen"
)

const (
	// maxStreamK is the greatest k that is found in one read. The list of stream_gpu.cl has four times as many.
	maxStreamK = 256
	// A GPU takes k rounds over a row if k × (its length + roundCost) is at most roundsBudget.
	roundCost, roundsBudget = 64, 8192
	// A CPU does so for rows whose columns fit a byte, if k × the length is at most cpuRoundsBudget.
	cpuRoundsCols, cpuRoundsBudget = 256, 1 << 14
	// streamGroupsPerUnit is how many groups long rows are split into. Fewer leave a GPU idle at the end,
	// and each costs a few sorts of its list.
	streamGroupsPerUnit = 16
	// cpuRun is the elements of one work-item on a CPU.
	cpuRun = 1 << 17
)

// TopK stores the first elements of the stable sort of each row of src, and their columns.
// values and indices have the same shape, with src's rows and at most its columns.
func TopK(c *algo.Call, values, indices, src algo.Matrix, descending bool) {
	if c.Fail(c.Supports(src.Data.Type)) || values.Empty() {
		return
	}
	to, k, flip := results{values, indices}, values.Cols, Flip(src.Data.Type, descending)
	switch {
	case isShort(c.Target, src, k):
		rounds(c, to, src, flip)
	case k > maxStreamK || alone(c.Target) && k > src.Cols/4 && k > maxStreamK/4: // nearly all would pass through the heap
		selectAndSort(c, to, src, descending)
	case src.ColStep == 1:
		stream(c, to, src, nil, flip)
	default:
		stream(c, to, copied(c, scratchMatrix(c, src.Data.Type, src.Rows, src.Cols), src), nil, flip)
	}
}

// copied copies from to a matrix of its shape, which it returns.
func copied(c *algo.Call, to, from algo.Matrix) algo.Matrix {
	transpose.Copy(c, to, from)
	return to
}

// isShort reports whether k rounds over each row beat one read with a list.
func isShort(t algo.Target, src algo.Matrix, k int) bool {
	if alone(t) {
		return src.Cols <= cpuRoundsCols && k*src.Cols <= cpuRoundsBudget
	}
	// A team's loads follow each other, so there must be few of them, or enough teams to hide that.
	const fewLoads, itemsPerUnit = 16, 512
	team := 1 << teamBits(t, src)
	return k <= roundsBudget/(src.Cols+roundCost) && (src.Cols <= fewLoads*team || src.Rows*team >= itemsPerUnit*t.Limits.ComputeUnits)
}

// teamBits is the logarithm of the work-items that share a short row. In a transposed matrix, neighbours take neighbouring rows.
func teamBits(t algo.Target, src algo.Matrix) int {
	const warp, perMember = 32, 8
	if src.ColStep != 1 {
		return 0
	}
	return bits.Len(uint(min(algo.CeilDiv(src.Cols, perMember), t.GroupUpTo(warp)) - 1))
}

func roundsTemplate(t algo.Target, key codegen.Scalar) algo.Template {
	return rowTemplate(t, "rounds_cpu.cl", "rounds_gpu.cl", key, "MAX_COLS="+strconv.Itoa(cpuRoundsCols))
}

func rounds(c *algo.Call, to results, src algo.Matrix, flip uint64) {
	r, k := roundsTemplate(c.Target, src.Data.Type), to.values.Cols
	p, args := c.Prepare(r, algo.Expression{}), to.args(src.Data, src.RowStep, src.ColStep, src.Rows, src.Cols, flip, k)
	if alone(c.Target) {
		turns := max(1, cpuRoundsBudget/2/(k*(src.Cols+r.Lanes)))
		c.Launch(p, "rounds", r.Grid(algo.CeilDiv(src.Rows, turns*r.Lanes)), append(args, turns)...)
	} else {
		team := teamBits(c.Target, src)
		c.Launch(p, "rounds", r.Grid(algo.CeilDiv(src.Rows<<team, r.Group)), append(args, team)...)
	}
}

func streamTemplate(t algo.Target, key codegen.Scalar) algo.Template {
	return rowTemplate(t, "stream_cpu.cl", "stream_gpu.cl", key, "MAX_K="+strconv.Itoa(maxStreamK))
}

// stream reads the rows once. If src is what parts of longer rows have found, origins has its indices in those.
func stream(c *algo.Call, to results, src algo.Matrix, origins *algo.Buffer, flip uint64) {
	r, k := streamTemplate(c.Target, src.Data.Type), to.values.Cols
	s := splitForStream(c.Target, r, src, k)
	found, foundOrigins := algo.Matrix{Data: c.Zeroed()}, c.Zeroed() // one part does not touch them
	if s.parts > 1 {
		found, foundOrigins = scratchMatrix(c, src.Data.Type, src.Rows, s.parts*k), c.Scratch(algo.Long, src.Rows*s.parts*k)
	}
	indices := src.Data // nor these
	if origins != nil {
		indices = *origins
	}
	p := c.Prepare(r, algo.Expression{})
	args := to.args(found.Data, foundOrigins, src.Data, src.RowStep, src.Rows, src.Cols, flip, indices, origins != nil, s.length, k)

	const mergeTiles = 8 // one group takes longer over more of them than a launch does
	merge := c.Path == algo.WarpPath && src.Rows <= algo.ZeroedWords && found.Cols <= mergeTiles*r.Size()
	if alone(c.Target) {
		turns := max(1, cpuRun/8/(src.Cols+16*k))
		c.Launch(p, "stream", grid(r, s.parts, algo.CeilDiv(src.Rows, turns)), append(args, turns)...)
	} else {
		c.Launch(p, "stream", grid(r, s.parts, src.Rows), append(args, c.Zeroed(), merge)...)
	}
	if s.parts > 1 && !merge {
		stream(c, to, found, &foundOrigins, flip)
	}
}

func splitForStream(t algo.Target, r algo.Template, src algo.Matrix, k int) split {
	if alone(t) {
		return splitRow(r, src.Cols, src.Cols, cpuRun)
	}
	// What the parts find stays within 15% of the row, even with long indices to keys of one byte.
	const leastTiles, leastPerK = 4, 64
	return splitRow(r, src.Cols, algo.CeilDiv(streamGroupsPerUnit*t.Limits.ComputeUnits, src.Rows), max(leastTiles*r.Size(), leastPerK*k))
}

package selection

import (
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/radix"
)

// selectAndSort is TopK for any k. It takes the rows in batches, to bound its scratch memory.
func selectAndSort(c *algo.Call, to results, src algo.Matrix, descending bool) {
	key, k := src.Data.Type, to.values.Cols
	batch, flip := batchRows(to, src), Flip(key, descending)
	s := newSelector(c, key, batch, batch, src.Cols)

	// through returns scratch memory for a batch of m, or nil if m itself will do.
	through := func(m algo.Matrix, suits bool) *algo.Matrix {
		if suits {
			return nil
		}
		scratch := scratchMatrix(c, m.Data.Type, batch, m.Cols)
		return &scratch
	}
	srcCopy, valuesCopy, indicesCopy := through(src, src.ColStep == 1), through(to.values, sortable(to.values)), through(to.indices, sortable(to.indices))
	for top := 0; top < src.Rows; top += batch {
		rows := min(batch, src.Rows-top)
		from, values, indices := src.Block(top, 0, rows, src.Cols), to.values.Block(top, 0, rows, k), to.indices.Block(top, 0, rows, k)
		if srcCopy != nil {
			from = copied(c, srcCopy.Block(0, 0, rows, src.Cols), from)
		}
		dense := results{values, indices}
		if valuesCopy != nil {
			dense.values = valuesCopy.Block(0, 0, rows, k)
		}
		if indicesCopy != nil {
			dense.indices = indicesCopy.Block(0, 0, rows, k)
		}
		s.find(from, k, flip)
		s.launch("compact", s.parts, rows, dense.args(s.tallies, s.states, k, from.Data, from.RowStep, rows, from.Cols, flip, s.length)...)
		radix.SortRows(c, radix.Data{Keys: dense.values.Data.Slice(0, rows*k), Values: dense.indices.Data.Slice(0, rows*k), Descending: descending}, k)
		if valuesCopy != nil {
			copied(c, values, dense.values)
		}
		if indicesCopy != nil {
			copied(c, indices, dense.indices)
		}
	}
}

// sortable reports whether m's rows can be sorted where they are.
func sortable(m algo.Matrix) bool {
	return m.ColStep == 1 && (m.RowStep == m.Cols || m.Rows == 1) && m.Data.Access() == compute.ReadWrite
}

// batchRows is how many rows' scratch memory fits in what the sort, which takes a copy of the results, leaves of a copy of the data.
func batchRows(to results, src algo.Matrix) int {
	const leastRoom = 4 << 20
	row := src.Cols * src.Data.Type.Size
	need := algo.CeilDiv(src.Cols, leastNthPart)*(4*bins+8*tallyWords) + 2*8*stateWords
	if src.ColStep != 1 {
		need += row
	}
	for _, m := range []algo.Matrix{to.values, to.indices} {
		if !sortable(m) {
			need += m.Cols * m.Data.Type.Size
		}
	}
	batches := algo.CeilDiv(src.Rows, max(1, max(leastRoom, src.Rows*(row+row/8))/need))
	return algo.CeilDiv(src.Rows, batches)
}

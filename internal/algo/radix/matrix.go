package radix

import (
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/transpose"
	"github.com/clkit/clkit/internal/codegen"
)

// SortMatrix sorts each row of a matrix of any layout.
func SortMatrix(c *algo.Call, keys algo.Matrix, descending bool) {
	if c.Fail(c.Supports(keys.Data.Type)) || keys.Rows == 0 || keys.Cols < 2 {
		return
	}
	s := newSorter(c, keys.Data.Type)
	var copied algo.Buffer
	batch := batchRows(keys, !isDense(keys) && s.needsSpare(keys.Cols))
	for top := 0; top < keys.Rows; top += batch {
		block := keys.Block(top, 0, batch, keys.Cols)
		dense := s.denseFor(block, &copied, keys.Data.Type)
		copyMatrix(c, dense, block)
		s.sortRows(Data{Keys: dense.Data, Descending: descending}, keys.Cols)
		copyMatrix(c, block, dense)
	}
}

// ArgsortMatrix is [Argsort] for each row of two matrices of one shape and any layouts.
func ArgsortMatrix(c *algo.Call, indices, keys algo.Matrix, descending bool) {
	if c.Fail(c.Supports(keys.Data.Type)) || keys.Empty() {
		return
	}
	x := newIndexer(c, keys.Data.Type)
	var copiedKeys, copiedIndices algo.Buffer
	batch := batchRows(keys, !x.numbers(keys.Cols))
	for top := 0; top < keys.Rows; top += batch {
		from, to := keys.Block(top, 0, batch, keys.Cols), indices.Block(top, 0, batch, keys.Cols)
		denseKeys := x.denseFor(from, &copiedKeys, codegen.Unsigned(keys.Data.Type.Size))
		denseIndices := x.denseFor(to, &copiedIndices, indices.Data.Type)
		copyMatrix(c, denseKeys, from)
		if data := (Data{denseKeys.Data, denseIndices.Data, descending}); keys.Rows == 1 {
			x.argsort(data)
		} else {
			if copiedKeys.Len > 0 { // the images take the place of our own copy
				x.images = copiedKeys
			}
			x.argsortRows(data, keys.Cols)
		}
		copyMatrix(c, to, denseIndices)
	}
}

// batchRows returns how many rows to take at a time, which is half if they need two copies.
func batchRows(m algo.Matrix, twoCopies bool) int {
	if twoCopies && m.Rows*m.Cols*(m.Data.Type.Size+8) > slack {
		return max(m.Rows/2, 1)
	}
	return m.Rows
}

func isDense(m algo.Matrix) bool {
	return (m.ColStep == 1 || m.Cols == 1) && (m.RowStep == m.Cols || m.Rows == 1)
}

// denseFor returns m if its rows follow each other without a gap, and otherwise a matrix in scratch memory whose rows do.
func (s *sorter) denseFor(m algo.Matrix, scratch *algo.Buffer, t codegen.Scalar) algo.Matrix {
	n := m.Rows * m.Cols
	if !isDense(m) {
		m.Data, m.RowStep, m.ColStep = s.reserve(scratch, t, n).As(m.Data.Type), m.Cols, 1
	}
	m.Data = m.Data.Slice(0, n)
	return m
}

// copyMatrix copies between a matrix and what denseFor returned for it.
func copyMatrix(c *algo.Call, to, from algo.Matrix) {
	if !isDense(to) || !isDense(from) {
		transpose.Copy(c, to, from)
	}
}

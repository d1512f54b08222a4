package selection

import (
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

const (
	bins = 256
	// stateWords and tallyWords are the ulongs of a Progress and a Tally in nth.h.
	stateWords, tallyWords = 3, 2
	// nthPartsPerUnit keeps a GPU busy, and the table that one group adds up short.
	nthPartsPerUnit = 4
	// leastNthPart repays a part's row of the table.
	leastNthPart = 1 << 14
	// maxCPUParts bounds the loops over the table.
	maxCPUParts = 1024
	// maxTableRows keeps the table for one row of data within 4 MiB, however many ranks are sought.
	maxTableRows = 4096
)

func nthTemplate(t algo.Target, key codegen.Scalar) algo.Template {
	return rowTemplate(t, "nth_cpu.cl", "nth_gpu.cl", key, "TRUE_IDENTITY")
}

// A selector runs the radix selection that nth.h describes.
type selector struct {
	c *algo.Call
	r algo.Template
	split
	table, tallies algo.Buffer
	states, spare  algo.Buffer
}

// newSelector takes scratch memory for up to so many rows, of which dataRows are different memory.
func newSelector(c *algo.Call, key codegen.Scalar, rows, dataRows, cols int) *selector {
	s, parts := &selector{c: c, r: nthTemplate(c.Target, key)}, maxCPUParts
	if !alone(c.Target) {
		parts = algo.CeilDiv(nthPartsPerUnit*c.Limits.ComputeUnits, dataRows)
	}
	s.split = splitRow(s.r, cols, min(parts, maxTableRows*dataRows/rows), leastNthPart)
	s.table, s.tallies = c.Scratch(algo.UInt, rows*s.parts*bins), c.Scratch(algo.ULong, rows*s.parts*tallyWords)
	s.states, s.spare = c.Scratch(algo.ULong, rows*stateWords), c.Scratch(algo.ULong, rows*stateWords)
	return s
}

func (s *selector) launch(kernel string, parts, rows int, args ...any) {
	s.c.Launch(s.c.Prepare(s.r, algo.Expression{}), kernel, grid(s.r, parts, rows), args...)
}

// find leaves each row's k-th code in the states. If k is 0, it seeks what they say.
func (s *selector) find(src algo.Matrix, k int, flip uint64) {
	for shift := 8*src.Data.Type.Size - 8; shift >= 0; shift -= 8 {
		s.launch("count", s.parts, src.Rows, s.table, s.tallies, s.states, k, shift, src.Data, src.RowStep, src.Rows, src.Cols, flip, s.length)
		s.launch("choose", 1, src.Rows, s.spare, s.tallies, s.table, s.states, k, shift, src.Rows, s.parts)
		s.states, s.spare = s.spare, s.states
	}
}

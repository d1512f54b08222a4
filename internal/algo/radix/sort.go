// Package radix is a stable radix sort of a buffer, of its rows or of its segments.
//
// A short segment is sorted by one work-group, in local memory or in a CPU's cache. Long ones
// take a pass for each byte that varies, from the lowest. Only the device knows which those
// are, and how long the segments are, so nothing here has to wait.
// Where work-groups may wait for each other, few keys are sorted by a merge in one launch instead.
package radix

import (
	"math"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

// Data is keys and their values. Without values, those are the zero Buffer.
type Data struct {
	Keys, Values algo.Buffer
	Descending   bool
}

// Sort sorts the keys, and their values if there are any.
func Sort(c *algo.Call, data Data) { SortRows(c, data, data.Keys.Len) }

// SortRows sorts each row of cols elements. The rows follow each other without a gap.
func SortRows(c *algo.Call, data Data, cols int) {
	if !c.Fail(c.Supports(data.Keys.Type)) {
		newSorter(c, data.Keys.Type).sortRows(data, cols)
	}
}

// SortSegments sorts each segment. If an offset is bad, nothing moves.
func SortSegments(c *algo.Call, data Data, offsets algo.Offsets) {
	if c.Fail(c.Supports(data.Keys.Type)) {
		return
	}
	// A merge has only a work-item for each key to check the offsets.
	if s, n := newSorter(c, data.Keys.Type), data.Keys.Len; s.merges(n, 0) && offsets.Segments <= 4*n {
		s.merge(data, offsets, 0, false)
	} else {
		s.sortSegments(data, s.segments(offsets, n, 0), false)
	}
}

// flip returns the bits to invert in a key, or in a float's image, so that it sorts as an ascending unsigned integer.
func (d Data) flip() (bits uint64) {
	if key := d.Keys.Type; key.Signed && !key.Float {
		bits = 1 << (8*key.Size - 1)
	}
	if d.Descending {
		bits ^= math.MaxUint64
	}
	return bits
}

// values returns what a kernel takes for the values. Without any it gets the keys, and does not touch them.
func (d Data) values() algo.Buffer {
	if d.Values.Len == 0 {
		return d.Keys
	}
	return d.Values
}

// A sorter sorts data of one type. If it does so again, it uses the same scratch memory.
type sorter struct {
	c     *algo.Call
	local Plan

	spare                                   Data
	table, varying, state, floatBins, tiles algo.Buffer
}

func newSorter(c *algo.Call, key codegen.Scalar) *sorter {
	return &sorter{c: c, local: LocalPlan(c.Target, key)}
}

func (s *sorter) onCPU() bool { return s.local.Group == 0 }

// reserve makes b scratch memory of n elements, unless it has as many.
func (s *sorter) reserve(b *algo.Buffer, t codegen.Scalar, n int) algo.Buffer {
	if b.Len < n {
		*b = s.c.Scratch(t, n)
	}
	return *b
}

// spareFor returns room for a copy of data.
func (s *sorter) spareFor(data Data) Data {
	s.reserve(&s.spare.Keys, data.Keys.Type, data.Keys.Len)
	s.reserve(&s.spare.Values, data.Values.Type, data.Values.Len)
	return s.spare
}

// needsSpare reports whether sorting a segment of this length does.
func (s *sorter) needsSpare(length int) bool {
	if s.onCPU() {
		return length > fewOnCPU
	}
	return length > s.local.Tile
}

func (s *sorter) launch(p Plan, kernel string, groups int, args ...any) {
	s.c.Launch(p.Program, kernel, compute.Grid(groups*p.Group).Local(p.Group), args...)
}

func (s *sorter) sortRows(data Data, cols int) {
	n := data.Keys.Len
	if cols < 2 || n == 0 {
		return
	}
	if s.merges(n, cols) {
		s.merge(data, algo.Offsets{Buffer: data.Keys}, cols, false)
		return
	}
	rows := s.rows(data.Keys, cols)
	if cols <= rows.shortLen {
		s.sortShort(data, rows, false, false)
		return
	}
	switch p := s.passes(data, rows); {
	case p.LookBack:
		p.lookBack()
	case s.onCPU() && cols == n && data.Keys.Type.Size > 2:
		s.sortSegments(data, p.split(), true)
	default:
		p.counted(false)
	}
}

// sortSegments takes segments that start in the spare memory if homeward is set.
func (s *sorter) sortSegments(data Data, all segments, homeward bool) {
	s.plan(&all)
	if s.sortShort(data, all, homeward, false); s.mayHaveLong(all) {
		s.passes(data, all).counted(homeward)
	}
}

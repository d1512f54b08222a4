package radix

import (
	"slices"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
)

// segments divides n keys, and the work on them; see sort_segments.h.
type segments struct {
	offsets algo.Offsets
	n, cols int // cols is 0 unless the segments are rows

	shortLen     int // the longest segment that one group sorts
	shares, span int // of the short segments
	cellLen      int // a group's part of the long ones, which is a multiple of shortLen

	planned       bool
	firsts, marks algo.Buffer // see sort_plan.cl
}

// rows describes rows of keys, which need no plan.
func (s *sorter) rows(keys algo.Buffer, cols int) segments {
	return s.segments(algo.Offsets{Buffer: keys, Segments: keys.Len / cols}, keys.Len, cols)
}

func (s *sorter) segments(offsets algo.Offsets, n, cols int) segments {
	all := segments{offsets: offsets, n: n, cols: cols, firsts: offsets.Buffer, marks: offsets.Buffer}
	units, work := s.c.Limits.ComputeUnits, n+offsets.Segments
	cellLen := func(perUnit int) int { return min(algo.CeilDiv(max(n, 1), min(perUnit*units, MaxCells)), maxCell) }
	if s.onCPU() {
		// Several parts for each core even out cores that are busy or slow.
		all.cellLen = max(cellLen(4), leastCPUCell)
		all.shortLen = algo.CeilDiv(all.cellLen, algo.CeilDiv(all.cellLen, maxCPURun))
		all.span = max(work/(32*units), 1<<12)
	} else {
		// More cells balance better, but each group of a segment adds up the counts of all.
		if all.shortLen, all.cellLen = s.local.Tile, cellLen(2); n >= 1<<26 {
			all.cellLen = cellLen(6)
		}
		// A share's last window is partly empty, so a long share wastes less.
		all.span = min(max(work/(4*units), s.local.Tile/2), 8*s.local.Tile)
	}
	all.cellLen = algo.RoundUp(all.cellLen, all.shortLen)
	if cols > 0 {
		if work, all.span = offsets.Segments, max(all.span/cols, 1); !s.onCPU() { // one window for each group
			all.span = max(1, min(s.local.Group, s.local.Tile/cols, work/(2*units)))
		}
	}
	all.shares = max(1, algo.CeilDiv(work, all.span))
	return all
}

// args appends SEGMENT_PARAMETERS.
func (all segments) args(before ...any) []any {
	return append(before, all.offsets, all.n, all.cols, all.shortLen)
}

// plan checks the offsets and divides the segments, unless one group has them all.
func (s *sorter) plan(all *segments) {
	marks := 0
	if all.n > all.shortLen {
		marks = algo.CeilDiv(all.n, all.shortLen)
		all.marks = s.c.Scratch(algo.Long, 2*marks)
	} else if all.shares == 1 {
		return
	}
	all.planned, all.firsts = true, s.c.Scratch(algo.Long, all.shares+1)
	group := s.c.GroupUpTo(256)
	items := algo.RoundUp(min(max(all.offsets.Segments, all.shares+1+marks), 1<<24), group)
	s.c.Launch(planProgram, "plan", compute.Grid(items).Local(group), append(all.args(), all.firsts, all.shares, all.span, all.marks, marks)...)
}

// mayHaveLong reports whether planned segments need passes. On a GPU, asking costs less than enqueuing those in vain.
func (s *sorter) mayHaveLong(all segments) bool {
	const mostToAsk = 1 << 23 // keys; more hide the cost of the launches
	if all.n <= all.shortLen || s.onCPU() || !s.c.Waits() || all.n > mostToAsk {
		return all.n > all.shortLen
	}
	return slices.Max(algo.Download[int64](s.c, all.marks)) > 0
}

// sortShort sorts the short segments. Only a CPU's may be homeward, and only a GPU's numbering; see the kernels.
func (s *sorter) sortShort(data Data, all segments, homeward, numbering bool) {
	key, valueSize := data.Keys.Type, data.Values.Type.Size
	p, args := s.local, []any{data.Keys, data.values(), int32(valueSize), numbering, key.Float, data.flip()}
	if s.onCPU() {
		spare := data
		if all.cols == 0 && s.needsSpare(all.n) || s.needsSpare(all.cols) {
			spare = s.spareFor(data)
		}
		p, args = NewPlan(s.c, key, valueSize, 0), []any{data.Keys, data.values(), spare.Keys, spare.values(), homeward, data.flip()}
	}
	s.launch(p, "sort_short", all.shares, append(all.args(args...), all.firsts, all.span, all.planned)...)
}

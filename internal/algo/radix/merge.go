package radix

import (
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

// A merge takes one launch where passes take five or more, but its work grows as the square of the keys.
const (
	mergeGroup, mergeItems = 128, 8
	// maxMerged keeps the scratch memory under 2 MiB.
	maxMerged = 1 << 16
	// maxMergedRow is where passes overtake a merge of one row.
	maxMergedRow = 1 << 15
	// mergedSquarePerUnit is the square of the most keys, for each compute unit.
	mergedSquarePerUnit = 1 << 25
	// maxMergedShort is the most keys in short rows, which single groups sort in one launch too.
	maxMergedShort = 1 << 13
	// leastMergedRow is where a single group starts to take passes.
	leastMergedRow = 64
)

func mergePlan(t algo.Target, key codegen.Scalar) Plan {
	return variant{file: "sort_merge.cl", keySize: key.Size, warp: t.Path == algo.WarpPath, group: mergeGroup, items: mergeItems}.plan()
}

// merges reports whether to merge n keys, in rows of cols or with cols = 0 in segments. Its groups wait as those of a look-back do.
func (s *sorter) merges(n, cols int) bool {
	if n == 0 || n > min(maxMerged, s.c.LookBackKeys) || int64(n)*int64(n) > mergedSquarePerUnit*int64(s.c.Limits.ComputeUnits) {
		return false
	}
	return cols == 0 || cols > s.local.Tile && cols <= maxMergedRow || cols >= leastMergedRow && n <= maxMergedShort
}

// merge sorts in one launch; see sort_merge.cl.
func (s *sorter) merge(data Data, offsets algo.Offsets, cols int, numbering bool) {
	key, valueSize, n := data.Keys.Type, data.Values.Type.Size, data.Keys.Len
	p := mergePlan(s.c.Target, key)
	// Short tiles are quicker to sort, while one round of searches covers them all.
	const ways = 8
	tile := p.Group
	for tile < p.Tile && ways*tile < n {
		tile *= 2
	}
	room, width := algo.RoundUp(n, p.Group), key.Size+valueSize
	if key.Float {
		width += key.Size
	}
	s.launch(p, "merge", 2*room/p.Group, data.Keys, data.values(), int32(valueSize), numbering, key.Float, data.flip(),
		s.reserve(&s.tiles, algo.Byte, room*width), room, s.c.Zeroed(), offsets, n, cols, tile)
}

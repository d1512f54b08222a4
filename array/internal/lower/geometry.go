package lower

import (
	"math/bits"
	"slices"

	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/array/internal/schedule"
	"github.com/clkit/clkit/internal/algo"
)

// A geometry shares out a space. Its first fields shape the program, and take only a few values.
type geometry struct {
	group, steps int
	// onePiece is set if a work-item's steps cover its share of a row, so that it can hold values from one pass to the next.
	onePiece bool

	cuts     []cut
	partials int // how many results the first of two cuts leaves for each reduction
}

// A cut has the numbers of one launch, which loops.h explains.
type cut struct {
	length, lines, chunk, turns, splits, slice int
	width, team, blocks, phase                 int
	groups, interleaved                        int
	quads                                      bool
}

// The phases, as in loops.h.
const (
	whole = iota
	partial
	finish
)

const (
	mostGPUSteps = 16
	// busyItems keep one compute unit of a GPU busy.
	busyItems = 2048
	// leastCPUWork is the elements that are worth another work-item.
	leastCPUWork = 1 << 14
	// fewRows may be so long that a stencil finds none of the last in a GPU's cache, unless they take turns.
	fewRows = 256
	// longestSum is the most terms that are added one after another, which bounds a sum's error.
	longestSum = 1024
)

func (d Device) largestGroup() int {
	if d.Path == algo.WarpPath {
		return d.GroupUpTo(1024)
	}
	return d.GroupUpTo(256)
}

func newGeometry(d Device, s *space) *geometry {
	g := &geometry{group: 1, steps: 1024 / s.lanes}
	again := s.lane.reduced && !s.canSplit() && s.lines == 1
	switch {
	case d.onCPU && s.lane.reduced:
		g.steps = 4096 / s.lanes
	case d.onCPU:
	case again && s.lane.length > 4*d.GroupUpTo(256):
		// The smallest group that holds a row, so that one group can load while another computes.
		g.steps = mostGPUSteps
		g.group = min(max(powerOfTwo(algo.CeilDiv(s.lane.length, g.steps)), d.GroupUpTo(256)), d.largestGroup())
	default:
		// A work-item starts all its loads before it uses any, since memory is slow to answer.
		loads := 0
		for _, v := range s.Values {
			if v.Op == schedule.Load && s.varies[v].alongLanes {
				loads++
			}
		}
		// Steps that a short row leaves idle still cost instructions for each load.
		light := loads <= 2 && (s.lane.reduced || s.Reduced == 0) || loads <= 5 && s.Reduced == 0 && s.lane.length >= 64
		if g.group, g.steps = d.GroupUpTo(256), 4; again || light && len(s.Values) < 40 {
			g.steps = 8
		}
		// With one load and much arithmetic, more loads must be under way to keep the memory busy.
		deviates := slices.ContainsFunc(s.Values, func(v *schedule.Value) bool { return v.Op == graph.Deviations })
		if d.Path == algo.WarpPath && loads == 1 && len(s.Values) < 24 && (s.Reduced == 0 && s.rows == 1 || s.lane.reduced && deviates) {
			g.steps = mostGPUSteps
		}
	}
	g.onePiece = again && s.lane.length <= g.group*g.steps*s.lanes

	first := g.cut(d, s, cut{length: s.lane.length, lines: s.lines, quads: !d.onCPU && s.suitsQuads()}, s.canSplit())
	if g.cuts = []cut{first}; first.splits > 1 {
		length, lines := s.lane.length, first.splits
		if s.lane.reduced {
			length, lines = first.splits, 1
		}
		g.cuts, g.partials = append(g.cuts, g.cut(d, s, cut{length: length, lines: lines, phase: finish}, false)), s.rows*length*lines
		g.cuts[0].phase = partial
	}
	return g
}

// cut completes one that has its length, lines and quads, and its phase if that is the finish.
func (g *geometry) cut(d Device, s *space, c cut, maySplit bool) cut {
	c.turns, c.splits, c.width, c.team = 1, 1, 1, 1
	if d.onCPU {
		c.shareAmongCores(d, s, g)
	} else {
		c.shareAmongItems(d, s, g)
	}
	c.blocks = algo.CeilDiv(c.length, c.chunk)
	pieces, tiles := c.lines, c.blocks
	if s.lane.reduced {
		pieces, tiles = c.lines*c.blocks, 1
	}
	if c.splits = max(c.splits, algo.CeilDiv(pieces, c.team*longestSum)); !maySplit {
		c.splits = 1
	}
	c.slice = algo.CeilDiv(pieces, c.splits)
	c.splits = algo.CeilDiv(pieces, c.slice)
	c.groups = tiles * algo.CeilDiv(s.rows*c.splits, c.turns*g.group/(c.width*c.team))
	return c
}

func (c *cut) shareAmongCores(d Device, s *space, g *geometry) {
	const tilesPerCore, cachedElements, transposedChunk = 8, 1 << 15, 32
	work := max(leastCPUWork, s.rows*c.lines*c.length/(tilesPerCore*d.Limits.ComputeUnits))
	switch c.chunk = g.steps * s.lanes; {
	case s.transposes:
		c.chunk = transposedChunk
	case s.Reduced == 0 && s.rows <= 16: // few rows may be interleaved in memory, so a work-item does a short chunk of all
		c.chunk = leastCPUWork
	case s.Reduced == 0:
		c.chunk = min(algo.RoundUp(work, s.lanes), 1<<20)
	case !s.lane.reduced && !s.canSplit():
		c.chunk = min(c.chunk, algo.RoundUp(algo.CeilDiv(cachedElements, c.lines), s.lanes))
	}
	row := c.lines * min(c.chunk, c.length)
	if s.lane.reduced {
		if row = c.lines * c.length; s.rows <= 16 { // likewise
			work = min(work, s.rows*cachedElements)
			c.splits = row / max(work/s.rows, c.chunk)
		}
	}
	c.splits = max(c.splits, row/work, 1)
	if c.turns = algo.CeilDiv(work, row/c.splits); s.rows <= 16 && s.Reduced == 0 {
		c.turns = s.rows
	}
}

func (c *cut) shareAmongItems(d Device, s *space, g *geometry) {
	const sector, warp = 8, 32 // the floats that memory gives at once, and the work-items that run together
	narrowest := min(powerOfTwo(c.length), sector)
	if c.quads {
		narrowest /= 4
	} else if s.Reduced == 0 { // a work-item's next step finds the other half in the cache
		narrowest = min(narrowest, sector/2)
	}
	c.width = min(max(powerOfTwo(algo.CeilDiv(c.length, g.steps)), narrowest), g.group)
	wanted := busyItems * d.Limits.ComputeUnits
	// A split has to save more time than the second launch takes.
	switch {
	case s.transposes:
		c.width = min(c.width, sector)
	case s.lane.reduced:
		const enough = 128 // elements for a work-item
		// Where rows are many, fewer work-items take each, so that combining their totals is a small part of the work.
		for s.canSplit() && c.width > sector && s.rows*c.width >= 2*wanted && c.lines*c.length < c.width*enough {
			c.width /= 2
		}
		if pieces := c.lines * algo.CeilDiv(c.length, c.width*g.steps); pieces > 8 && s.rows*c.width < 2*wanted {
			c.splits = min(4*wanted/(s.rows*c.width), pieces/2)
		}
	case s.Reduced == 0 && s.rows > 1 && s.rows <= fewRows && c.width == g.group:
		c.interleaved = s.rows
	case s.Reduced != 0:
		short, sideBySide := algo.CeilDiv(wanted, s.rows*algo.CeilDiv(c.length, g.steps)), min(c.width, warp)
		if c.phase == finish { // its input is in the cache, so short chains matter more than wide loads
			sideBySide = 1
		}
		c.team = min(powerOfTwo(short), powerOfTwo(algo.CeilDiv(c.lines, 4)), max(g.group/sideBySide, 1))
		if c.width = min(c.width, g.group/c.team); short > 1 && c.lines > 16*c.team {
			c.splits = min(algo.CeilDiv(2*short, c.team), c.lines/(8*c.team))
		}
	}
	c.chunk = c.width * g.steps
}

// powerOfTwo returns the least that is n or more.
func powerOfTwo(n int) int { return 1 << log2(n) }

func log2(n int) int32 { return int32(bits.Len(uint(n - 1))) }

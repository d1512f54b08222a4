package radix

import "github.com/clkit/clkit/internal/algo"

// These are as in sort.h.
const (
	noDigit     = -1
	highestPass = -1
)

// passes moves the long segments to and fro between their home and spare memory, a digit at a time.
type passes struct {
	*sorter
	Plan
	home, away Data
	all        segments

	bins, buckets algo.Buffer // of a split; see sort_cpu.cl
}

func (s *sorter) passes(data Data, all segments) passes {
	single := 0
	if all.cols == all.n {
		single = all.n
	}
	return passes{s, NewPlan(s.c, data.Keys.Type, data.Values.Type.Size, single), data, s.spareFor(data), all, data.Keys, data.Keys}
}

func (p passes) ends(homeward bool) (to, from Data) {
	if homeward {
		return p.home, p.away
	}
	return p.away, p.home
}

// lookBack counts all digits at once, so that a pass only scatters.
func (p passes) lookBack() {
	const resident = 2048 // work-items on a compute unit
	n, digits := p.all.n, p.home.Keys.Type.Size
	blocks := algo.CeilDiv(n, p.Tile)
	chunkLen := algo.CeilDiv(blocks, resident/p.Group*p.c.Limits.ComputeUnits) * p.Tile
	state := p.reserve(&p.state, algo.UInt, (1+digits+blocks)*bins)
	p.launch(p.Plan, "survey", algo.CeilDiv(n, chunkLen), state, p.c.Zeroed(), p.home.Keys, n, chunkLen, p.home.flip())
	for pass := range digits {
		homeward := pass%2 == 1
		if to, from := p.ends(homeward); to.Values.Len > 0 {
			p.launch(p.Plan, "scatter", blocks, to.Keys, from.Keys, to.Values, from.Values, int32(pass), homeward, n, state)
		} else {
			p.launch(p.Plan, "scatter", blocks, to.Keys, from.Keys, int32(pass), homeward, n, state)
		}
	}
}

// counted counts before each pass.
func (p passes) counted(homeward bool) {
	digits := p.home.Keys.Type.Size
	p.count(0, homeward, true, 0)
	for pass, surveyed := 0, 0; pass < digits || homeward; pass, surveyed, homeward = pass+1, noDigit, !homeward {
		if pass < digits && digits > 1 {
			p.count(pass, homeward, false, surveyed)
		}
		p.scatter(pass, homeward)
	}
}

// split moves one segment to the spare memory by its highest digit that varies, or by a map for floats, and returns
// the segments that this makes. Those mostly fit in a CPU's cache, where the other passes cost much less.
func (p passes) split() segments {
	key := p.home.Keys.Type
	p.buckets = p.reserve(&p.state, algo.Long, bins+1)
	if key.Float {
		p.bins = p.reserve(&p.floatBins, algo.Byte, 1<<16)
		p.launch(p.Plan, "sample", 1, p.bins, p.home.Keys, p.all.n)
	}
	if p.count(highestPass, false, true, key.Size-1); !key.Float {
		p.count(highestPass, false, false, key.Size-1)
	}
	p.scatter(highestPass, false)
	return p.segments(algo.Offsets{Buffer: p.buckets, Segments: bins}, p.all.n, 0)
}

func (p passes) cells() int { return algo.CeilDiv(p.all.n, p.all.cellLen) }

// cellArgs appends CELL_PARAMETERS.
func (p passes) cellArgs(before ...any) []any {
	return append(p.all.args(before...), p.all.marks, p.all.cellLen,
		p.reserve(&p.table, algo.UInt, 2*p.cells()*bins), p.reserve(&p.varying, algo.UInt, p.cells()))
}

func (p passes) count(pass int, homeward, surveying bool, surveyed int) {
	_, from := p.ends(homeward)
	args := append(p.cellArgs(from.Keys), int32(pass), surveying, int32(surveyed))
	if p.onCPU() {
		args = append(args, p.bins)
	}
	p.launch(p.Plan, "count", p.cells(), args...)
}

func (p passes) scatter(pass int, homeward bool) {
	to, from := p.ends(homeward)
	args := []any{to.Keys, from.Keys}
	if to.Values.Len > 0 {
		args = append(args, to.Values, from.Values)
	}
	args = append(p.cellArgs(append(args, int32(pass), homeward)...), p.home.flip())
	if p.onCPU() {
		args = append(args, p.bins, p.buckets)
	}
	p.launch(p.Plan, "scatter", p.cells(), args...)
}

package fft

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

const (
	// warp is the work-items that go to memory together, and bankBytes what local memory serves them at once.
	warp      = 32
	bankBytes = 128
	// lineBytes is a cache line. Half of one is the least that memory moves at full speed.
	lineBytes = 128
	// usualHeld is the elements that a work-item holds with registers to spare, and maxHeld the most of floats.
	usualHeld, maxHeld = 16, 40
	// usualTileBytes lets a compute unit hold several tiles, so that one's loads overlap another's arithmetic.
	usualTileBytes = 32 << 10
	// wideTileBytes is the most of which its registers hold two.
	wideTileBytes = 64 << 10
	// registerBytes is what a compute unit has, and spareBytes what a work-item needs beside its elements.
	registerBytes, spareBytes = 256 << 10, 160
	// maxLocalBytes is what NVIDIA offers. Using more where there is more would leave room for one tile.
	maxLocalBytes = 48 << 10
)

func gpuMachine(t algo.Target, float codegen.Scalar) machine {
	m := machine{float: float, group: t.GroupUpTo(512), localBytes: int(min(t.Limits.LocalMemory, maxLocalBytes))}
	// An eighth more is for padding. No tile is smaller than the greatest butterfly.
	m.longest = max(min(m.localBytes/float.Size*8/9, m.group*maxHeld*4/float.Size), greatestPrime)
	return m
}

// gpuCost is what a pass costs beyond moving its data. Long columns leave room for few in a tile, and so for short runs of memory.
func gpuCost(m machine, size int, rows bool) float64 {
	cost := float64(size) / float64(m.longest) / 8
	if run := 2 * m.float.Size * m.wideColumns(size); !rows && size > greatestPrime {
		cost += map[int]float64{8: 3, 16: 1.2, 32: 0.35, 64: 0.05}[run]
	}
	return cost
}

// columnsUpTo is the greatest power of two of columns that a tile of so many elements holds, and at least 1.
func (m machine) columnsUpTo(size, elements int) int {
	lines := 1
	for 2*lines*size <= elements && 2*lines <= m.group {
		lines *= 2
	}
	return lines
}

// wideColumns is the most that a tile should have.
func (m machine) wideColumns(size int) int {
	return m.columnsUpTo(size, min(wideTileBytes/2/m.float.Size, m.longest))
}

// gpuRadices splits a size for a tile of so many elements. In a large tile a work-item holds twice the usual anyway,
// and greater butterflies may save an exchange.
func (m machine) gpuRadices(size, tile int) []int {
	if m.float.Size == 4 && 8*tile > usualTileBytes {
		return radices(size, 2*usualHeld)
	}
	return radices(size, usualHeld)
}

// fewestLines is the lines of a tile if they are long. Columns should fill half of a cache line.
func (p *plan) fewestLines() int {
	if p.rowsIn {
		return 1
	}
	return min(lineBytes/4/p.float.Size, p.wideColumns(p.size))
}

// A stage is a round of butterflies; see fft_gpu.cl.
type stage struct {
	radix  int
	before int // the product of the radices before it
	across bool
}

func (s stage) String() string { return fmt.Sprintf("%d, %d", s.radix, algo.Flag(s.across)) }

// stagesOf gives each radix a stage. Only the first stage that touches columns in memory need go across them,
// but then all may, which keeps one line's addresses for all.
func stagesOf(radices []int, across bool) []stage {
	stages, before := make([]stage, len(radices)), 1
	for i, radix := range radices {
		stages[i], before = stage{radix, before, across}, before*radix
	}
	return stages
}

// gpuStages returns the stages of the transform, and of a convolution's second one.
func (p *plan) gpuStages() (first, second []stage) {
	list := p.gpuRadices(p.size, p.fewestLines()*p.size)
	first = stagesOf(list, !p.rowsIn)
	ending := &first
	if p.convolves() { // in the opposite order, it starts with the elements where the first has left them
		slices.Reverse(list)
		second, ending = stagesOf(list, !p.rowsIn), &second
	}
	// Butterflies that would touch too short a run of a row leave that to a stage of their own.
	short := func(s stage) bool { return p.size > 1 && p.size/s.radix*2*p.float.Size < lineBytes/2 }
	last := &(*ending)[len(*ending)-1]
	switch {
	case !p.rowsOut || p.untangles():
	case short(*last) || len(*ending) == 1 && !p.rowsIn:
		*ending = append(*ending, stage{1, p.size, false})
	default:
		last.across = false
	}
	if p.rowsIn && short(first[0]) {
		first = slices.Insert(first, 0, stage{1, 1, false})
	}
	return first, second
}

func (p *plan) untangles() bool { return p.form == realToComplex && p.packed() }

// held returns the most elements that a work-item holds in any stage, and their mean.
func (p *plan) held(stages []stage) (most int, mean float64) {
	for _, s := range stages {
		held := algo.CeilDiv(p.lines*p.size/s.radix, p.items) * s.radix
		most, mean = max(most, held), mean+float64(held)/float64(len(stages))
	}
	return most, mean
}

// chooseTile sets the lines and the work-items of a work-group, so that few of those are idle and none runs out of registers.
func (p *plan) chooseTile(stages []stage) {
	usual := min(usualTileBytes/2/p.float.Size, p.longest)
	var choices []int
	if p.rowsIn {
		for lines := max(1, usual/2/p.size); lines > 0 && len(choices) < warp; lines-- {
			choices = append(choices, lines)
		}
	} else {
		choices = []int{max(p.fewestLines(), min(p.columnsUpTo(p.size, usual), 256))}
	}
	bestLines, bestItems, least := 0, 0, math.Inf(1)
	for _, p.lines = range choices {
		step := min(warp, p.group)
		if !p.rowsIn {
			step = max(step, p.lines)
		}
		for p.items = step; p.items <= p.group; p.items += step {
			most, mean := p.held(stages)
			cost := mean * float64(p.items) / float64(p.lines*p.size)
			comfortable := float64(usualHeld * 4 / p.float.Size)
			// Too many elements cost registers. Too few leave memory idle, and a large group waits long at barriers.
			cost *= 1 + max(0, float64(most)/comfortable-1)/4 + max(0, 1-mean/comfortable)/4 + math.Abs(math.Log2(float64(p.items)/128))/50
			if 2*p.items*(2*most*p.float.Size+spareBytes) > registerBytes { // nothing would run while the group waits for memory
				cost *= 1.25
			}
			if cost < least {
				bestLines, bestItems, least = p.lines, p.items, cost
			}
		}
	}
	p.lines, p.items = bestLines, bestItems
}

// A gpuWriter lists the macros of fft_gpu.cl that make up a pass.
type gpuWriter struct {
	*draft
	steps     []string
	cellBytes int
	cells     int
}

func (w *gpuWriter) step(format string, args ...any) {
	w.steps = append(w.steps, fmt.Sprintf(format, args...))
}

func (p *draft) planGPU() {
	first, second := p.gpuStages()
	all := slices.Concat(first, second)
	p.chooseTile(all)
	held, _ := p.held(all)
	w := gpuWriter{draft: p, cellBytes: 2 * p.float.Size}
	halves := p.lines*p.size*w.cellBytes*9/8 > p.localBytes
	if halves {
		w.cellBytes /= 2
	}

	w.step("LOAD(%v)", first[0])
	last := w.transform(first)
	if p.convolves() {
		w.step("WEIGH(%v, SPECTRUM, SIZE, false)", last)
		last = w.transform(second)
	}
	switch {
	case p.untangles():
		w.mirror(last)
		w.step("STORE_UNTANGLED")
		held = max(held, 2*algo.CeilDiv(p.lines*(p.length()/2+1), p.items))
	case w.cells == 0:
		w.step("barrier(CLK_GLOBAL_MEM_FENCE);") // in place of an exchange's
		fallthrough
	default:
		w.step("STORE(%v)", last)
		p.addTwists(p.size/last.radix, 1)
		p.addTwists(last.radix, p.size/last.radix)
	}

	used := make([]int, len(all))
	for i, s := range all {
		used[i] = s.radix
	}
	p.addButterflies(p.float.Name, used)
	p.define("LINES", p.lines)
	p.define("GROUP", p.items)
	p.define("HELD", held)
	p.define("CELLS", max(w.cells, 1))
	p.define("HALVES", algo.Flag(halves))
	p.define("STAGES", strings.Join(w.steps, " \\\n    "))
}

// transform writes the stages, and returns the last.
func (w *gpuWriter) transform(stages []stage) stage {
	second := len(w.steps) > 1
	for i, s := range stages {
		if i > 0 {
			w.exchange(stages[i-1], s)
		}
		if s.radix > 1 {
			w.step("BUTTERFLIES(%v, %d, %d)", s, s.before, w.addTable(s.roots()))
		}
	}
	last := stages[len(stages)-1]
	if second {
		w.step("WEIGH(%v, CHIRP, LENGTH, true)", last)
	}
	return last
}

// roots lists the powers 1, 2, 3, 4, 8, 12 and so on of each butterfly's root.
func (s stage) roots() (values []complex128) {
	for m := 1; m < s.radix && s.before > 1; m++ {
		for t := 0; t < s.before && (m < 4 || m%4 == 0); t++ {
			values = append(values, rootOf(t, m, s.before*s.radix))
		}
	}
	return values
}

// exchange passes the elements from one stage to the next, with the padding that has the fewest bank conflicts.
func (w *gpuWriter) exchange(from, to stage) {
	block, banks := to.before, bankBytes/w.cellBytes
	blockStep, lineStep, least := block, w.size, math.MaxInt
	for blocks := block; blocks < block+banks; blocks++ {
		unpadded := w.size / block * blocks
		for lines := unpadded; lines < unpadded+banks && lines <= w.room(); lines++ {
			cost := w.conflicts(from, from.before, blocks, lines) + w.conflicts(to, block, blocks, lines)
			if cost < least || cost == least && lines < lineStep {
				blockStep, lineStep, least = blocks, lines, cost
			}
		}
	}
	w.cells = max(w.cells, w.lines*lineStep)
	w.step("EXCHANGE(PUT(%v, %d, %d, %d), GET(%v, %d, %d, %d))", from, from.before, blockStep, lineStep, to, block, blockStep, lineStep)
}

// mirror is the exchange after the last stage of a real transform, which brings each element together with its opposite.
func (w *gpuWriter) mirror(last stage) {
	lineStep := w.size
	for lines := w.size + 1; lines < w.size+bankBytes/w.cellBytes && lines <= w.room(); lines++ {
		if w.conflicts(last, last.before, 0, lines) < w.conflicts(last, last.before, 0, lineStep) {
			lineStep = lines
		}
	}
	w.cells = max(w.cells, w.lines*lineStep)
	w.step("EXCHANGE(PUT(%v, %d, 0, %d), GET_MIRRORED(%[3]d))", last, last.before, lineStep)
}

// room is the most cells that a line may take with its padding.
func (w *gpuWriter) room() int { return min(w.localBytes/w.cellBytes/w.lines, w.size*3/2) }

// conflicts counts the cycles that local memory takes for one element of a stage's first butterflies,
// of which each run has its own block.
func (w *gpuWriter) conflicts(s stage, run, blockStep, lineStep int) (cycles int) {
	banks, count := bankBytes/w.cellBytes, w.size/s.radix
	for start, end := 0, min(w.lines*count, 4*warp); start < end; start += banks {
		var uses [bankBytes / 4]int
		for id := start; id < min(start+banks, end); id++ {
			line, t := id/count, id%count
			if s.across {
				line, t = id%w.lines, id/w.lines
			}
			uses[(line*lineStep+t/run*blockStep+t%run)%banks]++
		}
		cycles += slices.Max(uses[:])
	}
	return cycles
}

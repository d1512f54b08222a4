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
	// cachedBytes is a block that a core's own cache holds beside the data that streams through it.
	cachedBytes = 512 << 10
	// maxBlockBytes is the greatest block. It is worth having where the other way is a convolution of several passes.
	maxBlockBytes = 4 * cachedBytes
	// shareBytes is enough work to hide drawing a ticket for it.
	shareBytes = 128 << 10
)

func cpuMachine(c *algo.Call, float codegen.Scalar) machine {
	lanes := min(max(c.Features.VectorBytes/float.Size, 4), 16)
	block := int(min(maxBlockBytes, c.Limits.MaxBuffer/int64(2*c.Limits.ComputeUnits))) // one buffer holds every core's
	return machine{float: float, lanes: lanes, longest: min(max(block/(2*lanes*float.Size), greatestPrime), math.MaxUint16)}
}

// cpuCost is what a pass costs beyond moving its data, which grows as its block outgrows the caches.
func cpuCost(m machine, size int, rows bool) float64 {
	blocks := float64(size*2*m.lanes*m.float.Size) / cachedBytes
	if rows { // they stream, where columns crowd a few of a cache's sets
		return blocks / 4
	}
	return 0.9 * blocks
}

// shareOut returns the work-items of a launch, and the tiles that one takes at a time.
func shareOut(cores, tiles, blockFloats int) (workers, share int) {
	// Neighbouring tiles of columns have the same pages, and what one fetches the next uses.
	share = max(1, shareBytes/4/blockFloats, min(16, tiles/(8*cores)))
	return min(cores, algo.CeilDiv(tiles, share)), share
}

// cpuRadices lists the stages, whose butterflies should fit the registers. The last multiplies by no roots, so it has the greatest.
func (m machine) cpuRadices(size int) []int {
	inner, last := 5, 8
	if m.lanes*m.float.Size > 32 { // such a CPU has twice the registers
		inner, last = 8, 16
	}
	if size <= last {
		return []int{size}
	}
	best := primeFactors(size)
	for radix := 2; radix <= last; radix++ {
		if size%radix == 0 {
			if list := append(radices(size/radix, inner), radix); len(list) < len(best) {
				best = list
			}
		}
	}
	slices.Sort(best)
	return best
}

func (p *draft) planCPU() {
	list := p.cpuRadices(p.size)
	p.lines, p.items, p.block = p.lanes, 1, (p.size+1)*2*p.lanes
	p.addTwists(p.n, 1)
	p.define("LANES", p.lanes)
	p.addButterflies(fmt.Sprint(p.float.Name, p.lanes), list)
	p.addShuffles()
	p.addSlots(list)
	p.define("STAGES", p.cpuStages(list, "block", "0", 1))
}

// addShuffles writes the macros that fft_cpu_tile.h lists.
func (p *draft) addShuffles() {
	piece := 16 / p.float.Size
	list := func(n int, item func(i int) string) string {
		items := make([]string, n)
		for i := range items {
			items[i] = item(i)
		}
		return "(" + strings.Join(items, ", ") + ")"
	}
	p.define("PIECE", piece)
	for odd, name := range []string{"EVENS(a, b)", "ODDS(a, b)"} {
		p.define(name, "(V)"+list(p.lanes, func(i int) string {
			return fmt.Sprintf("%c.s%x", "ab"[i%piece*2/piece], i/piece*piece+i*2%piece+odd)
		}))
	}
	for high, name := range []string{"ZIP_LOW(a, b)", "ZIP_HIGH(a, b)"} {
		p.define(name, "(V)"+list(p.lanes, func(i int) string { return fmt.Sprintf("%c.s%x", "ab"[i%2], (high*p.lanes+i)/2) }))
	}
	p.define("OF_PIECES(f)", "(V)"+list(p.lanes/piece, func(i int) string { return fmt.Sprintf("f(%d)", i) }))
	p.define("EACH_PIECE(f, v)", list(p.lanes/piece, func(i int) string {
		return fmt.Sprintf("f(%d, v.s%s)", i, "0123456789abcdef"[i*piece:][:piece])
	}))
}

// addSlots writes where the stages leave each frequency, and then the extra one of a real transform.
func (p *draft) addSlots(radices []int) {
	if p.convolves() || len(radices) == 1 {
		p.define("SLOT_OUT(k)", "(FROM_REAL && PACKED && (k) == LENGTH ? SIZE : (k))")
		return
	}
	p.define("SLOT_OUT(k)", "slots[k]")
	p.printf("constant ushort slots[] = {")
	for k := range p.size {
		slot, rest := 0, k
		for _, radix := range radices {
			slot, rest = slot*radix+rest%radix, rest/radix
		}
		p.printf("%d,", slot)
	}
	p.printf("%d};\n", p.size)
}

// cpuStages returns the code that transforms one part of a block, whose lowest frequency is k. It finishes
// each smaller part before it starts the next, so that most stages find their elements in the nearest cache.
func (p *draft) cpuStages(list []int, part, k string, before int) string {
	radix := list[0]
	if len(list) == 1 {
		return fmt.Sprintf("LAST((%s), %d, %s)", part, radix, k)
	}
	span := p.size / before
	var roots []complex128
	for t := range span / radix {
		for m := 1; m < radix; m++ {
			roots = append(roots, rootOf(t, m, span))
		}
	}
	stage := fmt.Sprintf("(%s, %d, %d, %d)", part, radix, span/radix, p.addTable(roots))
	i := fmt.Sprint("part", len(list))
	rest := p.cpuStages(list[1:], fmt.Sprintf("%s + %s * %d", part, i, span/radix), fmt.Sprintf("%s + %s * %d", k, i, before), before*radix)
	code := fmt.Sprintf("SPLIT%s \\\n    ROLLED for (uint %s = 0; %[2]s < %d; %[2]s++) { %[4]s }", stage, i, radix, rest)
	if p.convolves() {
		code += " \\\n    MERGE" + stage
	}
	return code
}

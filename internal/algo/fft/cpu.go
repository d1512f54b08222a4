package fft

import (
	"fmt"
	"strings"

	"github.com/clkit/clkit/devices"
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

type registerKey struct{ *devices.Device }

func cpuMachine(c *algo.Call, float codegen.Scalar) machine {
	register := algo.Remember(c, registerKey{c.Device}, func() int {
		const nativeVectorWidthFloat = 0x103A
		floats, _ := devices.Info[uint32](c.Device, nativeVectorWidthFloat)
		return 4 * int(floats)
	})
	lanes := min(max(register/float.Size, 4), 16)
	block := int(min(maxBlockBytes, c.Limits.MaxBuffer/int64(2*c.Limits.ComputeUnits))) // one buffer holds every core's
	return machine{float: float, lanes: lanes, longest: max(block/(2*lanes*float.Size), greatestPrime)}
}

// cpuCost is what a pass costs beyond moving its data, which grows as its block outgrows the caches.
func cpuCost(m machine, size int) float64 {
	return 0.9 * float64(size*2*m.lanes*m.float.Size) / cachedBytes
}

// shareOut returns the work-items of a launch, and the tiles that one takes at a time.
func shareOut(cores, tiles, blockFloats int) (workers, share int) {
	share = max(1, shareBytes/4/blockFloats)
	return min(cores, algo.CeilDiv(tiles, share)), share
}

func (p *plan) planCPU() {
	list := radices(p.size, p.radixLimit(p.size))
	// steps has the slots between a butterfly's elements in each stage.
	steps, slots := make([]int, len(list)), 1
	for i := len(list) - 1; i >= 0; i-- {
		steps[i] = slots | 1
		slots = steps[i] * list[i]
	}
	var slot, reversed []string
	before := 1
	for i, radix := range list {
		slot = append(slot, fmt.Sprintf("(j) / %d %% %d * %d", p.size/before/radix, radix, steps[i]))
		reversed = append(reversed, fmt.Sprintf("(k) / %d %% %d * %d", before, radix, steps[i]))
		before *= radix
	}
	p.lines, p.items, p.block = p.lanes, 1, (slots+1)*2*p.lanes
	p.addButterflies(fmt.Sprint(p.float.Name, p.lanes), list)
	p.define("LANES", p.lanes)
	p.define("SLOTS", slots)
	p.define("SLOT(j)", "("+strings.Join(slot, " + ")+")")
	p.define("REVERSED(k)", "("+strings.Join(reversed, " + ")+")")
	p.define("STAGES", p.cpuStages(list, steps, "block", "0", 1))
}

// cpuStages returns the code that transforms one part of a block, whose lowest frequency is k. It finishes
// each smaller part before it starts the next, so that most stages find their elements in the nearest cache.
func (p *plan) cpuStages(list, steps []int, part, k string, before int) string {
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
	stage := fmt.Sprintf("(%s, %d, %d, %d, %d)", part, radix, span/radix, steps[0], p.addTable(roots))
	i := fmt.Sprint("part", len(list))
	rest := p.cpuStages(list[1:], steps[1:], fmt.Sprintf("%s + %s * %d", part, i, steps[0]), fmt.Sprintf("%s + %s * %d", k, i, before), before*radix)
	code := fmt.Sprintf("SPLIT%s \\\n    _Pragma(\"unroll 1\") for (uint %s = 0; %[2]s < %d; %[2]s++) { %[4]s }", stage, i, radix, rest)
	if p.convolves() {
		code += " \\\n    MERGE" + stage
	}
	return code
}

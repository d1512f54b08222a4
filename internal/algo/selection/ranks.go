package selection

import (
	"slices"

	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/gather"
	"github.com/clkit/clkit/internal/algo/radix"
	"github.com/clkit/clkit/internal/codegen"
)

// More ranks than these are sooner found by a sort. A pair of neighbours costs about three reads.
const gpuSelectedRanks, cpuSelectedRanks = 10, 32

// Ranks returns the elements that a sort would put at the given places of x, which rise. A -0 may come back
// as +0. If x has a NaN, it reports only that. It waits.
func Ranks(c *algo.Call, x algo.Buffer, ranks []int) (elements []algo.Value, hasNaN bool) {
	key := x.Type
	if c.Fail(c.Supports(key)) {
		return nil, false
	}
	if len(ranks) > cpuSelectedRanks || len(ranks) > gpuSelectedRanks && !alone(c.Target) {
		return sortedRanks(c, x, ranks)
	}
	var states []uint64
	if key.Float {
		states = append(states, 0, 0, 0) // the search for a NaN
	}
	for _, rank := range ranks {
		states = append(states, 0, uint64(rank)+1, 0)
	}
	rows, flip := len(states)/stateWords, Flip(key, false)
	s := newSelector(c, key, rows, 1, x.Len)
	s.states = algo.Upload(c, states)
	s.find(algo.Matrix{Data: x, Rows: rows, Cols: x.Len, ColStep: 1}, 0, flip)
	states = algo.Download[uint64](c, s.states)
	for row := rows - len(ranks); row < rows; row++ {
		elements = append(elements, keyOf(key, states[row*stateWords]^flip))
	}
	settled := states[stateWords-1]>>32 != 0
	return elements, key.Float && !settled
}

// keyOf undoes ordered, of sort.h.
func keyOf(key codegen.Scalar, image uint64) algo.Value {
	switch sign := uint64(1) << (8*key.Size - 1); {
	case key.Float && image >= sign:
		image -= sign
	case key.Float:
		image = sign | (sign - image)
	}
	return algo.ValueOf(image)[:key.Size]
}

func sortedRanks(c *algo.Call, x algo.Buffer, ranks []int) (elements []algo.Value, hasNaN bool) {
	sorted := c.Scratch(x.Type, x.Len)
	c.Copy(sorted, x)
	radix.Sort(c, radix.Data{Keys: sorted})
	places := algo.Upload(c, append([]int{0}, ranks...)) // NaNs come first
	picked := c.Scratch(x.Type, places.Len)
	gather.Move(c, picked, sorted, places, false)
	for element := range slices.Chunk(algo.Download[byte](c, picked), x.Type.Size) {
		elements = append(elements, element)
	}
	least := elements[0].Number(x.Type)
	return elements[1:], least != least //nolint:gocritic // true of a NaN
}

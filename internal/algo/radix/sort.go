// Package radix is a stable radix sort, a byte at a time from the lowest.
package radix

import (
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
)

// Sort sorts the keys, and their values if there are any.
func Sort(c *algo.Call, data Data) {
	if !c.Fail(c.Supports(data.Keys.Type)) && data.Keys.Len > 1 {
		newSorter(c, data.Keys.Type, data.Values.Type, data.Keys.Len).sort(data)
	}
}

// Argsort sorts by the keys' lower halves and then by their upper halves.
// Two buffers of halves take the room of one copy, where whole keys would take two.
func Argsort(c *algo.Call, indices, keys algo.Buffer) {
	key, n := keys.Type, keys.Len
	if c.Fail(c.Supports(key)) || n == 0 {
		return
	}
	extract := func(to Data, shift int) {
		group := c.GroupUpTo(256)
		c.Launch(piecesProgram(key, indices.Type.Size), "extract", compute.Grid(algo.RoundUp(n, group)).Local(group),
			to.Keys, to.Values, keys, n, shift, lowestDigit(key))
	}
	if key.Size == 1 { // one pass, which can read the keys where they are
		s := newSorter(c, key, indices.Type, n)
		extract(s.spare, 0)
		s.survey(keys)
		s.pass(Data{s.spare.Keys, indices}, Data{keys, s.spare.Values}, 0, 0)
		return
	}
	half := piece(key)
	s, pairs := newSorter(c, half, indices.Type, n), Data{c.Scratch(half, n), indices}
	for _, shift := range []int{0, 8 * half.Size} {
		extract(pairs, shift)
		s.sort(pairs)
	}
}

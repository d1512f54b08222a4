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

// SortRows sorts each row of cols elements. The rows follow each other without a gap.
func SortRows(c *algo.Call, data Data, cols int) {
	if c.Fail(c.Supports(data.Keys.Type)) || cols < 2 {
		return
	}
	s := newSorter(c, data.Keys.Type, data.Values.Type, cols)
	for at := 0; at < data.Keys.Len; at += cols {
		row := data
		if row.Keys = data.Keys.Slice(at, at+cols); data.Values.Len > 0 {
			row.Values = data.Values.Slice(at, at+cols)
		}
		s.sort(row)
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
		s.pass(Data{Keys: s.spare.Keys, Values: indices}, Data{Keys: keys, Values: s.spare.Values}, 0, 0)
		return
	}
	half := piece(key)
	s, pairs := newSorter(c, half, indices.Type, n), Data{Keys: c.Scratch(half, n), Values: indices}
	for _, shift := range []int{0, 8 * half.Size} {
		extract(pairs, shift)
		s.sort(pairs)
	}
}

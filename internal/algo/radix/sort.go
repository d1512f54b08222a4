// Package radix is a stable radix sort, a byte at a time from the lowest.
package radix

import (
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

// Sort sorts n keys, and their values of valueSize bytes if that is not 0.
func Sort(c *algo.Call, key codegen.Scalar, valueSize, n int, data Data) error {
	if err := c.Supports(key); err != nil || n < 2 {
		return err
	}
	s, err := newSorter(c, key, valueSize, n)
	if err != nil {
		return err
	}
	return s.sort(data)
}

// Argsort sorts by the keys' lower halves and then by their upper halves.
// Two buffers of halves take the room of one copy, where whole keys would take two.
func Argsort(c *algo.Call, key codegen.Scalar, indexSize, n int, data Data) error {
	if err := c.Supports(key); err != nil || n == 0 {
		return err
	}
	extract := func(to Data, shift int) error {
		group := min(256, c.Limits.MaxWorkGroup, c.Limits.MaxWorkItems[0])
		return c.Launch(piecesProgram(key, indexSize), "extract", compute.Grid(algo.CeilDiv(n, group)*group).Local(group),
			to.Keys, to.Values, data.Keys, uint64(n), shift, lowestDigit(key))
	}
	if key.Size == 1 { // one pass, which can read the keys where they are
		s, err := newSorter(c, key, indexSize, n)
		if err != nil {
			return err
		}
		if err := extract(s.spare, 0); err != nil {
			return err
		}
		if err := s.survey(data.Keys); err != nil {
			return err
		}
		return s.pass(Data{s.spare.Keys, data.Values}, Data{data.Keys, s.spare.Values}, 0, 0)
	}

	half := piece(key)
	s, err := newSorter(c, half, indexSize, n)
	if err != nil {
		return err
	}
	halves, err := algo.Scratch[byte](c, n*half.Size)
	if err != nil {
		return err
	}
	for _, shift := range []int{0, 8 * half.Size} {
		pairs := Data{halves, data.Values}
		if err := extract(pairs, shift); err != nil {
			return err
		}
		if err := s.sort(pairs); err != nil {
			return err
		}
	}
	return nil
}

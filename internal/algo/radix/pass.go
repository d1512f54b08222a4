package radix

import (
	"math/bits"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

// bins is the number of values of a digit, which is a byte of the key.
const bins = 256

// Data is keys and their values. Without values, those are the zero Buffer.
type Data struct {
	Keys, Values algo.Buffer
	Descending   bool
}

// A sorter makes one pass for each digit, from the lowest. A pass counts the
// digits in each chunk of the keys, scans those counts, and scatters the keys.
// With look-back, all digits are counted at once, and a pass only scatters.
type sorter struct {
	Plan
	c   *algo.Call
	key codegen.Scalar
	n   int

	flip int // the bits in which a digit differs from its rank

	spare   Data
	varying algo.Buffer // for each chunk, a bit for each digit that differs from the first key's
	table   algo.Buffer // a row of bins for each chunk, and one more
	earlier algo.Buffer // a row for each block, on a GPU
	state   algo.Buffer // instead of those two; see sort_look_back.h
}

func newSorter(c *algo.Call, key, value codegen.Scalar, n int) *sorter {
	s := &sorter{Plan: NewPlan(c, key, value.Size, n), c: c, key: key, n: n}
	if s.spare.Keys = c.Scratch(key, n); value.Size > 0 {
		s.spare.Values = c.Scratch(value, n)
	}
	s.varying = c.Scratch(algo.UInt, s.chunks())
	if s.LookBack {
		s.state = c.Scratch(algo.UInt, (1+key.Size+s.blocks())*bins)
		return s
	}
	if s.table = c.Scratch(algo.ULong, (s.chunks()+1)*bins); s.blockLen > 0 {
		s.earlier = c.Scratch(algo.UInt, s.blocks()*bins)
	}
	return s
}

func (s *sorter) chunks() int { return algo.CeilDiv(s.n, s.ChunkLen) }
func (s *sorter) blocks() int { return algo.CeilDiv(s.n, s.blockLen) }

func (s *sorter) sort(data Data) {
	if s.flip = 0; data.Descending {
		s.flip = bins - 1
	}
	s.survey(data.Keys)
	var varying uint32 // a bit for each digit that needs a pass
	for _, digits := range algo.Download[uint32](s.c, s.varying) {
		varying |= digits
	}
	from, to := data, s.spare
	for digit := range s.key.Size {
		if varying>>digit&1 != 0 {
			s.pass(to, from, digit, bits.OnesCount32(varying&(1<<digit-1)))
			from, to = to, from
		}
	}
	if from != data {
		if s.c.Copy(data.Keys, from.Keys); data.Values.Len > 0 {
			s.c.Copy(data.Values, from.Values)
		}
	}
}

// survey finds the digits that vary, and counts the lowest or, for look-back, all.
func (s *sorter) survey(keys algo.Buffer) {
	if !s.LookBack {
		s.count(keys, 0)
		return
	}
	s.c.Fill(s.state, 0)
	s.launch("survey", s.chunks(), s.state, s.varying, keys, s.n, s.ChunkLen)
	s.launch("scan", s.key.Size, s.state, lowestDigit(s.key), s.flip)
}

func (s *sorter) count(keys algo.Buffer, digit int) {
	args := []any{s.table, s.varying, keys, s.n, s.ChunkLen, 8 * digit}
	if s.blockLen > 0 {
		args = append(args, s.earlier)
	}
	s.launch("count", s.chunks(), args...)
}

// pass sorts by one digit, after a survey and the given number of earlier passes.
func (s *sorter) pass(to, from Data, digit, earlierPasses int) {
	if to.Values.Len == 0 {
		to.Values, from.Values = to.Keys, from.Keys // they are not touched
	}
	args := []any{to.Keys, to.Values, from.Keys, from.Values, s.n, 8 * digit}
	if s.LookBack {
		s.launch("scatter", s.blocks(), append(args, s.state, earlierPasses)...)
		return
	}
	if digit > 0 {
		s.count(from.Keys, digit)
	}
	lowest := 0
	if digit == s.key.Size-1 {
		lowest = lowestDigit(s.key)
	}
	if s.launch("scan", 1, s.table, s.chunks(), lowest^s.flip); s.blockLen == 0 {
		s.launch("scatter", s.chunks(), append(args, s.table, s.ChunkLen)...)
	} else {
		s.launch("scatter", s.blocks(), append(args, s.table, s.earlier, s.ChunkLen/s.blockLen, s.chunks())...)
	}
}

func (s *sorter) launch(kernel string, groups int, args ...any) {
	s.c.Launch(s.Program, kernel, compute.Grid(groups*s.Group).Local(s.Group), args...)
}

// lowestDigit returns the top digit that sorts first. It is all that sets
// signed integers apart, so they share the programs of the unsigned.
func lowestDigit(key codegen.Scalar) int {
	if key.Signed && !key.Float {
		return bins / 2
	}
	return 0
}

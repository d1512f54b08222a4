package radix

import (
	"errors"
	"math/bits"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/codegen"
)

// bins is the number of values of a digit, which is a byte of the key.
const bins = 256

// Data is keys and their values. Without values both are the same buffer.
type Data struct{ Keys, Values *compute.Buffer[byte] }

// A sorter makes one pass for each digit, from the lowest. A pass counts the
// digits in each chunk of the keys, scans those counts, and scatters the keys.
// With look-back, all digits are counted at once, and a pass only scatters.
type sorter struct {
	Plan
	c   *algo.Call
	key codegen.Scalar
	n   int

	spare   Data
	varying *compute.Buffer[uint32] // for each chunk, a bit for each digit that differs from the first key's
	table   *compute.Buffer[uint64] // a row of sortBins for each chunk, and one more
	earlier *compute.Buffer[uint32] // a row for each block, on a GPU
	state   *compute.Buffer[uint32] // instead of those two; see sort_look_back.h
}

func newSorter(c *algo.Call, key codegen.Scalar, valueSize, n int) (*sorter, error) {
	s := &sorter{Plan: NewPlan(c, key, valueSize, n), c: c, key: key, n: n}
	var errs [5]error
	s.spare.Keys, errs[0] = algo.Scratch[byte](c, n*key.Size)
	if s.spare.Values = s.spare.Keys; valueSize > 0 {
		s.spare.Values, errs[1] = algo.Scratch[byte](c, n*valueSize)
	}
	s.varying, errs[2] = algo.Scratch[uint32](c, s.chunks())
	if s.LookBack {
		s.state, errs[3] = algo.Scratch[uint32](c, (1+key.Size+s.blocks())*bins)
		return s, errors.Join(errs[:]...)
	}
	s.table, errs[3] = algo.Scratch[uint64](c, (s.chunks()+1)*bins)
	if s.blockLen > 0 {
		s.earlier, errs[4] = algo.Scratch[uint32](c, s.blocks()*bins)
	}
	return s, errors.Join(errs[:]...)
}

func (s *sorter) chunks() int { return algo.CeilDiv(s.n, s.ChunkLen) }
func (s *sorter) blocks() int { return algo.CeilDiv(s.n, s.blockLen) }

func (s *sorter) sort(data Data) error {
	if err := s.survey(data.Keys); err != nil {
		return err
	}
	varying, err := s.varyingDigits()
	if err != nil {
		return err
	}
	from, to := data, s.spare
	for digit := range s.key.Size {
		if varying>>digit&1 == 0 {
			continue
		}
		if err := s.pass(to, from, digit, bits.OnesCount32(varying&(1<<digit-1))); err != nil {
			return err
		}
		from, to = to, from
	}
	if from == data {
		return nil
	}
	err = s.c.Follow(data.Keys.StartCopyFrom(from.Keys, s.c.Next()...))
	if err != nil || data.Values == data.Keys {
		return err
	}
	return s.c.Follow(data.Values.StartCopyFrom(from.Values, s.c.Next()...))
}

// varyingDigits waits for the survey, and returns a bit for each digit that needs a pass.
func (s *sorter) varyingDigits() (uint32, error) {
	chunks, err := algo.Download(s.c, s.varying)
	var varying uint32
	for _, digits := range chunks {
		varying |= digits
	}
	return varying, err
}

// survey finds the digits that vary, and counts the lowest or, for look-back, all.
func (s *sorter) survey(keys *compute.Buffer[byte]) error {
	if !s.LookBack {
		return s.count(keys, 0)
	}
	if err := s.c.Follow(s.state.StartFill(0, s.c.Next()...)); err != nil {
		return err
	}
	if err := s.launch("survey", s.chunks(), s.state, s.varying, keys, uint64(s.n), uint64(s.ChunkLen)); err != nil {
		return err
	}
	return s.launch("scan", s.key.Size, s.state, lowestDigit(s.key))
}

func (s *sorter) count(keys *compute.Buffer[byte], digit int) error {
	args := []any{s.table, s.varying, keys, uint64(s.n), uint64(s.ChunkLen), 8 * digit}
	if s.blockLen > 0 {
		args = append(args, s.earlier)
	}
	return s.launch("count", s.chunks(), args...)
}

// pass sorts by one digit, after a survey and the given number of earlier passes.
func (s *sorter) pass(to, from Data, digit, earlierPasses int) error {
	args := []any{to.Keys, to.Values, from.Keys, from.Values, uint64(s.n), 8 * digit}
	if s.LookBack {
		return s.launch("scatter", s.blocks(), append(args, s.state, earlierPasses)...)
	}
	if digit > 0 {
		if err := s.count(from.Keys, digit); err != nil {
			return err
		}
	}
	lowest := 0
	if digit == s.key.Size-1 {
		lowest = lowestDigit(s.key)
	}
	if err := s.launch("scan", 1, s.table, s.chunks(), lowest); err != nil {
		return err
	}
	if s.blockLen == 0 {
		return s.launch("scatter", s.chunks(), append(args, s.table, uint64(s.ChunkLen))...)
	}
	return s.launch("scatter", s.blocks(), append(args, s.table, s.earlier, s.ChunkLen/s.blockLen, s.chunks())...)
}

func (s *sorter) launch(kernel string, groups int, args ...any) error {
	return s.c.Launch(s.Program, kernel, compute.Grid(groups*s.Group).Local(s.Group), args...)
}

// lowestDigit returns the top digit that sorts first. It is all that sets
// signed integers apart, so they share the programs of the unsigned.
func lowestDigit(key codegen.Scalar) int {
	if key.Signed && !key.Float {
		return bins / 2
	}
	return 0
}

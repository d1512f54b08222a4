package kernels

import (
	"errors"
	"math/bits"

	"github.com/clkit/clkit/compute"
)

// sortBins is the number of values of a digit, which is a byte of the key.
const sortBins = 256

// sortData is keys and their values. Without values both are the same buffer.
type sortData struct{ keys, values *compute.Buffer[byte] }

// A sorter makes one pass for each digit, from the lowest. A pass counts the
// digits in each chunk of the keys, scans those counts, and scatters the keys.
// With look-back, all digits are counted at once, and a pass only scatters.
type sorter struct {
	sortPlan
	c   *call
	key element
	n   int

	spare   sortData
	varying *compute.Buffer[uint32] // for each chunk, a bit for each digit that differs from the first key's
	table   *compute.Buffer[uint64] // a row of sortBins for each chunk, and one more
	earlier *compute.Buffer[uint32] // a row for each block, on a GPU
	state   *compute.Buffer[uint32] // instead of those two; see sort_look_back.h
}

func newSorter(c *call, key element, valueSize, n int) (*sorter, error) {
	s := &sorter{sortPlan: planSort(c, key, valueSize, n), c: c, key: key, n: n}
	var errs [5]error
	s.spare.keys, errs[0] = scratch[byte](c, n*key.size)
	if s.spare.values = s.spare.keys; valueSize > 0 {
		s.spare.values, errs[1] = scratch[byte](c, n*valueSize)
	}
	s.varying, errs[2] = scratch[uint32](c, s.chunks())
	if s.lookBack {
		s.state, errs[3] = scratch[uint32](c, (1+key.size+s.blocks())*sortBins)
		return s, errors.Join(errs[:]...)
	}
	s.table, errs[3] = scratch[uint64](c, (s.chunks()+1)*sortBins)
	if s.blockLen > 0 {
		s.earlier, errs[4] = scratch[uint32](c, s.blocks()*sortBins)
	}
	return s, errors.Join(errs[:]...)
}

func (s *sorter) chunks() int { return ceilDiv(s.n, s.chunkLen) }
func (s *sorter) blocks() int { return ceilDiv(s.n, s.blockLen) }

func (s *sorter) sort(data sortData) error {
	if err := s.survey(data.keys); err != nil {
		return err
	}
	varying, err := s.varyingDigits()
	if err != nil {
		return err
	}
	from, to := data, s.spare
	for digit := range s.key.size {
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
	err = s.c.follow(data.keys.StartCopyFrom(from.keys, s.c.next()...))
	if err != nil || data.values == data.keys {
		return err
	}
	return s.c.follow(data.values.StartCopyFrom(from.values, s.c.next()...))
}

// varyingDigits waits for the survey, and returns a bit for each digit that needs a pass.
func (s *sorter) varyingDigits() (uint32, error) {
	chunks, err := download(s.c, s.varying)
	var varying uint32
	for _, digits := range chunks {
		varying |= digits
	}
	return varying, err
}

// survey finds the digits that vary, and counts the lowest or, for look-back, all.
func (s *sorter) survey(keys *compute.Buffer[byte]) error {
	if !s.lookBack {
		return s.count(keys, 0)
	}
	if err := s.c.follow(s.state.StartFill(0, s.c.next()...)); err != nil {
		return err
	}
	if err := s.launch("survey", s.chunks(), s.state, s.varying, keys, uint64(s.n), uint64(s.chunkLen)); err != nil {
		return err
	}
	return s.launch("scan", s.key.size, s.state, sortLowestDigit(s.key))
}

func (s *sorter) count(keys *compute.Buffer[byte], digit int) error {
	args := []any{s.table, s.varying, keys, uint64(s.n), uint64(s.chunkLen), 8 * digit}
	if s.blockLen > 0 {
		args = append(args, s.earlier)
	}
	return s.launch("count", s.chunks(), args...)
}

// pass sorts by one digit, after a survey and the given number of earlier passes.
func (s *sorter) pass(to, from sortData, digit, earlierPasses int) error {
	args := []any{to.keys, to.values, from.keys, from.values, uint64(s.n), 8 * digit}
	if s.lookBack {
		return s.launch("scatter", s.blocks(), append(args, s.state, earlierPasses)...)
	}
	if digit > 0 {
		if err := s.count(from.keys, digit); err != nil {
			return err
		}
	}
	lowest := 0
	if digit == s.key.size-1 {
		lowest = sortLowestDigit(s.key)
	}
	if err := s.launch("scan", 1, s.table, s.chunks(), lowest); err != nil {
		return err
	}
	if s.blockLen == 0 {
		return s.launch("scatter", s.chunks(), append(args, s.table, uint64(s.chunkLen))...)
	}
	return s.launch("scatter", s.blocks(), append(args, s.table, s.earlier, s.chunkLen/s.blockLen, s.chunks())...)
}

func (s *sorter) launch(kernel string, groups int, args ...any) error {
	return s.c.launch(s.program, kernel, compute.Grid(groups*s.group).Local(s.group), args...)
}

// sortLowestDigit returns the top digit that sorts first. It is all that sets
// signed integers apart, so they share the programs of the unsigned.
func sortLowestDigit(key element) int {
	if key.signed && !key.float {
		return sortBins / 2
	}
	return 0
}

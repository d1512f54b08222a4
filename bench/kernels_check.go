package main

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/clkit/clkit/kernels"
)

var cores = runtime.NumCPU()

func partStart(n, part int) int { return min(n, part*max(n/cores+1, 1<<14)) }

// inParts divides n elements among the cores.
func inParts(n int, work func(part, lo, hi int)) {
	var running sync.WaitGroup
	for part := 0; partStart(n, part) < n; part++ {
		running.Go(func() { work(part, partStart(n, part), partStart(n, part+1)) })
	}
	running.Wait()
}

// sumOver adds a term for each element i, which is in segment s.
func sumOver[T int | uint64 | float64](l layout, term func(s, i int) T) (total T) {
	sums := make([]T, cores)
	inParts(l.n, func(part, lo, hi int) {
		var sum T
		for s, i := l.of(lo), lo; i < hi; s++ {
			for end := min(hi, l.start(s+1)); i < end; i++ {
				sum += term(s, i)
			}
		}
		sums[part] = sum
	})
	for _, sum := range sums {
		total += sum
	}
	return total
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// expect reports a wrong result unless right is set, and returns whether all is right so far.
func (r *rig) expect(right bool, format string, args ...any) bool {
	if !right && r.reply.Error == "" {
		r.reply.Error = "wrong result: " + fmt.Sprintf(format, args...)
	}
	return r.reply.Error == ""
}

// expectEach asks about each element i, which is in segment s.
func (r *rig) expectEach(l layout, right func(s, i int) bool) bool {
	return r.expectTotals(l, nil, func(s, i int, _ float64) bool { return right(s, i) })
}

// expectTotals is expectEach that also gives the sum of a term over the segment, up to and including i.
func (r *rig) expectTotals(l layout, term func(i int) float64, right func(s, i int, total float64) bool) bool {
	tails := make([]float64, cores) // each part's sum over its last segment
	if term != nil {
		inParts(l.n, func(part, lo, hi int) {
			sum := 0.0
			for i := max(lo, l.start(l.of(hi-1))); i < hi; i++ {
				sum += term(i)
			}
			tails[part] = sum
		})
	}
	firstWrong := slices.Repeat([]int{l.n}, cores)
	inParts(l.n, func(part, lo, hi int) {
		s, total := l.of(lo), 0.0
		for earlier := part; partStart(l.n, earlier) > l.start(s); earlier-- {
			total += tails[earlier-1]
		}
		for i := lo; i < hi; s, total = s+1, 0 {
			for end := min(hi, l.start(s+1)); i < end; i++ {
				if term != nil {
					total += term(i)
				}
				if !right(s, i, total) {
					firstWrong[part] = i
					return
				}
			}
		}
	})
	return r.expect(slices.Min(firstWrong) == l.n, "at element %d", slices.Min(firstWrong))
}

// segmentTolerance bounds the relative error of a float32 sum over a segment or a row.
const segmentTolerance = 1e-4

// expectSums accepts each segment's sum of a term.
func (r *rig) expectSums(l layout, term func(i int) float64, got []float32) {
	r.expectTotals(l, term, func(s, i int, total float64) bool {
		return i+1 < l.start(s+1) || within(segmentTolerance, got[s], total)
	})
}

func widened(element func(i int) float32) func(i int) float64 {
	return func(i int) float64 { return float64(element(i)) }
}

func within(tolerance float64, got float32, want float64) bool {
	return math.Abs(float64(got)-want) <= tolerance*math.Abs(want)
}

// A summary is what a peer must match of our outputs, once those are checked against plain Go.
type summary struct {
	Exact []uint64  // a digest of each output that has one right value
	Near  []float64 // samples of each output that depends on the order of a sum
}

func (s summary) empty() bool { return len(s.Exact)+len(s.Near) == 0 }

// compare is lenient with sums, since some peers add millions of floats in one chain.
func (s summary) compare(want summary) error {
	near := func(got, want float64) bool { return within(1e-3, float32(got), want) }
	if !slices.Equal(s.Exact, want.Exact) || !slices.EqualFunc(s.Near, want.Near, near) {
		return errors.New("wrong result: it differs from clkit's, which is checked")
	}
	return nil
}

// word is an integer that tells x from the other values of its input.
func word[T kernels.Number](x T) uint64 {
	if isFloat := T(1)/2 != 0; isFloat {
		return uint64(int64(float64(x) * 0x1p24))
	}
	return uint64(x)
}

// weight is that of element i in a digest.
func weight(i int) uint64 { return mix(i) | 1 }

func digest[T kernels.Number](x []T) uint64 {
	return sumOver(whole(len(x)), func(_, i int) uint64 { return word(x[i]) * weight(i) })
}

// exact adds an output to the job's summary, and returns it.
func exact[T kernels.Number](r *rig, x []T) []T {
	r.reply.Exact = append(r.reply.Exact, digest(x))
	return x
}

// near adds the last element of an output to the job's summary, and others at random. It returns the output.
func near(r *rig, x []float32) []float32 {
	const samples = 256
	for j := 0; j < samples && len(x) > 0; j++ {
		i := len(x) - 1
		if j > 0 {
			i = int(mix(j)>>32) % len(x)
		}
		if v := float64(x[i]); r.expect(math.Abs(v) <= math.MaxFloat32, "element %d is %v", i, v) { // JSON has only finite numbers
			r.reply.Near = append(r.reply.Near, v)
		}
	}
	return x
}

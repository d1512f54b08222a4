package fft

import (
	"math/bits"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
)

// The transforms here do in one pass what fits one. The rest is complex transforms between the kernels of fft_steps.cl.

// step launches a work-item for each of width elements in each row.
func (j *job) step(name string, rows, width int, dst, src algo.Buffer, args ...any) {
	group := j.GroupUpTo(256)
	groups := algo.CeilDiv(width, group)
	j.Launch(algo.Program{File: "fft_steps.cl", Options: "-DT=" + j.float.Name, Label: "steps of a long FFT, " + j.float.Name}, name,
		compute.Grid(rows*groups*group).Local(group), append([]any{dst, src, groups, width}, args...)...)
}

type (
	chirpKey    struct{ n, size int }
	spectrumKey chirpKey
	turnsKey    chirpKey
)

// convolve is [job.axis] by Bluestein's algorithm, for a length that has too great a prime factor.
func (j *job) convolve(dst, src algo.Buffer, n, inner int, d Direction, scale float64) {
	const multiple = 256 // so that both of two passes have whole cache lines
	size := multiple * NextFast(algo.CeilDiv(2*n-1, multiple))
	weights := j.table(chirpKey{n, j.float.Size}, n, func() []complex128 { return chirp(n) })
	spectrum := j.Table(spectrumKey{n, j.float.Size}, j.float, 2*size, func(b algo.Buffer) {
		filter := j.take(2 * size)
		defer j.giveBack(filter)
		j.write(filter, chirpFilter(n, size))
		j.axis(b, filter, size, 1, Forward, 1/float64(size))
	})
	// The padded copies would take four times the memory of the data, so they hold a part of it at a time.
	each, padded := 2*n*inner, 2*size*inner
	most := max(1, src.Len/2/padded)
	if j.lanes == 0 { // a GPU needs this much to hide its launches
		most = max(most, int(min(16<<20, j.Limits.MaxBuffer))/j.float.Size/padded)
	}
	for done, outer := 0, src.Len/each; done < outer; done += most {
		count := min(most, outer-done)
		a, b := j.take(count*padded), j.take(count*padded)
		one, sign := j.number(1), j.number(-float64(d))
		j.step("weigh", count, size*inner, a, src.Slice(done*each, src.Len), n*inner, n*inner, weights, inner, sign, one, one)
		j.axis(b, a, size, inner, Forward, 1)
		j.step("weigh", count, size*inner, b, b, size*inner, size*inner, spectrum, inner, one, one, one)
		j.axis(a, b, size, inner, Inverse, 1)
		j.step("weigh", count, n*inner, dst.Slice(done*each, dst.Len), a, size*inner, n*inner, weights, inner, one, sign, j.number(scale))
		j.giveBack(b)
		j.giveBack(a)
	}
}

// fromReal transforms rows of n real numbers. dst is apart from src.
func (j *job) fromReal(dst, src algo.Buffer, n int) {
	s, rows := pass{n: n, form: realToComplex, rowsIn: true, rowsOut: true}, src.Len/n
	scale := 1.0
	if s.packed() {
		scale = 0.5 // untangle doubles
	}
	if j.route(s.length(), true, rows).first == s.length() {
		j.run(s, dst, src, layout{1, 1}, Forward, scale)
		return
	}
	whole := j.take(2 * rows * s.length())
	defer j.giveBack(whole)
	if s.packed() {
		j.axis(whole, src, n/2, 1, Forward, scale)
		j.untangle(dst, whole, rows, n, Forward)
	} else {
		j.step("widen_real", rows, n, whole, src)
		j.axis(whole, whole, n, 1, Forward, 1)
		j.step("keep_half", rows, n/2+1, dst, whole, n)
	}
}

// toReal is the inverse of fromReal.
func (j *job) toReal(dst, src algo.Buffer, n int) {
	s, rows := pass{n: n, form: complexToReal, rowsIn: true, rowsOut: true}, dst.Len/n
	if j.route(s.length(), true, rows).first == s.length() {
		j.run(s, dst, src, layout{1, 1}, Inverse, Inverse.scale(n))
		return
	}
	whole := j.take(2 * rows * s.length())
	defer j.giveBack(whole)
	if s.packed() {
		j.untangle(whole, src, rows, n, Inverse)
		j.axis(dst, whole, n/2, 1, Inverse, Inverse.scale(n))
	} else {
		j.step("mirror_half", rows, n, whole, src)
		j.axis(whole, whole, n, 1, Inverse, Inverse.scale(n))
		j.step("keep_real", rows, n, dst, whole)
	}
}

// untangle goes between the transform of n packed real numbers and their spectrum.
func (j *job) untangle(dst, src algo.Buffer, rows, n int, d Direction) {
	pairs := n/4 + 1
	shift := bits.Len(uint(pairs)) / 2
	low := 1 << shift
	count := low + algo.CeilDiv(pairs, low)
	turns := j.table(turnsKey{n, j.float.Size}, count, func() []complex128 {
		values := make([]complex128, count)
		for k := range values {
			if values[k] = -1i * rootOf(k, 1, n); k >= low {
				values[k] = rootOf(k-low, low, n)
			}
		}
		return values
	})
	j.step("untangle_rows", rows, pairs, dst, src, n/2, turns, shift, d == Inverse)
}

package main

import "github.com/clkit/clkit/kernels"

// The cases in which the data decide which element is read or written.
func init() {
	addCases([]kernelCase{
		{"histogram", bytesEach(4), floatHistogramTrial, lengths, everyData, versus(cub, numpy), nil},
		{"histogram-bytes", bytesEach(1), byteHistogramTrial, lengths, everyData, versus(cub, numpy), nil},
		{"gather", keysEach, gatherTrial, slowLengths, everyData, versus(torch, numpy), nil},
		{"scatter", keysEach, scatterTrial, slowLengths, uniformData, versus(torch, numpy), nil},
		{"scatter-add", keysEach, scatterAddTrial, slowLengths, everyData, versus(torch, numpy), nil},
	}...)
}

const bins = 256

func floatHistogramTrial(r *rig) kernelTrial { return histogramTrial(r, r.floats(0), 1) }

func byteHistogramTrial(r *rig) kernelTrial {
	key := r.keys()
	return histogramTrial(r, func(i int) uint8 { return uint8(key(i) >> 24) }, bins-1)
}

// histogramTrial needs values whose bins are the top bytes of the job's keys.
func histogramTrial[T kernels.Number](r *rig, value func(i int) T, hi T) kernelTrial {
	x, counts, key := tabulate(r, r.n, value), zeros[uint32](r, bins), r.keys()
	return kernelTrial{call: func() error { return kernels.Histogram(r.ctx, counts, x, 0, hi) }, check: func() {
		want := sumOver(whole(r.n), func(_, i int) uint64 { return weight(int(key(i) >> 24)) })
		r.expect(digest(exact(r, download(r, counts, bins))) == want, "in the counts")
	}}
}

func gatherTrial(r *rig) kernelTrial {
	index := r.indices(r.n)
	src, indices, dst := tabulate(r, r.n, otherFloat), tabulate(r, r.n, index), zeros[float32](r, r.n)
	return kernelTrial{call: func() error { return kernels.Gather(r.ctx, dst, src, indices) }, check: func() {
		got := exact(r, download(r, dst, r.n))
		r.expectEach(whole(r.n), func(_, i int) bool { return got[i] == otherFloat(int(index(i))) })
	}}
}

func scatterTrial(r *rig) kernelTrial {
	const prime = 2654435761 // above any size, so that no index repeats
	index := func(i int) int32 { return int32(uint64(i) * prime % uint64(r.n)) }
	src, indices, dst := tabulate(r, r.n, otherFloat), tabulate(r, r.n, index), zeros[float32](r, r.n)
	return kernelTrial{call: func() error { return kernels.Scatter(r.ctx, dst, src, indices) }, check: func() {
		got := exact(r, download(r, dst, r.n))
		r.expectEach(whole(r.n), func(_, i int) bool { return got[index(i)] == otherFloat(i) })
	}}
}

// scatterAddTrial adds 1 or -1, so that float32 sums are exact in any order.
func scatterAddTrial(r *rig) kernelTrial {
	sums := r.n/16 + 1
	index, sign := r.indices(sums), func(i int) float32 { return float32(mix(i)>>8&1)*2 - 1 }
	src, indices, dst := tabulate(r, r.n, sign), tabulate(r, r.n, index), zeros[float32](r, sums)
	return kernelTrial{
		reset: func() error { return dst.Fill(r.ctx, 0) },
		call:  func() error { return kernels.ScatterAdd(r.ctx, dst, src, indices) },
		check: func() {
			want := sumOver(whole(r.n), func(_, i int) uint64 { return word(sign(i)) * weight(int(index(i))) })
			r.expect(digest(exact(r, download(r, dst, sums))) == want, "in the sums")
		},
	}
}

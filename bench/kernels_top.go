package main

import "github.com/clkit/clkit/kernels"

// The cases that pick the greatest float32, with their indices.
func init() {
	rows := sizing{gpu: {[]int{1e6, 1e8, 1e9}, []int{1e8}}, cpu: {[]int{2e6, 2e7}, []int{2e7}}}
	addCases([]kernelCase{
		{"top-100", bytesEach(4), topTrial(100), lengths, everyData, versus(torch, numpy), nil},
		{"top-10-rows", bytesEach(4), topTrial(10), rows, variants("1000xN/uniform", "1000xN/sorted", "1000xN/constant"), versus(torch, numpy), goals(onGPU(3, torch))},
	}...)
}

func topTrial(most int) trialMaker {
	return func(r *rig) kernelTrial {
		value, l := r.floats(0), r.layout()
		k := min(most, l.mean)
		top := rowsOf(l.count, k)
		x, values, indices := tabulate(r, l.n, value), zeros[float32](r, top.n), zeros[int64](r, top.n)
		call := func() error { return kernels.TopKRows(r.ctx, asRows(top, values), asRows(top, indices), asRows(l, x)) }
		if r.shape == "whole" {
			call = func() error { return kernels.TopK(r.ctx, values, indices, x) }
		}
		return kernelTrial{call: call, check: func() {
			got, at := exact(r, download(r, values, top.n)), download(r, indices, top.n)
			// beats reports whether an element of a row comes before result j.
			beats := func(v float32, col int64, j int) bool { return v > got[j] || v == got[j] && col < at[j] }
			r.expectEach(top, func(row, j int) bool {
				return uint64(at[j]) < uint64(l.mean) && got[j] == value(row*l.mean+int(at[j])) && (j%k == 0 || beats(got[j-1], at[j-1], j))
			})
			better := sumOver(l, func(row, i int) int { return oneIf(beats(value(i), int64(i-row*l.mean), row*k+k-1)) })
			r.expect(better == l.count*(k-1), "greater elements are left out")
		}}
	}
}

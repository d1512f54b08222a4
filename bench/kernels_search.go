package main

import "github.com/clkit/clkit/kernels"

func init() {
	addCases(kernelCase{"lower-bound", keysEach, lowerBoundTrial, slowLengths, everyData, versus(torch, numpy), nil})
}

// lowerBoundTrial looks for n values among as many sorted ones.
func lowerBoundTrial(r *rig) kernelTrial {
	value, element := r.floats(0), kernelJob{variant: variant{data: "sorted"}, n: r.n}.floats(0)
	sorted, values, positions := tabulate(r, r.n, element), tabulate(r, r.n, value), zeros[int32](r, r.n)
	return kernelTrial{call: func() error { return kernels.LowerBound(r.ctx, positions, sorted, values) }, check: func() {
		got := exact(r, download(r, positions, r.n))
		r.expectEach(whole(r.n), func(_, i int) bool {
			at, v := int(got[i]), value(i)
			return 0 <= at && at <= r.n && (at == 0 || element(at-1) < v) && (at == r.n || v <= element(at))
		})
	}}
}

package main

import "github.com/clkit/clkit/kernels"

func init() {
	addCases(kernelCase{"quantiles", keysEach, quantilesTrial, slowLengths, everyData, versus(torch, numpy), nil})
}

// quantilesTrial accepts a result that lies between the elements of the two ranks around its place.
func quantilesTrial(r *rig) kernelTrial {
	value, qs := r.floats(0), []float64{0.01, 0.25, 0.5, 0.75, 0.99}
	x := tabulate(r, r.n, value)
	var got []float64
	return kernelTrial{call: keeping(&got, func() ([]float64, error) { return kernels.Quantiles(r.ctx, x, qs) }), check: func() {
		rounded := make([]float32, len(qs))
		for j, q := range qs {
			below := sumOver(whole(r.n), func(_, i int) int { return oneIf(float64(value(i)) < got[j]) })
			upTo := sumOver(whole(r.n), func(_, i int) int { return oneIf(float64(value(i)) <= got[j]) })
			rank := int(q*float64(r.n-1)) + 1
			r.expect(below <= rank && rank <= upTo, "quantile %v is %v", q, got[j])
			rounded[j] = float32(got[j])
		}
		near(r, rounded)
	}}
}

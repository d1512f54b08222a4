package main

import "github.com/clkit/clkit/kernels"

// The cases that add over ragged segments.
func init() {
	addCases([]kernelCase{
		{"sum-segments", bytesEach(4), sumSegmentsTrial, lengths, segmentShapes, versus(cub, numpy), nil},
		{"scan-segments", bytesEach(8), scanSegmentsTrial, lengths, segmentShapes, versus(cub), nil},
	}...)
}

func sumSegmentsTrial(r *rig) kernelTrial {
	value, l := r.floats(0), r.layout()
	x, offsets, totals := tabulate(r, r.n, value), l.offsets(r), zeros[float32](r, l.count)
	return kernelTrial{
		call:  func() error { return kernels.ReduceSegments(r.ctx, totals, x, offsets, kernels.Add[float32]()) },
		check: func() { r.expectSums(l, widened(value), near(r, download(r, totals, l.count))) },
	}
}

func scanSegmentsTrial(r *rig) kernelTrial {
	value, l := r.floats(0), r.layout()
	x, offsets, y := tabulate(r, r.n, value), l.offsets(r), zeros[float32](r, r.n)
	return kernelTrial{call: func() error { return kernels.InclusiveScanSegments(r.ctx, y, x, offsets, kernels.Add[float32]()) }, check: func() {
		got := near(r, download(r, y, r.n))
		r.expectTotals(l, widened(value), func(_, i int, total float64) bool { return within(segmentTolerance, got[i], total) })
	}}
}

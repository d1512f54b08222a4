package main

import "github.com/clkit/clkit/kernels"

// The cases on each row, or column, of a float32 matrix that is stored row by row. Their size is its number of elements.
func init() {
	shapes := variants("Nx4096/uniform", "Nx16/uniform", "16xN/uniform")
	sums := sizing{gpu: {[]int{1 << 20, 1 << 24, 1 << 28}, []int{1 << 20, 1 << 28}}, cpu: {[]int{1 << 20, 1 << 24}, []int{1 << 20, 1 << 24}}}
	scans := sizing{gpu: {[]int{1 << 20, 1 << 24}, []int{1 << 20, 1 << 24}}, cpu: {[]int{1 << 20, 1 << 22}, []int{1 << 22}}}
	addCases([]kernelCase{
		{"sum-rows", bytesEach(4), byRows(sumRowsTrial), sums, shapes, versus(torch, numpy), goals(onGPU(0.95, torch))},
		{"sum-columns", bytesEach(4), byColumns(sumRowsTrial), sums, shapes, versus(torch, numpy), goals(onGPU(0.95, torch))},
		{"scan-rows", bytesEach(8), byRows(scanRowsTrial), scans, shapes, versus(torch, numpy), nil},
		// PyTorch gives each column one thread, so narrower shapes take it too long.
		{"scan-columns", bytesEach(8), byColumns(scanRowsTrial), scans, variants("Nx4096/uniform", "Nx256/uniform", "16xN/uniform"), versus(torch, numpy), nil},
	}...)
}

// An axis is the rows or the columns of a matrix.
type axis struct {
	lines layout
	place func(i int) int // in the buffer, of element i of the lines
	view  func(kernels.Matrix[float32]) kernels.Matrix[float32]
}

func byRows(trial func(*rig, axis) kernelTrial) trialMaker {
	return func(r *rig) kernelTrial {
		return trial(r, axis{r.layout(), func(i int) int { return i }, func(m kernels.Matrix[float32]) kernels.Matrix[float32] { return m }})
	}
}

func byColumns(trial func(*rig, axis) kernelTrial) trialMaker {
	return func(r *rig) kernelTrial {
		rows, cols := r.layout().count, r.layout().mean
		return trial(r, axis{rowsOf(cols, rows), func(i int) int { return i%rows*cols + i/rows }, kernels.Matrix[float32].T})
	}
}

func sumRowsTrial(r *rig, along axis) kernelTrial {
	value, l := r.floats(0), along.lines
	x, totals := along.view(asRows(r.layout(), tabulate(r, l.n, value))), zeros[float32](r, l.count)
	return kernelTrial{
		call: func() error { return kernels.ReduceRows(r.ctx, totals, x, kernels.Add[float32]()) },
		check: func() {
			r.expectSums(l, func(i int) float64 { return float64(value(along.place(i))) }, near(r, download(r, totals, l.count)))
		},
	}
}

func scanRowsTrial(r *rig, along axis) kernelTrial {
	value, l := r.floats(0), along.lines
	x, y := along.view(asRows(r.layout(), tabulate(r, l.n, value))), along.view(asRows(r.layout(), zeros[float32](r, l.n)))
	return kernelTrial{call: func() error { return kernels.InclusiveScanRows(r.ctx, y, x, kernels.Add[float32]()) }, check: func() {
		got := near(r, download(r, y.Data, l.n))
		r.expectTotals(l, func(i int) float64 { return float64(value(along.place(i))) },
			func(_, i int, total float64) bool { return within(segmentTolerance, got[along.place(i)], total) })
	}}
}

package main

import "github.com/clkit/clkit/kernels"

// square is the shape of a job whose size is the length of a side. Such cases leave out the sizes of -sizes past greatestSide.
const (
	square       = "square"
	greatestSide = 1 << 14
)

func init() {
	bytes := kernelUnit{"GB/s", func(job kernelJob) float64 { return 8 * float64(job.n) * float64(job.n) }}
	sides := sizing{gpu: {[]int{512, 2048, 8192}, []int{8192}}, cpu: {[]int{256, 1024, 4096}, []int{4096}}}
	addCases(kernelCase{"transpose", bytes, transposeTrial, sides, variants(square + "/uniform"), versus(torch, numpy), nil})
}

func transposeTrial(r *rig) kernelTrial {
	n, cells := r.n, rowsOf(r.n, r.n)
	src, dst := asRows(cells, tabulate(r, n*n, otherFloat)), asRows(cells, zeros[float32](r, n*n))
	return kernelTrial{call: func() error { return kernels.Transpose(r.ctx, dst, src) }, check: func() {
		got := exact(r, download(r, dst.Data, n*n))
		r.expectEach(cells, func(row, i int) bool { return got[i] == otherFloat((i-row*n)*n+row) })
	}}
}

package main

import (
	"fmt"

	"github.com/clkit/clkit/kernels"
)

// A slideShape is a source and its weights. The job's shape is the weights' ROWSxCOLS. The
// source is a signal of the job's size if that is one row, and otherwise a square with that side.
type slideShape struct{ rows, cols, high, wide int }

func slideOf(job kernelJob) slideShape {
	s := slideShape{rows: job.n, cols: job.n}
	if _, _ = fmt.Sscanf(job.shape, "%dx%d", &s.high, &s.wide); s.high == 1 {
		s.rows = 1
	}
	return s
}

func init() {
	results := kernelUnit{"Gresults/s", func(job kernelJob) float64 { s := slideOf(job); return float64(s.rows * s.cols) }}
	cupy := &kernelPeer{name: "cupyx.scipy", on: gpu, command: pythonScript("cupy", "convolve_cupy.py")}
	scipy := &kernelPeer{name: "SciPy", on: cpu, command: numpyScript("convolve_scipy.py")}
	addCases([]kernelCase{
		{"convolve2d", results, convolveTrial, sizing{gpu: {[]int{4096}, []int{4096}}, cpu: {[]int{2048}, []int{2048}}},
			variants("3x3/uniform", "5x5/uniform", "9x9/uniform", "15x15/uniform", "31x31/uniform", "63x63/uniform", "7x7/separable", "15x15/separable", "63x63/separable"),
			versus(cupy, scipy), goals(onGPU(1, cupy), onCPU(1, scipy))},
		{"convolve", results, convolveTrial, sizing{gpu: {[]int{1 << 24}, []int{1 << 24}}, cpu: {[]int{1 << 22}, []int{1 << 22}}},
			variants("1x15/uniform", "1x255/uniform", "1x4095/uniform"), versus(cupy, scipy), nil},
	}...)
}

// convolveTrial keeps the source's shape, and has zeros beyond it. It checks the corners, and results at random.
func convolveTrial(r *rig) kernelTrial {
	s := slideOf(r.kernelJob)
	weight := otherFloat
	if r.data == "separable" {
		weight = func(k int) float32 { return otherFloat(k/s.wide) * otherFloat(s.high+k%s.wide) }
	}
	src, weights := asRows(rowsOf(s.rows, s.cols), tabulate(r, s.rows*s.cols, otherFloat)), asRows(rowsOf(s.high, s.wide), tabulate(r, s.high*s.wide, weight))
	dst := asRows(rowsOf(s.rows, s.cols), zeros[float32](r, s.rows*s.cols))
	return kernelTrial{call: func() error { return kernels.Convolve2D(r.ctx, dst, src, weights, kernels.ModeSame) }, check: func() {
		got := near(r, download(r, dst.Data, s.rows*s.cols))
		places := []int{0, s.cols - 1, len(got) - s.cols, len(got) - 1}
		for j := range 1 << 24 / max(s.high*s.wide, 256) {
			places = append(places, int(mix(j)>>1)%len(got))
		}
		r.expectEach(whole(len(places)), func(_, j int) bool {
			want := 0.0
			for k := range s.high * s.wide {
				row, col := places[j]/s.cols+(s.high-1)/2-k/s.wide, places[j]%s.cols+(s.wide-1)/2-k%s.wide
				if row >= 0 && row < s.rows && col >= 0 && col < s.cols {
					want += float64(weight(k)) * float64(otherFloat(row*s.cols+col))
				}
			}
			return within(1e-5, got[places[j]], want)
		})
	}}
}

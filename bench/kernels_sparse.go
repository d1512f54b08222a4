package main

import (
	"fmt"

	"github.com/clkit/clkit/kernels"
)

// A sparseShape is a square matrix with about as many entries as the job's size, times so many columns.
// It is written BANDxCOLUMNS. A band of 0 stands for rows whose lengths follow a power law, with their entries spread at random.
type sparseShape struct {
	band, width int
	offsets     []int
}

func sparseOf(job kernelJob) sparseShape {
	var s sparseShape
	_, _ = fmt.Sscanf(job.shape, "%dx%d", &s.band, &s.width)
	const powerLawMean = 16
	rows := max(job.n/powerLawMean, 1)
	if s.band > 0 {
		rows = max(job.n/s.band, s.band)
	}
	s.offsets = make([]int, rows+1)
	for i := range rows {
		length := s.band
		if s.band == 0 { // one row in k has k entries or more
			length = min(rows, 1<<24/int(mix(i)>>40+1))
		}
		s.offsets[i+1] = s.offsets[i] + length
	}
	return s
}

func (s sparseShape) rows() int    { return len(s.offsets) - 1 }
func (s sparseShape) entries() int { return s.offsets[s.rows()] }

// column returns that of entry k, which is in a given row. A row's columns ascend.
func (s sparseShape) column(row, k int) int {
	j := k - s.offsets[row]
	if s.band > 0 {
		return min(max(row-s.band/2, 0), s.rows()-s.band) + j
	}
	gap := s.rows() / (s.offsets[row+1] - s.offsets[row])
	return j*gap + int(mix(k)>>32)%gap
}

func init() {
	flops := kernelUnit{"GFLOP/s", func(job kernelJob) float64 { s := sparseOf(job); return 2 * float64(s.entries()*s.width) }}
	cusparse := &kernelPeer{name: "cuSPARSE", on: gpu, command: pythonScript("torch", "sparse_cusparse.py")}
	scipy := &kernelPeer{name: "scipy.sparse", on: cpu, command: numpyScript("sparse_scipy.py")}
	sizes := func(onGPU, onCPU int) sizing {
		return sizing{gpu: {[]int{1 << 20, onGPU}, []int{1 << 20, onGPU}}, cpu: {[]int{onCPU}, []int{onCPU}}}
	}
	addCases([]kernelCase{
		{"spmv", flops, sparseTrial, sizes(1<<26, 1<<24), variants("27x1/banded", "5x1/banded", "201x1/banded", "0x1/powerlaw"),
			versus(cusparse, scipy), goals(onGPU(0.9, cusparse), onCPU(1, scipy))},
		{"spmm", flops, sparseTrial, sizes(1<<24, 1<<22), variants("27x64/banded", "27x8/banded", "0x64/powerlaw", "0x8/powerlaw"), versus(cusparse, scipy), nil},
	}...)
}

// sparseTrial checks every row of c = a·b by comparing c·x with a·(b·x).
func sparseTrial(r *rig) kernelTrial {
	s := sparseOf(r.kernelJob)
	rows, columns := s.rows(), room[int32](r, s.entries())
	inParts(rows, func(_, lo, hi int) {
		for row := lo; row < hi; row++ {
			for k := s.offsets[row]; k < s.offsets[row+1]; k++ {
				columns[k] = int32(s.column(row, k))
			}
		}
	})
	a := kernels.CSR[float32, int32]{Rows: rows, Cols: rows, Offsets: tabulate(r, rows+1, func(i int) int32 { return int32(s.offsets[i]) }),
		Indices: tabulate(r, len(columns), func(k int) int32 { return columns[k] }), Values: tabulate(r, len(columns), otherFloat)}
	b, c := asRows(rowsOf(rows, s.width), tabulate(r, rows*s.width, otherFloat)), asRows(rowsOf(rows, s.width), zeros[float32](r, rows*s.width))
	call := func() error { return kernels.SparseMatMul(r.ctx, c, a, b) }
	if s.width == 1 {
		call = func() error { return kernels.SparseMatVec(r.ctx, c.Data, a, b.Data) }
	}
	return kernelTrial{call: call, check: func() {
		product := near(r, download(r, c.Data, rows*s.width))
		mixture := make([]float64, s.width)
		for j := range mixture {
			mixture[j] = 1 + float64(j)/float64(s.width)
		}
		x := timesVectors(kernels.Batch[float32]{First: b, Count: 1}, widened(otherFloat), mixture)
		got := timesVectors(kernels.Batch[float32]{First: c, Count: 1}, func(i int) float64 { return float64(product[i]) }, mixture)
		r.expectEach(whole(rows), func(_, row int) bool {
			want := 0.0
			for k := s.offsets[row]; k < s.offsets[row+1]; k++ {
				want += float64(otherFloat(k)) * x[columns[k]]
			}
			return within(segmentTolerance, float32(got[row]), want)
		})
	}}
}

package main

import (
	"fmt"
	"math"
	"runtime"

	"github.com/ebitengine/purego"

	"github.com/clkit/clkit/internal/dl"
	"github.com/clkit/clkit/kernels"
)

// square is the shape of a job whose size is the length of a side. Such cases leave out the sizes of -sizes past greatestSide.
const (
	square       = "square"
	greatestSide = 1 << 14
)

// The cases on square float32 matrices.
func init() {
	clblast := goPeer("CLBlast", gpu|cpu)
	goTrials[clblast.name] = clblastTrial
	flops := kernelUnit{"GFLOP/s", func(job kernelJob) float64 { return 2 * math.Pow(float64(job.n), 3) }}
	bytes := kernelUnit{"GB/s", func(job kernelJob) float64 { return 8 * math.Pow(float64(job.n), 2) }}
	productSides := sizing{gpu: {[]int{256, 512, 1024, 2048, 4096}, []int{2048}}, cpu: {[]int{128, 256, 512, 1024}, []int{512}}}
	transposeSides := sizing{gpu: {[]int{512, 2048, 8192}, []int{8192}}, cpu: {[]int{256, 1024, 4096}, []int{4096}}}
	shape := variants(square + "/uniform")
	addCases([]kernelCase{
		{"sgemm", flops, ourSgemmTrial, productSides, shape, versus(clblast, torch, numpy), goals(onGPU(1.3, clblast), onGPU(0.8, torch), onCPU(3, clblast))},
		{"transpose", bytes, transposeTrial, transposeSides, shape, versus(torch, numpy), nil},
	}...)
}

type benchMatrix = kernels.Matrix[float32]

func squareMatrix(r *rig, element func(i int) float32) benchMatrix {
	return asRows(rowsOf(r.n, r.n), tabulate(r, r.n*r.n, element))
}

func ourSgemmTrial(r *rig) kernelTrial {
	return sgemmTrial(r, func(c, a, b benchMatrix) error { return kernels.MatMul(r.ctx, c, a, b) })
}

// sgemmTrial checks every row of c = a·b by comparing c·x with a·(b·x), too closely for TF32 to pass.
func sgemmTrial(r *rig, multiply func(c, a, b benchMatrix) error) kernelTrial {
	valueA, valueB := r.floats(-0.5), func(i int) float32 { return otherFloat(i) - 0.5 }
	a, b, c := squareMatrix(r, valueA), squareMatrix(r, valueB), squareMatrix(r, otherFloat)
	return kernelTrial{call: func() error { return multiply(c, a, b) }, check: func() {
		product, x := download(r, c.Data, r.n*r.n), make([]float64, r.n)
		for i := range x {
			x[i] = 1 + float64(i)/float64(r.n)
		}
		got := timesVector(func(i int) float32 { return product[i] }, x)
		var difference, size float64
		for i, want := range timesVector(valueA, timesVector(valueB, x)) {
			difference, size = math.Hypot(difference, got[i]-want), math.Hypot(size, want)
		}
		r.expect(difference <= 1e-5*size, "the product has a relative error of %g", difference/size)
	}}
}

func timesVector(element func(i int) float32, x []float64) []float64 {
	product := make([]float64, len(x))
	for row := range product {
		for col, factor := range x {
			product[row] += float64(element(row*len(x)+col)) * factor
		}
	}
	return product
}

func transposeTrial(r *rig) kernelTrial {
	n, cells := r.n, rowsOf(r.n, r.n)
	src, dst := squareMatrix(r, otherFloat), asRows(cells, zeros[float32](r, n*n))
	return kernelTrial{call: func() error { return kernels.Transpose(r.ctx, dst, src) }, check: func() {
		got := exact(r, download(r, dst.Data, n*n))
		r.expectEach(cells, func(row, i int) bool { return got[i] == otherFloat((i-row*n)*n+row) })
	}}
}

// clblastSgemm is CLBlastSgemmWithTempBuffer, and clblastTempSize is CLBlastSGemmTempBufferSize.
type (
	clblastSgemm func(layout, turnA, turnB int32, m, n, k uintptr, alpha float32, a, aStart, aStride, b, bStart, bStride uintptr,
		beta float32, c, cStart, cStride uintptr, queue, event *uintptr, temp uintptr) int32
	clblastTempSize func(layout, turnA, turnB int32, m, n, k, aStart, aStride, bStart, bStride, cStart, cStride uintptr, queue, size *uintptr) int32
)

// clblastTrial calls CLBlast on our buffers and queue. It gets its scratch memory ready-made, as ours comes from a pool.
func clblastTrial(r *rig, _ kernelCase) kernelTrial {
	library, err := dl.Open(map[string]string{"linux": "libclblast.so.1", "darwin": "libclblast.dylib", "windows": "clblast.dll"}[runtime.GOOS])
	if err != nil {
		r.reply.Missing = err.Error()
		return kernelTrial{}
	}
	var sgemm clblastSgemm
	var tempSize clblastTempSize
	purego.RegisterLibFunc(&sgemm, uintptr(library), "CLBlastSgemmWithTempBuffer")
	purego.RegisterLibFunc(&tempSize, uintptr(library), "CLBlastSGemmTempBufferSize")
	const rowMajor, asItIs = 101, 111
	handle := func(m benchMatrix) uintptr { h, _ := m.Data.Handle(); return h }
	queue, n, size := r.c.Queue().Handle(), uintptr(r.n), uintptr(0)
	if status := tempSize(rowMajor, asItIs, asItIs, n, n, n, 0, n, 0, n, 0, n, &queue, &size); status != 0 {
		r.failed(fmt.Errorf("status %d", status))
	}
	temp := benchMatrix{Data: zeros[float32](r, int(size)/4+1)}
	return sgemmTrial(r, func(c, a, b benchMatrix) error {
		status := sgemm(rowMajor, asItIs, asItIs, n, n, n, 1, handle(a), 0, n, handle(b), 0, n, 0, handle(c), 0, n, &queue, nil, handle(temp))
		if status != 0 {
			return fmt.Errorf("status %d", status)
		}
		return r.c.Queue().Finish(r.ctx)
	})
}

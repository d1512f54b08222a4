package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

// A productShape is count times an m×k matrix by a k×n one. It is written MxKxN, with an optional
// COUNT* before it. After it ,TN says that a is stored transposed, ,NT that b is, and ,TT both.
type productShape struct {
	count, m, k, n   int
	turnedA, turnedB bool
}

func productOf(job kernelJob) productShape {
	p := productShape{count: 1, m: job.n, k: job.n, n: job.n}
	sizes, layout, _ := strings.Cut(job.shape, ",")
	if !strings.Contains(sizes, "*") {
		sizes = "1*" + sizes
	}
	_, _ = fmt.Sscanf(sizes, "%d*%dx%dx%d", &p.count, &p.m, &p.k, &p.n) // a square leaves them as they are
	p.turnedA, p.turnedB = strings.HasPrefix(layout, "T"), strings.HasSuffix(layout, "T")
	return p
}

func productShapes(list string) []variant {
	return variants(strings.Fields(strings.Join(strings.Fields(list), "/uniform ") + "/uniform")...)
}

func init() {
	flops := kernelUnit{"GFLOP/s", func(job kernelJob) float64 {
		p := productOf(job)
		return 2 * float64(p.count*p.m) * float64(p.k) * float64(p.n)
	}}
	bytes := kernelUnit{"GB/s", func(job kernelJob) float64 { return 2 * flops.work(job) }}
	cublas := func(name string, f floor) *kernelPeer {
		return &kernelPeer{name: name, on: gpu, command: pythonScript("torch", "matmul_cublas.py"), floor: f}
	}
	onSquares, onShapes, onVectors := cublas("cuBLAS", floor{}), cublas("cuBLAS sgemm", floor{on: gpu, worst: 0.65, mean: 0.9}), cublas("cuBLAS sgemv", floor{on: gpu, worst: 0.95})
	openBLAS := &kernelPeer{name: "OpenBLAS", on: cpu, command: numpyScript("matmul_numpy.py")}
	sum := &kernelPeer{name: "Sum", on: cpu, command: goPeer("Sum", cpu).command, floor: floor{on: cpu, worst: 1 / 1.5}}
	goTrials[sum.name] = sumOfMatrixTrial

	sides, squares := sizing{gpu: {[]int{1024, 2048, 4096}, []int{2048}}, cpu: {[]int{128, 512, 1024}, []int{512}}}, variants(square+"/uniform")
	addCases([]kernelCase{
		{"sgemm", flops, ourProducts(singles), sides, squares, versus(clblast, onSquares, openBLAS), goals(onGPU(1.3, clblast), onCPU(3, clblast), onCPU(0.8, openBLAS))},
		{"dgemm", flops, ourProducts(doubles), sides, squares, versus(onSquares, openBLAS), goals(onGPU(0.8, onSquares))},
		{"hgemm", flops, ourProducts(halves), sides, squares, versus(onSquares), goals(onGPU(0.75, onSquares))},
		{"tf32gemm", flops, ourProducts(shortSingles, kernels.TF32()), sizing{gpu: sides[gpu]}, squares, versus(onSquares), nil},
		{"matmul", flops, ourProducts(singles), shapesOnly(gpu), productShapes(`
			2048x2048x2048 4096x4096x4096 4096x4096x4096,NT 3001x2999x3003 2048x3072x1536,TN
			1000x1000x1000 1023x1025x511,TT 512x512x512 256x256x256 127x131x137,NT 64x64x64
			1000000x128x16 1000000x16x128 16x128x1000000 100003x301x9,TN 32x4096x4096,NT 8192x16x8192
			64x1000000x64 256x100000x256,TN 13x500009x7,NT
			8192x8192x1 1x4099x5003 96*512x64x512,NT 10000*32x32x32 1000000*4x4x4`), versus(onShapes), nil},
		{"matmul", flops, ourProducts(singles), shapesOnly(cpu), productShapes(`
			1000x1000x1000 1023x1025x511,TT 127x131x137,NT 100000x128x16 16x128x100000 32x2048x2048,NT 2048x16x2048
			64x100000x64 64x100000x64,TN 1000*32x32x32 100000*4x4x4`), versus(openBLAS), nil},
		{"matvec", bytes, ourProducts(singles), shapesOnly(gpu), productShapes(`
			8192x8192x1 8192x8192x1,TN 4096x4096x1 4096x4096x1,TN 1000000x128x1 128x1000000x1,TN 128x1000000x1 1000000x128x1,TN
			10007x5003x1 10007x5003x1,TN 10000000x5x1 1000x1000x1`), versus(onVectors), nil},
		{"matvec", bytes, ourProducts(singles), shapesOnly(cpu), productShapes(`
			100000x128x1 128x100000x1,TN 128x100000x1 100000x128x1,TN 4099x3001x1 4099x3001x1,TN 500000x24x1 2000000x5x1 5x2000000x1,TN`), versus(sum, openBLAS), nil},
	}...)
}

// A precision is a type of elements T, which the rig holds as S, and the relative error that its products may have.
type precision[T kernels.Element, S kernels.Number] struct {
	store     func(float32) S
	value     func(S) float64
	tolerance float64
}

func plainPrecision[T kernels.Float](tolerance float64) precision[T, T] {
	return precision[T, T]{func(x float32) T { return T(x) }, func(x T) float64 { return float64(x) }, tolerance}
}

var (
	singles      = plainPrecision[float32](1e-5) // which TF32 would miss
	shortSingles = plainPrecision[float32](1e-3)
	doubles      = plainPrecision[float64](1e-12)
	halves       = precision[compute.Half, uint16]{
		func(x float32) uint16 { return uint16(compute.NewHalf(x)) }, func(x uint16) float64 { return float64(compute.Half(x).Float32()) }, 1e-3}
)

func ourProducts[T kernels.Element, S kernels.Number](of precision[T, S], opts ...kernels.Option) trialMaker {
	return func(r *rig) kernelTrial {
		return productTrial(r, of, func(c, a, b kernels.Batch[T]) error { return kernels.MatMulBatch(r.ctx, c, a, b, opts...) })
	}
}

// productTrial checks every row of c = a·b by comparing c·x with a·(b·x).
func productTrial[T kernels.Element, S kernels.Number](r *rig, of precision[T, S], multiply func(c, a, b kernels.Batch[T]) error) kernelTrial {
	p := productOf(r.kernelJob)
	// Each factor is a run of one formula, as in peers/data.py, and b's begins where a's ends.
	batch := func(rows, cols int, turned bool, first int) (_ kernels.Batch[T], stored *compute.Buffer[S], element func(i int) float64) {
		formula := func(i int) S { return of.store(otherFloat(first+i) - 0.5) }
		stored = tabulate(r, p.count*rows*cols, formula)
		data, err := compute.Cast[T](stored)
		r.failed(err)
		return kernels.Batch[T]{First: kernels.Matrix[T]{Data: data, Rows: rows, Cols: cols, Transposed: turned}, Count: p.count}, stored,
			func(i int) float64 { return of.value(formula(i)) }
	}
	a, _, ofA := batch(p.m, p.k, p.turnedA, 0)
	b, _, ofB := batch(p.k, p.n, p.turnedB, p.count*p.m*p.k)
	c, result, _ := batch(p.m, p.n, false, 0)
	return kernelTrial{call: func() error { return multiply(c, a, b) }, check: func() {
		product, x := download(r, result, p.count*p.m*p.n), make([]float64, p.count*p.n)
		for i := range x {
			x[i] = 1 + float64(i%p.n)/float64(p.n)
		}
		got := timesVectors(c, func(i int) float64 { return of.value(product[i]) }, x)
		var difference, size float64
		for i, want := range timesVectors(a, ofA, timesVectors(b, ofB, x)) {
			difference, size = difference+(got[i]-want)*(got[i]-want), size+want*want
		}
		r.expect(math.Sqrt(difference/size) <= of.tolerance, "the product has a relative error of %g", math.Sqrt(difference/size))
	}}
}

// timesVectors multiplies each matrix of a batch without gaps, whose stored elements are given, by its part of x.
func timesVectors[T kernels.Element](b kernels.Batch[T], element func(i int) float64, x []float64) []float64 {
	rows, cols := b.First.Rows, b.First.Cols
	rowStep, colStep := cols, 1
	if b.First.Transposed {
		rowStep, colStep = 1, rows
	}
	product := make([]float64, b.Count*rows)
	inParts(len(product)*cols, func(_, lo, hi int) {
		for i := (lo + cols - 1) / cols; i*cols < hi; i++ {
			start, sum := i/rows*rows*cols+i%rows*rowStep, 0.0
			for col, factor := range x[i/rows*cols:][:cols] {
				sum += element(start+col*colStep) * factor
			}
			product[i] = sum
		}
	})
	return product
}

// sumOfMatrixTrial reads a product's first factor, and does little else.
func sumOfMatrixTrial(r *rig, _ kernelCase) kernelTrial {
	p, got := productOf(r.kernelJob), float32(0)
	a := tabulate(r, p.m*p.k, otherFloat)
	return kernelTrial{call: keeping(&got, func() (float32, error) { return kernels.Sum(r.ctx, a) }), check: func() {
		r.expectSums(whole(p.m*p.k), widened(otherFloat), []float32{got})
	}}
}

package kernels

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/gemm"
	"github.com/clkit/clkit/internal/algo/transpose"
)

func matrixWorkloads(t algo.Target) []workload {
	list := matmulWorkloads[float32](t)
	if t.Supports(algo.TypeOf[float64]()) == nil {
		list = append(list, matmulWorkloads[float64](t)...)
	}
	// One size is odd, so that a candidate must get the edges right.
	side := workloadSide(t, 2048, 8192)
	return append(list, workload{transpose.Tunable(t, algo.TypeOf[float32]()), transposeWorkload(side-1, side)})
}

// workloadSide returns a matrix's side for a CPU or a GPU, made smaller for a device with little memory.
func workloadSide(t algo.Target, cpu, gpu int) int {
	side := gpu
	if t.Path == algo.CPUPath {
		side = cpu
	}
	return min(side, int(math.Sqrt(float64(min(t.Limits.MaxBuffer, t.Limits.GlobalMemory/8)/8))))
}

func matmulWorkloads[T Float](t algo.Target) []workload {
	e, side := algo.TypeOf[T](), workloadSide(t, 1024, 4096)
	var list []workload
	for _, side := range []int{side, side / 4} { // a GPU has other tiles for the smaller
		tunable, used := gemm.Tunable(t, e, side)
		if used && (len(list) == 0 || list[0].Name != tunable.Name) {
			list = append(list, workload{tunable, matmulWorkload[T](side)})
		}
	}
	return list
}

// matmulWorkload multiplies small integers, which is exact. It checks c = a·b by
// comparing c·x with a·(b·x) for a vector x, which costs the host next to nothing.
func matmulWorkload[T Float](side int) func(context.Context, *workbench) error {
	return func(ctx context.Context, w *workbench) error {
		random := rand.New(rand.NewPCG(1, 2))
		data, x := make([]T, side*side), make([]float64, side)
		for i := range data {
			data[i] = T(random.IntN(15) - 7)
		}
		for i := range x {
			x[i] = float64(1 + random.IntN(1000))
		}
		want := matrixTimesVector(data, matrixTimesVector(data, x))
		in, errIn := workloadBuffer(ctx, w, data)
		out, errOut := workloadBuffer(ctx, w, data)
		a, c := Matrix[T]{Data: in, Rows: side, Cols: side}, Matrix[T]{Data: out, Rows: side, Cols: side}
		w.reset = func(ctx context.Context) error { return out.Fill(ctx, T(math.NaN())) }
		w.run = func(ctx context.Context) error { return MatMul(ctx, c, a, a) }
		w.check = expectDerived(out, want, func(c []T) []float64 { return matrixTimesVector(c, x) })
		return errors.Join(errIn, errOut)
	}
}

func matrixTimesVector[T Float](m []T, x []float64) []float64 {
	product := make([]float64, len(m)/len(x))
	for i := range product {
		var sum float64
		for j, v := range m[i*len(x):][:len(x)] {
			sum += float64(v) * x[j]
		}
		product[i] = sum
	}
	return product
}

func transposeWorkload(rows, cols int) func(context.Context, *workbench) error {
	return func(ctx context.Context, w *workbench) error {
		data, want := make([]uint32, rows*cols), make([]uint32, rows*cols)
		for i := range data {
			data[i], want[i] = uint32(i+1), uint32(i%rows*cols+i/rows+1)
		}
		in, errIn := workloadBuffer(ctx, w, data)
		out, errOut := workloadBuffer(ctx, w, data)
		src, dst := Matrix[uint32]{Data: in, Rows: rows, Cols: cols}, Matrix[uint32]{Data: out, Rows: cols, Cols: rows}
		w.reset = func(ctx context.Context) error { return out.Fill(ctx, 0) }
		w.run = func(ctx context.Context) error { return Transpose(ctx, dst, src) }
		w.check = expectBuffer(out, want)
		return errors.Join(errIn, errOut)
	}
}

package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/ebitengine/purego"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/dl"
	"github.com/clkit/clkit/kernels"
)

// The cases on square float32 matrices, whose size is the length of a side.
func init() {
	torch := pythonPeer("PyTorch (cuBLAS)", "torch", "matrix_torch.py")
	clblast := &kernelPeer{"CLBlast", measureCLBlast}
	gpuSides, cpuSides := []int{256, 512, 1024, 2048, 4096}, []int{128, 256, 512, 1024}
	kernelCases = append(kernelCases, kernelCase{
		"sgemm", "GFLOP/s", func(n int) float64 { return 2 * math.Pow(float64(n), 3) }, sgemmTrial(ourSgemm),
		kernelPlan{gpuSides, []*kernelPeer{clblast, torch}, []kernelTarget{against(1.3, clblast.name), against(0.8, torch.name)}},
		kernelPlan{cpuSides, []*kernelPeer{clblast}, []kernelTarget{against(3, clblast.name)}},
	}, kernelCase{
		"transpose", "GB/s", func(n int) float64 { return 8 * float64(n) * float64(n) }, transposeTrial,
		kernelPlan{sizes: []int{512, 2048, 8192}, peers: []*kernelPeer{torch}},
		kernelPlan{sizes: []int{256, 1024, 4096}},
	})
}

type benchMatrix = kernels.Matrix[float32]

// randomMatrix returns numbers from -1 to 1, on the device and on the host.
func randomMatrix(ctx context.Context, c *compute.Context, n int, seed uint64) (benchMatrix, []float32, error) {
	random, data := rand.New(rand.NewPCG(seed, 0)), make([]float32, n*n)
	for i := range data {
		data[i] = 2*random.Float32() - 1
	}
	b, err := compute.Upload(ctx, c, data)
	return benchMatrix{Data: b, Rows: n, Cols: n}, data, err
}

func ourSgemm(ctx context.Context, c, a, b benchMatrix) error { return kernels.MatMul(ctx, c, a, b) }

// sgemmTrial checks every row of c = a·b by comparing c·x with a·(b·x), too closely for TF32 to pass.
func sgemmTrial(multiply func(ctx context.Context, c, a, b benchMatrix) error) trialMaker {
	return func(ctx context.Context, c *compute.Context, n int) (kernelTrial, error) {
		a, hostA, errA := randomMatrix(ctx, c, n, 1)
		b, hostB, errB := randomMatrix(ctx, c, n, 2)
		product, _, errC := randomMatrix(ctx, c, n, 3)
		return kernelTrial{
			call: func() error { return multiply(ctx, product, a, b) },
			check: func() error {
				hostC, err := product.Data.Download(ctx)
				if err != nil {
					return err
				}
				x := make([]float64, n)
				for i := range x {
					x[i] = 1 + float64(i)/float64(n)
				}
				got := timesVector(hostC, x)
				var difference, size float64
				for i, want := range timesVector(hostA, timesVector(hostB, x)) {
					difference, size = math.Hypot(difference, got[i]-want), math.Hypot(size, want)
				}
				if difference <= 1e-5*size {
					return nil
				}
				return fmt.Errorf("the product has a relative error of %g", difference/size)
			},
		}, errors.Join(errA, errB, errC)
	}
}

func timesVector(m []float32, x []float64) []float64 {
	product := make([]float64, len(x))
	for i, v := range m {
		product[i/len(x)] += float64(v) * x[i%len(x)]
	}
	return product
}

func transposeTrial(ctx context.Context, c *compute.Context, n int) (kernelTrial, error) {
	src, want, errSrc := randomMatrix(ctx, c, n, 1)
	dst, _, errDst := randomMatrix(ctx, c, n, 2)
	return kernelTrial{
		call: func() error { return kernels.Transpose(ctx, dst, src) },
		check: func() error {
			got, err := dst.Data.Download(ctx)
			for i, x := range got {
				if x != want[i%n*n+i/n] {
					return fmt.Errorf("element %d is wrong", i)
				}
			}
			return err
		},
	}, errors.Join(errSrc, errDst)
}

// clblastSgemm is CLBlastSgemmWithTempBuffer, and clblastTempSize is CLBlastSGemmTempBufferSize.
type (
	clblastSgemm func(layout, turnA, turnB int32, m, n, k uintptr, alpha float32, a, aStart, aStride, b, bStart, bStride uintptr,
		beta float32, c, cStart, cStride uintptr, queue, event *uintptr, temp uintptr) int32
	clblastTempSize func(layout, turnA, turnB int32, m, n, k, aStart, aStride, bStart, bStride, cStart, cStride uintptr, queue, size *uintptr) int32
)

// measureCLBlast calls CLBlast on our buffers and queue. It gets its scratch memory ready-made, as ours comes from a pool.
func measureCLBlast(ctx context.Context, b *kernelBench, jobs []kernelJob) ([]time.Duration, error) {
	library, err := dl.Open(map[string]string{"linux": "libclblast.so.1", "darwin": "libclblast.dylib", "windows": "clblast.dll"}[runtime.GOOS])
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errPeerMissing, err)
	}
	var sgemm clblastSgemm
	var tempSize clblastTempSize
	purego.RegisterLibFunc(&sgemm, uintptr(library), "CLBlastSgemmWithTempBuffer")
	purego.RegisterLibFunc(&tempSize, uintptr(library), "CLBlastSGemmTempBufferSize")
	const rowMajor, asItIs = 101, 111
	handle := func(m benchMatrix) uintptr { h, _ := m.Data.Handle(); return h }

	// One context serves all sizes, since CLBlast compiles again for each.
	c, err := compute.NewContext(compute.WithDevices(b.device))
	if err != nil {
		return nil, err
	}
	defer func() { _ = c.Close() }()
	queue := c.Queue().Handle()
	return goPeer("", func(ctx context.Context, _ *compute.Context, side int) (kernelTrial, error) {
		n, size := uintptr(side), uintptr(0)
		if status := tempSize(rowMajor, asItIs, asItIs, n, n, n, 0, n, 0, n, 0, n, &queue, &size); status != 0 {
			return kernelTrial{}, fmt.Errorf("status %d", status)
		}
		temp, err := compute.NewBuffer[float32](c, int(size)/4+1)
		if err != nil {
			return kernelTrial{}, err
		}
		return sgemmTrial(func(ctx context.Context, out, a, b benchMatrix) error {
			status := sgemm(rowMajor, asItIs, asItIs, n, n, n, 1, handle(a), 0, n, handle(b), 0, n, 0, handle(out), 0, n, &queue, nil, handle(benchMatrix{Data: temp}))
			if status != 0 {
				return fmt.Errorf("status %d", status)
			}
			return c.Queue().Finish(ctx)
		})(ctx, c, side)
	}).measure(ctx, b, jobs)
}

package main

import (
	"fmt"
	"runtime"

	"github.com/ebitengine/purego"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/dl"
	"github.com/clkit/clkit/kernels"
)

var clblast = goPeer("CLBlast", gpu|cpu)

func init() { goTrials[clblast.name] = clblastTrial }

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
	handle := func(b *compute.Buffer[float32]) uintptr { h, _ := b.Handle(); return h }
	queue, n, size := r.c.Queue().Handle(), uintptr(r.n), uintptr(0)
	if status := tempSize(rowMajor, asItIs, asItIs, n, n, n, 0, n, 0, n, 0, n, &queue, &size); status != 0 {
		r.failed(fmt.Errorf("status %d", status))
	}
	temp := zeros[float32](r, int(size)/4+1)
	return productTrial(r, singles, func(c, a, b kernels.Batch[float32]) error {
		status := sgemm(rowMajor, asItIs, asItIs, n, n, n, 1, handle(a.First.Data), 0, n, handle(b.First.Data), 0, n, 0, handle(c.First.Data), 0, n, &queue, nil, handle(temp))
		if status != 0 {
			return fmt.Errorf("status %d", status)
		}
		return r.c.Queue().Finish(r.ctx)
	})
}

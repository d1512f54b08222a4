package compute_test

import (
	"os"
	"testing"

	"github.com/ebitengine/purego"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/dl"
	"github.com/clkit/clkit/internal/testenv"
)

func TestCLBlastSharesABuffer(t *testing.T) {
	ctx, c := t.Context(), testenv.Context(t)
	library, err := dl.Open("libclblast.so.1")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	check(t, err)
	var scale func(n uintptr, alpha float32, x, offset, stride uintptr, queue, event *uintptr) int32
	var clearCache func() int32
	purego.RegisterFunc(&scale, library.Symbol("CLBlastSscal"))
	purego.RegisterFunc(&clearCache, library.Symbol("CLBlastClearCache"))
	defer clearCache()

	y := must(compute.Upload(ctx, c, []float32{1, 2, 3, 4, 5}))(t)
	middle := must(y.Slice(1, 4))(t)
	must(must(y.Slice(2, 3))(t).StartFill(7))(t) // CLBlast's kernel takes its turn after this
	handle, offset := middle.Handle()
	queue, event := c.Queue().Handle(), uintptr(0)
	if status := scale(uintptr(middle.Len()), 10, handle, uintptr(offset/4), 1, &queue, &event); status != 0 {
		t.Fatalf("CLBlastSscal: %d", status)
	}
	scaled := must(compute.WrapEvent(c, event))(t)
	// CLBlast made this reference, so it is released past the binding's count.
	purego.SyscallN(must(dl.Open(devices.Library()))(t).Symbol("clReleaseEvent"), event)
	other := must(c.NewQueue())(t)
	sameElements(t, must(y.Download(ctx, compute.On(other), compute.After(scaled)))(t), []float32{1, 20, 70, 40, 5})
}

package compute_test

import (
	"context"
	"runtime"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

func TestCounters(t *testing.T) {
	c := testenv.Context(t)
	k := kernelOf(t, c, saxpySource, "saxpy")
	kernelOf(t, c, saxpySource, "saxpy")
	host := make([]float32, items)
	x, y := must(compute.Upload(t.Context(), c, host))(t), must(compute.NewBuffer[float32](c, items))(t)
	check(t, c.Queue().Enqueue(k, compute.Grid(items), y, x, 2))
	check(t, k.Run(t.Context(), compute.Grid(items), y, x, 2))
	check(t, y.CopyFrom(t.Context(), x)) // stays on the device
	check(t, y.Read(context.Background(), host))
	check(t, must(y.StartRead(host))(t).Wait(t.Context()))
	check(t, y.Read(t.Context(), host))

	got := c.Counters()
	want := compute.Counters{
		MemoryHits: 1, Compiles: 1, CompileTime: got.CompileTime, Launches: 2, Programs: 1, BufferBytes: 2 * 4 * items,
		Uploads: 1, UploadBytes: 4 * items, Downloads: 3, DownloadBytes: 3 * 4 * items,
	}
	if got != want || got.CompileTime <= 0 && runtime.GOOS != "windows" { // whose clock may not tick in a short compile
		t.Errorf("got %+v, want %+v", got, want)
	}
	check(t, c.Close())
	if got := c.Counters(); got.Launches != 2 || got.BufferBytes != 0 {
		t.Errorf("after Close: %+v", got)
	}
}

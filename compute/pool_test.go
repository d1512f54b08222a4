package compute_test

import (
	"errors"
	"io"
	"math"
	"os"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

func usesMemory(t *testing.T, c *compute.Context, buffers, idle int64) {
	t.Helper()
	if got, want := c.MemoryUse(), (compute.MemoryUse{Buffers: buffers, Idle: idle}); got != want {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func pooledBytes(t *testing.T, c *compute.Context, n int) *compute.Buffer[byte] {
	t.Helper()
	return must(compute.NewBuffer[byte](c, n, compute.Pooled()))(t)
}

func TestPoolReusesMemory(t *testing.T) {
	c := testenv.Context(t)
	first := pooledBytes(t, c, 4096)
	handle, _ := first.Handle()
	g := newGate(t, c)
	fill := must(first.StartFill(9, compute.After(g.Event)))(t)
	check(t, first.Close())
	second := pooledBytes(t, c, 4096) // cannot be the first, which a command still needs
	usesMemory(t, c, 8192, 0)
	g.open()
	check(t, fill.Wait(t.Context()))
	usesMemory(t, c, 4096, 4096)

	third := pooledBytes(t, c, 4090)
	if again, _ := third.Handle(); again != handle {
		t.Error("the idle block was not reused")
	}
	holds(t, third, make([]byte, 4090))
	refused(t, first.Fill(t.Context(), 1), compute.ErrClosed)
	check(t, errors.Join(second.Close(), third.Close()))
	usesMemory(t, c, 0, 8192)
	c.TrimPool()
	usesMemory(t, c, 0, 0)
}

func TestPoolLimit(t *testing.T) {
	c := testenv.Context(t, compute.WithPoolLimit(3000))
	for _, b := range []io.Closer{pooledBytes(t, c, 1024), pooledBytes(t, c, 2048), pooledBytes(t, c, 4096)} {
		check(t, b.Close())
	}
	usesMemory(t, c, 0, 2048)
}

func TestPoolGivesBackWhenShort(t *testing.T) {
	c := testenv.Context(t)
	c.PretendCapacity(10000)
	check(t, pooledBytes(t, c, 8192).Close())
	small := must(compute.NewBuffer[byte](c, 1000))(t)
	usesMemory(t, c, 1000, 8192)
	large := must(compute.NewBuffer[byte](c, 2000))(t)
	usesMemory(t, c, 3000, 0)
	check(t, errors.Join(small.Close(), large.Close()))
}

func TestPoolGivesBackOnAFullDevice(t *testing.T) {
	if os.Getenv("CLKIT_TEST_HUGE") == "" || testenv.Device(t).UnifiedMemory() {
		t.Skip("set CLKIT_TEST_HUGE to fill all the memory of a discrete device")
	}
	limits := testenv.Device(t).Limits()
	c := testenv.Context(t, compute.WithPoolLimit(limits.GlobalMemory))
	c.PretendCapacity(math.MaxInt64) // so that only the driver's refusal can tell
	size := int(min(limits.GlobalMemory/16, limits.MaxBuffer/2))
	var buffers []*compute.Buffer[byte]
	for len(buffers) <= int(limits.GlobalMemory)/size {
		b, err := compute.NewBuffer[byte](c, size, compute.Pooled())
		if err != nil {
			refused(t, err, compute.ErrOutOfMemory)
			break
		}
		buffers = append(buffers, b)
	}
	if len(buffers) > int(limits.GlobalMemory)/size {
		t.Skip("the driver hands out more memory than the device has")
	}
	for _, b := range buffers {
		check(t, b.Close())
	}
	large := must(compute.NewBuffer[byte](c, 2*size))(t)
	holds(t, must(large.Slice(2*size-4, 2*size))(t), make([]byte, 4))
	usesMemory(t, c, int64(2*size), 0)
}

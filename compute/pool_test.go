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

// step is one round of a loop that never waits: it copies from into a new buffer, adds 1, and closes from.
func (r rig) step(q *compute.Queue, from *compute.Buffer[int32], opts ...compute.MemoryOption) *compute.Buffer[int32] {
	r.t.Helper()
	to := r.zeros(append(opts, compute.Pooled())...)
	check(r.t, q.Enqueue(r.kernel("sum"), compute.Grid(items), to, from, must(compute.Once(r.t.Context(), r.Context, "one", func() (*compute.Buffer[int32], error) {
		return compute.Upload(r.t.Context(), r.Context, []int32{1})
	}))(r.t)))
	check(r.t, from.Close())
	return to
}

// keepBusy gives q a kernel that runs for some tenths of a second.
func keepBusy(t *testing.T, q *compute.Queue) *compute.Event {
	t.Helper()
	if testenv.Is(t, testenv.Oclgrind) || testenv.Is(t, testenv.Rusticl) {
		t.Skip("the simulator runs a kernel inside the call that starts it, and llvmpipe cuts loops short")
	}
	k := kernelOf(t, q.Context(), "kernel void slow(global uint *y, uint n) { uint x = 1; while (n--) x = x * x + n; *y = x | 1; }", "slow")
	return must(q.Launch(k, compute.Grid(1), must(compute.NewBuffer[uint32](q.Context(), 1))(t), uint32(1<<28)))(t)
}

func TestPoolReusesInQueueOrder(t *testing.T) {
	for name, opts := range map[string][]compute.MemoryOption{"zeroed": nil, "uninitialised": {compute.Uninitialized()}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			y := r.step(r.Queue(), r.zeros())
			keepBusy(t, r.Queue())
			for range 99 {
				y = r.step(r.Queue(), y, opts...)
			}
			if use := r.MemoryUse(); use.Buffers+use.Idle > 8*4*items {
				t.Errorf("100 steps of %d bytes hold %+v", 4*items, use)
			}
			holds(t, y, allOf(100))
		})
	}
}

func TestABlockThatChangesQueuesWaitsForItsEarlierUse(t *testing.T) {
	r := newRig(t)
	other := must(r.NewQueue())(t)
	y := r.step(r.Queue(), r.zeros())
	keepBusy(t, r.Queue())
	for range 9 {
		y = r.step(r.Queue(), y)
	}
	// These take blocks that the steps have yet to use.
	var others []*compute.Buffer[int32]
	for i := range int32(4) {
		b := r.zeros(compute.Pooled())
		check(t, other.Enqueue(r.kernel("add"), compute.Grid(items), b, 1000+i))
		others = append(others, b)
	}
	check(t, other.Finish(t.Context()))
	holds(t, y, allOf(10))
	for i, b := range others {
		holds(t, b, allOf(1000+int32(i)))
	}
}

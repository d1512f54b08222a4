package array

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/clkit/clkit/array/internal/graph"
	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/bridge"
	"github.com/clkit/clkit/internal/testenv"
)

func heapBytes() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func TestLoopThatNeverAsks(t *testing.T) {
	steps := 20_000
	if testenv.Is(t, testenv.Oclgrind) || testing.Short() {
		steps = 400
	}
	c, programs := countingContext(t)
	x := of(t, c, []int32{0, 1, 2})
	total := x.Const(0)
	var early struct {
		programs int
		heap     uint64
	}
	for i := range steps {
		x = x.Flip().Add(x).Sub(x.Const(int32(i))).Sub(x).Add(x.Const(int32(i)))
		if total = total.Add(x.Sum()); i == steps/2 {
			early.programs, early.heap = programs(), heapBytes()
		}
	}
	if n, heap := programs(), heapBytes(); n != early.programs || n > 12 || heap > early.heap+1<<20 {
		t.Errorf("halfway there were %d programs and %d bytes, and in the end %d and %d", early.programs, early.heap, n, heap)
	}
	if lines := strings.Count(must(Explain(total))(t), "\n"); lines > graph.MaxPending {
		t.Errorf("%d kernels are pending", lines)
	}
	if got := must(total.Item(t.Context()))(t); got != int32(3*steps) {
		t.Errorf("the total is %d", got)
	}
}

func TestLoopWhoseStepsDiffer(t *testing.T) {
	if !testenv.Is(t, testenv.Intel) || testing.Short() {
		t.Skip("one driver that compiles quickly is enough")
	}
	c, programs := countingContext(t)
	x, want, random, halfway := of(t, c, []uint32{1}), uint32(1), rand.New(rand.NewPCG(1, 2)), 0
	for i := range 8000 {
		if random.IntN(2) == 0 {
			x, want = x.Add(x.Const(5)), want+5
		} else {
			x, want = x.Mul(x.Const(3)), want*3
		}
		if i == 4000 {
			halfway = programs()
		}
	}
	if n := programs(); n != halfway {
		t.Errorf("halfway there were %d programs, and in the end %d", halfway, n)
	}
	if got := must(x.Item(t.Context()))(t); got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}

func TestLoopThatAsksOnlyForItsResidual(t *testing.T) {
	u := of(t, sharedContext(t), make([]float32, 40))
	for i := range 12 {
		next := smooth(smooth(u))
		residual := next.Sub(u).Abs().Max()
		if plan := must(Explain(residual))(t); i > 3 && strings.Count(plan, "within") != 2 {
			t.Fatalf("step %d repeats earlier ones:\n%s", i, plan)
		}
		must(residual.Item(t.Context()))(t)
		u = next
	}
}

func TestMemoryReturns(t *testing.T) {
	c := testenv.Context(t, compute.WithCache(cache.Off))
	const n = 1 << 10
	x := of(t, c, make([]float32, n))
	check(t, Eval(t.Context(), smooth(x)))
	c.TrimPool() // which finds the array that was just dropped
	used := func() int64 { return c.MemoryUse().Buffers / (4 * n) }
	before := used()

	y := x
	for range 20 {
		y = smooth(y)
	}
	check(t, Eval(t.Context(), y))
	if idle := c.MemoryUse().Idle / (4 * n); used() != before+1 || idle != 1 {
		t.Errorf("20 steps left %d arrays in use and %d idle", used()-before, idle)
	}
	view, pending := y.Slice(0, 1, 3), y.Neg()
	check(t, y.Close())
	holds(t, view, "[2] [0 0]")
	if check(t, view.Close()); used() != before+1 {
		t.Error("a pending result lost its operand")
	}
	if check(t, pending.Close()); used() != before {
		t.Error("the last Close freed nothing")
	}
	runtime.KeepAlive(x)
}

func TestDroppedArraysAreReclaimed(t *testing.T) {
	if testenv.Is(t, testenv.Oclgrind) {
		t.Skip("it takes too long")
	}
	const n, capacity = 1 << 20, 40 << 20
	c := testenv.Context(t, compute.WithCache(cache.Off))
	bridge.QueueOf(c.Queue()).Allocator.Capacity = capacity
	x := of(t, c, make([]float32, n))
	for i := range 60 {
		x = x.Add(x.Const(1))
		if check(t, Eval(t.Context(), x)); c.MemoryUse().Buffers > capacity {
			t.Fatalf("step %d holds %+v", i, c.MemoryUse())
		}
	}
	holds(t, x.Index(0, -1), "[] [60]")
}

func TestLoopThatFeedsInData(t *testing.T) {
	if testenv.Is(t, testenv.Oclgrind) || testing.Short() {
		t.Skip("it takes too long")
	}
	c, chunk := testenv.Context(t, compute.WithCache(cache.Off)), make([]float32, 8<<20)
	chunk[5] = 1
	total := Zeros[float32](c)
	for range 40 {
		x := of(t, c, chunk)
		total = total.Add(x.Sum())
		c.TrimPool()
		if held := c.MemoryUse().Buffers / int64(4*len(chunk)); held > 20 {
			t.Fatalf("%d chunks are held", held)
		}
	}
	holds(t, total, "[] [40]")
}

func TestFaultEndsALoopThatNeverAsks(t *testing.T) {
	c := sharedContext(t)
	x := Take(of(t, c, []float32{1}), of(t, c, []int{4}), 0)
	for range graph.MaxPending + 2 {
		x = x.Neg()
	}
	if e, ok := errors.AsType[*Error](x.Err()); !ok || e.Op != "Take" {
		t.Errorf("got %v", x.Err())
	}
}

package compute_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/devices"
	"github.com/clkit/clkit/internal/testenv"
)

// onEachCPUDevice runs a test on the device under test and, for PoCL, on its
// other kind of device too, which runs kernels on the caller's thread.
func onEachCPUDevice(t *testing.T, test func(t *testing.T, basic bool)) {
	onCPU := testenv.Device(t).Type() == devices.CPU && (testenv.Is(t, testenv.PoCL) || testenv.Is(t, testenv.Intel))
	if !onCPU && !testenv.Is(t, testenv.Oclgrind) {
		t.Skip("the limits are left to the driver")
	}
	t.Run("default", func(t *testing.T) { test(t, false) })
	if testenv.Is(t, testenv.PoCL) {
		t.Run("basic", func(t *testing.T) {
			if inChildWith(t, "POCL_DEVICES=basic") {
				test(t, true)
			}
		})
	}
}

// compiledThenLoaded runs a test on a program fresh from the compiler, and again from the cache.
func compiledThenLoaded(t *testing.T, code string, test func(*compute.Context, *compute.Program)) {
	u := newCacheUser(t)
	for _, origin := range []compute.Origin{compute.Compiled, compute.FromDisk} {
		c := u.open()
		p := must(c.Build(t.Context(), compute.Source{Code: code}))(t)
		if p.Origin() != origin {
			t.Fatalf("the program is from %v, want %v", p.Origin(), origin)
		}
		test(c, p)
		check(t, errors.Join(p.Store(t.Context()), c.Close()))
	}
}

// refusedEveryWay checks Run, Launch and Enqueue.
func refusedEveryWay(t *testing.T, c *compute.Context, k *compute.Kernel, grid compute.Range, says string, args ...any) {
	t.Helper()
	for _, err := range []error{k.Run(t.Context(), grid, args...), failureOf(c.Queue().Launch(k, grid, args...)), c.Queue().Enqueue(k, grid, args...)} {
		refused(t, err, compute.ErrInvalid, k.Name(), says)
	}
}

func TestLocalMemoryBounds(t *testing.T) {
	onEachCPUDevice(t, func(t *testing.T, basic bool) {
		const poclSpare = 128 << 10
		size, pocl := int(testenv.Device(t).Limits().LocalMemory), testenv.Is(t, testenv.PoCL)
		room := size
		if pocl {
			room += poclSpare
		}
		var code strings.Builder
		for name, bytes := range map[string]int{"full": room, "over": room + 1, "part": size / 2, "wraps": 1<<32 + 16} {
			if name != "wraps" || pocl { // the others report only 16 bytes, and give no way to tell
				fmt.Fprintf(&code, `kernel void %s(global int *y%s) { volatile local char t[%dL]; t[y[0]] = 3; t[sizeof t - 1] = 4; y[1] = t[0] + t[sizeof t - 1]; }`+"\n",
					name, map[string]string{"part": ", local char *more"}[name], bytes)
			}
		}
		// Two arrays that fill the room to the byte, so that their padding does not fit.
		fmt.Fprintf(&code, "kernel void padded(global int *y) { volatile local char a[1], b[%d]; a[0] = b[y[0]] = 1; y[1] = a[0] + b[0] + 5; }", room-1)

		compiledThenLoaded(t, code.String(), func(c *compute.Context, p *compute.Program) {
			one, y := compute.Grid(1), must(compute.NewBuffer[int32](c, 2))(t)
			kernel := func(name string) *compute.Kernel { return must(p.Kernel(name))(t) }
			runs := func(name string, more ...any) {
				t.Helper()
				check(t, errors.Join(y.Fill(t.Context(), 0), kernel(name).Run(t.Context(), one, append([]any{y}, more...)...)))
				holds(t, y, []int32{0, 7})
			}
			runs("full")
			runs("part", compute.Local[int8](size/2))
			refusedEveryWay(t, c, kernel("part"), one, "local memory", y, compute.Local[int8](size/2+1))
			if basic {
				runs("over")
				runs("padded")
			} else {
				refusedEveryWay(t, c, kernel("over"), one, "local memory", y)
			}
			if pocl {
				refusedEveryWay(t, c, kernel("wraps"), one, "local memory", y)
			}
			if pocl && !basic {
				refusedEveryWay(t, c, kernel("padded"), one, "local memory", y)
			}
		})
	})
}

func TestTooManyGroups(t *testing.T) {
	if !testenv.Is(t, testenv.PoCL) && !testenv.Is(t, testenv.Oclgrind) {
		t.Skip("the driver takes any number")
	}
	r := newRig(t)
	const prime, smallerPrime = 1<<32 + 15, 65537
	k, y := r.kernel("add"), r.zeros()
	for _, grid := range []compute.Range{
		compute.Grid(65536, 65536).Local(1, 1),
		compute.Grid(1 << 32).Local(1),
		compute.Grid(1 << 40).Local(64).Offset(7),
		compute.Grid(2048, 2048, 2048).Local(2, 1, 1),
		compute.Grid(1<<21, 1<<21, 1<<20).Local(1, 1, 1),
		compute.Grid(prime),
		compute.Grid(smallerPrime, smallerPrime),
		compute.Grid(1 << 62),
	} {
		refusedEveryWay(t, r.Context, k, grid, "work-groups", y, 1)
	}
	refusedEveryWay(t, r.Context, r.kernel("fixed"), compute.Grid(1<<18, 1<<17), "work-groups", y)
	holds(t, y, allOf(0))
}

// A grid of more work-items than the driver takes groups still runs, in larger groups.
func TestMoreItemsThanGroups(t *testing.T) {
	if !testenv.Is(t, testenv.PoCL) {
		t.Skip("slow where a group is not one loop")
	}
	c := testenv.Context(t)
	k := kernelOf(t, c, "kernel void last(global long *y) { if (get_group_id(0) == get_num_groups(0) - 1) y[0] = get_num_groups(0) * get_local_size(0); }", "last")
	y := must(compute.NewBuffer[int64](c, 1))(t)
	check(t, k.Run(t.Context(), compute.Grid(1<<32+4096), y))
	holds(t, y, []int64{1<<32 + 4096})
}

// privateSource keeps private memory in each way that ends up on a CPU's stack.
// Every kernel sets y[i] to i plus the last index of its array.
const privateSource = `
#define ID (get_global_id(1) * get_global_size(0) + get_global_id(0))
#define KEEP(n, between) int t[n]; for (int i = 0; i < n; i++) t[i] = i + y[ID]; between; y[ID] = t[n - 1 - y[ID]] + ID;
#define BARRIER barrier(CLK_GLOBAL_MEM_FENCE)
void helper(global int *y) { KEEP(1024, BARRIER) }

kernel void across(global int *y) { KEEP(1024, BARRIER) }
kernel void plain(global int *y) { KEEP(1024, ) }
kernel void inlined(global int *y) { helper(y); y[ID] = 0; helper(y); y[ID] = 0; helper(y); }
kernel void medium(global int *y) { KEEP(100000, ) }
kernel void large(global int *y) { KEEP(1048576, ) }
`

func TestPrivateMemoryFits(t *testing.T) { onEachCPUDevice(t, privateMemoryFits) }

func privateMemoryFits(t *testing.T, _ bool) {
	if testenv.Is(t, testenv.Oclgrind) {
		t.Skip("the simulator keeps private memory on the heap")
	}
	compiledThenLoaded(t, privateSource, func(c *compute.Context, p *compute.Program) {
		for _, test := range []struct {
			kernel      string
			grid        compute.Range
			items, last int
			mayRefuse   bool
		}{
			{"across", compute.Grid(1 << 16), 1 << 16, 1023, false},
			{"across", compute.Grid(3*37, 128), 3 * 37 * 128, 1023, false},
			{"across", compute.Grid(8192).Local(4096), 8192, 1023, true},
			{"plain", compute.Grid(1 << 14), 1 << 14, 1023, false},
			{"inlined", compute.Grid(1 << 14), 1 << 14, 1023, false},
			{"medium", compute.Grid(64), 64, 99999, true},
			{"large", compute.Grid(16), 16, 1<<20 - 1, true},
			{"large", compute.Grid(64).Local(64), 64, 1<<20 - 1, true},
		} {
			y := must(compute.NewBuffer[int32](c, test.items))(t)
			if err := must(p.Kernel(test.kernel))(t).Run(t.Context(), test.grid, y); err != nil && test.mayRefuse {
				refused(t, err, compute.ErrInvalid, "private memory")
			} else {
				check(t, err)
				holds(t, y, counting(test.items, int32(test.last)))
			}
		}
		// The largest group that Limits names is one that runs.
		k := must(p.Kernel("inlined"))(t)
		n := must(k.Limits(c.Device()))(t).MaxWorkGroup
		y := must(compute.NewBuffer[int32](c, n))(t)
		check(t, k.Run(t.Context(), compute.Grid(n).Local(n), y))
		holds(t, y, counting(n, 1023))
	})
}

func TestPrivateMemoryThatCannotFit(t *testing.T) {
	onEachCPUDevice(t, func(t *testing.T, _ bool) {
		if testenv.Is(t, testenv.Oclgrind) {
			t.Skip("the simulator does not tell")
		}
		c := testenv.Context(t)
		y := must(compute.NewBuffer[int32](c, 1))(t)
		keeping := func(bytes int64) *compute.Kernel {
			return kernelOf(t, c, fmt.Sprintf(`kernel void keep(global int *y) { volatile char t[%dL]; t[y[0]] = 1; barrier(CLK_GLOBAL_MEM_FENCE); y[0] = t[0]; }`, bytes), "keep")
		}
		memory := c.Device().Limits().GlobalMemory
		refusedEveryWay(t, c, keeping(2*memory), compute.Grid(1), "private memory", y)
		refusedEveryWay(t, c, keeping(memory/2048), compute.Grid(4096).Local(4096), "private memory", y)
	})
}

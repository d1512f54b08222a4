package compute_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/testenv"
)

// rigSource is the one program of the run-time tests, since compiles are what they cost.
const rigSource = `
kernel void add(global int *y, int a) { y[get_global_id(0)] += a; }
kernel void sum(global int *y, global const int *x, constant int *c) { size_t i = get_global_id(0); y[i] = x[i] + c[0]; }

kernel void ids(global int4 *out) {
	size_t at = 0;
	for (int d = 2; d >= 0; d--) at = at * get_global_size(d) + get_global_id(d) - get_global_offset(d);
	out[at] = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), get_local_size(0) * get_local_size(1) * get_local_size(2));
}
__attribute__((reqd_work_group_size(4, 2, 1)))
kernel void fixed(global int *out) { out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = get_local_size(0) * 10 + get_local_size(1); }

#ifdef cl_khr_fp64
#define WIDEST double
#define WIDEST_BITS as_long
#else
#define WIDEST float
#define WIDEST_BITS as_uint
#endif
kernel void scalars(global long *out, char c, uchar uc, short s, ushort us, int i, uint ui, long l, ulong ul, float f, WIDEST d) {
	out[0] = c; out[1] = uc; out[2] = s; out[3] = us; out[4] = i; out[5] = ui; out[6] = l; out[7] = ul;
	out[8] = as_uint(f); out[9] = WIDEST_BITS(d);
}

typedef float real_t;
typedef real_t length_t;
typedef struct { char tag; float4 position; int count; } particle;
kernel void shapes(global length_t *out, length_t r, float3 v, particle p, global const particle *list, global const half *h) {
	out[0] = r; out[1] = v.x + v.y + v.z; out[2] = p.tag + p.position.w + p.count;
	out[3] = list[1].position.y + list[1].count; out[4] = vload_half(1, h);
}

kernel void reverse(global int *y, local int *room, int a) {
	room[get_local_id(0)] = y[get_global_id(0)];
	barrier(CLK_LOCAL_MEM_FENCE);
	y[get_global_id(0)] = room[get_local_size(0) - 1 - get_local_id(0)] + a;
}

typedef struct { ulong next; long value; } node;
kernel void chase(global const node *nodes, ulong first, global long *out) {
	long digits = nodes[0].value * 0;
	for (global const node *n = (global const node *)first; n; n = (global const node *)n->next) digits = digits * 10 + n->value;
	*out = digits;
}

kernel void invert(read_only image2d_t from, write_only image2d_t to) {
	int2 at = (int2)(get_global_id(0), get_global_id(1));
	write_imagef(to, at, (float4)(1, 1, 1, 0) + (float4)(-1, -1, -1, 1) * read_imagef(from, at));
}
kernel void sample(read_only image2d_t from, sampler_t how, float2 at, global float *out) { *out = read_imagef(from, how, at).x; }
kernel void voxel(read_only image3d_t from, int4 at, global uint *out) { *out = read_imageui(from, at).y; }
`

// items is the length of most buffers. PoCL compiles a kernel again for each work-group size.
const items = 64

// rig is a context with the tests' program.
type rig struct {
	*compute.Context
	t       *testing.T
	program *compute.Program
}

func newRig(t *testing.T, opts ...compute.Option) rig {
	t.Helper()
	shared := compute.WithCache(cache.Dir(os.Getenv("CLKIT_CACHE_DIR")))
	return rigOn(t, testenv.Context(t, append(opts, shared)...))
}

func rigOn(t *testing.T, c *compute.Context) rig {
	t.Helper()
	return rig{c, t, must(c.Build(t.Context(), compute.Source{Code: rigSource}))(t)}
}

func (r rig) kernel(name string) *compute.Kernel {
	r.t.Helper()
	return must(r.program.Kernel(name))(r.t)
}

func (r rig) zeros(opts ...compute.MemoryOption) *compute.Buffer[int32] {
	r.t.Helper()
	return must(compute.NewBuffer[int32](r.Context, items, opts...))(r.t)
}

// counting returns first, first+1 and so on.
func counting(n int, first int32) []int32 {
	values := make([]int32, n)
	for i := range values {
		values[i] = first + int32(i)
	}
	return values
}

func allOf(value int32) []int32 { return slices.Repeat([]int32{value}, items) }

func sameElements[T comparable](t testing.TB, got, want []T) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d elements, want %d", len(got), len(want))
	}
	for i := range got {
		if got[i] != want[i] {
			t.Fatalf("element %d is %v, want %v", i, got[i], want[i])
		}
	}
}

func holds[T comparable](t testing.TB, b *compute.Buffer[T], want []T) {
	t.Helper()
	sameElements(t, must(b.Download(t.Context()))(t), want)
}

// refused checks that err is of a class and mentions all the words.
func refused(t testing.TB, err, class error, words ...string) {
	t.Helper()
	if !errors.Is(err, class) {
		t.Errorf("got error %v, want one that is %q", err, class)
		return
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not mention %q", err, word)
		}
	}
}

// failureOf drops a call's result.
func failureOf[T any](_ T, err error) error { return err }

// gate is a user event, which holds commands back for as long as a test likes.
type gate struct {
	*compute.Event
	t   *testing.T
	raw cl.Event
}

func newGate(t *testing.T, c *compute.Context) gate {
	t.Helper()
	raw := must(cl.Context(c.Handle()).NewUserEvent())(t)
	t.Cleanup(func() {
		_ = raw.SetStatus(0) // fails if it has ended; NVIDIA keeps the context until it has
		check(t, raw.Release())
	})
	return gate{must(compute.WrapEvent(c, uintptr(raw)))(t), t, raw}
}

func (g gate) open() { check(g.t, g.raw.SetStatus(0)) }
func (g gate) fail() { check(g.t, g.raw.SetStatus(cl.OutOfResources)) }

// briefly returns a context that soon ends, for a wait that must not.
func briefly(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

// inChildWith runs the test again in a process with more variables, and reports whether this is that process.
func inChildWith(t *testing.T, variables ...string) bool {
	t.Helper()
	if os.Getenv("CLKIT_TEST_CHILD") == t.Name() {
		return true
	}
	cmd := exec.CommandContext(t.Context(), must(os.Executable())(t), "-test.run=^"+t.Name()+"$", "-test.v", "-test.timeout=3m")
	cmd.Env = slices.Concat(os.Environ(), variables, []string{"CLKIT_TEST_CHILD=" + t.Name()})
	if out, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("--- PASS: "+t.Name())) {
		t.Fatalf("%v\n%s", err, out)
	}
	return false
}

// resourceLog counts the lines of a resource log by message and kind, such as "made buffer".
type resourceLog struct {
	mu     sync.Mutex
	counts map[string]int
}

func (l *resourceLog) options() []compute.Option {
	l.counts = map[string]int{}
	return []compute.Option{compute.WithResourceLog(), compute.WithLogger(slog.New(slog.NewJSONHandler(l, nil)))}
}

func (l *resourceLog) Write(line []byte) (int, error) {
	var record struct{ Msg, Kind string }
	err := json.Unmarshal(line, &record)
	l.mu.Lock()
	defer l.mu.Unlock()
	what := strings.TrimPrefix(record.Msg, "clkit: resource ")
	l.counts[what]++
	l.counts[what+" "+record.Kind]++
	return len(line), err
}

func (l *resourceLog) count(what string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.counts[what]
}

func waitUntil(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// collectUntil runs the collector until done holds. The collector releases what
// was dropped, so a test of what Close releases uses waitUntil.
func collectUntil(t *testing.T, what string, done func() bool) {
	t.Helper()
	waitUntil(t, what, func() bool {
		runtime.GC()
		return done()
	})
}

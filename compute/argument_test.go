package compute_test

import (
	"encoding/binary"
	"errors"
	"log/slog"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/testenv"
)

type (
	particle struct {
		Tag      int8
		_        [15]byte
		Position compute.Vec4[float32]
		Count    int32
		_        [12]byte
	}
	unpaddedParticle struct {
		Tag      int8
		Position compute.Vec4[float32]
		Count    int32
	}
)

func TestArguments(t *testing.T) {
	dir := compute.WithCache(cache.Dir(testenv.CacheDir(t)))
	for _, origin := range []compute.Origin{compute.Compiled, compute.FromDisk} {
		t.Run(origin.String(), func(t *testing.T) {
			r := rigOn(t, testenv.Context(t, dir))
			if r.program.Origin() != origin {
				t.Fatalf("the program is %v", r.program.Origin())
			}
			checkNumbers(t, r)
			checkShapes(t, r)
			checkBufferArguments(t, r)
			checkLocalMemory(t, r)
			check(t, r.program.Store(t.Context()))
		})
	}
}

// badArgument is a value that a kernel must refuse in some position, and what it must say.
type badArgument struct {
	position int
	value    any
	class    error
	words    []string
}

func wrong(position int, value any, words ...string) badArgument {
	return badArgument{position, value, compute.ErrInvalid, words}
}

func refusesEach(t *testing.T, k *compute.Kernel, good []any, cases ...badArgument) {
	t.Helper()
	for _, c := range cases {
		args := slices.Clone(good)
		args[c.position] = c.value
		err := k.Run(t.Context(), compute.Grid(1), args...)
		refused(t, err, c.class, c.words...)
		param := k.Params()[c.position]
		e, ok := errors.AsType[*compute.ArgumentError](err)
		if !ok || e.Kernel != k.Name() || e.Position != c.position || e.Name == "" || e.Name != param.Name || e.Want != param.Type || e.Got == "" {
			t.Errorf("%T(%[1]v) as %v gave %#v", c.value, param, err)
		}
	}
}

func checkNumbers(t *testing.T, r rig) {
	type level int
	k, out := r.kernel("scalars"), must(compute.NewBuffer[int64](r.Context, 10))(t)
	floats := func(f float32, d float64, whole ...int64) []int64 {
		if !testenv.HasFloat64(t) { // the kernel then takes a second float
			return append(whole, int64(math.Float32bits(f)), int64(math.Float32bits(float32(d))))
		}
		return append(whole, int64(math.Float32bits(f)), int64(math.Float64bits(d)))
	}
	lowest := []any{out, -128, 0, -32768, 0, math.MinInt32, 0, math.MinInt, 0, -3, -3}
	for _, c := range []struct {
		args []any
		want []int64
	}{
		{lowest, floats(-3, -3, -128, 0, -32768, 0, math.MinInt32, 0, math.MinInt, 0)},
		{
			[]any{out, 127, 255, 32767, 65535, math.MaxInt32, uint(math.MaxUint32), math.MaxInt, ^uint(0), 0.1, 0.1},
			floats(0.1, 0.1, 127, 255, 32767, 65535, math.MaxInt32, math.MaxUint32, math.MaxInt, -1),
		},
		{
			[]any{out, int8(-1), uint8(2), int16(-3), uint16(4), int32(-5), uint32(6), int64(-7), uint64(8), float32(9), 10.0},
			floats(9, 10, -1, 2, -3, 4, -5, 6, -7, 8),
		},
		{
			[]any{out, -1.0, level(2), uint(3), 4e3, binary.NativeEndian.AppendUint32(nil, 5), 6.0, -1e18, 1e18, math.Inf(1), uint(7)},
			floats(float32(math.Inf(1)), 7, -1, 2, 3, 4000, 5, 6, -1e18, 1e18),
		},
	} {
		check(t, k.Run(t.Context(), compute.Grid(1), c.args...))
		holds(t, out, c.want)
	}
	const outside = "out of range"
	refusesEach(t, k, lowest,
		wrong(1, 128, outside), wrong(1, -129, "-129"), wrong(2, 256, outside), wrong(2, -1, outside),
		wrong(3, 32768, outside), wrong(4, 65536, outside), wrong(5, 2147483648.0, outside), wrong(6, -1, outside),
		wrong(7, 0x1p63, outside), wrong(8, -1, outside), wrong(8, 0x1p64), wrong(9, 1e39, outside),
		wrong(5, 1.5, "whole number"), wrong(5, math.NaN()), wrong(5, math.Inf(-1)),
		wrong(5, int64(1), "scalars", "argument 5", "(i)", "want int", "got int64"),
		wrong(5, uint32(1), "int32"), wrong(5, float32(1)), wrong(9, int32(1)), wrong(4, compute.NewHalf(1)),
		wrong(5, nil, "nil"), wrong(5, "1"), wrong(2, true), wrong(5, new(int32)), wrong(5, []int32{1}),
		wrong(5, []byte{1, 2, 3}, "3 bytes"), wrong(5, []byte(nil)), wrong(7, out), wrong(5, compute.Local[int32](1)),
	)
	if testenv.HasFloat64(t) {
		refusesEach(t, k, lowest, wrong(10, float32(1)))
	}
	refused(t, k.Run(t.Context(), compute.Grid(1), out, 1), compute.ErrInvalid, "scalars", "want 11 arguments", "got 2", "ushort us")
	// A refusal leaves nothing behind for the next launch.
	check(t, k.Run(t.Context(), compute.Grid(1), lowest...))
	holds(t, out, floats(-3, -3, -128, 0, -32768, 0, math.MinInt32, 0, math.MinInt, 0))
}

func checkShapes(t *testing.T, r rig) {
	ctx, c, k := t.Context(), r.Context, r.kernel("shapes")
	p := particle{Tag: 1, Position: compute.Vec4[float32]{0, 7, 0, 20}, Count: 300}
	out, list := must(compute.NewBuffer[float32](c, 5))(t), must(compute.Upload(ctx, c, []particle{{}, p}))(t)
	halves := must(compute.Upload(ctx, c, []compute.Half{0, compute.NewHalf(-2.5)}))(t)
	good := []any{out, 0.5, compute.Vec3[float32]{1, 2, 3, 100}, p, list, halves}
	for _, value := range []any{p, cl.Bytes([]particle{p})} {
		good[3] = value
		check(t, out.Fill(ctx, 0))
		check(t, k.Run(ctx, compute.Grid(1), good...))
		holds(t, out, []float32{0.5, 6, 321, 307, -2.5})
	}
	layout := []string{"position", "offset 16", "offset 4", "_ [12]byte"}
	refusesEach(t, k, good,
		wrong(0, r.zeros(), "length_t", "Buffer[int32]"), wrong(1, int32(1), "length_t"),
		wrong(2, [3]float32{}, "16 bytes"), wrong(2, compute.Vec4[int32]{}), wrong(2, compute.Vec2[float32]{}), wrong(2, 1.0, "scalar"),
		wrong(3, unpaddedParticle{}, layout...), wrong(3, &p), wrong(3, struct{ Tag *int8 }{}, "pointer"), wrong(3, make([]byte, 24)),
		wrong(4, must(compute.NewBuffer[unpaddedParticle](c, 2))(t), layout...),
		wrong(5, must(compute.NewBuffer[uint16](c, 2))(t), "Half"),
	)
}

func checkBufferArguments(t *testing.T, r rig) {
	ctx, c, k := t.Context(), r.Context, r.kernel("sum")
	y, x := r.zeros(compute.WriteOnly), must(compute.Upload(ctx, c, counting(items, 0), compute.ReadOnly))(t)
	good := []any{y, must(compute.Cast[compute.Vec4[int32]](x))(t), must(compute.Upload(ctx, c, []int32{5}))(t)}
	check(t, k.Run(ctx, compute.Grid(items), good...))
	holds(t, y, counting(items, 5))

	gone := r.zeros()
	check(t, gone.Close())
	refusesEach(t, k, good,
		wrong(0, 0, "Buffer"), wrong(0, make([]int32, 1), "Buffer"), wrong(0, make([]byte, 8)), wrong(0, compute.Local[int32](1)),
		wrong(0, &struct{ *compute.Buffer[int32] }{x}), wrong(0, must(compute.NewBuffer[uint32](c, 1))(t)),
		wrong(0, must(compute.NewBuffer[int32](testenv.Context(t), 1))(t), "another context"),
		wrong(0, must(x.Slice(1, 2))(t), "byte 4", "multiple of"), wrong(1, y, "write-only"),
		wrong(2, must(compute.NewBuffer[int32](c, int(c.Device().Limits().ConstantMemory)/4+1))(t), "constant memory"),
		badArgument{0, gone, compute.ErrClosed, nil},
		badArgument{0, (*compute.Buffer[int32])(nil), compute.ErrClosed, nil},
		badArgument{0, new(compute.Buffer[int32]), compute.ErrClosed, nil},
	)
}

func checkLocalMemory(t *testing.T, r rig) {
	k, y := r.kernel("reverse"), must(compute.Upload(t.Context(), r.Context, counting(8, 0)))(t)
	good := []any{y, compute.Local[int32](4), 10}
	check(t, k.Run(t.Context(), compute.Grid(8).Local(4), good...))
	holds(t, y, []int32{13, 12, 11, 10, 17, 16, 15, 14})
	refusesEach(t, k, good,
		wrong(1, 4, "compute.Local"), wrong(1, y), wrong(1, compute.Local[float32](4)), wrong(1, compute.Local[struct{}](4)),
		wrong(1, compute.Local[int32](-1)), wrong(1, compute.Local[int32](math.MaxInt), "local memory"),
		wrong(1, compute.Local[int32](r.Device().Limits().LocalMemory/4+1), "local memory"),
	)
}

func TestUncheckedStructsWarn(t *testing.T) {
	const code = `
		typedef struct { float pos; int id; } item_t;
		typedef struct { int kind; union { int i; float f; }; } tagged_t;
		typedef union { int i; float f; } either_t;
		#define pos 0
		kernel void k(item_t a, tagged_t b, either_t c) {}`
	dir := compute.WithCache(cache.Dir(testenv.CacheDir(t)))
	for _, origin := range []compute.Origin{compute.Compiled, compute.FromDisk} {
		var log transcript
		p := must(testenv.Context(t, dir, log.at(slog.LevelWarn)).Build(t.Context(), compute.Source{Code: code}))(t)
		if text := log.String(); p.Origin() != origin || !strings.Contains(text, "count=1 ") || strings.Count(text, "tagged_t is checked only by its size") != 1 {
			t.Errorf("the program is %v, want %v with one warning, of tagged_t:\n%s", p.Origin(), origin, text)
		}
		refusesEach(t, must(p.Kernel("k"))(t), []any{[8]byte{}, [8]byte{}, [4]byte{}},
			wrong(0, struct{ Pos, ID int32 }{}, "field pos"), wrong(1, [4]byte{}, "8 bytes"))
		check(t, p.Store(t.Context()))
	}
}

func TestHalfArgument(t *testing.T) {
	if h := compute.NewHalf(0.333); h != 0x3554 || h.Float32() != 0.33300781 || !strings.HasPrefix(h.String(), "0.333") {
		t.Errorf("0.333 became %v (%#x)", h, uint16(h))
	}
	c := testenv.Context(t)
	if !c.Device().HasExtension("cl_khr_fp16") {
		t.Skip("the device passes no half by value")
	}
	k := kernelOf(t, c, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void f(global float *out, half h) { *out = h; }", "f")
	out := must(compute.NewBuffer[float32](c, 1))(t)
	for value, want := range map[any]float32{1.5: 1.5, 3: 3, compute.NewHalf(-2): -2} {
		check(t, k.Run(t.Context(), compute.Grid(1), out, value))
		holds(t, out, []float32{want})
	}
	refusesEach(t, k, []any{out, 0}, wrong(1, 1e5, "out of range"), wrong(1, uint16(1)), wrong(1, float32(1)))
}

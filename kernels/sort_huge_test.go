package kernels

import (
	"errors"
	"os"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
)

// Key i is i times an odd number, so each of the 2^16 values comes up equally
// often in the first 2^32 keys. The keys after those are 0.
const sortHugeSource = `
#define EACH(i) for (ulong i = get_global_id(0); i < n; i += get_global_size(0))
#define EXTRA (n - (1UL << 32))
kernel void generate(global ushort *keys, ulong n) {
	EACH(i) keys[i] = i >> 32 ? 0 : (uint)i * 2654435761u >> 16;
}
kernel void check_keys(global int *wrong, global const ushort *keys, ulong n) {
	EACH(i) if (keys[i] != (i < EXTRA ? 0 : (i - EXTRA) >> 16)) *wrong = 1;
}
// Each value comes twice, and decides its key.
#define KEY_OF(value) ((value) * 2654435761u >> 24)
kernel void generate_pairs(global uchar *keys, global uint *values, ulong n) {
	EACH(i) keys[i] = KEY_OF(values[i] = i / 2);
}
kernel void check_pairs(global int *wrong, global const uchar *keys, global const uint *values, ulong n) {
	EACH(i) {
		uint a = values[i ? i - 1 : 0], b = values[i];
		bool rises = KEY_OF(a) < KEY_OF(b) || (KEY_OF(a) == KEY_OF(b) && a < b);
		if (b >= n / 2 || keys[i] != KEY_OF(b) || (i % 2 ? a != b : i && !rises)) *wrong = 1;
	}
}
kernel void check_indices(global int *wrong, global const long *indices, global const uchar *keys, ulong n) {
	EACH(i) {
		ulong a = indices[i ? i - 1 : 0], b = indices[i];
		if (a >= n || b >= n || (i && (keys[a] > keys[b] || (keys[a] == keys[b] && a >= b)))) *wrong = 1;
	}
}`

func TestSortHuge(t *testing.T) {
	if os.Getenv("CLKIT_TEST_HUGE") == "" {
		t.Skip("CLKIT_TEST_HUGE is not set")
	}
	const n = 1<<32 + 12346
	ctx, c := t.Context(), sharedContext(t)
	defer c.TrimPool()
	p := must(c.Build(ctx, compute.Source{Code: sortHugeSource}))(t)
	t.Cleanup(func() { check(t, p.Close()) })
	launch := func(t *testing.T, name string, args ...any) {
		check(t, must(p.Kernel(name))(t).Run(ctx, compute.Grid(1<<20), append(args, uint64(n))...))
	}
	verify := func(t *testing.T, name string, args ...any) {
		wrong := upload(t, c, []int32{0})
		launch(t, name, append([]any{wrong}, args...)...)
		sortExpect(t, name, wrong, []int32{0}, nil)
	}
	keys := sortHugeBuffer[uint16](t, c, n)
	bytes := must(must(compute.Cast[uint8](keys))(t).Slice(0, n))(t)
	launch(t, "generate", keys)

	t.Run("indices too narrow", func(t *testing.T) {
		const n = 1<<31 + 1
		err := Argsort(ctx, sortHugeBuffer[int32](t, c, n), must(bytes.Slice(0, n))(t))
		if !errors.Is(err, compute.ErrInvalid) {
			t.Errorf("got %v", err)
		}
	})
	t.Run("indices", func(t *testing.T) {
		indices := sortHugeBuffer[int64](t, c, n)
		check(t, Argsort(ctx, indices, bytes))
		verify(t, "check_indices", indices, bytes)
	})
	t.Run("keys", func(t *testing.T) {
		check(t, Sort(ctx, keys))
		verify(t, "check_keys", keys)
	})
	t.Run("pairs", func(t *testing.T) {
		values := sortHugeBuffer[uint32](t, c, n)
		launch(t, "generate_pairs", bytes, values)
		check(t, SortPairs(ctx, bytes, values))
		verify(t, "check_pairs", bytes, values)
	})
	t.Run("the largest counts of a look-back", func(t *testing.T) {
		most := must(keys.Slice(0, algo.MaxLookBack))(t)
		check(t, Map(ctx, most, "i == 7 ? 256 : i == 1 << 29 ? 1 : 65535", nil))
		check(t, Sort(ctx, most))
		if wrong := must(MapReduce(ctx, Add[int64](), "x != (i == 0 ? 1 : i == 1 ? 256 : 65535)", Args{"x": most}))(t); wrong > 0 {
			t.Errorf("%d keys are out of place", wrong)
		}
	})
}

// sortHugeBuffer skips the test on a device that is too small.
func sortHugeBuffer[T Number](t *testing.T, c *compute.Context, n int) *compute.Buffer[T] {
	if int64(n*algo.TypeOf[T]().Size) > c.Device().Limits().MaxBuffer {
		t.Skip("the device's buffers are too small")
	}
	b := must(compute.NewBuffer[T](c, n, compute.Uninitialized()))(t)
	t.Cleanup(func() { check(t, b.Close()) })
	return b
}

package kernels

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/radix"
	"github.com/clkit/clkit/internal/testenv"
)

func sortBytes[T Number](data []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*algo.TypeOf[T]().Size)
}

// sortRandom returns elements with random bits.
func sortRandom[T Number](n int) []T {
	data := make([]T, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n), byte(n >> 8)}).Read(sortBytes(data))
	return data
}

// sortAwkward returns random keys among which are many ties and the type's extremes.
func sortAwkward[K Number](n int) []K {
	size := algo.TypeOf[K]().Size
	special := make([]K, 6) // 0, -0 or the least integer, and their neighbours, two of which are NaNs
	for i, bits := range []uint64{0, 1 << (8*size - 1), 1, 1<<(8*size-1) + 1, 1<<(8*size-1) - 1, math.MaxUint64} {
		for b := range size {
			sortBytes(special)[i*size+b] = byte(bits >> (8 * b))
		}
	}
	if algo.TypeOf[K]().Float {
		special = append(special, K(math.Inf(1)), K(math.Inf(-1)), K(math.NaN()))
	}
	keys, r := sortRandom[K](n), rand.New(rand.NewPCG(1, uint64(n)))
	for i := range keys {
		switch r.IntN(4) {
		case 0:
			keys[i] = special[r.IntN(len(special))]
		case 1:
			keys[i] = keys[r.IntN(n)]
		}
	}
	return keys
}

// sortOrder is the reference: the positions of the keys after a stable sort.
func sortOrder[K Number](keys []K) []int {
	order := make([]int, len(keys))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(keys[a], keys[b]), a-b) })
	return order
}

// sortExpect compares bits, with data taken in the given order if there is one.
func sortExpect[T Number](t *testing.T, what string, b *compute.Buffer[T], data []T, order []int) {
	t.Helper()
	got := must(b.Download(t.Context()))(t)
	for i := range data {
		from := i
		if order != nil {
			from = order[i]
		}
		if !slices.Equal(sortBytes(got[i:i+1]), sortBytes(data[from:from+1])) {
			t.Fatalf("%s: element %d of %d %T is %v, want %v", what, i, len(data), data[0], got[i], data[from])
		}
	}
}

func sortCheckKeys[K Number](t *testing.T, c *compute.Context, keys []K, opts ...Option) {
	t.Helper()
	b := upload(t, c, keys)
	check(t, Sort(t.Context(), b, opts...))
	sortExpect(t, "Sort", b, keys, sortOrder(keys))
}

func sortCheckPairs[V, K Number](t *testing.T, c *compute.Context, keys []K, opts ...Option) {
	t.Helper()
	values, order := sortRandom[V](len(keys) + 1)[1:], sortOrder(keys)
	k, v := upload(t, c, keys), upload(t, c, values)
	check(t, SortPairs(t.Context(), k, v, opts...))
	sortExpect(t, "SortPairs' keys", k, keys, order)
	sortExpect(t, "SortPairs' values", v, values, order)
}

func sortCheckIndices[I Index, K Number](t *testing.T, c *compute.Context, keys []K, opts ...Option) {
	t.Helper()
	k, indices := upload(t, c, keys), upload(t, c, sortRandom[I](len(keys)))
	check(t, Argsort(t.Context(), indices, k, opts...))
	want := make([]I, len(keys))
	for i, position := range sortOrder(keys) {
		want[i] = I(position)
	}
	sortExpect(t, "Argsort's indices", indices, want, nil)
	sortExpect(t, "Argsort's keys", k, keys, nil)
}

// sortSize is n, or on the simulator small.
func sortSize(t *testing.T, n, small int) int {
	if testenv.Is(t, testenv.Oclgrind) {
		return small
	}
	return n
}

func TestSortLengths(t *testing.T) {
	eachPath(t, func(t *testing.T, c *compute.Context, path Option) {
		lengths := []int{0, 1, 2, 3, 97, 1009, 4099, 100003}
		for power := 32; power <= 1<<17; power *= 2 {
			lengths = append(lengths, power-1, power, power+1)
		}
		call, key := callWith(t, c, path), algo.TypeOf[uint32]()
		for _, tile := range []int{radix.LocalPlan(call.Target, key).Tile, radix.NewPlan(call, key, 4, 1).Tile} {
			if tile > 1 {
				lengths = append(lengths, tile-1, tile, tile+1, 3*tile-1, 3*tile, 3*tile+1)
			}
		}
		if testenv.Is(t, testenv.Oclgrind) {
			lengths = []int{0, 1, 65}
		}
		for _, n := range lengths {
			sortCheckKeys(t, c, sortAwkward[uint32](n), path)
			if n <= sortSize(t, math.MaxInt, 1) {
				sortCheckPairs[uint32](t, c, sortAwkward[uint32](n), path)
				if testenv.HasFloat64(t) {
					sortCheckIndices[uint32](t, c, sortAwkward[float64](n), path)
				} else {
					sortCheckIndices[uint32](t, c, sortAwkward[int64](n), path)
				}
			}
		}
	})
}

// Here a group has several tiles.
func TestSortLong(t *testing.T) {
	if testing.Short() || testenv.Is(t, testenv.Oclgrind) {
		t.Skip("too slow")
	}
	eachPath(t, func(t *testing.T, c *compute.Context, path Option) {
		n := min(2*radix.MaxCells, 12*c.Device().Limits().ComputeUnits)*9000 + 7
		keys := sortRandom[uint32](n)
		b := upload(t, c, keys)
		check(t, Sort(t.Context(), b, path))
		slices.Sort(keys)
		sortExpect(t, "Sort", b, keys, nil)
	})
}

func TestSortTypes(t *testing.T) {
	few := testenv.Is(t, testenv.PoCL) || testing.Short()
	eachPath(t, func(t *testing.T, c *compute.Context, path Option) {
		n := sortSize(t, 70001, 150)
		sortCheckKeys(t, c, sortAwkward[int32](n), path)
		sortCheckKeys(t, c, sortAwkward[float32](n), path)
		sortCheckPairs[float32](t, c, sortAwkward[int32](n), path)
		sortCheckIndices[int64](t, c, sortAwkward[int8](n), path)
		if few {
			return
		}
		sortCheckKeys(t, c, sortAwkward[int16](n), path)
		if testenv.HasFloat64(t) {
			sortCheckPairs[int16](t, c, sortAwkward[float64](n), path)
		}
		if testenv.Is(t, testenv.Intel) && callWith(t, c, path).Path == algo.GPUPath { // it has met each size of key, and compiles slowly
			return
		}
		sortCheckKeys(t, c, sortAwkward[uint8](n), path)
		sortCheckPairs[int64](t, c, sortAwkward[int8](n), path)
		sortCheckPairs[int32](t, c, sortAwkward[uint16](n), path)
		sortCheckPairs[uint32](t, c, sortAwkward[int16](n), path)
		sortCheckPairs[int8](t, c, sortAwkward[uint64](n), path)
		sortCheckPairs[uint8](t, c, sortAwkward[int64](n), path)
		if testenv.HasFloat64(t) {
			sortCheckPairs[float64](t, c, sortAwkward[int8](n), path)
		}
		sortCheckIndices[uint64](t, c, sortAwkward[int16](n), path)
		if !testenv.Is(t, testenv.Oclgrind) { // many more passes of the same kernels
			sortCheckIndices[int32](t, c, sortAwkward[float32](n), path)
			sortCheckIndices[int32](t, c, sortAwkward[int64](n), path)
		}
	})
}

// Digits that are the same in all keys are skipped, which leaves any number of passes.
func TestSortPatterns(t *testing.T) {
	n := sortSize(t, 70001, 70)
	patterns := map[string]func(i int, random int32) int32{
		"equal":          func(int, int32) int32 { return -7 },
		"ascending":      func(i int, _ int32) int32 { return int32(i) },
		"descending":     func(i int, _ int32) int32 { return int32(n/2 - i) },
		"one digit":      func(_ int, r int32) int32 { return r & 0xff00 },
		"three digits":   func(_ int, r int32) int32 { return r &^ 0xff0000 },
		"only the sign":  func(_ int, r int32) int32 { return r & math.MinInt32 },
		"only last less": func(i int, _ int32) int32 { return int32(min(n-1-i, 1)) << 16 },
	}
	eachPath(t, func(t *testing.T, c *compute.Context, path Option) {
		for name, pattern := range patterns {
			t.Run(name, func(t *testing.T) {
				keys := sortRandom[int32](n)
				for i := range keys {
					keys[i] = pattern(i, keys[i])
				}
				sortCheckPairs[uint32](t, c, keys, path)
			})
		}
	})
}

// A device with small limits gets small groups, whose work-items own several
// digits and whose cells hold several tiles.
func TestSortOnSmallDevice(t *testing.T) {
	if testenv.Is(t, testenv.PoCL) {
		t.Skip("the GPU path compiles slowly")
	}
	for _, device := range []struct {
		maxGroup, group int
		local           int64
	}{{48, 32, 32 << 10}, {1024, 64, 8 << 10}, {16, 1, 32 << 10}} {
		c := testenv.Context(t, compute.WithCache(cache.Off)) // a context remembers its device's shapes
		keys := sortAwkward[int32](sortSize(t, 100003, 4100))
		for i := range keys {
			keys[i] &= 0xffff // two passes
		}
		values, order := sortRandom[uint32](len(keys)), sortOrder(keys)
		k, v := upload(t, c, keys), upload(t, c, values)
		small := callWith(t, c)
		small.Path, small.LookBackKeys, small.Limits.ComputeUnits = algo.GPUPath, 0, 1
		small.Limits.MaxWorkGroup, small.Limits.LocalMemory = device.maxGroup, device.local

		plan := radix.NewPlan(small, algo.TypeOf[int32](), 4, len(keys))
		program := must(c.Build(t.Context(), plan.Program.Source()))(t)
		used := must(must(program.Kernel("scatter"))(t).Limits(c.Device()))(t).LocalMemory
		if plan.Group != device.group || used > device.local {
			t.Errorf("%+v gets groups of %d that use %d bytes", device, plan.Group, used)
		}
		radix.Sort(small, radix.Data{Keys: algo.BufferOf(k), Values: algo.BufferOf(v)})
		check(t, small.Finish())
		sortExpect(t, "keys", k, keys, order)
		sortExpect(t, "values", v, values, order)
	}
}

// NVIDIA looks back unless the keys are very many. Intel's runtime can too, which lets CI test it.
func TestSortWithAndWithoutLookBack(t *testing.T) {
	if !testenv.Is(t, testenv.NVIDIA) && !testenv.Is(t, testenv.Intel) {
		t.Skip("work-groups may not wait for each other, or compile slowly")
	}
	c := sharedContext(t)
	const n = 100003
	for _, most := range []int{n - 1, n} {
		for _, mask := range []int64{-1, 0x00ff00ff0000ff00, math.MinInt64} { // 8, 3 and 1 passes
			keys := sortAwkward[int64](n)
			for i := range keys {
				keys[i] &= mask
			}
			values, order := sortRandom[uint32](n), sortOrder(keys)
			k, v := upload(t, c, keys), upload(t, c, values)
			call := callWith(t, c)
			call.Path, call.LookBackKeys = max(call.Path, algo.GPUPath), most
			if got := radix.NewPlan(call, algo.TypeOf[int64](), 4, n).LookBack; got != (most == n) {
				t.Errorf("with room for %d keys, look-back is %v", most, got)
			}
			radix.Sort(call, radix.Data{Keys: algo.BufferOf(k), Values: algo.BufferOf(v)})
			check(t, call.Finish())
			sortExpect(t, "keys", k, keys, order)
			sortExpect(t, "values", v, values, order)
		}
	}
}

func TestSortSlicesOnAnotherQueue(t *testing.T) {
	c := sharedContext(t)
	q, err := c.NewQueue(compute.OutOfOrder())
	if errors.Is(err, errors.ErrUnsupported) {
		q, err = c.NewQueue()
	}
	check(t, err)
	t.Cleanup(func() { check(t, q.Close()) })

	start, n := 3, sortSize(t, 40009, 70)
	second := algo.CeilDiv(start+n+1, start) * start
	data := sortRandom[uint32](second + n + 5)
	for i := range n {
		data[start+i] >>= 8 // three passes, and a copy back
	}
	whole := upload(t, c, data)
	keys, values := must(whole.Slice(start, start+n))(t), must(whole.Slice(second, second+n))(t)
	check(t, SortPairs(t.Context(), keys, values, On(q)))
	want := slices.Clone(data)
	for i, from := range sortOrder(data[start : start+n]) {
		want[start+i], want[second+i] = data[start+from], data[second+from]
	}
	sortExpect(t, "the whole buffer", whole, want, nil)
}

func TestSortRefusesBadInput(t *testing.T) {
	ctx, c := t.Context(), sharedContext(t)
	data := sortRandom[uint32](100)
	keys, other, longer := upload(t, c, data), upload(t, c, data), upload(t, c, make([]uint32, 101))
	readOnly := must(compute.Upload(ctx, c, data, compute.ReadOnly))(t)
	t.Cleanup(func() { check(t, readOnly.Close()) })
	closed := upload(t, c, data)
	check(t, closed.Close())
	cancelled, cancel := context.WithCancel(ctx)
	cancel()

	for name, refusal := range map[string]struct{ got, want error }{
		"more values":       {SortPairs(ctx, keys, longer), compute.ErrInvalid},
		"more indices":      {Argsort(ctx, longer, keys), compute.ErrInvalid},
		"keys as values":    {SortPairs(ctx, keys, keys), compute.ErrInvalid},
		"keys as indices":   {Argsort(ctx, must(compute.Cast[int32](keys))(t), keys), compute.ErrInvalid},
		"read-only keys":    {Sort(ctx, readOnly), compute.ErrInvalid},
		"read-only values":  {SortPairs(ctx, keys, readOnly), compute.ErrInvalid},
		"read-only indices": {Argsort(ctx, readOnly, keys), compute.ErrInvalid},
		"nil keys":          {Sort[uint32](ctx, nil), compute.ErrClosed},
		"closed values":     {SortPairs(ctx, keys, closed), compute.ErrClosed},
		"cancelled":         {Sort(cancelled, keys), context.Canceled},
	} {
		if !errors.Is(refusal.got, refusal.want) {
			t.Errorf("%s: got %v, want %v", name, refusal.got, refusal.want)
		}
	}
	for i, b := range []*compute.Buffer[uint32]{keys, other, readOnly} {
		sortExpect(t, fmt.Sprint("buffer ", i, " after the refusals"), b, data, nil)
	}
}

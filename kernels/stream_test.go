package kernels

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/testenv"
)

// A streamRig tests the algorithms on one-dimensional data on one path.
type streamRig struct {
	*testing.T
	algo.Target
	c         *compute.Context
	path      Option
	random    *rand.Rand
	brief     bool // the type is a minor one, or the device is slow
	unaligned bool // guarded buffers start at odd elements
}

func eachStreamPath(t *testing.T, test func(r streamRig)) {
	t.Helper()
	eachPath(t, func(t *testing.T, c *compute.Context, path Option) {
		r := streamRig{T: t, Target: algo.TargetOf(c.Device()), c: c, path: path, random: rand.New(rand.NewPCG(5, 7))}
		r.Path = callWith(t, c, path).Path
		test(r)
	})
}

// namesFirst is isInvalid for a call with several faults, of which a device without 64-bit atomics may name any.
func (r streamRig) namesFirst(err error, text string) {
	r.Helper()
	if r.Path != algo.WarpPath && !r.Device.HasExtension("cl_khr_int64_extended_atomics") {
		text = ""
	}
	isInvalid(r, err, text)
}

// smaller pretends that work-groups are tiny, so that short inputs need several passes.
func (r streamRig) smaller() streamRig {
	r.Limits.MaxWorkGroup = 3
	limits := r.Limits
	r.Path, r.path = algo.GPUPath, pretend(func(t *algo.Target) { t.Path, t.Limits, t.LookBackKeys = algo.GPUPath, limits, 0 })
	return r
}

// eachType runs a test for each of the types named below. The first has
// all lengths. Compiles are dear, so PoCL and a path that is not the device's own take only a few types.
func (r streamRig) eachType(tests ...func(streamRig)) {
	names := strings.Fields("float32 uint8 int64 float64 int8 int16 uint16 int32 uint32 uint64")
	if testenv.Is(r, testenv.PoCL) || testing.Short() || r.Path != algo.TargetOf(r.Device).Path {
		tests = tests[:2]
	}
	for i, test := range tests {
		r.Run(names[i], func(t *testing.T) {
			if names[i] == "float64" {
				testenv.NeedFloat64(t)
			}
			sub := r
			sub.T, sub.brief, sub.unaligned = t, i > 0, i%2 == 1
			test(sub)
			// On this path unaligned buffers have code of their own, for each size.
			if sub.brief, sub.unaligned = true, !sub.unaligned; r.Path == algo.WarpPath {
				test(sub)
			}
		})
	}
}

// lengths are 0, 1, primes, and those around powers of two and the given tiles.
func (r streamRig) lengths(tile int, more ...int) []int {
	if testenv.Is(r, testenv.Oclgrind) {
		if r.brief {
			return []int{37, min(tile, 4096) + 19}
		}
		return []int{0, 1, 17, tile - 1, tile, tile + 1, 2*tile + 13}
	}
	list, edges := []int{0, 1, 2, 3, 37, 1009, 100_003}, []int{16, tile, 2 * tile}
	if !r.brief {
		edges = append(edges, more...)
		for n := 4; n <= 1<<18; n *= 2 {
			edges = append(edges, n)
		}
	}
	for _, n := range edges {
		list = append(list, n-1, n, n+1)
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// long is a length that takes many work-groups.
func (r streamRig) long() int {
	if testenv.Is(r, testenv.Oclgrind) {
		return 4201
	}
	return 1_200_007
}

// exactValues are random. Integers take all their bits, and floats are so small that sums of them are exact.
func exactValues[T Element](r streamRig, n int) []T {
	values, float := make([]T, n), algo.TypeOf[T]().Float
	for i := range values {
		if values[i] = T(r.random.Uint64()); float {
			values[i] = T(r.random.IntN(9) - 4)
		}
	}
	return values
}

const guardValue, guardLength = 99, 64

// guarded uploads data to a slice of a longer buffer. The test fails if the rest of that changes.
func guarded[T Element](r streamRig, data []T) *compute.Buffer[T] {
	r.Helper()
	start := r.Limits.Alignment
	if r.unaligned {
		start = 1 + 2*r.random.IntN(20)
	}
	before := slices.Repeat([]T{guardValue}, start)
	after := slices.Repeat([]T{guardValue}, guardLength)
	whole := upload(r, r.c, slices.Concat(before, data, after))
	end := len(before) + len(data)
	r.Cleanup(func() {
		ctx := context.WithoutCancel(r.Context())
		sameValues(r, "the guard before", must(must(whole.Slice(0, len(before)))(r).Download(ctx))(r), before)
		sameValues(r, "the guard after", must(must(whole.Slice(end, whole.Len()))(r).Download(ctx))(r), after)
	})
	return must(whole.Slice(len(before), end))(r)
}

// poisoned is a guarded buffer for results.
func poisoned[T Element](r streamRig, n int) *compute.Buffer[T] {
	return guarded(r, slices.Repeat([]T{guardValue}, n))
}

func holdsValues[T Element](r streamRig, what string, b *compute.Buffer[T], want []T) {
	r.Helper()
	sameValues(r, what, must(b.Download(r.Context()))(r), want)
}

func sameValues[T Element](r streamRig, what string, got, want []T) {
	r.Helper()
	if len(got) != len(want) {
		r.Fatalf("%s: %d elements, want %d", what, len(got), len(want))
	}
	for i := range got {
		if !identical(got[i], want[i]) {
			r.Fatalf("%s, of %d elements: [%d] is %v, want %v", what, len(got), i, got[i], want[i])
		}
	}
}

func sameValue[T Element](r streamRig, what string, n int, got, want T) {
	r.Helper()
	if !identical(got, want) {
		r.Fatalf("%s of %d elements is %v, want %v", what, n, got, want)
	}
}

// identical tells the zeros apart, and takes all NaNs as one.
func identical[T Element](a, b T) bool {
	x, y := float64(a), float64(b)
	return a == b && math.Signbit(x) == math.Signbit(y) || math.IsNaN(x) && math.IsNaN(y)
}

// isInvalid wants an ErrInvalid whose message holds text.
func isInvalid(t testing.TB, err error, text string) {
	t.Helper()
	if !errors.Is(err, compute.ErrInvalid) || !strings.Contains(fmt.Sprint(err), text) {
		t.Errorf("got %v, want ErrInvalid with %q", err, text)
	}
}

func errorOf[T any](_ T, err error) error { return err }

// affine composes maps x → mx+c of 16 bits, held as m<<16|c. It does not commute, and forgets nothing if m is odd.
var affine = Op[uint32]{Expr: "(a >> 16) * (b >> 16) << 16 | (a * (b >> 16) + b & 0xffff)", Identity: 1 << 16}

func composeAffine(a, b uint32) uint32 { return (a>>16)*(b>>16)<<16 | (a*(b>>16)+b)&0xffff }

func affineValues(r streamRig, n int) []uint32 {
	values := exactValues[uint32](r, n)
	for i := range values {
		values[i] |= 1 << 16
	}
	return values
}

// prefixes is the n+1 combinations of the starts of values.
func prefixes[T Element](values []T, identity T, combine func(a, b T) T) []T {
	list := append(make([]T, 0, len(values)+1), identity)
	for i, v := range values {
		list = append(list, combine(list[i], v))
	}
	return list
}

func plus[T Element](a, b T) T { return a + b }

package kernels

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/segment"
	"github.com/clkit/clkit/internal/testenv"
)

// A folding is an operator, its twin in Go, and data that give one result however they are grouped.
type folding[T Element] struct {
	Op[T]
	combine func(a, b T) T
	values  func(r streamRig, n int) []T
}

func adding[T Element]() folding[T] { return folding[T]{Add[T](), plus[T], exactValues[T]} }

func maximum[T Element]() folding[T] {
	return folding[T]{MaxOp[T](), func(a, b T) T { return max(a, b) }, exactValues[T]}
}

// composing does not commute, and its identity is none.
func composing() folding[uint32] {
	return folding[uint32]{Op[uint32]{Expr: affine.Expr, Identity: 12345}, composeAffine, affineValues}
}

// running returns the identity, and then the totals of the first 1, 2, … elements.
func (f folding[T]) running(xs []T) []T {
	if len(xs) == 0 {
		return []T{f.Identity}
	}
	return append([]T{f.Identity}, prefixes(xs[1:], xs[0], f.combine)...)
}

// eachFolding runs all the tests on NVIDIA. Compiles are dear, so other drivers take a few.
func (r streamRig) eachFolding(tests ...func(streamRig)) {
	switch own := r.Path == algo.TargetOf(r.Device).Path; {
	case r.Path == algo.WarpPath:
	case !own && testing.Short():
		tests = tests[1:2]
	case own && testenv.Is(r, testenv.Intel) && !testing.Short():
		tests = tests[:4]
	default:
		tests = tests[:2]
	}
	for i, test := range tests {
		r.Run(fmt.Sprint(i), func(t *testing.T) {
			sub := r.fork(t)
			sub.brief, sub.unaligned = i > 1 || testenv.Is(r, testenv.Oclgrind), i%2 == 1
			if test(sub); r.Path == algo.WarpPath {
				sub.brief, sub.unaligned = true, !sub.unaligned
				test(sub)
			}
		})
	}
}

// fork returns the rig of a subtest, which on NVIDIA runs beside the others.
func (r streamRig) fork(t *testing.T) streamRig {
	if r.T, r.random = t, rand.New(rand.NewPCG(5, 7)); r.Path == algo.WarpPath {
		t.Parallel()
	}
	return r
}

// raggedOffsets cuts the elements from lo to hi into segments whose lengths come from next.
func raggedOffsets(lo, hi int, next func() int) []int {
	offsets := []int{lo}
	for lo < hi {
		lo = min(hi, lo+next())
		offsets = append(offsets, lo)
	}
	return offsets
}

// divisions are ways to cut n elements that strain a tiling.
func (r streamRig) divisions(n, tile int) [][]int {
	skewed := func() int { return []int{0, 0, 1, 1, 2, 5, 33, r.random.IntN(n/4 + 1)}[r.random.IntN(8)] }
	list := [][]int{raggedOffsets(n/7, n-n/9, skewed), raggedOffsets(0, n, func() int { return r.random.IntN(4) })}
	if testenv.Is(r, testenv.Oclgrind) {
		return list[:1]
	} else if r.brief {
		return list
	}
	return append(list, []int{0, n}, []int{n / 2}, raggedOffsets(0, n, func() int { return tile - 1 }),
		slices.Concat([]int{0}, slices.Repeat([]int{n / 2}, tile+5), []int{n, n}))
}

// spans are lengths from none to many tiles.
func (r streamRig) spans(tile int) []int {
	switch {
	case testenv.Is(r, testenv.Oclgrind):
		return []int{tile + 19}
	case r.brief:
		return []int{37, 35*tile + 3}
	case r.Path == algo.WarpPath:
		return []int{0, 1, 37, tile - 2, tile - 1, tile, tile + 1, 35*tile + 3, 1100 * tile}
	}
	return []int{0, 1, 37, tile - 2, tile - 1, tile, tile + 1, 35*tile + 3}
}

func TestSegments(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		r.eachFolding(testSegments[int32](adding[float32]()), testSegments[int64](composing()), testSegments[uint32](adding[int8]()),
			testSegments[uint64](maximum[float64]()), testSegments[int](adding[int64]()), testSegments[int32](maximum[int16]()))
	})
}

func testSegments[I IndexElement, T Element](f folding[T]) func(streamRig) {
	return func(r streamRig) {
		tile := segment.Template(r.Target, algo.Add(algo.TypeOf[T]())).Size()
		for _, n := range r.spans(tile) {
			xs := f.values(r, n)
			for _, offsets := range r.divisions(n, tile) {
				compareSegments[I](r, f, xs, offsets)
			}
		}
	}
}

func converted[To, From Element](list []From) []To {
	to := make([]To, len(list))
	for i, x := range list {
		to[i] = To(x)
	}
	return to
}

func compareSegments[I IndexElement, T Element](r streamRig, f folding[T], xs []T, offsets []int) {
	r.Helper()
	totals, inclusive, exclusive := make([]T, len(offsets)-1), slices.Repeat([]T{guardValue}, len(xs)), slices.Clone(xs)
	for s := range totals {
		lo, hi := offsets[s], offsets[s+1]
		running := f.running(xs[lo:hi])
		totals[s] = running[hi-lo]
		copy(inclusive[lo:hi], running[1:])
		copy(exclusive[lo:hi], running)
	}
	src, by, reduced, scanned := guarded(r, xs), guarded(r, converted[I](offsets)), poisoned[T](r, len(totals)), poisoned[T](r, len(xs))
	check(r, ReduceSegments(r.Context(), reduced, src, by, f.Op, r.path))
	holdsValues(r, "ReduceSegments", reduced, totals)
	check(r, InclusiveScanSegments(r.Context(), scanned, src, by, f.Op, r.path))
	holdsValues(r, "InclusiveScanSegments", scanned, inclusive)
	check(r, ExclusiveScanSegments(r.Context(), src, src, by, f.Op, r.path, NoWait()))
	holdsValues(r, "ExclusiveScanSegments in place", src, exclusive)
}

// Past a thousand tiles the offsets are searched in a launch of their own.
func TestSegmentsInManyTiles(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		if r.Path != algo.GPUPath || testing.Short() || testenv.Is(r, testenv.Oclgrind) {
			r.Skip("it takes a quick device on the portable path")
		}
		r, f := r.smaller(), composing()
		xs := f.values(r, 50_000)
		for _, offsets := range r.divisions(len(xs), 30) {
			compareSegments[int32](r, f, xs, offsets)
		}
	})
}

func TestBadOffsets(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		ctx, n, add := r.Context(), r.long(), Add[float32]()
		src := guarded(r, exactValues[float32](r, n))
		refused := func(text string, offsets ...int32) {
			r.Helper()
			by := guarded(r, offsets)
			r.namesFirst(ReduceSegments(ctx, poisoned[float32](r, max(0, len(offsets)-1)), src, by, add, r.path), text)
			if !testenv.Is(r, testenv.Oclgrind) { // segments that overlap race for their elements
				r.namesFirst(InclusiveScanSegments(ctx, poisoned[float32](r, n), src, by, add, r.path), text)
			}
		}
		refused("offsets is empty")
		refused("offsets[0] is -1, which is out of range", -1)
		refused("offsets[2] is 4, which is less than", 0, 5, 4, 9)
		refused(fmt.Sprintf("offsets[1] is %d, which is out of range for %d", n+1, n), 0, int32(n+1))
		wild := exactValues[int32](r, n/4)
		copy(wild, []int32{0, 7, math.MinInt32})
		refused("offsets[2] is -2147483648,", wild...)

		two := guarded(r, []uint64{0, math.MaxUint64})
		check(r, ReduceSegments(ctx, poisoned[float32](r, 1), src, two, add, r.path, NoWait()))
		isInvalid(r, r.c.Queue().Finish(ctx), "offsets[1] is 18446744073709551615,")
		isInvalid(r, ReduceSegments(ctx, poisoned[float32](r, 2), src, two, add, r.path), "2 offsets make 1 segments, and dst has 2")
		isInvalid(r, ReduceSegments(ctx, must(src.Slice(3, 4))(r), src, two, add, r.path), "overlaps src")
		isInvalid(r, ExclusiveScanSegments(ctx, poisoned[float32](r, 2), src, two, add, r.path), "lengths differ")
	})
}

// An operator may change a lone element, as in Reduce and the scans, wherever a tile ends.
func TestSegmentsOfOneElement(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		if r.Path != algo.WarpPath && (testing.Short() || !testenv.Is(r, testenv.Intel)) {
			r.Skip("it takes compiles of its own")
		}
		const n = 20_000
		magnitude := Op[float32]{Expr: "fmax(fabs(a), fabs(b))"}
		src, want := guarded(r, slices.Repeat([]float32{-3}, n)), slices.Repeat([]float32{3}, n)
		offsets := guarded(r, append([]int{0}, raggedOffsets(0, n, func() int { return 1 })...))
		totals, scanned := poisoned[float32](r, n+1), poisoned[float32](r, n)
		check(r, ReduceSegments(r.Context(), totals, src, offsets, magnitude, r.path))
		holdsValues(r, "ReduceSegments", totals, append([]float32{0}, want...))
		check(r, InclusiveScanSegments(r.Context(), scanned, src, offsets, magnitude, r.path))
		holdsValues(r, "InclusiveScanSegments", scanned, want)
	})
}

// A plain loop is out by far more here.
func TestGroupedSumsAreAccurate(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		ctx, n, add := r.Context(), r.long()/2*2, Add[float32]()
		src, dst := guarded(r, slices.Repeat([]float32{0.1}, n)), poisoned[float32](r, 2)
		near := func(what string, err error) {
			check(r, err)
			for _, got := range must(dst.Download(ctx))(r) {
				if want := float64(float32(0.1)) * float64(n/2); math.Abs(float64(got)-want) > 2e-6*want {
					r.Errorf("%s gave %v, want %v", what, got, want)
				}
			}
		}
		near("ReduceSegments", ReduceSegments(ctx, dst, src, guarded(r, []int{0, n / 2, n}), add, r.path))
		near("ReduceRows", ReduceRows(ctx, dst, Matrix[float32]{Data: src, Rows: 2, Cols: n / 2}, add, r.path))
		near("ReduceRows of columns", ReduceRows(ctx, dst, Matrix[float32]{Data: src, Rows: n / 2, Cols: 2}.T(), add, r.path))
		keys := guarded(r, append(make([]int32, n/2), slices.Repeat([]int32{1}, n/2)...))
		near("ReduceByKey", errorOf(ReduceByKey(ctx, poisoned[int32](r, 2), dst, keys, src, add, r.path)))
	})
}

// Halves are added as floats: in halves, a sum of ones would stop at 2048.
func TestGroupedSumsConvert(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		if r.Path != algo.WarpPath && (testing.Short() || r.Path != algo.CPUPath || !testenv.Is(r, testenv.Intel)) {
			r.Skip("it takes many compiles")
		}
		const n = 40_000
		ctx, src, dst := r.Context(), guarded(r, slices.Repeat(halves(1), n)), poisoned[compute.Half](r, 2)
		check(r, ReduceSegments(ctx, dst, src, guarded(r, []int{0, 4000, n}), Add[compute.Half](), r.path))
		holdsValues(r, "ReduceSegments", dst, halves(4000, n-4000))
		check(r, ReduceRows(ctx, dst, Matrix[compute.Half]{Data: src, Rows: n / 2, Cols: 2}.T(), Add[compute.Half](), r.path))
		holdsValues(r, "ReduceRows of columns", dst, halves(n/2, n/2))

		wide := poisoned[int64](r, 1)
		check(r, ReduceRows(ctx, wide, Matrix[int8]{Data: guarded(r, slices.Repeat([]int8{-100}, 4*n)), Rows: 1, Cols: 4 * n}, Add[int64](), r.path))
		holdsValues(r, "ReduceRows of bytes", wide, []int64{-400 * n})
	})
}

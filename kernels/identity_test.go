package kernels

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/clkit/clkit/internal/algo"
)

// runningResults is the inclusive scan, which needs no identity.
func runningResults[T Number](values []T, combine func(a, b T) T) []T {
	return prefixes(values[1:], values[0], combine)
}

// compareWithoutIdentity wants the right results from an Op whose Identity is none.
func compareWithoutIdentity[T Number](r streamRig, xs []T, op Op[T], combine func(a, b T) T) {
	r.Helper()
	ctx, n, want := r.Context(), len(xs), runningResults(xs, combine)
	x, dst := guarded(r, xs), poisoned[T](r, n)
	sameValue(r, "Reduce", n, must(Reduce(ctx, x, op, r.path))(r), want[n-1])
	check(r, InclusiveScan(ctx, dst, x, op, r.path))
	holdsValues(r, "InclusiveScan", dst, want)

	apart, err := ExclusiveScan(ctx, dst, x, op, r.path), ExclusiveScan(ctx, x, x, op, r.path)
	if combine(op.Identity, xs[0]) == xs[0] {
		check(r, errors.Join(apart, err))
		holdsValues(r, "ExclusiveScan apart", dst, append([]T{op.Identity}, want[:n-1]...))
		holdsValues(r, "ExclusiveScan", x, append([]T{op.Identity}, want[:n-1]...))
	} else {
		isInvalid(r, apart, "set Op.Identity")
		isInvalid(r, err, "set Op.Identity")
		holdsValues(r, "a refused ExclusiveScan", x, xs)
	}
}

// The affine operator forgets nothing, so any use of the wrong identity shows.
func TestIdentityTakesNoPart(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		r.brief = true
		test := func(r streamRig, lengths ...int) {
			for _, n := range lengths {
				compareWithoutIdentity(r, affineValues(r, n), Op[uint32]{Expr: affine.Expr}, composeAffine)
			}
		}
		test(r, slices.DeleteFunc(append(r.scanLengths(algo.TypeOf[uint32]()), 1, 2, r.long()), func(n int) bool { return n == 0 })...)
		if r.Path == algo.GPUPath {
			test(r.smaller(), 4, 5, 16, 17, 31, 32, 33, 1023, 1025)
		}
	})
}

func TestIdentityLeftOut(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		lower := Op[int32]{Expr: "min(a, b)"}
		for _, xs := range [][]int32{{7}, {5, 3, 9}, {-2, 4, -6}, slices.Repeat([]int32{8, 6, 7}, 1400)} {
			compareWithoutIdentity(r, xs, lower, func(a, b int32) int32 { return min(a, b) })
		}
		x := upload(r, r.c, []int32{5, -3, 9})
		sameValue(r, "MapReduce", 3, must(MapReduce(r.Context(), lower, "x * x", Args{"x": x}, r.path))(r), 9)
		for _, xs := range [][]float32{{0}, {2, 0, 5}, {-4, -1, -3}, {-4, 1}, {float32(math.Inf(-1)), -1}} {
			compareWithoutIdentity(r, xs, Op[float32]{Expr: "max(a, b)"}, func(a, b float32) float32 { return max(a, b) })
		}
		compareWithoutIdentity(r, []uint8{1, 2, 3}, Op[uint8]{Expr: "a + b", Identity: 5}, plus)
		// Its square is 0, as is its product with the identity.
		compareScan(r, []uint8{16, 3}, Op[uint8]{Expr: "a * b"}, 16, 48)
	})
}

func compareScan[T Number](r streamRig, xs []T, op Op[T], want ...T) {
	r.Helper()
	x := upload(r, r.c, xs)
	check(r, InclusiveScan(r.Context(), x, x, op, r.path))
	holdsValues(r, op.Expr, x, want)
}

func TestOperatorThatChangesOneElement(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		magnitude := Op[float32]{Expr: "fmax(fabs(a), fabs(b))"}
		for _, xs := range [][]float32{{-3}, slices.Repeat([]float32{-3, 2, -7}, 7)} {
			compareScans(r, xs, magnitude, func(a, b float32) float32 { return max(a, -a, b, -b) })
		}
		sameValue(r, "Reduce", 1, must(Reduce(r.Context(), upload(r, r.c, []float32{-3}), magnitude, r.path))(r), 3)
	})
}

package kernels

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/clkit/clkit/compute"
)

// Generic code that was written against the narrow constraints still compiles.
func sumOfNumbers[T Number](ctx context.Context, x *compute.Buffer[T]) (T, error) { return Sum(ctx, x) }

func _[T Number, N Integer, F Float, I Index](op Op[T], m Matrix[T]) {
	_, _, _, _, _ = Random[N], Normal[F], Gather[T, I], Op[T]{op.Expr, op.Identity}, Matrix[T]{m.Data, m.Rows, m.Cols, m.Stride, m.Transposed}.T()
}

func TestNamedTypesAndInt(t *testing.T) {
	type ID uint32
	type Metres float32
	type Count int
	c, ctx := sharedContext(t), t.Context()
	r := streamRig{T: t}
	ids, lengths, order := upload(t, c, []ID{9, 4, 7}), upload(t, c, []Metres{1.5, -2, 4}), upload(t, c, []int{0, 0, 0})
	sameValue(r, "Max", 3, must(Max(ctx, ids))(t), 9)
	sameValue(r, "Sum", 3, must(Sum(ctx, lengths))(t), 3.5)
	sameValue(r, "Sum", 3, must(sumOfNumbers(ctx, upload(t, c, []float32{1, 2})))(t), 3)
	check(t, Argsort(ctx, order, ids))
	holdsValues(r, "Argsort", order, []int{1, 2, 0})
	check(t, Map(ctx, order, "order*k + (id == wanted) + (m > limit)",
		Args{"order": order, "k": Count(-1 << 30), "id": ids, "wanted": ID(4), "m": lengths, "limit": Metres(3)}))
	holdsValues(r, "Map", order, []int{-1 << 30, -2<<30 + 1, 1})
}

func TestSumAs(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		xs, want := exactValues[int8](r, r.long()), int64(0)
		for _, x := range xs {
			want += int64(x)
		}
		sameValue(r, "SumAs", len(xs), must(SumAs[int64](r.Context(), guarded(r, xs), r.path))(r), want)
	})
}

func TestMinOpAndMaxOp(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		xs := exactValues[float32](r, r.long())
		for i := range xs {
			xs[i] += float32(i / 9)
		}
		xs[0], xs[1], xs[len(xs)-40] = 0, float32(math.Copysign(0, -1)), float32(math.NaN())
		compareScans(r, xs, MaxOp[float32](), func(a, b float32) float32 { return max(a, b) })
		compareScans(r, exactValues[int16](r, 4001), MinOp[int16](), func(a, b int16) int16 { return min(a, b) })
		sameValue(r, "Reduce", 0, must(Reduce(r.Context(), guarded(r, []float32{}), MinOp[float32](), r.path))(r), float32(math.Inf(1)))
	})
	if MinOp[uint64]().Identity != math.MaxUint64 || MaxOp[int8]().Identity != math.MinInt8 || MaxOp[compute.Half]().Identity != 0xfc00 {
		t.Error("an identity is wrong")
	}
}

func halves(values ...float32) []compute.Half {
	list := make([]compute.Half, len(values))
	for i, v := range values {
		list[i] = compute.NewHalf(v)
	}
	return list
}

func TestEveryHalfConverts(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		var hs, want []compute.Half
		var floats []float32
		for bits := 0; bits < 1<<16; bits += 1 + 1<<16/r.long() {
			h := compute.Half(bits)
			hs, floats = append(hs, h), append(floats, h.Float32())
			if want = append(want, compute.NewHalf(h.Float32()*1.3)); math.IsNaN(float64(h.Float32())) {
				want[len(want)-1] = 0
			}
		}
		h, f := guarded(r, hs), poisoned[float32](r, len(hs))
		check(r, Map(r.Context(), f, "h", Args{"h": h}, r.path))
		holdsValues(r, "to float", f, floats)
		check(r, Map(r.Context(), h, "isnan(h) ? 0 : h * s", Args{"h": h, "s": 1.3}, r.path))
		holdsValues(r, "to half", h, want)
	})
}

// As integers, these halves would have another order and other sums.
func TestHalfIsNoInteger(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		ctx := r.Context()
		x, dst := guarded(r, halves(1.5, -2, 0.25, -0.5)), poisoned[compute.Half](r, 4)
		many := guarded(r, slices.Repeat(halves(100), 4001))
		sameValue(r, "SumAs", 4001, must(SumAs[float32](ctx, many, r.path))(r), 400100)
		sameValue(r, "Sum", 4001, must(Sum(ctx, must(many.Slice(0, 601))(r), r.path))(r), compute.NewHalf(60100))
		sameValue(r, "MinIndex", 4, must(MinIndex(ctx, x, r.path))(r), 1)
		check(r, InclusiveScan(ctx, dst, x, Add[compute.Half](), r.path))
		holdsValues(r, "InclusiveScan", dst, halves(1.5, -0.5, -0.25, -0.75))
		kept := must(Filter(ctx, dst, x, "x < limit", Args{"limit": compute.NewHalf(0.25)}, r.path))(r)
		holdsValues(r, "Filter", must(dst.Slice(0, kept))(r), halves(-2, -0.5))
		counts := poisoned[int](r, 2)
		check(r, Histogram(ctx, counts, x, compute.NewHalf(-1), compute.NewHalf(2), r.path))
		holdsValues(r, "Histogram", counts, []int{2, 1})
		check(r, Sort(ctx, x, r.path))
		holdsValues(r, "Sort", x, halves(-2, -0.5, 0.25, 1.5))

		isInvalid(r, Random(ctx, x, Philox{}), "no integer")
		isInvalid(r, errorOf(Unique(ctx, dst, x, Into(guarded(r, halves(0))))), "holds compute.Half")
	})
}

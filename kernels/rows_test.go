package kernels

import (
	"fmt"
	"slices"
	"testing"

	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/testenv"
)

func TestReduceAndScanRows(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		r.eachFolding(testRows(adding[float32]()), testRows(composing()), testRows(adding[int8]()),
			testRows(maximum[float64]()), testRows(adding[int64]()), testRows(maximum[int16]()))
	})
}

func testRows[T Element](f folding[T]) func(streamRig) {
	return func(r streamRig) {
		shapes := [][2]int{{0, 3}, {1, 1}, {1, 70}, {7, 61}, {3, 1100}}
		if !testenv.Is(r, testenv.Oclgrind) {
			shapes = append(shapes, [2]int{300, 257}, [2]int{2, 140_001})
		} else {
			shapes = [][2]int{{3, 131}}
		}
		if !r.brief {
			shapes = append(shapes, [2]int{1, 40_000}, [2]int{4, 20_000}, [2]int{16, 128}, [2]int{33, 4096}, [2]int{61, 2100})
		}
		if r.Path == algo.WarpPath && !r.brief {
			shapes = append(shapes, [2]int{3, 1_200_000}, [2]int{1500, 2001})
		}
		for k, shape := range shapes {
			for layout := range 4 {
				rows, cols := shape[layout%2], shape[1-layout%2]
				from, to := layoutOf[T](rows, cols, layout > 1, (k+1)%2*3), layoutOf[T](rows, cols, (layout > 1) != (k%3 == 1), r.random.IntN(2))
				compareRows(r, f, to, from)
			}
		}
	}
}

// layoutOf returns a matrix without its data.
func layoutOf[T Element](rows, cols int, transposed bool, gap int) Matrix[T] {
	if transposed {
		return layoutOf[T](cols, rows, false, gap).T()
	}
	return Matrix[T]{Rows: rows, Cols: cols, Stride: cols + gap}
}

func placeIn[T Element](m Matrix[T], i, j int) int {
	if m.Transposed {
		i, j = j, i
	}
	return i*m.Stride + j
}

func compareRows[T Element](r streamRig, f folding[T], to, from Matrix[T]) {
	r.Helper()
	length := func(m Matrix[T]) int { return max(0, placeIn(m, m.Rows-1, m.Cols-1)+1) }
	xs := f.values(r, length(from))
	totals, inclusive, exclusive := make([]T, from.Rows), slices.Repeat([]T{guardValue}, length(to)), slices.Clone(xs)
	row := make([]T, from.Cols)
	for i := range totals {
		for j := range row {
			row[j] = xs[placeIn(from, i, j)]
		}
		running := f.running(row)
		totals[i] = running[len(row)]
		for j := range row {
			inclusive[placeIn(to, i, j)], exclusive[placeIn(from, i, j)] = running[j+1], running[j]
		}
	}
	what := fmt.Sprintf(" of %+v into %+v", from, to)
	reduced := poisoned[T](r, len(totals))
	from.Data, to.Data = guarded(r, xs), poisoned[T](r, len(inclusive))
	check(r, ReduceRows(r.Context(), reduced, from, f.Op, r.path))
	holdsValues(r, "ReduceRows"+what, reduced, totals)
	check(r, InclusiveScanRows(r.Context(), to, from, f.Op, r.path))
	holdsValues(r, "InclusiveScanRows"+what, to.Data, inclusive)
	check(r, ExclusiveScanRows(r.Context(), from, from, f.Op, r.path, NoWait()))
	holdsValues(r, "ExclusiveScanRows in place"+what, from.Data, exclusive)
}

func TestRowsBadInput(t *testing.T) {
	ctx, c, add := t.Context(), sharedContext(t), Add[float32]()
	x, y := upload(t, c, make([]float32, 12)), upload(t, c, make([]float32, 12))
	m, square := Matrix[float32]{Data: x, Rows: 2, Cols: 3}, Matrix[float32]{Data: x, Rows: 3, Cols: 3}
	isInvalid(t, ReduceRows(ctx, y, m, add), "src is 2×3, so dst must have 2 elements and not 12")
	isInvalid(t, ReduceRows(ctx, must(x.Slice(5, 7))(t), m, add), "overlaps src")
	isInvalid(t, ReduceRows(ctx, y, Matrix[float32]{Data: x, Rows: 12, Cols: 2}, add), "cannot hold")
	isInvalid(t, InclusiveScanRows(ctx, Matrix[float32]{Data: y, Rows: 3, Cols: 2}, m, add), "the shapes differ")
	isInvalid(t, InclusiveScanRows(ctx, square.T(), square, add), "in another layout")
	isInvalid(t, ExclusiveScanRows(ctx, Matrix[float32]{Data: must(x.Slice(1, 12))(t), Rows: 2, Cols: 3}, m, add), "overlaps src")
}

package kernels

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/testenv"
)

// A hostCSR has small whole values, so that gonum's products of it are exact.
type hostCSR struct {
	cols             int
	offsets, indices []int
	values           []float64
}

// randomCSR has columns in any order, and repeats them in long rows.
func randomCSR(r streamRig, offsets []int, cols int) hostCSR {
	a := hostCSR{cols, offsets, make([]int, offsets[len(offsets)-1]), exactValues[float64](r, offsets[len(offsets)-1])}
	for k := range a.indices {
		a.indices[k] = r.random.IntN(cols)
	}
	return a
}

// wrapped converts whole numbers as integer arithmetic would have left them.
func wrapped[T Element](x float64) T {
	if algo.TypeOf[T]() == algo.TypeOf[compute.Half]() {
		return T(compute.NewHalf(float32(x)))
	}
	return T(int64(x))
}

func allWrapped[T Element](list []float64) []T {
	out := make([]T, len(list))
	for i, x := range list {
		out[i] = wrapped[T](x)
	}
	return out
}

func uploadCSR[T Element, I IndexElement](r streamRig, a hostCSR) CSR[T, I] {
	return CSR[T, I]{Rows: len(a.offsets) - 1, Cols: a.cols,
		Offsets: guarded(r, converted[I](a.offsets)), Indices: guarded(r, converted[I](a.indices)), Values: guarded(r, allWrapped[T](a.values))}
}

// times has gonum multiply a, made dense, by so many columns. b and the product are row by row.
func (a hostCSR) times(b []float64, width int) []float64 {
	rows := len(a.offsets) - 1
	if rows*a.cols*width == 0 { // which gonum refuses
		return make([]float64, rows*width)
	}
	dense := mat.NewDense(rows, a.cols, nil)
	for i := range rows {
		for k := a.offsets[i]; k < a.offsets[i+1]; k++ {
			dense.Set(i, a.indices[k], dense.At(i, a.indices[k])+a.values[k])
		}
	}
	var product mat.Dense
	product.Mul(dense, mat.NewDense(a.cols, width, b))
	return product.RawMatrix().Data
}

func compareSparseVector[T Element, I IndexElement](r streamRig, a hostCSR) {
	r.Helper()
	x, y := exactValues[float64](r, a.cols), poisoned[T](r, len(a.offsets)-1)
	check(r, SparseMatVec(r.Context(), y, uploadCSR[T, I](r, a), guarded(r, allWrapped[T](x)), r.path))
	holdsValues(r, fmt.Sprint("the product of ", len(a.values), " entries"), y, allWrapped[T](a.times(x, 1)))
}

func compareSparseMatrix[T Number, I IndexElement](r streamRig, a hostCSR, width int) {
	r.Helper()
	factor := exactValues[float64](r, a.cols*width)
	b, c := newHostMatrix[T](r.T, r.c, r.random, a.cols, width), newHostMatrix[T](r.T, r.c, r.random, len(a.offsets)-1, width)
	b.set(factor)
	check(r, b.Data.Write(r.Context(), b.host))
	check(r, SparseMatMul(r.Context(), c.Matrix, uploadCSR[T, I](r, a), b.Matrix, r.path))
	c.set(a.times(factor, width))
	c.verify(r.T)
}

// set changes the host's copy to whole numbers that are given row by row.
func (m hostMatrix[T]) set(elements []float64) {
	for k, x := range elements {
		*m.at(k/m.Cols, k%m.Cols) = wrapped[T](x)
	}
}

// fewOrMore is matrixSizes that also spares Rusticl, where a launch of these kernels takes seconds.
func fewOrMore[T any](t *testing.T, few []T, more ...T) []T {
	t.Helper()
	if testenv.Is(t, testenv.Rusticl) {
		return few
	}
	return matrixSizes(t, few, more...)
}

// sparseEntries fill several shares.
func (r streamRig) sparseEntries() int {
	if testenv.Is(r, testenv.Oclgrind) && r.Path != algo.CPUPath {
		return 2003
	}
	return 35_003
}

// rowPatterns are the offsets of n entries in ways that strain the division into shares.
func (r streamRig) rowPatterns(n int) [][]int {
	lopsided := raggedOffsets(0, n, func() int { return []int{0, 0, 1, 1, 2, 5, 33, r.random.IntN(n/2 + 1)}[r.random.IntN(8)] })
	return fewOrMore(r.T, [][]int{lopsided, {0, 0, 3, 3}},
		[]int{0, n}, raggedOffsets(0, n, func() int { return r.random.IntN(4) }), raggedOffsets(0, n, func() int { return 7 }),
		raggedOffsets(0, n, func() int { return 256 * 7 }), slices.Concat(make([]int, n), []int{n / 2}, slices.Repeat([]int{n}, n)))
}

// pretending has r's calls see one more change to the device.
func (r streamRig) pretending(change func(*algo.Target)) streamRig {
	path := r.path
	r.path = func(s *settings) {
		path(s)
		pretend(change)(s)
	}
	return r
}

// onFewUnits gives each share many tiles.
func (r streamRig) onFewUnits() streamRig {
	return r.pretending(func(t *algo.Target) { t.Limits.ComputeUnits = 1 })
}

func TestSparseMatVec(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		for _, offsets := range append(r.rowPatterns(r.sparseEntries()), []int{0}, []int{0, 0, 0}, []int{0, 1}) {
			compareSparseVector[float32, int32](r, randomCSR(r, offsets, 37))
		}
		compareSparseVector[float32, int32](r, randomCSR(r, []int{0, 0}, 0))
		r.unaligned = true
		if !compilesFewTypes(r.T, r.c, r.path) { // each work-item completes many shares
			compareSparseVector[float32, uint32](r.smaller().onFewUnits(), randomCSR(r, r.rowPatterns(601)[0], 37))
		}
		if testenv.Is(r, testenv.Oclgrind) {
			return
		}
		for _, offsets := range r.rowPatterns(200_003) {
			compareSparseVector[float32, uint32](r.onFewUnits(), randomCSR(r, offsets, 5))
		}
		compareSparseVector[float32, int32](r, randomCSR(r, raggedOffsets(0, 3*r.long(), func() int { return r.random.IntN(60) }), 11))
	})
}

func TestSparseMatMul(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		widths := []int{0, 3, 17}
		if !compilesFewTypes(r.T, r.c, r.path) {
			widths = fewOrMore(t, widths, 4, 7, 32, 33, 64, 131)
		}
		for _, width := range widths {
			patterns := append(r.rowPatterns(r.sparseEntries()), []int{0}, []int{0, 0})
			if testenv.Is(r, testenv.Oclgrind) && width < 4 {
				patterns = patterns[1:]
			}
			for _, offsets := range patterns {
				compareSparseMatrix[float32, int32](r, randomCSR(r, offsets, 19), width)
			}
			compareSparseMatrix[float32, int32](r, randomCSR(r, []int{0, 0, 0}, 0), width)
		}
	})
}

func TestSparseTypes(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		r.unaligned = true
		a := randomCSR(r, r.rowPatterns(slices.Max(fewOrMore(t, []int{300}, 40_000)))[0], 23)
		compareSparseVector[compute.Half, int64](r, a)
		if compilesFewTypes(r.T, r.c, r.path) {
			return
		}
		compareSparseVector[int8, int32](r, a)
		compareSparseMatrix[uint16, uint64](r, a, 21)
		if testenv.HasFloat64(r) {
			compareSparseVector[float64, int64](r, a)
			compareSparseMatrix[float64, int32](r, a, 9)
		}
	})
}

// What follows the last offset is not read as entries, and an element of x counts only where an entry names it.
func TestSparseReadsOnlyItsEntries(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		nan, inf := float32(math.NaN()), float32(math.Inf(1))
		a := CSR[float32, int32]{Rows: 4, Cols: 3, Offsets: guarded(r, []int32{0, 1, 1, 3, 4}),
			Indices: guarded(r, []int32{2, 1, 1, 1, -7}), Values: guarded(r, []float32{1, 2, 3, 4, nan})}
		y := poisoned[float32](r, 4)
		check(r, SparseMatVec(r.Context(), y, a, guarded(r, []float32{nan, 10, inf}), r.path, NoWait()))
		holdsValues(r, "y", y, []float32{inf, 0, 50, 40})
	})
}

func TestSparseIsRepeatable(t *testing.T) {
	if testenv.Is(t, testenv.Oclgrind) {
		t.Skip("the simulator has one order")
	}
	eachStreamPath(t, func(r streamRig) {
		host := randomCSR(r, r.rowPatterns(r.long())[0], 1000)
		a, x, y := uploadCSR[float32, int32](r, host), make([]float32, 1000), poisoned[float32](r, len(host.offsets)-1)
		for i := range x {
			x[i] = r.random.Float32()
		}
		factor := guarded(r, x)
		check(r, SparseMatVec(r.Context(), y, a, factor, r.path))
		first := must(y.Download(r.Context()))(r)
		for range 5 {
			check(r, SparseMatVec(r.Context(), y, a, factor, r.path))
			holdsValues(r, "a later product", y, first)
		}
	})
}

func TestMalformedSparseMatrix(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		const cols, width = 9, 17
		n := r.sparseEntries()
		if testenv.Is(r, testenv.Oclgrind) {
			n = 90
		}
		good := randomCSR(r, raggedOffsets(0, n, func() int { return 5 }), cols)
		rows := len(good.offsets) - 1
		b, c := Matrix[float32]{Data: poisoned[float32](r, cols*width), Rows: cols, Cols: width}, Matrix[float32]{Data: poisoned[float32](r, rows*width), Rows: rows, Cols: width}
		x, y := poisoned[float32](r, cols), poisoned[float32](r, rows)
		refuses := func(want string, spoil func(offsets, indices []int)) CSR[float32, int32] {
			r.Helper()
			bad := hostCSR{cols, slices.Clone(good.offsets), slices.Clone(good.indices), good.values}
			spoil(bad.offsets, bad.indices)
			a := uploadCSR[float32, int32](r, bad)
			isInvalid(r, SparseMatVec(r.Context(), y, a, x, r.path), want)
			isInvalid(r, SparseMatMul(r.Context(), c, a, b, r.path), want)
			return a
		}
		refuses("offsets[0] is 2, and must be 0", func(o, _ []int) { o[0] = 2 })
		refuses("offsets[0] is -1", func(o, _ []int) { o[0] = -1 })
		refuses(fmt.Sprintf("offsets[%d] is 1, which is less", rows/2), func(o, _ []int) { o[rows/2] = 1 })
		refuses(fmt.Sprintf("offsets[%d] is 0, which is less", rows), func(o, _ []int) { o[rows] = 0 })
		refuses(fmt.Sprintf("offsets[%d] is %d, which is out of range", rows, n+1), func(o, _ []int) { o[rows]++ })
		refuses("offsets[3] is 2147483647", func(o, _ []int) { o[3] = math.MaxInt32 })
		refuses(fmt.Sprintf("indices[%d] is -1, which is out of range for 9 columns", n-1), func(_, i []int) { i[n-1] = -1 })
		a := refuses("indices[0] is 9", func(_, i []int) { i[0] = cols })
		if r.Path == algo.WarpPath || r.Device.HasExtension("cl_khr_int64_extended_atomics") { // otherwise any fault may be named
			refuses("indices[41] is 1000000000", func(_, i []int) { i[41], i[42], i[n-1] = 1e9, -1e9, 77 })
			refuses("offsets[9] is -5", func(o, i []int) { o[9], i[0] = -5, cols })
		}
		for range fewOrMore(r.T, make([]int, 2), make([]int, 20)...) {
			refuses("offsets[", func(o, _ []int) {
				for i := 1; i <= rows; i++ {
					o[i] = r.random.IntN(n + n/8)
				}
			})
		}

		check(r, SparseMatVec(r.Context(), y, a, x, r.path, NoWait()))
		isInvalid(r, r.c.Queue().Finish(r.Context()), "an earlier kernels.SparseMatVec")
		compareSparseVector[float32, int32](r, good)
	})
}

func TestSparseBadInput(t *testing.T) {
	c, ctx := sharedContext(t), t.Context()
	floats := func(n int) *compute.Buffer[float32] { return upload(t, c, make([]float32, n)) }
	dense := func(rows, cols int) Matrix[float32] {
		return Matrix[float32]{Data: floats(rows * cols), Rows: rows, Cols: cols}
	}
	a := CSR[float32, int32]{Rows: 2, Cols: 3, Offsets: upload(t, c, []int32{0, 1, 2}), Indices: upload(t, c, []int32{0, 2}), Values: floats(2)}
	tall, negative, short := a, a, a
	tall.Rows, negative.Cols, short.Values = 3, -3, floats(1)
	x, y, b := floats(3), floats(2), dense(3, 4)
	for want, err := range map[string]error{
		"x must have 3 elements and not 2": SparseMatVec(ctx, y, a, floats(2)),
		"y must have 2 elements and not 3": SparseMatVec(ctx, floats(3), a, x),
		"needs 4 offsets and not 3":        SparseMatVec(ctx, floats(3), tall, x),
		"negative shape 2×-3":              SparseMatVec(ctx, y, negative, x),
		"2 indices, and 1 values":          SparseMatVec(ctx, y, short, x),
		"overlaps x":                       SparseMatVec(ctx, must(x.Slice(1, 3))(t), a, x),
		"overlaps a.Values":                SparseMatVec(ctx, a.Values, a, x),
		"overlaps a.Indices":               SparseMatVec(ctx, must(compute.Cast[float32](a.Indices))(t), a, x),
		"as many columns as b has rows":    SparseMatMul(ctx, dense(2, 3), a, b.T()),
		"c must be 2×4 and not 4×2":        SparseMatMul(ctx, dense(4, 2), a, b),
		"overlaps b":                       SparseMatMul(ctx, Matrix[float32]{Data: b.Data, Rows: 2, Cols: 4}, a, b),
		"its 3 elements cannot hold":       SparseMatMul(ctx, Matrix[float32]{Data: x, Rows: 2, Cols: 4}, a, b),
	} {
		isInvalid(t, err, want)
	}
	if err := SparseMatVec(ctx, y, CSR[float32, int32]{}, x); !errors.Is(err, compute.ErrClosed) {
		t.Errorf("a matrix without buffers: %v", err)
	}
	doubles := CSR[float64, int32]{Rows: 2, Cols: 3, Offsets: a.Offsets, Indices: a.Indices, Values: upload(t, c, make([]float64, 2))}
	if err := SparseMatVec(ctx, upload(t, c, make([]float64, 2)), doubles, upload(t, c, make([]float64, 3)), withoutFloat64); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("float64 on a device without it: %v", err)
	}
}

package kernels

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/testenv"
)

// eachKeyType runs tests for float32, uint8, int64, Half, float64, int16 and int32, which between them
// take all the programs. Compiles are dear, so only a GPU takes all, and a simulator or a second path one.
func eachKeyType(t *testing.T, tests ...func(streamRig)) {
	t.Helper()
	eachStreamPath(t, func(r streamRig) {
		count := 4
		switch own := algo.TargetOf(r.Device).Path; {
		case r.Path == algo.WarpPath:
			count = len(tests)
		case r.Path != own || testenv.Is(r, testenv.Oclgrind) || testenv.Is(r, testenv.PoCL) && testing.Short():
			count = 1
		case testing.Short() || testenv.Is(r, testenv.PoCL):
			count = 2
		}
		for i, name := range []string{"float32", "uint8", "int64", "half", "float64", "int16", "int32"}[:count] {
			sub := r
			sub.brief, sub.unaligned, sub.random = i > 0, i%2 == 0, rand.New(rand.NewPCG(3, uint64(i)))
			r.Run(name, func(t *testing.T) {
				if sub.T = t; sub.Path == algo.WarpPath {
					t.Parallel()
				}
				tests[i](sub)
			})
		}
	})
}

// keyOrder is the order of Sort.
func keyOrder[T Element](descending bool) func(a, b T) int {
	compare := cmp.Compare[T]
	if algo.TypeOf[T]() == algo.TypeOf[compute.Half]() {
		compare = func(a, b T) int { return cmp.Compare(compute.Half(a).Float32(), compute.Half(b).Float32()) }
	}
	if descending {
		return func(a, b T) int { return compare(b, a) }
	}
	return compare
}

const keyPatterns = 6

// patternedKeys are random bits, a few special values, or one value; they rise, fall, or differ only in their lowest byte.
func patternedKeys[T Element](r streamRig, n, pattern int) []T {
	size := algo.TypeOf[T]().Size
	sign := uint64(1) << (8*size - 1)
	infinity := map[int]uint64{2: 0x7c00, 4: 0x7f800000, 8: math.Float64bits(math.Inf(1))}[size]
	special := []uint64{0, sign, 1, sign | 1, infinity, sign | infinity, infinity + 1, sign - 1, math.MaxUint64}
	keys, base := make([]T, n), r.random.Uint64()
	raw := cl.Bytes(keys)
	for i := range keys {
		bits := r.random.Uint64()
		switch pattern % keyPatterns {
		case 1:
			bits = special[bits%uint64(len(special))]
		case 2:
			bits = special[base%uint64(len(special))]
		case 3:
			bits = infinity / uint64(n) * uint64(i)
		case 4:
			bits = uint64(n - i)
		case 5:
			bits = base ^ bits&0xff
		}
		for b := range size {
			raw[i*size+b] = byte(bits >> (8 * b))
		}
	}
	return keys
}

// laidOut puts rows in a guarded matrix: dense, with gaps, transposed, or both, by the layout's two bits.
func laidOut[T Element](r streamRig, data []T, rows, cols, layout int) (Matrix[T], []T) {
	m := Matrix[T]{Rows: rows, Cols: cols, Stride: cols, Transposed: layout&2 != 0}
	lines := rows
	if m.Transposed {
		m.Stride, lines = rows, cols
	}
	m.Stride += 3 * (layout & 1)
	stored := slices.Repeat([]T{guardValue}, lines*m.Stride)
	for i, x := range data {
		if row, col := i/cols, i%cols; m.Transposed {
			stored[col*m.Stride+row] = x
		} else {
			stored[row*m.Stride+col] = x
		}
	}
	m.Data = guarded(r, stored)
	return m, stored
}

type topKCase struct{ rows, cols, k int }

func compareTopK[T Element, I IndexElement](r streamRig, s topKCase, pattern, layout, resultLayout int, descending bool) {
	r.Helper()
	keys, compare := patternedKeys[T](r, s.rows*s.cols, pattern), keyOrder[T](descending)
	var wantValues []T
	var wantIndices []I
	for row := range slices.Chunk(keys, s.cols) {
		// The first k so far, cut back whenever there are twice as many.
		var first []I
		cut := func() {
			slices.SortFunc(first, func(a, b I) int { return cmp.Or(compare(row[a], row[b]), cmp.Compare(a, b)) })
			first = first[:s.k]
		}
		for i, x := range row {
			if i < 2*s.k || compare(x, row[first[s.k-1]]) < 0 {
				if first = append(first, I(i)); len(first) == 2*s.k {
					cut()
				}
			}
		}
		cut()
		for _, i := range first {
			wantValues, wantIndices = append(wantValues, row[i]), append(wantIndices, i)
		}
	}
	src, _ := laidOut(r, keys, s.rows, s.cols, layout)
	values, _ := laidOut[T](r, nil, s.rows, s.k, resultLayout)
	indices, _ := laidOut[I](r, nil, s.rows, s.k, resultLayout/4)
	opts := []Option{r.path, NoWait()}
	if !descending {
		opts = append(opts, Ascending())
	}
	check(r, TopKRows(r.Context(), values, indices, src, opts...))

	what := fmt.Sprintf("%+v, pattern %d, layouts %d and %d, descending %v", s, pattern, layout, resultLayout, descending)
	_, wantIndices = laidOut(r, wantIndices, s.rows, s.k, resultLayout/4)
	holdsValues(r, "indices of "+what, indices.Data, wantIndices)
	_, wantValues = laidOut(r, wantValues, s.rows, s.k, resultLayout)
	if got := must(values.Data.Download(r.Context()))(r); !bytes.Equal(cl.Bytes(got), cl.Bytes(wantValues)) {
		r.Fatalf("the values of %s have other bits", what)
	}
}

func testTopK[T Element, I IndexElement](r streamRig) {
	cases := []topKCase{
		{1, 1, 1}, {3, 2, 2}, {1031, 7, 1}, {700, 16, 3}, {67, 33, 33}, {35, 100, 10}, {9, 511, 1}, // short rows
		{1, 4095, 1}, {2, 4096, 10}, {3, 4097, 64}, {2, 256, 256}, {1, 20_011, 256}, {2, 70_001, 7}, {1, 300_007, 100}, // one read
		{1, 257, 257}, {5, 1009, 300}, {2, 50_021, 1000}, {1, 40_009, 40_000}, // radix selection
	}
	patterns := keyPatterns
	switch {
	case testenv.Is(r, testenv.Oclgrind):
		cases, patterns = []topKCase{{9, 7, 2}, {2, 40, 3}, {1, 4201, 5}, {2, 301, 260}}, 1
	case r.Path == algo.WarpPath:
		cases = append(cases, topKCase{1, 5_000_011, 10}, topKCase{1, 4_000_037, 256}, topKCase{1, 2_000_003, 3000},
			topKCase{70_001, 40, 2}, topKCase{70_001, 95, 60}, topKCase{3000, 1000, 4}, topKCase{3000, 260, 257})
	case r.brief || testing.Short():
		patterns = 2
	}
	for i, s := range cases {
		for j := range patterns {
			if j > 0 && s.rows*s.cols > 1<<19 && (r.brief || j > 3 || s.rows > 1) {
				break
			}
			layout, resultLayout := r.random.IntN(4), r.random.IntN(16)
			if j%2 == 0 && i%4 > 0 {
				layout, resultLayout = 0, 0
			}
			pattern := j
			if patterns < keyPatterns {
				pattern = r.random.IntN(keyPatterns)
			}
			r.unaligned = !r.unaligned
			compareTopK[T, I](r, s, pattern, layout, resultLayout, r.random.IntN(3) > 0)
		}
	}
}

func TestTopKRows(t *testing.T) {
	eachKeyType(t, testTopK[float32, int32], testTopK[uint8, int], testTopK[int64, uint32], testTopK[compute.Half, int32],
		testTopK[float64, uint64], testTopK[int16, int32], testTopK[int32, int64])
}

// The scratch memory of all these rows would be more than their data.
func TestTopKRowsInBatches(t *testing.T) {
	if testing.Short() || testenv.Is(t, testenv.Oclgrind) {
		t.Skip("it takes too long")
	}
	eachStreamPath(t, func(r streamRig) {
		if r.Path == algo.TargetOf(r.Device).Path {
			compareTopK[float32, int32](r, topKCase{1001, 290, 257}, 0, 2, 6, true)
		}
	})
}

func TestTopKRefusesBadInput(t *testing.T) {
	c, ctx := sharedContext(t), t.Context()
	src, values, indices := upload(t, c, []int32{1, 2, 3, 4}), upload(t, c, make([]int32, 5)), upload(t, c, make([]int32, 5))
	first := func(b *compute.Buffer[int32], n int) *compute.Buffer[int32] { return must(b.Slice(0, n))(t) }
	isInvalid(t, TopK(ctx, values, indices, src), "k is 5, and there are only 4")
	isInvalid(t, TopK(ctx, first(values, 2), indices, src), "values has 2 elements, and indices 5")
	isInvalid(t, TopK(ctx, first(src, 2), first(indices, 2), src), "overlaps src")
	isInvalid(t, TopK(ctx, first(values, 2), first(src, 2), src), "overlaps src")
	isInvalid(t, TopK(ctx, first(values, 2), first(values, 2), src), "values overlaps indices")
	check(t, TopK(ctx, first(values, 0), first(indices, 0), first(src, 0)))

	m := func(b *compute.Buffer[int32], rows, cols int) Matrix[int32] {
		return Matrix[int32]{Data: b, Rows: rows, Cols: cols}
	}
	isInvalid(t, TopKRows(ctx, m(values, 2, 1), m(indices, 2, 2), m(src, 2, 2)), "values is 2×1, and indices 2×2")
	isInvalid(t, TopKRows(ctx, m(values, 1, 1), m(indices, 1, 1), m(src, 2, 2)), "src has 2 rows, and values 1")
	isInvalid(t, TopKRows(ctx, m(values, 2, 2), m(indices, 2, 2), m(src, 2, 1)), "k is 2")
	isInvalid(t, TopKRows(ctx, m(values, 2, 1), m(indices, 2, 1), m(src, 2, 3)), "src is 2×3")
	if bits.UintSize == 64 {
		isInvalid(t, TopKRows(ctx, m(values, 0, 1), m(indices, 0, 1), m(src, 0, math.MaxInt)), "int32 cannot index")
	}
	check(t, TopKRows(ctx, m(values, 0, 1), m(indices, 0, 1), m(src, 0, 2)))
}

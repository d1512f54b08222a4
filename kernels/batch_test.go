package kernels

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/gemm"
	"github.com/clkit/clkit/internal/codegen"
	"github.com/clkit/clkit/internal/testenv"
)

// A product is count times an m×k matrix by a k×n one.
type product struct{ m, k, n, count int }

// A hostBatch is a Batch with the host's copy of its whole buffer.
type hostBatch[T Element] struct {
	Batch[T]
	host []T
}

func nearestElement[T Element](x float64) T {
	if algo.TypeOf[T]() == codegen.Half {
		return T(compute.NewHalf(float32(x)))
	}
	return T(x)
}

// A batchLayout says whether matrices are transposed, and whether all their lines start at multiples of 16 elements.
type batchLayout struct{ transposed, aligned bool }

// newHostBatch holds small integers, whose sums are exact in any order. Its gaps hold a value that would show in any sum.
func newHostBatch[T Element](t *testing.T, c *compute.Context, random *rand.Rand, rows, cols, count int, l batchLayout) hostBatch[T] {
	t.Helper()
	unit, lines, length := 1, rows, cols
	if l.aligned {
		unit = 16
	}
	if l.transposed {
		lines, length = cols, rows
	}
	b := hostBatch[T]{Batch: Batch[T]{First: Matrix[T]{Rows: rows, Cols: cols, Transposed: l.transposed}, Count: count}}
	b.First.Stride = algo.RoundUp(length, unit) + random.IntN(2)*unit
	b.Stride = lines*b.First.Stride + random.IntN(2)*unit
	b.host = slices.Repeat([]T{nearestElement[T](99)}, max(count*b.Stride, 1))
	for n := range count {
		for i := range rows * cols {
			*b.at(n, i/cols, i%cols) = nearestElement[T](float64(random.IntN(9) - 4))
		}
	}
	start := random.IntN(2) * unit
	b.First.Data = must(upload(t, c, append(make([]T, start), b.host...)).Slice(start, start+len(b.host)))(t)
	return b
}

func (b hostBatch[T]) at(n, i, j int) *T {
	if b.First.Transposed {
		i, j = j, i
	}
	return &b.host[n%b.Count*b.Stride+i*b.First.Stride+j]
}

func (b hostBatch[T]) dense(n int) *mat.Dense {
	m, isHalf := mat.NewDense(b.First.Rows, b.First.Cols, nil), algo.TypeOf[T]() == codegen.Half
	m.Apply(func(i, j int, _ float64) float64 {
		if isHalf {
			return float64(compute.Half(*b.at(n, i, j)).Float32())
		}
		return float64(*b.at(n, i, j))
	}, m)
	return m
}

// checkProduct compares one product with gonum's, and the gaps of its result with what they held.
func checkProduct[S, T Element](t *testing.T, c *compute.Context, opts []Option, random *rand.Rand, p product, ofA, ofB, ofC batchLayout) {
	t.Helper()
	counts := [][2]int{{p.count, p.count}, {p.count, 1}, {1, p.count}}[random.IntN(3)]
	a, b := newHostBatch[T](t, c, random, p.m, p.k, counts[0], ofA), newHostBatch[T](t, c, random, p.k, p.n, counts[1], ofB)
	out := newHostBatch[S](t, c, random, p.m, p.n, p.count, ofC)
	alpha, beta := float64(1+random.IntN(2)), float64(-3*random.IntN(2))
	check(t, multiply(t.Context(), "test", out.Batch, nearestElement[S](alpha), a.Batch, b.Batch, nearestElement[S](beta), opts))
	for n := range p.count {
		var want mat.Dense
		want.Mul(a.dense(n), b.dense(n))
		before := out.dense(n)
		for i := range p.m {
			for j := range p.n {
				*out.at(n, i, j) = nearestElement[S](alpha*want.At(i, j) + beta*before.At(i, j))
			}
		}
	}
	for i, got := range must(out.First.Data.Download(t.Context()))(t) {
		if got != out.host[i] {
			t.Errorf("%T from %T, %+v, a %+v, b %+v, c %+v: element %d is %v, want %v", got, T(0), p, ofA, ofB, ofC, i, got, out.host[i])
			return
		}
	}
}

// checkProducts tries each factor in each layout, aligned and not. Tensor cores have a program for each pair, so there it tries all those.
func checkProducts[S, T Element](t *testing.T, c *compute.Context, opts []Option, products ...product) {
	t.Helper()
	random, layouts := rand.New(rand.NewPCG(7, 8)), []int{0, 3, 5, 6}
	if callWith(t, c).Features.TensorCores > 0 {
		layouts = append(layouts, 1, 2)
	}
	for _, p := range products {
		for _, n := range layouts {
			aligned := n&4 == 0
			checkProduct[S, T](t, c, opts, random, p, batchLayout{n&1 != 0, aligned}, batchLayout{n&2 != 0, aligned}, batchLayout{n == 6, aligned})
		}
	}
}

// withUnits makes small products choose as large ones would, or as if most of the device were idle.
func withUnits(n int) Option { return pretend(func(t *algo.Target) { t.Limits.ComputeUnits = n }) }

// checkEachKindOfShape has shapes for every plan: tiny, vectors, small, tall, wide, large and deep.
func checkEachKindOfShape[S, T Element](t *testing.T, c *compute.Context, opts ...Option) {
	t.Helper()
	checkProducts[S, T](t, c, append(opts, withUnits(1)), matrixSizes(t,
		[]product{{3, 5, 2, 7}, {36, 41, 1, 2}, {70, 5, 1, 1}, {3, 59, 1, 2}, {1, 19, 37, 1}, {20, 9, 31, 2}},
		product{1, 3, 4099, 1}, product{1028, 300, 1, 1}, product{61, 70, 60, 3}, product{30, 200, 250, 1}, product{30, 31, 29, 9}, product{509, 37, 13, 1}, product{16, 48, 252, 2}, product{125, 531, 380, 1}, product{250, 40, 255, 1})...)
	checkProducts[S, T](t, c, append(opts, withUnits(100)), matrixSizes(t, nil,
		product{1, 140_009, 1, 1}, product{20, 9_001, 1, 2}, product{29, 5_003, 28, 2})...)
}

func TestMatMulKindsOfShape(t *testing.T) {
	eachPath(t, func(t *testing.T, c *compute.Context, path Option) {
		checkEachKindOfShape[float32, float32](t, c, path)
	})
}

func TestMatMulOfHalves(t *testing.T) {
	eachPath(t, func(t *testing.T, c *compute.Context, path Option) {
		check := checkEachKindOfShape[compute.Half, compute.Half]
		if compilesFewTypes(t, c, path) || testenv.Is(t, testenv.Oclgrind) {
			check = func(t *testing.T, c *compute.Context, opts ...Option) {
				t.Helper()
				checkProducts[compute.Half, compute.Half](t, c, opts, matrixSizes(t, []product{{9, 11, 35, 1}}, product{50, 700, 61, 2})...)
			}
		}
		check(t, c, path)
		checkProducts[float32, compute.Half](t, c, []Option{path}, product{9, 11, 35, 1})
	})
}

func TestMatMulOfDoubles(t *testing.T) {
	testenv.NeedFloat64(t)
	eachPath(t, func(t *testing.T, c *compute.Context, path Option) {
		if compilesFewTypes(t, c, path) || testenv.Is(t, testenv.Oclgrind) {
			t.Skip("the kernels are those of float32")
		}
		checkEachKindOfShape[float64, float64](t, c, path)
	})
}

func TestMatMulWidens(t *testing.T) {
	eachPath(t, func(t *testing.T, c *compute.Context, path Option) {
		checkProducts[int32, int8](t, c, []Option{path}, matrixSizes(t, []product{{9, 11, 35, 1}}, product{40, 900, 1, 1})...)
	})
}

// The simulator is too slow for the shapes that choose these plans on a real device.
func TestMatMulSlicesAndNarrowTiles(t *testing.T) {
	if !testenv.Is(t, testenv.Oclgrind) {
		t.Skip("TestMatMulKindsOfShape covers them")
	}
	c, random, plain := sharedContext(t), rand.New(rand.NewPCG(1, 2)), batchLayout{}
	shortLoops := pretend(func(t *algo.Target) { t.Features.ShortLoops = true })
	checkProduct[float32, float32](t, c, []Option{shortLoops}, random, product{2, 16_400, 1, 1}, plain, plain, plain)
	for _, p := range []product{{125, 17, 9, 1}, {9, 17, 125, 1}} {
		checkProduct[float32, float32](t, c, nil, random, p, plain, batchLayout{aligned: true}, plain)
	}
}

func TestShapesReachEveryProgram(t *testing.T) {
	c := testenv.Context(t, compute.WithCache(cache.Off))
	target := callWith(t, c).Target
	if target.Path == algo.CPUPath && testenv.Is(t, testenv.PoCL) || testenv.Is(t, testenv.Oclgrind) || testing.Short() {
		t.Skip("it compiles too long")
	}
	checkEachKindOfShape[float32, float32](t, c)
	for _, p := range gemm.Programs(target) {
		if strings.Contains(p.Options, "-DIN=float") && !strings.Contains(p.Options, "TF32") {
			if _, err := c.Lookup(p.Source()); err != nil {
				t.Errorf("%s %s: %v", p.File, p.Options, err)
			}
		}
	}
}

func TestBatchViews(t *testing.T) {
	c, ctx := sharedContext(t), t.Context()
	// The two halves of each row are two matrices, as the heads of an attention layer are.
	heads := func(data ...float32) Batch[float32] {
		return Batch[float32]{First: Matrix[float32]{Data: upload(t, c, data), Rows: 2, Cols: 2, Stride: 4}, Count: 2, Stride: 2}
	}
	x, out := heads(1, 2, 0, 1, 3, 4, 2, 0), heads(make([]float32, 8)...)
	check(t, MatMulBatch(ctx, out, x, x.T()))
	holdsValues(streamRig{T: t}, "heads", out.First.Data, []float32{5, 11, 1, 0, 11, 25, 0, 4})

	none := Batch[float32]{First: Matrix[float32]{Data: upload(t, c, []float32{}), Rows: 2, Cols: 2}}
	check(t, MatMulBatch(ctx, none, none, x.First.alone()))
}

func TestSharesElementsAgreesWithCounting(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 9))
	for range 2000 {
		rows, cols, count := 1+random.IntN(4), 1+random.IntN(4), 1+random.IntN(5)
		b := gemm.Batch{Matrix: algo.Matrix{Rows: rows, Cols: cols, RowStep: cols + random.IntN(9), ColStep: 1}, Step: 1 + random.IntN(20)}
		used := map[int]bool{}
		for i := range count * rows * cols {
			used[i/(rows*cols)*b.Step+i/cols%rows*b.RowStep+i%cols] = true
		}
		if random.IntN(2) == 0 {
			b.Matrix = b.Transposed()
		}
		if got := sharesElements(b, count); got != (len(used) < count*rows*cols) {
			t.Fatalf("%d of %#v: got %v", count, b, got)
		}
	}
}

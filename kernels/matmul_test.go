package kernels

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/testenv"
)

// A matmulShape is m, k and n.
type matmulShape [3]int

type matmulFunc[T Number] func(c Matrix[T], alpha T, a, b Matrix[T], beta T) error

func matmulOn[T Number](ctx context.Context, path Option) matmulFunc[T] {
	return func(c Matrix[T], alpha T, a, b Matrix[T], beta T) error {
		return MatMulAdd(ctx, c, alpha, a, b, beta, path)
	}
}

// matmulExpect updates the host's copy of c.
func matmulExpect[T Number](c hostMatrix[T], alpha T, a, b hostMatrix[T], beta T) {
	for i := range c.Rows {
		for j := range c.Cols {
			var sum T
			for l := range a.Cols {
				sum += *a.at(i, l) * *b.at(l, j)
			}
			if sum *= alpha; beta != 0 {
				sum += beta * *c.at(i, j)
			}
			*c.at(i, j) = sum
		}
	}
}

func matmulCompare[T Number](t *testing.T, c *compute.Context, multiply matmulFunc[T], shapes ...matmulShape) {
	t.Helper()
	random := rand.New(rand.NewPCG(3, 4))
	for i, s := range shapes {
		a, b := newHostMatrix[T](t, c, random, s[0], s[1]), newHostMatrix[T](t, c, random, s[1], s[2])
		out := newHostMatrix[T](t, c, random, s[0], s[2])
		alpha, beta := T(i%3+1), T((i+1)%3-1)
		check(t, multiply(out.Matrix, alpha, a.Matrix, b.Matrix, beta))
		matmulExpect(out, alpha, a, b, beta)
		out.verify(t)
	}
}

func TestMatMulShapes(t *testing.T) {
	shapes := matrixSizes(t, []matmulShape{
		{0, 3, 2}, {3, 0, 5}, {2, 3, 0}, {0, 0, 0}, {4, 0, 4}, {2, 0, 1}, {1, 1, 1}, {65, 3, 2}, {3, 17, 67},
	}, matmulShape{1, 5003, 1}, matmulShape{3, 70001, 5}, matmulShape{1031, 7, 1}, matmulShape{1, 263, 1031}, matmulShape{131, 1031, 137})
	if sides := matrixSizes[int](t, nil, 1, 2, 3, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257, 511, 512, 513); sides != nil {
		for i, side := range sides {
			p, q := sides[i*7%17], sides[i*3%20]
			shapes = append(shapes, matmulShape{side, p, q}, matmulShape{q, side, p}, matmulShape{p, q, side})
		}
	}
	eachPath(t, func(t *testing.T, c *compute.Context, path Option) {
		matmulCompare(t, c, matmulOn[float32](t.Context(), path), shapes...)
	})
}

func TestMatMulTypes(t *testing.T) {
	shapes := matrixSizes(t, []matmulShape{{5, 3, 19}}, matmulShape{67, 35, 70}, matmulShape{9, 601, 34}, matmulShape{70, 37, 1})
	eachPath(t, func(t *testing.T, c *compute.Context, path Option) {
		ctx := t.Context()
		matmulCompare(t, c, matmulOn[int16](ctx, path), shapes...)
		if compilesFewTypes(t, c, path) {
			return
		}
		if testenv.HasFloat64(t) {
			matmulCompare(t, c, matmulOn[float64](ctx, path), shapes...)
		}
		matmulCompare(t, c, matmulOn[int8](ctx, path), shapes...)
		matmulCompare(t, c, matmulOn[uint16](ctx, path), shapes...)
		matmulCompare(t, c, matmulOn[int32](ctx, path), shapes...)
		matmulCompare(t, c, matmulOn[uint64](ctx, path), shapes...)
	})
}

func TestMatMulOnSmallDevices(t *testing.T) {
	if testenv.Is(t, testenv.PoCL) {
		t.Skip("each size of device is another program to compile")
	}
	eachPath(t, func(t *testing.T, c *compute.Context, path Option) {
		small := pretend(func(t *algo.Target) { t.Limits.MaxWorkGroup, t.Limits.LocalMemory = 48, 10<<10 })
		checkProducts[float32, float32](t, c, []Option{path, small}, product{19, 70, 70, 1}, product{33, 40, 1, 2})
	})
}

func TestMatMulSpecialValues(t *testing.T) {
	eachPath(t, func(t *testing.T, c *compute.Context, path Option) {
		nan, inf := float32(math.NaN()), float32(math.Inf(1))
		matrix := func(rows, cols int, data ...float32) hostMatrix[float32] {
			return hostMatrix[float32]{Matrix[float32]{Data: upload(t, c, data), Rows: rows, Cols: cols}, data}
		}
		// The last row's 1 + 2⁻²³ would not survive a shorter format, such as TF32.
		a, b := matrix(4, 2, inf, 1, 1, nan, 2, 3, 1+0x1p-23, 0), matrix(2, 2, 1, 0, 1, 1)
		out := matrix(4, 2, slices.Repeat([]float32{nan}, 8)...)
		check(t, MatMul(t.Context(), out.Matrix, a.Matrix, b.Matrix, path))
		copy(out.host, []float32{inf, nan, nan, nan, 5, 3, 1 + 0x1p-23, 0})
		out.verify(t)
	})
}

func TestMatMulRounding(t *testing.T) {
	sizes := matrixSizes(t, []matmulShape{{3, 40, 5}}, matmulShape{33, 3000, 47})
	m, k, n := sizes[len(sizes)-1][0], sizes[len(sizes)-1][1], sizes[len(sizes)-1][2]
	random := rand.New(rand.NewPCG(5, 6))
	data := make([]float32, k*max(m, n))
	for i := range data {
		data[i] = random.Float32()
	}
	eachPath(t, func(t *testing.T, c *compute.Context, path Option) {
		in := upload(t, c, data)
		product := func() []float32 {
			out := Matrix[float32]{Data: upload(t, c, make([]float32, m*n)), Rows: m, Cols: n}
			check(t, MatMul(t.Context(), out, Matrix[float32]{Data: in, Rows: m, Cols: k}, Matrix[float32]{Data: in, Rows: k, Cols: n}, path))
			return must(out.Data.Download(t.Context()))(t)
		}
		got := product()
		if !slices.Equal(got, product()) {
			t.Error("two runs differ")
		}
		for at, x := range got {
			var want float64
			for l := range k {
				want += float64(data[at/n*k+l]) * float64(data[l*n+at%n])
			}
			if !(math.Abs(float64(x)-want) <= math.Sqrt(float64(k))*0x1p-23*want) {
				t.Fatalf("element %d is %v, want %v", at, x, want)
			}
		}
	})
}

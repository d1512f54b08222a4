package kernels

import (
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/testenv"
)

// A hostMatrix is a Matrix with the host's copy of its whole buffer.
type hostMatrix[T Number] struct {
	Matrix[T]
	host []T
}

// newHostMatrix makes a matrix in a random layout, with other values in its gaps and after its end.
// Floats are small integers, so that any order of adding them is exact.
func newHostMatrix[T Number](t *testing.T, c *compute.Context, random *rand.Rand, rows, cols int) hostMatrix[T] {
	t.Helper()
	m := hostMatrix[T]{Matrix: Matrix[T]{Rows: rows, Cols: cols, Transposed: random.IntN(2) == 0}}
	lines, length := rows, cols
	if m.Transposed {
		lines, length = cols, rows
	}
	if random.IntN(2) == 0 {
		length += random.IntN(5)
		m.Stride = length
	}
	m.host = make([]T, lines*length+random.IntN(2)*7)
	isFloat := algo.TypeOf[T]().Float
	for i := range m.host {
		if m.host[i] = T(random.Uint64()); isFloat {
			m.host[i] = T(random.IntN(17) - 8)
		}
	}
	start := random.IntN(4)
	m.Data = must(upload(t, c, append(make([]T, start), m.host...)).Slice(start, start+len(m.host)))(t)
	return m
}

func (m hostMatrix[T]) at(i, j int) *T {
	length := m.Cols
	if m.Transposed {
		i, j, length = j, i, m.Rows
	}
	return &m.host[i*max(m.Stride, length)+j]
}

// verify compares the whole buffer with the host's copy. NaN equals NaN.
func (m hostMatrix[T]) verify(t *testing.T) {
	t.Helper()
	for i, got := range must(m.Data.Download(t.Context()))(t) {
		if want := m.host[i]; got != want && (!math.IsNaN(float64(got)) || !math.IsNaN(float64(want))) {
			t.Fatalf("%T of %d×%d, stride %d, transposed %v: Data[%d] = %v, want %v", got, m.Rows, m.Cols, m.Stride, m.Transposed, i, got, want)
		}
	}
}

func TestMatrixBadInput(t *testing.T) {
	c, ctx := sharedContext(t), t.Context()
	x, y, z := upload(t, c, make([]float32, 12)), upload(t, c, make([]float32, 12)), upload(t, c, make([]float32, 12))
	type m = Matrix[float32]
	a, b, out := m{Data: x, Rows: 3, Cols: 4}, m{Data: y, Rows: 4, Cols: 3}, m{Data: z, Rows: 3, Cols: 3}
	tail := must(x.Slice(3, 12))(t)
	cells := func(of *compute.Buffer[float32], count, stride int) Batch[float32] {
		return Batch[float32]{First: m{Data: of, Rows: 2, Cols: 2}, Count: count, Stride: stride}
	}
	for want, err := range map[string]error{
		"as many columns as b has rows": MatMul(ctx, out, a, b.T()),
		"c must be 4×4 and not 3×3":     MatMul(ctx, out, b, a),
		"c overlaps":                    MatMul(ctx, m{Data: tail, Rows: 3, Cols: 3}, a, b),
		"a has the negative shape":      MatMul(ctx, out, m{Data: x, Rows: -3, Cols: 4}, b),
		"b has a stride of 2":           MatMul(ctx, out, a, m{Data: y, Rows: 4, Cols: 3, Stride: 2}),
		"b has a stride of 3":           MatMul(ctx, out, a, m{Data: y, Rows: 4, Cols: 3, Stride: 3, Transposed: true}),
		"c has a stride of -3":          MatMul(ctx, m{Data: z, Rows: 3, Cols: 3, Stride: -3}, a, b),
		"its 12 elements cannot hold":   MatMulAdd(ctx, m{Data: z, Rows: 3, Cols: 3, Stride: 5}, 1, a, b, 1),
		"src is 5×4 with a stride":      Transpose(ctx, b, m{Data: x, Rows: 5, Cols: 4, Stride: math.MaxInt/2 + 1}),
		"dst must be 4×3 and not 3×4":   Transpose(ctx, b.T(), a),
		"x needs 4 elements and y 3":    MatVec(ctx, z, a, y),
		"y overlaps a or x":             MatVec(ctx, must(x.Slice(0, 3))(t), a, must(y.Slice(0, 4))(t)),
		"int16 is not that for float32": MatMulAs(ctx, Matrix[int16]{Data: upload(t, c, make([]int16, 9)), Rows: 3, Cols: 3}, a, b),
		"need as many or 1":             MatMulBatch(ctx, cells(z, 3, 0), cells(x, 2, 0), cells(y, 1, 0)),
		"neither may be negative":       MatMulBatch(ctx, cells(z, 3, -4), cells(x, 3, 0), cells(y, 3, 0)),
		"b has 3 matrices of 2×2":       MatMulBatch(ctx, cells(z, 3, 0), cells(x, 3, 0), cells(y, 3, 5)),
		"a has 9223372036854775807":     MatMulBatch(ctx, cells(z, 3, 0), cells(x, math.MaxInt, math.MaxInt), cells(y, 3, 0)),
		"c share elements":              MatMulBatch(ctx, cells(z, 3, 3), cells(x, 3, 0), cells(y, 3, 0)),
		"TF32 does not apply":           Transpose(ctx, b, a, TF32()),
		"dst overlaps src":              Transpose(ctx, out, out),
	} {
		if !errors.Is(err, compute.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want ErrInvalid and %q", err, want)
		}
	}
	if err := MatMul(ctx, out, m{}, b); !errors.Is(err, compute.ErrClosed) {
		t.Errorf("a matrix without data: %v", err)
	}
}

func TestMatrixSlices(t *testing.T) {
	c := sharedContext(t)
	const gap = 5
	data := make([]float32, 4*gap)
	copy(data[gap:], []float32{1, 2, 3, 4})
	whole := hostMatrix[float32]{Matrix[float32]{Data: upload(t, c, data)}, data}
	square := func(at int) Matrix[float32] {
		return Matrix[float32]{Data: must(whole.Data.Slice(at, at+4))(t), Rows: 2, Cols: 2}
	}
	check(t, MatMul(t.Context(), square(2*gap), square(gap), square(gap)))
	check(t, Transpose(t.Context(), square(3*gap), square(2*gap)))
	copy(data[2*gap:], []float32{7, 10, 15, 22})
	copy(data[3*gap:], []float32{7, 15, 10, 22})
	whole.verify(t)
}

// The matrix has more than 2^32 elements, and is read and written.
func TestMatrixHuge(t *testing.T) {
	c, ctx := hugeMatrixContext(t), t.Context()
	const rows, cols = 1<<16 + 3, 1<<16 + 1
	type m = Matrix[uint8]
	newMatrix := func(rows, cols int) m {
		b := must(compute.NewBuffer[uint8](c, rows*cols))(t)
		t.Cleanup(func() { check(t, b.Close()) })
		check(t, Random(ctx, b, Philox{Seed: uint64(rows)}))
		return m{Data: b, Rows: rows, Cols: cols}
	}
	line := func(of m, i int) []uint8 {
		return must(must(of.Data.Slice(i*of.Cols, (i+1)*of.Cols))(t).Download(ctx))(t)
	}
	u, v, outer, turned, back := newMatrix(1, rows), newMatrix(1, cols), newMatrix(rows, cols), newMatrix(cols, rows), newMatrix(1, cols)
	check(t, MatMul(ctx, outer, u.T(), v))
	check(t, Transpose(ctx, turned, outer))
	check(t, MatMul(ctx, back.T(), turned, u.T()))
	us, vs, backs := line(u, 0), line(v, 0), line(back, 0)
	var square uint8
	for _, x := range us {
		square += x * x
	}
	for j, x := range vs {
		if backs[j] != x*square {
			t.Fatalf("element %d of v·uᵀ·u is %d, want %d", j, backs[j], x*square)
		}
	}
	for _, j := range []int{0, cols / 2, cols - 2, cols - 1} {
		for i, got := range line(turned, j) {
			if got != us[i]*vs[j] {
				t.Fatalf("element (%d, %d) is %d, want %d", j, i, got, us[i]*vs[j])
			}
		}
	}
}

func hugeMatrixContext(t *testing.T) *compute.Context {
	t.Helper()
	if os.Getenv("CLKIT_TEST_HUGE") == "" {
		t.Skip("CLKIT_TEST_HUGE is not set")
	}
	c := sharedContext(t)
	if most := c.Device().Limits().MaxBuffer; most < 1<<33 {
		t.Skipf("a buffer holds only %d bytes", most)
	}
	return c
}

// compilesFewTypes reports whether to spare compiles: on PoCL, and off a real device's own path.
func compilesFewTypes(t *testing.T, c *compute.Context, path Option) bool {
	t.Helper()
	return testing.Short() || testenv.Is(t, testenv.PoCL) || callWith(t, c, path).Path != algo.TargetOf(c.Device()).Path && !testenv.Is(t, testenv.Oclgrind)
}

// matrixSizes returns few for the simulator, and otherwise more as well.
func matrixSizes[T any](t *testing.T, few []T, more ...T) []T {
	t.Helper()
	if testenv.Is(t, testenv.Oclgrind) || testing.Short() {
		return few
	}
	return append(few, more...)
}

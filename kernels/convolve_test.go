package kernels

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/algo/convolve"
	"github.com/clkit/clkit/internal/testenv"
)

// A picture is a matrix on the host, row by row.
type picture struct {
	rows, cols int
	data       []float64
}

func newPicture(rows, cols int, element func(k int) float64) picture {
	p := picture{rows, cols, make([]float64, rows*cols)}
	for k := range p.data {
		p.data[k] = element(k)
	}
	return p
}

func (r streamRig) picture(rows, cols int) picture {
	return picture{rows, cols, exactValues[float64](r, rows*cols)}
}

// separablePicture is a column times a row, neither of which is all zeros.
func (r streamRig) separablePicture(rows, cols int) picture {
	column, row := exactValues[float64](r, rows), exactValues[float64](r, cols)
	column[r.random.IntN(rows)], row[r.random.IntN(cols)] = 3, -3
	return newPicture(rows, cols, func(k int) float64 { return column[k/cols] * row[k%cols] })
}

// A slideCase is the arguments of a convolution or a correlation.
type slideCase struct {
	sliding
	mode         Mode
	edge         Edge
	fill         float64
	src, weights picture
}

func (s slideCase) String() string {
	return fmt.Sprintf("%s of %d×%d by %d×%d, mode %d, edge %d, fill %v", s.name, s.src.rows, s.src.cols, s.weights.rows, s.weights.cols, s.mode, s.edge, s.fill)
}

func (s slideCase) padding() Option {
	if s.edge == EdgeZero {
		return PadWith(s.fill)
	}
	return Pad(s.edge)
}

// fold returns which of n elements the edge rule puts at i, or -1.
func (s slideCase) fold(i, n int) int {
	for i < 0 || i >= n {
		switch side := max(min(i, n-1), 0); {
		case s.edge == EdgeZero:
			return -1
		case s.edge == EdgeNearest || n == 1:
			return side
		case s.edge == EdgeMirror:
			i = 2*side - i
		case s.edge == EdgeReflect:
			i = 2*side - i + max(min(i-side, 1), -1)
		default:
			i = (i%n + n) % n
		}
	}
	return i
}

// want cuts the mode's part out of the full result. TestConvolveAsSciPy holds it to SciPy's results.
func (s slideCase) want() picture {
	part := func(n, k int) (first, length int) {
		switch {
		case s.mode == ModeFull:
			return 0, n + k - 1
		case s.mode == ModeValid:
			return min(n, k) - 1, max(n, k) - min(n, k) + 1
		case s.sliding == correlation2D:
			return k / 2, n
		}
		return (k - 1) / 2, n
	}
	src, w := s.src, slices.Clone(s.weights.data)
	if s.mode == ModeValid {
		s.edge, s.fill = EdgeZero, 0
	}
	if s.correlates {
		slices.Reverse(w)
	}
	top, rows := part(src.rows, s.weights.rows)
	left, cols := part(src.cols, s.weights.cols)
	return newPicture(rows, cols, func(k int) (sum float64) {
		for a := range s.weights.rows {
			i := s.fold(top+k/cols-a, src.rows)
			for b, weight := range w[a*s.weights.cols:][:s.weights.cols] {
				if j := s.fold(left+k%cols-b, src.cols); i >= 0 && j >= 0 {
					sum += weight * src.data[i*src.cols+j]
				} else {
					sum += weight * s.fill
				}
			}
		}
		return sum
	})
}

// randomCase picks a function, a mode and an edge rule that suit the pictures.
func (r streamRig) randomCase(src, weights picture) slideCase {
	s := slideCase{sliding: []sliding{convolution2D, correlation2D}[r.random.IntN(2)], mode: Mode(r.random.IntN(3)), src: src, weights: weights}
	if (src.rows-weights.rows)*(src.cols-weights.cols) < 0 {
		s.mode = Mode(r.random.IntN(2))
	}
	if s.edge = Edge(r.random.IntN(7)); s.edge > EdgeWrap {
		s.edge, s.fill = EdgeZero, float64(s.edge-EdgeWrap-1)*3
	}
	return s
}

type slideMethod = func(*algo.Call, convolve.Job) convolve.Method

func directly(c *algo.Call, j convolve.Job) convolve.Method { return convolve.PlanDirect(c.Target, j) }

func byFourier(c *algo.Call, j convolve.Job) convolve.Method {
	f, ok := convolve.PlanFourier(c.Target, j)
	if !ok {
		c.Fail(errors.New("there is no plan with transforms"))
		return directly(c, j)
	}
	return f
}

var errNotSeparable = errors.New("the weights are not separable")

func separably(c *algo.Call, j convolve.Job) convolve.Method {
	s, ok := convolve.PlanSeparable(c.Target, j)
	if !ok || !s.Factor(c) {
		c.Fail(errNotSeparable)
		return directly(c, j)
	}
	return s
}

// placed puts a picture on the device in a random layout.
func placed[T Number](r streamRig, p picture) hostMatrix[T] {
	m := newHostMatrix[T](r.T, r.c, r.random, p.rows, p.cols)
	for k, x := range p.data {
		if *m.at(k/p.cols, k%p.cols) = wrapped[T](x); algo.TypeOf[T]().Float {
			*m.at(k/p.cols, k%p.cols) = T(x)
		}
	}
	check(r, m.Data.Write(r.Context(), m.host))
	return m
}

// compareSliding accepts results within a tolerance of the plain sums, and no change around them.
func compareSliding[T Number](r streamRig, method slideMethod, s slideCase, tolerance float64) {
	r.Helper()
	want := s.want()
	dst := newHostMatrix[T](r.T, r.c, r.random, want.rows, want.cols)
	if err := slideBy(r.Context(), method, s.sliding, dst.Matrix, placed[T](r, s.src).Matrix, placed[T](r, s.weights).Matrix, s.mode, []Option{r.path, s.padding()}); err != nil {
		r.Fatalf("%v: %+v", s, err)
	}
	got := hostMatrix[T]{dst.Matrix, must(dst.Data.Download(r.Context()))(r)}
	for k, sum := range want.data {
		i, j := k/want.cols, k%want.cols
		x := *got.at(i, j)
		right := x == wrapped[T](sum)
		if algo.TypeOf[T]().Float {
			right = identical(float64(x), sum) || math.Abs(float64(x)-sum) <= tolerance
		}
		if !right {
			r.Fatalf("%v: element (%d, %d) is %v, want %v within %g", s, i, j, x, sum, tolerance)
		}
		*dst.at(i, j) = x
	}
	dst.verify(r.T)
}

// bound is the error that the documentation allows the transforms, for a type's ε.
func (s slideCase) bound(epsilon float64) float64 {
	total, greatest := 0.0, math.Abs(s.fill)
	src, weights := s.src.data, s.weights.data
	for _, w := range weights {
		total += math.Abs(w)
	}
	for _, x := range src {
		if x-x == 0 {
			greatest = max(greatest, math.Abs(x))
		}
	}
	return 8 * epsilon * total * greatest
}

// sciPyCases reads what testdata/convolutions.py has recorded.
func sciPyCases(t *testing.T) (cases []slideCase, results []picture) {
	input := func(rows, cols, seed int) picture {
		return newPicture(rows, cols, func(k int) float64 { return float64((k+seed)*(k+seed)%31%9 - 4) })
	}
	for line := range strings.Lines(string(must(os.ReadFile("testdata/convolutions.txt"))(t))) {
		var function, mode, edge string
		var s slideCase
		var sides [6]int
		text := strings.NewReader(line)
		must(fmt.Fscan(text, &function, &mode, &edge, &s.fill, &sides[0], &sides[1], &sides[2], &sides[3], &sides[4], &sides[5]))(t)
		s.sliding = map[string]sliding{"convolve": convolution, "correlate": correlation, "convolve2d": convolution2D, "correlate2d": correlation2D}[function]
		s.mode = map[string]Mode{"full": ModeFull, "same": ModeSame, "valid": ModeValid}[mode]
		s.edge = map[string]Edge{"constant": EdgeZero, "nearest": EdgeNearest, "reflect": EdgeReflect, "mirror": EdgeMirror, "wrap": EdgeWrap}[edge]
		s.src, s.weights = input(sides[0], sides[1], 1), input(sides[2], sides[3], 5)
		cases, results = append(cases, s), append(results, newPicture(sides[4], sides[5], func(int) (x float64) {
			must(fmt.Fscan(text, &x))(t)
			return x
		}))
	}
	return cases, results
}

func TestConvolveAsSciPy(t *testing.T) {
	cases, results := sciPyCases(t)
	for i, s := range cases {
		if got := s.want(); got.rows != results[i].rows || !slices.Equal(got.data, results[i].data) {
			t.Fatalf("%v: the tests' own sums are %v, and SciPy's %v", s, got, results[i])
		}
	}
	cases = fewOrMore(t, cases[:15], cases[15:]...)
	eachStreamPath(t, func(r streamRig) {
		for i, s := range cases {
			whole := func(p picture) Matrix[float32] {
				return Matrix[float32]{Data: upload(r, r.c, converted[float32](p.data)), Rows: p.rows, Cols: p.cols}
			}
			dst, src, weights := whole(r.picture(results[i].rows, results[i].cols)), whole(s.src), whole(s.weights)
			switch opts := []Option{r.path, s.padding(), NoWait()}; s.sliding {
			case convolution:
				check(r, Convolve(r.Context(), dst.Data, src.Data, weights.Data, s.mode, opts...))
			case correlation:
				check(r, Correlate(r.Context(), dst.Data, src.Data, weights.Data, s.mode, opts...))
			case convolution2D:
				check(r, Convolve2D(r.Context(), dst, src, weights, s.mode, opts...))
			default:
				check(r, Correlate2D(r.Context(), dst, src, weights, s.mode, opts...))
			}
			holdsValues(r, s.String(), dst.Data, converted[float32](results[i].data))
		}
	})
}

// slideShape is the rows and columns of the source, and then of the weights.
type slideShape [4]int

func (r streamRig) caseOf(s slideShape) slideCase {
	return r.randomCase(r.picture(s[0], s[1]), r.picture(s[2], s[3]))
}

// withLittleRoom pretends that local memory is small, so that few weights make many blocks.
func (r streamRig) withLittleRoom() streamRig {
	return r.pretending(func(t *algo.Target) { t.Limits.LocalMemory, t.Limits.ComputeUnits = 2<<10, 3 })
}

func TestConvolveDirectly(t *testing.T) {
	shapes := fewOrMore(t, []slideShape{{35, 21, 3, 2}, {2, 130, 1, 18}, {3, 2, 5, 7}},
		slideShape{1, 1, 1, 1}, slideShape{1, 20011, 1, 5}, slideShape{20011, 1, 33, 1}, slideShape{131, 1031, 3, 3}, slideShape{1031, 5, 4, 5},
		slideShape{97, 263, 16, 17}, slideShape{70, 75, 47, 33}, slideShape{9, 11, 90, 101}, slideShape{1, 30011, 1, 30000}, slideShape{300, 3, 2, 40})
	eachStreamPath(t, func(r streamRig) {
		for _, shape := range shapes {
			for range fewOrMore(t, []int{0}, 1, 2) {
				s := r.caseOf(shape)
				if shape[3] == 30000 { // few results of many products
					s.mode = ModeValid
				}
				compareSliding[float32](r, directly, s, 0)
			}
		}
		if r.Features.ShortLoops {
			compareSliding[float32](r, directly, r.caseOf(slideShape{70, 75, 47, 33}), 0)
			compareSliding[float32](r, directly, r.caseOf(slideShape{1, 5000, 1, 3000}), 0)
		}
		for _, shape := range fewOrMore(t, []slideShape{{5, 19, 9, 23}}, slideShape{40, 70, 21, 19}, slideShape{1, 500, 1, 700}, slideShape{3, 3, 50, 50}) {
			compareSliding[float32](r.withLittleRoom(), directly, r.caseOf(shape), 0)
		}
	})
}

func TestConvolveSeparably(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		for _, shape := range fewOrMore(t, []slideShape{{9, 17, 4, 3}}, slideShape{131, 263, 15, 15}, slideShape{70, 33, 2, 31}, slideShape{5, 6, 20, 9}) {
			for range fewOrMore(t, []int{0}, 1, 2, 3, 4, 5) {
				s := r.randomCase(r.picture(shape[0], shape[1]), r.separablePicture(shape[2], shape[3]))
				if s.mode == ModeValid && shape[0] < shape[2] { // the source would be the weights
					s.mode = ModeFull
				}
				compareSliding[float32](r, separably, s, s.bound(0x1p-23))
			}
		}
	})
}

func TestConvolveFindsSeparableWeights(t *testing.T) {
	const side = 13
	bell := func(k int) float64 {
		return math.Exp(-float64((k/side-6)*(k/side-6)+(k%side-6)*(k%side-6))/8) / (8 * math.Pi)
	}
	changed := func(k int, factor float64) picture {
		p := newPicture(side, side, bell)
		p.data[k] *= factor
		return p
	}
	c := sharedContext(t)
	square := func(p picture) Matrix[float32] {
		return Matrix[float32]{Data: upload(t, c, converted[float32](p.data)), Rows: side, Cols: side}
	}
	zeros := picture{data: make([]float64, side*side)}
	separate := func(weights picture) error {
		return slideBy(t.Context(), separably, convolution2D, Matrix[float32]{Data: upload(t, c, []float32{0}), Rows: 1, Cols: 1}, square(zeros), square(weights), ModeValid, nil)
	}
	check(t, separate(changed(0, 1)))
	for name, weights := range map[string]picture{"a small corner": changed(0, 1.0001), "NaN": changed(5, math.NaN()), "infinity": changed(5, math.Inf(1)), "zeros": zeros} {
		if err := separate(weights); !errors.Is(err, errNotSeparable) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// Each size of patch is more programs, so the shapes are few.
func TestConvolveByFourier(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		shapes := []slideShape{{20, 70, 9, 5}}
		if !testenv.Is(r, testenv.Oclgrind) {
			shapes = []slideShape{{150, 170, 13, 12}, {1, 20011, 1, 300}}
		}
		if !compilesFewTypes(r.T, r.c, r.path) && !testenv.Is(r, testenv.Oclgrind) {
			shapes = append(shapes, slideShape{7, 9, 40, 50}, slideShape{1, 9000, 1, 5000})
		}
		for _, shape := range shapes {
			for range fewOrMore(t, []int{0}, 1, 2) {
				s := r.caseOf(shape)
				compareSliding[float32](r, byFourier, s, s.bound(0x1p-23))
			}
		}
		if !testenv.Is(r, testenv.Oclgrind) { // in several batches
			s := r.caseOf(shapes[0])
			compareSliding[float32](r.pretending(func(t *algo.Target) { t.Limits.MaxBuffer = 128 << 10 }), byFourier, s, s.bound(0x1p-23))
		}
	})
}

func TestConvolveKeepsNaNInPlace(t *testing.T) {
	shape := slideShape{150, 170, 13, 12}
	if testenv.Is(t, testenv.Oclgrind) {
		shape = slideShape{9, 20, 3, 4}
	}
	eachStreamPath(t, func(r streamRig) {
		s := slideCase{sliding: convolution2D, mode: ModeSame, edge: EdgeReflect, src: r.picture(shape[0], shape[1]), weights: r.separablePicture(shape[2], shape[3])}
		x, middle := s.src.data, len(s.src.data)/2
		x[0], x[middle], x[middle+2], x[len(x)-9] = math.NaN(), math.Inf(1), math.Inf(-1), math.Inf(1)
		for _, method := range []slideMethod{directly, separably, byFourier} {
			compareSliding[float32](r, method, s, s.bound(0x1p-23))
		}
		s.weights.data[1] = math.Inf(1)
		compareSliding[float32](r, byFourier, s, 0)
	})
}

// A stride beyond 32 bits takes a GPU's program for huge matrices.
func TestConvolveWithHugeStride(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		row := func(data ...float32) Matrix[float32] {
			return Matrix[float32]{Data: guarded(r, data), Rows: 1, Cols: len(data), Stride: math.MaxInt / 4}
		}
		dst := row(9, 9, 9, 9)
		check(r, Convolve2D(r.Context(), dst, row(1, 2, 3), row(1, 10), ModeFull, r.path, Pad(EdgeWrap)))
		holdsValues(r, "dst", dst.Data, []float32{31, 12, 23, 31})
	})
}

func TestConvolveTypes(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		shape := fewOrMore(t, []slideShape{{3, 19, 2, 3}}, slideShape{150, 170, 13, 12})
		s := r.caseOf(shape[len(shape)-1])
		compareSliding[int16](r, convolve.Fastest, s, 0)
		if compilesFewTypes(r.T, r.c, r.path) {
			return
		}
		compareSliding[uint8](r, convolve.Fastest, s, 0)
		halves := func(p picture) Matrix[compute.Half] {
			return Matrix[compute.Half]{Data: guarded(r, allWrapped[compute.Half](p.data)), Rows: p.rows, Cols: p.cols}
		}
		want := s.want()
		dst := halves(r.picture(want.rows, want.cols))
		check(r, slideBy(r.Context(), directly, s.sliding, dst, halves(s.src), halves(s.weights), s.mode, []Option{r.path, s.padding()}))
		holdsValues(r, "halves", dst.Data, allWrapped[compute.Half](want.data))
		if testenv.Is(r, testenv.Oclgrind) {
			return
		}
		check(r, slideBy(r.Context(), byFourier, s.sliding, dst, halves(s.src), halves(s.weights), s.mode, []Option{r.path, s.padding()}))
		for k, got := range must(dst.Data.Download(r.Context()))(r) {
			if math.Abs(float64(got.Float32())-want.data[k]) > s.bound(0x1p-23) {
				r.Fatalf("halves by transforms: element %d is %v, want %v", k, got.Float32(), want.data[k])
			}
		}
		if testenv.HasFloat64(r) {
			s.weights = r.separablePicture(s.weights.rows, s.weights.cols)
			for _, method := range []slideMethod{directly, separably, byFourier} {
				compareSliding[float64](r, method, s, s.bound(0x1p-52))
			}
		}
	})
}

func TestConvolveChoosesItsMethod(t *testing.T) {
	c := sharedContext(t)
	if algo.TargetOf(c.Device()).Features.ShortLoops {
		t.Skip("its small tiles make direct sums slower")
	}
	picked := func(side, k int, weight func(k int) float64, opts ...Option) (name string) {
		call := callWith(t, c, opts...)
		defer func() { check(t, call.Finish()) }()
		// Nothing runs, so only the weights need memory.
		whole := algo.Matrix{Data: algo.Buffer{Type: algo.TypeOf[float32]()}, Rows: side, Cols: side, RowStep: side, ColStep: 1}
		weights := must(Matrix[float32]{Data: upload(t, c, converted[float32](newPicture(k, k, weight).data)), Rows: k, Cols: k}.view("weights"))(t)
		return fmt.Sprintf("%T", convolve.Fastest(call, convolve.Job{Dst: whole, Src: whole, Weights: weights}))
	}
	ones, mixed := func(int) float64 { return 1 }, func(k int) float64 { return float64(k * k % 11) }
	got := []string{picked(4096, 3, ones), picked(4096, 31, ones), picked(4096, 63, mixed), picked(4096, 63, ones, NoWait())}
	if want := []string{"*convolve.Direct", "*convolve.Separable", "*convolve.Fourier", "*convolve.Fourier"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestConvolveNothing(t *testing.T) {
	eachStreamPath(t, func(r streamRig) {
		none, three := guarded(r, []float32{}), guarded(r, []float32{1, 2, 3})
		for _, mode := range []Mode{ModeFull, ModeSame, ModeValid} {
			check(r, Convolve(r.Context(), none, none, three, mode, r.path))
			check(r, Correlate(r.Context(), none, three, none, mode, r.path))
		}
		dst := poisoned[float32](r, 3)
		check(r, Convolve(r.Context(), dst, three, none, ModeSame, r.path))
		holdsValues(r, "sums without weights", dst, []float32{0, 0, 0})
		dst = poisoned[float32](r, 2)
		check(r, Convolve(r.Context(), dst, none, three, ModeFull, r.path, Pad(EdgeWrap)))
		holdsValues(r, "sums without a source", dst, []float32{0, 0})
	})
}

func TestConvolveBadInput(t *testing.T) {
	c, ctx := sharedContext(t), t.Context()
	floats := func(rows, cols int) Matrix[float32] {
		return Matrix[float32]{Data: upload(t, c, make([]float32, rows*cols)), Rows: rows, Cols: cols}
	}
	dst, src, weights := floats(4, 5), floats(4, 5), floats(2, 3)
	bytes := func() *compute.Buffer[uint8] { return upload(t, c, []uint8{1}) }
	for want, err := range map[string]error{
		"dst must have 25 and not 20":    Convolve(ctx, dst.Data, src.Data, weights.Data, ModeFull),
		"dst must be 3×3 and not 4×5":    Correlate2D(ctx, dst, src, weights, ModeValid),
		"at least as large as the other": Convolve2D(ctx, dst, src, src.T(), ModeValid),
		"the mode is 3":                  Convolve2D(ctx, dst, src, weights, 3),
		"overlaps src":                   Convolve2D(ctx, src, src, weights, ModeSame),
		"overlaps weights":               Correlate(ctx, dst.Data, src.Data, must(dst.Data.Slice(19, 20))(t), ModeSame),
		"weights is 3×3 with a stride":   Convolve2D(ctx, dst, src, Matrix[float32]{Data: weights.Data, Rows: 3, Cols: 3}, ModeSame),
		"Pad got 5":                      Convolve2D(ctx, dst, src, weights, ModeSame, Pad(5)),
		"PadWith got 256":                Convolve(ctx, bytes(), bytes(), bytes(), ModeSame, PadWith(256)),
		"PadWith got 0.5":                Convolve(ctx, bytes(), bytes(), bytes(), ModeSame, PadWith(0.5)),
		"do not apply":                   Transpose(ctx, dst.T(), src, Pad(EdgeWrap)),
	} {
		isInvalid(t, err, want)
	}
	doubles := func() *compute.Buffer[float64] { return upload(t, c, []float64{1}) }
	if err := Convolve(ctx, doubles(), doubles(), doubles(), ModeFull, withoutFloat64); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("float64 on a device without it: %v", err)
	}
}

// BenchmarkConvolveMethods shows where one method should take over from another; see convolve/speed.go.
func BenchmarkConvolveMethods(b *testing.B) {
	c, side := sharedContext(b), 4096
	if algo.TargetOf(c.Device()).Path == algo.CPUPath {
		side = 2048
	}
	ones := func(side int) Matrix[float32] {
		return Matrix[float32]{Data: upload(b, c, slices.Repeat([]float32{1}, side*side)), Rows: side, Cols: side}
	}
	dst, src := ones(side), ones(side)
	for i, method := range []slideMethod{directly, separably, byFourier} {
		for _, k := range []int{3, 7, 15, 31, 63} {
			weights := ones(k)
			b.Run(fmt.Sprintf("%s/%dx%[2]d", []string{"direct", "separable", "fourier"}[i], k), func(b *testing.B) {
				call := func() { check(b, slideBy(b.Context(), method, convolution2D, dst, src, weights, ModeSame, nil)) }
				for call(); b.Loop(); {
					call()
				}
			})
		}
	}
}

package array

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

type floats = *Array[float32]

func softmax(x floats, axis int) floats {
	e := Exp(x.Sub(x.Max(axis).ExpandDims(axis)))
	return e.Div(e.Sum(axis).ExpandDims(axis))
}

func smooth(u floats) floats {
	n := u.Shape()[0]
	return u.Replace(u.Slice(0, 0, -2).Add(u.Slice(0, 2, n)).Mul(u.Const(0.5)), make([]int, len(u.Shape()))...)
}

func TestPlans(t *testing.T) {
	c := sharedContext(t)
	x := of(t, c, make([]float32, 512*1024), 512, 1024)
	e := Exp(x)
	for name, test := range map[string]struct {
		arrays []AnyArray
		want   []string // how each line ends
	}{
		"views":        {[]AnyArray{x.T().Step(0, -2).Reshape(8, 64, 512).ExpandDims(0).BroadcastTo(3, 8, 64, 512)}, nil},
		"softmax":      {[]AnyArray{softmax(x, 1)}, []string{"reads 1, writes 1: max sub exp sum div"}},
		"standardised": {[]AnyArray{x.Sub(Mean(x, 1).ExpandDims(1)).Div(Std(x, 1).ExpandDims(1))}, []string{"reads 1, writes 1: sum div sub mul sum div sqrt div"}},
		"columns":      {[]AnyArray{x.Sub(Mean(x, 0))}, []string{"reduces axis 0, reads 1, writes 1: sum div", "reads 2, writes 1: sub"}},
		"long rows":    {[]AnyArray{Mean(x, 0), Std(x, 0)}, []string{"reads 1, writes 2: sum div deviations div sqrt"}},
		"one read":     {[]AnyArray{x.Sum(1), x.Max(1), x.Neg()}, []string{"reads 1, writes 3: sum max neg"}},
		"repeated":     {[]AnyArray{Exp(x).Add(Exp(x))}, []string{"writes 1: exp add"}},
		"shared":       {[]AnyArray{e.Sum(), e}, []string{"reads 1, writes 2: exp sum"}},
		"two steps":    {[]AnyArray{smooth(smooth(x))}, []string{"reads 1, writes 1: within add mul where", "reads 1, writes 1: within add mul where"}},
		"distances":    {[]AnyArray{x.ExpandDims(1).Sub(x).Abs().Sum(2)}, []string{"reads 1, writes 1: sub abs sum"}},
		"transposes":   {[]AnyArray{MatMul(x.T(), x).Slice(0, 2, 10)}, []string{"MatMul: an algorithm of package kernels, writes 4194304 bytes"}},
	} {
		plan := must(Explain(test.arrays...))(t)
		if !slices.EqualFunc(slices.Collect(strings.Lines(plan)), test.want, func(line, want string) bool { return strings.HasSuffix(line, want+"\n") }) {
			t.Errorf("%s:\n%s", name, plan)
		}
	}
}

// countingContext returns one with a cache of its own, and a function that counts the programs in that.
func countingContext(t *testing.T, opts ...compute.Option) (*compute.Context, func() int) {
	c := testenv.Context(t, opts...)
	return c, func() int { return must(c.Cache().Stats(t.Context()))(t).Entries }
}

func TestNewValuesAndSizesReusePrograms(t *testing.T) {
	c, programs := countingContext(t)
	data := of(t, c, make([]float32, 4000))
	work := func(rows, cols int, a, b float32) {
		x := data.Slice(0, rows, rows+rows*cols).Reshape(rows, cols)
		check(t, Eval(t.Context(), softmax(x.Mul(x.Const(a)).Add(x.Mul(x.Const(b))), 1)))
	}
	work(3, 100, 2, 3)
	for i := range 8 {
		work(4+i, 64+31*i, float32(i%2), 1)
	}
	check(t, Eval(t.Context(), func() floats { // the same on another line
		x := data.Reshape(8, 500)
		return softmax(x.Mul(x.Const(1)).Add(x.Mul(x.Const(0))), 1)
	}()))
	if n := programs(); n != 1 {
		t.Errorf("there are %d programs", n)
	}
}

func TestProfileNamesTheGoLine(t *testing.T) {
	c := testenv.Context(t, compute.WithProfiling(), compute.WithCache(cache.Off))
	x := of(t, c, []float32{1, 2, 3, 4}, 2, 2)
	product := MatMul(x, x)
	negated := product.Neg()
	_, _, line, _ := runtime.Caller(0)
	check(t, Eval(t.Context(), negated))
	profile := must(c.Profile())(t).String()
	for _, want := range []string{fmt.Sprintf("fusion_test.go:%d MatMul ", line-2), fmt.Sprintf("fusion_test.go:%d Neg fused", line-1)} {
		if !strings.Contains(profile, want) {
			t.Errorf("no %q in\n%s", want, profile)
		}
	}
}

func TestNoKernelTakesTooManyArguments(t *testing.T) {
	c := sharedContext(t)
	var pieces []floats
	total := Zeros[float32](c, 2)
	for i := range 64 {
		pieces = append(pieces, of(t, c, []float32{1, float32(i)}))
		total = total.Add(pieces[i])
	}
	holds(t, total, "[2] [64 2016]")
	holds(t, Stack(0, pieces...).Sum(0), "[2] [64 2016]")

	// Every axis has a stride of its own in each operand.
	wide := Convert[complex64](Arange[float32](c, 0, 256, 1)).Reshape(2, 2, 2, 2, 2, 2, 2, 2)
	check(t, Eval(t.Context(), wide))
	turned := wide.Permute(1, 0, 3, 2, 5, 4, 7, 6)
	holds(t, Where(wide.Equal(wide.T()), wide.Flip(), turned).Slice(0, 0, 1).Reshape(-1).Slice(0, 0, 3), "[3] [(255+0i) (2+0i) (1+0i)]")
}

// Each shape leads to another way of sharing out the rows.
func TestReductionsOfEveryShape(t *testing.T) {
	shapes := [][2]int{{1, 300_007}, {3, 40_001}, {7, 5000}, {300, 1000}, {3000, 40}, {100_001, 3}, {9001, 70}, {2, 70_000}, {50_000, 16}, {9, 2048}, {3, 8192}, {2, 16384}}
	if testenv.Is(t, testenv.Oclgrind) {
		shapes = [][2]int{{1, 19_001}, {2, 1100}, {600, 9}, {300, 8}}
	}
	eachPath(t, func(t *testing.T, c *compute.Context) {
		for _, shape := range shapes {
			data := make([]float32, shape[0]*shape[1])
			for i := range data {
				data[i] = float32(i * 7919 % 1009 % 13)
			}
			x := of(t, c, data, shape[:]...)
			for axis, length := range shape {
				sums, places, centred := x.Sum(axis), ArgMax(x, axis), x.Sub(x.Max(axis).ExpandDims(axis))
				check(t, Eval(t.Context(), sums, places))
				gotSums, gotPlaces, gotCentred := must(sums.Download(t.Context()))(t), must(places.Download(t.Context()))(t), must(centred.Download(t.Context()))(t)
				for row := range shape[1-axis] {
					at := func(i int) int { return []int{i*shape[1] + row, row*shape[1] + i}[axis] }
					sum, place, right := float32(0), 0, true
					for i := range length {
						if sum += data[at(i)]; data[at(i)] > data[at(place)] {
							place = i
						}
					}
					for i := range length {
						right = right && gotCentred[at(i)] == data[at(i)]-data[at(place)]
					}
					if gotSums[row] != sum || gotPlaces[row] != int64(place) || !right {
						t.Fatalf("%v, axis %d, row %d: got %v, %v, %v; want %v, %v", shape, axis, row, gotSums[row], gotPlaces[row], right, sum, place)
					}
				}
			}
		}
	})
}

// Long rows take one pass, which must not lose the spread of numbers that are far from 0.
func TestVarianceOfLongRows(t *testing.T) {
	long := 70_001
	if testenv.Is(t, testenv.Oclgrind) {
		long = 4100
	}
	eachPath(t, func(t *testing.T, c *compute.Context) {
		data := make([]float32, 4*long)
		for i := range data {
			data[i] = []float32{1e4 + float32(i*7919%1009)/300, 0.1, float32(i), 1}[i%4]
		}
		data[len(data)/2|3] = float32(math.Inf(1))
		columns := of(t, c, data, long, 4)
		rows := columns.T().Copy()
		check(t, Eval(t.Context(), rows))
		for axis, x := range []floats{columns, rows} {
			for column, got := range must(Var(x, axis).Download(t.Context()))(t) {
				var mean, want float64
				for i := range long {
					mean += float64(data[4*i+column])
				}
				for i := range long {
					want += math.Pow(float64(data[4*i+column])-mean/float64(long), 2) / float64(long)
				}
				if math.IsNaN(want) != math.IsNaN(float64(got)) || math.Abs(float64(got)-want) > 1e-3*want+1e-12 {
					t.Errorf("axis %d, column %d: got %v, want %v", axis, column, got, want)
				}
			}
		}
	})
}

// A GPU moves four elements at once where their start and their number allow it, and has few long rows take turns.
func TestEveryAlignment(t *testing.T) {
	eachPath(t, func(t *testing.T, c *compute.Context) {
		const rows = 3
		data := make([]int16, rows*2400+4)
		for i := range data {
			data[i] = int16(i)
		}
		whole := of(t, c, data)
		for start := range 4 {
			for _, cols := range []int{8, 2397, 2400} {
				x := whole.Slice(0, start, start+rows*2400).Reshape(rows, 2400).Slice(1, 0, cols)
				for i, got := range must(x.Neg().Download(t.Context()))(t) {
					if want := -data[start+i/cols*2400+i%cols]; got != want {
						t.Fatalf("from %d, rows of %d: element %d is %d, want %d", start, cols, i, got, want)
					}
				}
			}
		}
	})
}

// Work-items past the last row find no index, and must not report that.
func TestIndicesFromTheSameKernel(t *testing.T) {
	eachPath(t, func(t *testing.T, c *compute.Context) {
		data := make([]float32, 3*100)
		data[7], data[199], data[200] = 1, 2, 3
		x := of(t, c, data, 3, 100)
		holds(t, TakeAlong(x, ArgMax(x, 1).ExpandDims(1), 1), "[3 1] [1 2 3]")
		holds(t, Take(x.Index(1, 0), ArgMax(x, 0), 0).Slice(0, 0, 3), "[3] [3 0 0]")

		counts := ScatterAdd(Zeros[int32](c, 3), ArgMax(x, 0), Full[int32](c, 1))
		if plan := must(Explain(counts))(t); strings.Contains(plan, "check") {
			t.Errorf("positions that cannot be out of range are checked:\n%s", plan)
		}
		holds(t, counts, "[3] [98 1 1]")
	})
}

func TestLongSumsStayAccurate(t *testing.T) {
	if testenv.Is(t, testenv.Oclgrind) {
		t.Skip("it takes too long")
	}
	const n = 1 << 20
	x := Full[float32](sharedContext(t), 0.1, n, 16).Copy()
	check(t, Eval(t.Context(), x))
	for i, mean := range []floats{Mean(x), Mean(x, 0).Index(0, 0)} {
		if got := must(mean.Item(t.Context()))(t); math.Abs(float64(got)/0.1-1) > 5e-5 { // one chain would be off by a hundredth or more
			t.Errorf("mean %d is %v", i, got)
		}
	}
	check(t, x.Close())
}

func TestHugeArrays(t *testing.T) {
	if os.Getenv("CLKIT_TEST_HUGE") == "" {
		t.Skip("CLKIT_TEST_HUGE is not set")
	}
	const n = 1<<32 + 5
	i := Arange[int64](sharedContext(t), 0, n, 1)
	holds(t, ArgMax(i), fmt.Sprint("[] ", []int{n - 1}))
	holds(t, SumAs[int64](Convert[uint8](i).Copy().Flip().Slice(0, 0, 5)), "[] [10]")
}

package kernels

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"unsafe"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/algo"
	"github.com/clkit/clkit/internal/testenv"
)

// fftReference transforms arrays of a shape with gonum, one axis after another.
func fftReference(x []complex128, shape []int) []complex128 {
	x, inner := slices.Clone(x), 1
	for _, n := range slices.Backward(shape) {
		plan, line := fourier.NewCmplxFFT(n), make([]complex128, n)
		for l := range len(x) / n {
			start := l/inner*n*inner + l%inner
			for j := range line {
				line[j] = x[start+j*inner]
			}
			for k, v := range plan.Coefficients(line, line) {
				x[start+k*inner] = v
			}
		}
		inner *= n
	}
	return x
}

// An fftRig checks transforms in one precision. Its buffers start skip floats into their memory, between guards.
type fftRig[F Float, C ComplexElement] struct {
	*testing.T
	c    *compute.Context
	opts []Option
	skip int
}

func singleFFTs(t *testing.T, c *compute.Context, opts ...Option) fftRig[float32, complex64] {
	return fftRig[float32, complex64]{t, c, opts, 2}
}

func doubleFFTs(t *testing.T, c *compute.Context, opts ...Option) fftRig[float64, complex128] {
	return fftRig[float64, complex128]{t, c, opts, 2}
}

const fftGuard = -7

func (r fftRig[F, C]) guarded(floats []F) (whole, part *compute.Buffer[F]) {
	guards := slices.Repeat([]F{fftGuard}, 40)
	whole = upload(r, r.c, slices.Concat(guards[:r.skip], floats, guards))
	return whole, must(whole.Slice(r.skip, r.skip+len(floats)))(r)
}

// content returns what lies between the guards.
func (r fftRig[F, C]) content(whole *compute.Buffer[F], n int) []F {
	r.Helper()
	got := must(whole.Download(r.Context()))(r)
	if slices.ContainsFunc(slices.Concat(got[:r.skip], got[r.skip+n:]), func(x F) bool { return x != fftGuard }) {
		r.Error("a guard was overwritten")
	}
	return got[r.skip:][:n]
}

// expect runs a transform from one buffer to another, and then in place. n is its number of elements.
func (r fftRig[F, C]) expect(name string, n int, in, want []F, transform func(dst, src *compute.Buffer[F]) error) {
	r.Helper()
	// In float64 the error is mostly gonum's, whose sums over a prime factor are long.
	tolerance := 0x1p-24 * (3 + math.Log2(float64(n))/4)
	if unsafe.Sizeof(F(0)) == 8 {
		tolerance = 1e-15 * float64(10+min(n, 10_000))
	}
	compare := func(how string, got []F) {
		r.Helper()
		var difference, size float64
		for i, w := range want {
			difference, size = difference+math.Pow(float64(got[i]-w), 2), size+math.Pow(float64(w), 2)
		}
		if relative := math.Sqrt(difference / size); !(relative <= tolerance) {
			r.Errorf("%s of %T %s: the error is %.3g, over %.3g", name, F(0), how, relative, tolerance)
		}
	}
	from, src := r.guarded(in)
	to, dst := r.guarded(slices.Repeat([]F{F(math.NaN())}, len(want)))
	check(r, transform(dst, src))
	compare("apart", r.content(to, len(want)))
	if !slices.Equal(r.content(from, len(in)), in) {
		r.Errorf("%s changed src", name)
	}

	room := max(len(in), len(want))
	both, part := r.guarded(append(slices.Clone(in), make([]F, room-len(in))...))
	check(r, transform(must(part.Slice(0, len(want)))(r), must(part.Slice(0, len(in)))(r)))
	compare("in place", r.content(both, room))
}

func (r fftRig[F, C]) asComplex(b *compute.Buffer[F]) *compute.Buffer[C] {
	return must(compute.Cast[C](b))(r)
}

func fftParts[F Float](x []complex128) (floats []F) {
	for _, v := range x {
		floats = append(floats, F(real(v)), F(imag(v)))
	}
	return floats
}

// fftSignal returns a batch of arrays whose parts are exact in float32, and the elements in one.
func fftSignal(batch int, shape []int) (x []complex128, n int) {
	n = 1
	for _, length := range shape {
		n *= length
	}
	random := rand.New(rand.NewPCG(uint64(n), uint64(batch)))
	for range batch * n {
		x = append(x, complex(float64(random.Float32()-0.5), float64(random.Float32()-0.5)))
	}
	return x, n
}

func (r fftRig[F, C]) complex(batch int, shape ...int) {
	r.Helper()
	x, n := fftSignal(batch, shape)
	name, spectrum := fmt.Sprint(batch, " × ", shape), fftReference(x, shape)
	r.expect("FFT "+name, n, fftParts[F](x), fftParts[F](spectrum), func(dst, src *compute.Buffer[F]) error {
		return FFT(r.Context(), r.asComplex(dst), r.asComplex(src), shape, r.opts...)
	})
	r.expect("IFFT "+name, n, fftParts[F](spectrum), fftParts[F](x), func(dst, src *compute.Buffer[F]) error {
		return IFFT(r.Context(), r.asComplex(dst), r.asComplex(src), shape, r.opts...)
	})
}

func (r fftRig[F, C]) real(batch int, shape ...int) {
	r.Helper()
	x, n := fftSignal(batch, shape)
	signal, last := make([]F, len(x)), shape[len(shape)-1]
	for i, v := range x {
		signal[i], x[i] = F(real(v)), complex(real(v), 0)
	}
	var half []complex128
	for row := range slices.Chunk(fftReference(x, shape), last) {
		half = append(half, row[:last/2+1]...)
	}
	name := fmt.Sprint(batch, " × ", shape)
	r.expect("RFFT "+name, n, signal, fftParts[F](half), func(dst, src *compute.Buffer[F]) error {
		return RFFT(r.Context(), r.asComplex(dst), src, shape, r.opts...)
	})
	// IRFFT must ignore these. In a row they are imaginary parts, and in more dimensions they become such.
	for i := range half {
		if k := i % (last/2 + 1); k == 0 || 2*k == last {
			half[i] += cmplx.Rect(0.25, math.Pi/2)
		}
	}
	r.expect("IRFFT "+name, n, fftParts[F](half), signal, func(dst, src *compute.Buffer[F]) error {
		return IRFFT(r.Context(), dst, r.asComplex(src), shape, r.opts...)
	})
}

// shortPasses is a device on which a pass takes about 200 elements of a line.
var shortPasses = pretend(func(t *algo.Target) {
	t.Limits.LocalMemory, t.Limits.MaxWorkGroup, t.Limits.ComputeUnits, t.Limits.MaxBuffer = 1024, 32, 2, 128<<10
})

// Each length is a program or two to compile, so slow compilers get the first few cases of a list.
func fftCases[T any](t *testing.T, short, pocl int, cases ...T) []T {
	switch {
	case testing.Short():
		return cases[:short]
	case testenv.Is(t, testenv.PoCL), testenv.Is(t, testenv.Oclgrind), testenv.Is(t, testenv.Rusticl):
		return cases[:pocl]
	}
	return cases
}

func TestFFTShapes(t *testing.T) {
	eachPath(t, func(t *testing.T, c *compute.Context, path Option) {
		r := singleFFTs(t, c, path)
		r.complex(19, 24)
		for _, shape := range fftCases(t, 2, 4, []int{24, 24}, []int{37}, []int{24, 1, 24}, []int{24, 2, 24}, []int{1, 1}, []int{37, 24}) {
			r.complex(2, shape...)
		}
		for _, shape := range fftCases(t, 1, 2, []int{24, 74}, []int{15}, []int{2}, []int{2, 24, 24}) {
			r.real(1, shape...)
			r.real(17, shape[len(shape)-1])
		}
		r.skip = 1
		r.complex(3, 24)
		if testenv.HasFloat64(t) && !testing.Short() {
			doubleFFTs(t, c, path).complex(9, 120)
		}
	})
}

func TestFFTSampleOfLengths(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 15))
	lengths := []int{2 + random.IntN(300), 2 + random.IntN(300), 300 + random.IntN(3000), 3000 + random.IntN(30_000)}
	eachPath(t, func(t *testing.T, c *compute.Context, path Option) {
		for _, n := range fftCases(t, 1, 2, lengths...) {
			singleFFTs(t, c, path).complex(3, n)
		}
	})
}

func TestFFTInSeveralPasses(t *testing.T) {
	eachPath(t, func(t *testing.T, c *compute.Context, path Option) {
		r := singleFFTs(t, c, path, shortPasses)
		const prime = 251
		r.complex(3, 512)
		if testing.Short() {
			return
		}
		r.complex(2, prime)
		r.real(2, prime)
		r.real(2, 2*prime)
		r.real(1, 1024)
		r.complex(1, 24*24, 3) // a CPU's lanes have several positions on the axis
		for _, shape := range fftCases(t, 0, 0, []int{prime, 2}, []int{1 << 16}) {
			r.complex(2, shape...)
		}
	})
}

// CLKIT_TEST_FFT is a range such as 1-300, and takes some seconds for each length.
func TestFFTEveryLength(t *testing.T) {
	if os.Getenv("CLKIT_TEST_FFT") == "" {
		t.Skip("set CLKIT_TEST_FFT to a range of lengths, such as 1-300")
	}
	var lo, hi int
	must(fmt.Sscanf(os.Getenv("CLKIT_TEST_FFT"), "%d-%d", &lo, &hi))(t)
	eachPath(t, func(t *testing.T, c *compute.Context, path Option) {
		for n := lo; n <= hi; n++ {
			t.Run(fmt.Sprint(n), func(t *testing.T) {
				t.Run("complex", func(t *testing.T) { singleFFTs(t, c, path).complex(19, n) })
				t.Run("real", func(t *testing.T) { singleFFTs(t, c, path).real(19, n) })
			})
		}
	})
}

// These plans differ from those of short lengths in their tiles, their use of local memory and their number of passes.
func TestFFTLargeShapes(t *testing.T) {
	c := sharedContext(t)
	if algo.TargetOf(c.Device()).Path != algo.WarpPath && os.Getenv("CLKIT_TEST_FFT") == "" {
		t.Skip("set CLKIT_TEST_FFT to run this test on a device that compiles slowly")
	}
	eachPath(t, func(t *testing.T, c *compute.Context, path Option) {
		r := singleFFTs(t, c, path)
		for _, shape := range [][]int{{4096}, {4099}, {8192}, {10_000}, {37 * 1024}, {8209}, {2048, 24}, {8192, 24}, {1 << 20}} {
			r.complex(2, shape...)
		}
		r.complex(19, 16384)
		r.real(3, 2*4099)
		r.real(2, 1<<16)
		if testenv.HasFloat64(t) {
			doubleFFTs(t, c, path).complex(2, 4099)
			doubleFFTs(t, c, path).real(2, 24, 8192)
		}
	})
}

package main

import (
	"math"
	"math/cmplx"
	"slices"
	"strconv"
	"strings"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

// The cases of Fourier transforms, all forward and from one buffer to another.
func init() {
	cuFFT := func(name string, target floor) *kernelPeer {
		return &kernelPeer{name: name, on: gpu, floor: target, command: pythonScript("torch", "fft_cufft.py")}
	}
	ahead := floor{on: cpu, worst: 1}
	scipy := &kernelPeer{name: "scipy.fft", on: cpu, floor: ahead, command: pythonScript("scipy", "fft_scipy.py")}
	clFFT := &kernelPeer{name: "clFFT", on: cpu, floor: ahead, command: cppProgram([]string{"-w", "-lclFFT", "-lOpenCL", "-ldl"}, "fft.hpp", "fft_clfft.cpp")}
	vkFFT := &kernelPeer{name: "VkFFT", on: cpu, floor: ahead, command: cppProgram([]string{"-w", "-O0", "-lOpenCL"}, "fft.hpp", "fft_vkfft.cpp")}
	// The usual count for a transform, whatever its algorithm.
	flops := kernelUnit{"GFLOP/s", func(job kernelJob) float64 {
		s := fftShapeOf(job.shape)
		return 2.5 * float64(s.parts*s.batch*s.n) * math.Log2(float64(s.n))
	}}
	add := func(name string, on deviceKind, peers []*kernelPeer, shapes string) {
		list := variants(strings.Fields(strings.Join(strings.Fields(shapes), "/uniform ") + "/uniform")...)
		addCases(kernelCase{name, flops, fftTrial, shapesOnly(on), list, peers, nil})
	}
	add("fft-powers", gpu, versus(cuFFT("cuFFT", floor{on: gpu, worst: 0.9})), `
		c64-16384of1024 c64-2097152of8 c64-524288of32 c64-262144of64 c64-65536of256 c64-8192of2048 c64-4096of4096
		c128-16384of512 c128-2048of4096`)
	otherShapes := versus(cuFFT("cuFFT (shapes)", floor{on: gpu, mean: 0.7}))
	add("fft-lengths", gpu, otherShapes, "c64-16384of1000 c64-2048of4099 f32-16384of2048")
	add("fft-long", gpu, otherShapes, "c64-256of65536 c64-16of1048576 c64-1of16777216 c64-4of1000003")
	add("fft-2d", gpu, otherShapes, "c64-1of1024x1024 c64-1of4096x4096 c64-4of1080x1920 c128-1of2048x2048 f32-1of4096x4096")
	add("fft-3d", gpu, otherShapes, "c64-1of256x256x256 c64-8of100x100x100")
	add("fft-smooth", cpu, versus(scipy, clFFT, vkFFT), `
		c64-2048of1024 c64-262144of8 c64-32768of64 c64-8192of256 c64-512of4096 c128-1024of1024 c64-2048of1000
		c64-1of4096 c64-1of65536 c64-32of65536 c64-1of4194304 c64-1of1024x1024 c64-1of1080x1920 c64-1of128x128x128 c128-1of1024x1024`)
	add("fft-primes", cpu, versus(scipy, vkFFT), "c64-256of4099 c64-16384of101 c64-8of100003") // which clFFT lacks
	add("fft-real", cpu, versus(scipy), "f32-4096of1024 f32-4096of1001 f32-1of4194304 f32-1of2048x2048 f64-1of128x128x128")
}

// An fftShape is read from TYPE-BATCHofSHAPE, such as c64-4of1080x1920. The type is that of the input.
type fftShape struct {
	parts    int // of an input: 2 if it is complex
	double   bool
	batch, n int
	lengths  []int
}

func fftShapeOf(name string) fftShape {
	element, rest, _ := strings.Cut(name, "-")
	batch, lengths, _ := strings.Cut(rest, "of")
	s := fftShape{parts: 1 + oneIf(element[0] == 'c'), double: element == "c128" || element == "f64", n: 1}
	s.batch, _ = strconv.Atoi(batch)
	for digits := range strings.SplitSeq(lengths, "x") {
		length, _ := strconv.Atoi(digits)
		s.lengths, s.n = append(s.lengths, length), s.n*length
	}
	return s
}

// last returns the length of the last axis, and how many of its frequencies the result has.
func (s fftShape) last() (n, kept int) {
	if n = s.lengths[len(s.lengths)-1]; s.parts == 1 {
		return n, n/2 + 1
	}
	return n, n
}

func fftInput(i int) float32 { return otherFloat(i) - 0.5 }

func fftTrial(r *rig) kernelTrial {
	s := fftShapeOf(r.shape)
	if s.double {
		return fftTrialOf[float64, complex128](r, s)
	}
	return fftTrialOf[float32, complex64](r, s)
}

func fftTrialOf[F kernels.Float, C kernels.ComplexElement](r *rig, s fftShape) kernelTrial {
	n, kept := s.last()
	in, out := s.parts*s.batch*s.n, 2*s.batch*s.n/n*kept
	skip := oneIf(r.unaligned) // a second float, which makes it one complex element
	src := part(r, tabulate(r, skip+in, func(i int) F { return F(fftInput(i - skip)) }), skip, skip+in)
	dst := part(r, zeros[F](r, skip+out), skip, skip+out)
	spectrum := asComplex[C](r, dst)
	call := func() error { return kernels.RFFT(r.ctx, spectrum, src, s.lengths) }
	if s.parts == 2 {
		signal := asComplex[C](r, src)
		call = func() error { return kernels.FFT(r.ctx, spectrum, signal, s.lengths) }
	}
	return kernelTrial{call: call, check: func() { checkSpectrum(r, s, download(r, dst, out)) }}
}

func asComplex[C kernels.ComplexElement, F kernels.Float](r *rig, floats *compute.Buffer[F]) *compute.Buffer[C] {
	b, err := compute.Cast[C](floats)
	r.failed(err)
	return b
}

// checkSpectrum compares a few frequencies with their definition, and the energy of all with the input's.
func checkSpectrum[F kernels.Float](r *rig, s fftShape, got []F) {
	n, kept := s.last()
	for sample := range 2 + min(1<<20/s.n, 100) {
		at := int(mix(sample) >> 1 % uint64(len(got)/2))
		want := s.frequency(at)
		r.expect(cmplx.Abs(complex(float64(got[2*at]), float64(got[2*at+1]))-want) <= 2e-6*math.Sqrt(float64(s.n)), "at element %d", at)
	}
	in := sumOver(whole(s.parts*s.batch*s.n), func(_, i int) float64 { return float64(fftInput(i) * fftInput(i)) })
	out := sumOver(rowsOf(len(got)/2/kept, 2*kept), func(row, i int) float64 {
		k := i/2 - row*kept // in a real transform, most stand for their conjugates too
		return float64(got[i]*got[i]) * float64(1+oneIf(s.parts == 1 && k > 0 && 2*k < n))
	})
	r.expect(math.Abs(out/in/float64(s.n)-1) <= 1e-6, "the energy is %g times what it should be", out/in/float64(s.n))

	// Peers must match samples relatively, so these are moved away from 0.
	for sample := range 256 {
		r.reply.Near = append(r.reply.Near, float64(got[int(mix(sample)>>32)%len(got)])+2*math.Sqrt(float64(s.n)))
	}
}

// frequency sums the terms of one element of the result.
func (s fftShape) frequency(at int) complex128 {
	n, kept := s.last()
	first := at / (s.n / n * kept) * s.n
	steps := make([]int, len(s.lengths)) // the frequency on each axis
	for axis, length := range slices.Backward(s.lengths) {
		if axis == len(steps)-1 {
			length = kept
		}
		steps[axis], at = at%length, at/length
	}
	sums := make([]complex128, cores)
	inParts(s.n, func(part, lo, hi int) {
		var sum, root complex128
		turn := cmplx.Rect(1, -2*math.Pi*float64(steps[len(steps)-1])/float64(n))
		for i := lo; i < hi; i, root = i+1, root*turn {
			if i == lo || i%n == 0 {
				turns, rest := 0.0, i
				for axis, length := range slices.Backward(s.lengths) {
					turns, rest = turns+float64(rest%length*steps[axis]%length)/float64(length), rest/length
				}
				root = cmplx.Rect(1, -2*math.Pi*turns)
			}
			re := s.parts * (first + i)
			sum += root * complex(float64(fftInput(re)), float64(s.parts-1)*float64(fftInput(re+1)))
		}
		sums[part] = sum
	})
	var total complex128
	for _, sum := range sums {
		total += sum
	}
	return total
}

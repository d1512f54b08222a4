package selftest

import (
	"fmt"
	"math"
	"math/cmplx"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

// The transforms have a length with three kinds of factor, and more rows than fill a CPU's vectors.
const fftRows, fftLength = 19, 120

// fftPair returns the parts of rows of random numbers, and of their transforms by the definition.
// Real rows have no imaginary parts, and keep half of their frequencies.
func fftPair(t *trial, isReal bool) (signal, spectrum []float32) {
	t.input = fmt.Sprintf("%d rows of %d", fftRows, fftLength)
	kept := fftLength
	if isReal {
		kept = fftLength/2 + 1
	}
	for range fftRows {
		row := generate(fftLength, func(int) complex128 {
			re, im := t.random.Float32()-0.5, t.random.Float32()-0.5
			if isReal {
				signal, im = append(signal, re), 0
			} else {
				signal = append(signal, re, im)
			}
			return complex128(complex(re, im))
		})
		for k := range kept {
			var sum complex128
			for j, x := range row {
				sum += x * cmplx.Rect(1, -2*math.Pi*float64(j*k)/fftLength)
			}
			spectrum = append(spectrum, float32(real(sum)), float32(imag(sum)))
		}
	}
	return signal, spectrum
}

type floats = *compute.Buffer[float32]

func asComplex(t *trial, parts floats) *compute.Buffer[complex64] {
	b, err := compute.Cast[complex64](parts)
	t.ok(err)
	return b
}

func expectTransform(t *trial, in, want []float32, transform func(dst, src floats, shape []int) error) {
	dst := output[float32](t, len(want))
	t.ok(transform(dst, upload(t, in), []int{fftLength}))
	expectWith(t, "dst", dst, want, func(got, want float32) bool { return math.Abs(float64(got-want)) <= 1e-5 })
}

func complexFFT(t *trial) {
	signal, spectrum := fftPair(t, false)
	expectTransform(t, signal, spectrum, func(dst, src floats, shape []int) error {
		return kernels.FFT(t.ctx, asComplex(t, dst), asComplex(t, src), shape)
	})
}

func complexIFFT(t *trial) {
	signal, spectrum := fftPair(t, false)
	expectTransform(t, spectrum, signal, func(dst, src floats, shape []int) error {
		return kernels.IFFT(t.ctx, asComplex(t, dst), asComplex(t, src), shape)
	})
}

func realFFT(t *trial) {
	signal, spectrum := fftPair(t, true)
	expectTransform(t, signal, spectrum, func(dst, src floats, shape []int) error {
		return kernels.RFFT(t.ctx, asComplex(t, dst), src, shape)
	})
}

func realIFFT(t *trial) {
	signal, spectrum := fftPair(t, true)
	expectTransform(t, spectrum, signal, func(dst, src floats, shape []int) error {
		return kernels.IRFFT(t.ctx, dst, asComplex(t, src), shape)
	})
}

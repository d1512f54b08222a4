package fft

import (
	"math"
	"math/bits"
	"math/cmplx"

	"github.com/clkit/clkit/internal/algo"
)

// Constants are computed on the host in float64, since a device's sine is slow and may be off by several units.

// root returns exp(-2πi k/n). It folds the angle into the first octant with integers, which lose nothing.
func root(k, n int64) complex128 {
	quarters := (k%n*4 + n/2) / n // the nearest
	sin, cos := math.Sincos(math.Pi / 2 * (float64(k%n*4-quarters*n) / float64(n)))
	return [...]complex128{complex(cos, -sin), complex(-sin, -cos), complex(-cos, sin), complex(sin, cos)}[quarters%4]
}

// rootOf returns exp(-2πi a b/n).
func rootOf(a, b, n int) complex128 { return root(int64(a)*int64(b), int64(n)) }

// chirp returns exp(-πi k²/n) for each k. A transform is a convolution with its conjugate, between two products with it.
func chirp(n int) []complex128 {
	values := make([]complex128, n)
	for k := range values {
		values[k] = root(int64(k)*int64(k), 2*int64(n))
	}
	return values
}

// chirpFilter returns the conjugate chirp from -n to n, wrapped around a cycle of the given size.
func chirpFilter(n, size int) []complex128 {
	values := make([]complex128, size)
	for k, c := range chirp(n) {
		values[k], values[(size-k)%size] = cmplx.Conj(c), cmplx.Conj(c)
	}
	return values
}

func (p *plan) convolves() bool { return p.size != p.length() }

func (p *plan) chirp() []complex128 {
	if !p.convolves() {
		return nil
	}
	return chirp(p.length())
}

// spectrum is the transform of the chirp's filter, divided by its size.
func (p *plan) spectrum() []complex128 {
	if !p.convolves() {
		return nil
	}
	var values []complex128
	if p.float.Size == 8 && p.length() <= mostSummed {
		values = summedSpectrum(p.length(), p.size)
	} else {
		values = transformOnHost(chirpFilter(p.length(), p.size))
	}
	for k, v := range values {
		values[k] = complex(real(v)/float64(p.size), imag(v)/float64(p.size))
	}
	return values
}

// mostSummed is the greatest length whose spectrum is worth a time that grows with its square. Beyond it,
// the error of the host's transform is small beside that of any algorithm.
const mostSummed = 256

// summedSpectrum transforms the chirp's filter almost exactly: each term is a single root, and the sums are Kahan's.
func summedSpectrum(n, size int) []complex128 {
	values := make([]complex128, size)
	for k := range values {
		var sum, excess complex128
		for j := 1 - n; j < n; j++ {
			term := root(int64(2*n*k*(size+j)+size*(2*n-j*j%(2*n))), int64(2*n*size)) - excess
			next := sum + term
			sum, excess = next, next-sum-term
		}
		values[k] = sum - excess
	}
	return values
}

// transformOnHost is a plain FFT for lengths with small factors.
func transformOnHost(x []complex128) []complex128 {
	n := len(x)
	if n == 1 {
		return x
	}
	radix, result := primeFactors(n)[0], make([]complex128, n)
	for m := range radix {
		part := make([]complex128, n/radix)
		for i := range part {
			part[i] = x[i*radix+m]
		}
		part = transformOnHost(part)
		for k := range result {
			result[k] += part[k%len(part)] * rootOf(m, k, n)
		}
	}
	return result
}

// turns returns the factors that untangle takes; see fft_complex.h.
func (p *plan) turns() []complex128 {
	if !p.packed() {
		return nil
	}
	values := make([]complex128, p.length())
	for k := range values {
		values[k] = -1i * rootOf(k, 1, p.n)
	}
	return values
}

// write fills b with complex numbers of its precision.
func (j *job) write(b algo.Buffer, values []complex128) {
	if b.Type.Size == 8 {
		algo.Write(j.Call, b, values)
		return
	}
	narrow := make([]complex64, len(values))
	for k, v := range values {
		narrow[k] = complex64(v)
	}
	algo.Write(j.Call, b, narrow)
}

// table returns n complex numbers on the device, which depend only on the key.
func (j *job) table(key any, n int, values func() []complex128) algo.Buffer {
	if n == 0 {
		return algo.Buffer{}
	}
	return j.Table(key, j.float, 2*n, func(b algo.Buffer) { j.write(b, values()) })
}

type twistKey struct {
	*plan
	rest int
}

// twist returns the roots exp(-2πi r k/(n rest)), for r below rest and each k of p.twists. Rather than a row for each r,
// it has one for each value of r's low bits, of which there are shift, and then one for each value of the others.
// On a CPU those follow a vector for each k, whose lanes have r = 0, 1, and so on.
func (j *job) twist(p *plan, rest int) (table algo.Buffer, shift int) {
	shift = bits.Len(uint(rest)) / 2
	low := 1 << shift
	rows := low + algo.CeilDiv(rest, low)
	return j.table(twistKey{p, rest}, (p.lanes+rows)*len(p.twists), func() (values []complex128) {
		for i := range p.lanes * p.n {
			values = append(values, rootOf(i%p.lanes, i/p.lanes, p.n*rest))
		}
		for r := range rows {
			if r >= low {
				r = (r - low) << shift
			}
			for _, k := range p.twists {
				values = append(values, rootOf(r, k, p.n*rest))
			}
		}
		return values
	}), shift
}

// addTwists puts so many multiples of step in a row of twists.
func (p *plan) addTwists(count, step int) {
	for i := 0; i < count && p.twisted; i++ {
		p.twists = append(p.twists, i*step)
	}
}

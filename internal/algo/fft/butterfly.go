package fft

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// butterfly generates the function dftN(Complex *x), which transforms n elements in place with no loop.
func butterfly(n, floatBytes int) string {
	w := butterflyWriter{bits: 8 * floatBytes}
	fmt.Fprintf(&w.code, "INLINE void dft%d(Complex *x) {\n", n)
	x := make([]term, n)
	for i := range x {
		x[i] = w.assign(fmt.Sprintf("x[%d].re", i), fmt.Sprintf("x[%d].im", i))
	}
	for k, y := range w.transform(x) {
		fmt.Fprintf(&w.code, "    x[%d].re = %s, x[%d].im = %s;\n", k, y.re, k, y.im)
	}
	return w.code.String() + "}\n"
}

// A term names the two parts of a complex number. Each is a variable, perhaps after a minus sign.
type term struct{ re, im string }

func negated(part string) string {
	if positive, ok := strings.CutPrefix(part, "-"); ok {
		return positive
	}
	return "-" + part
}

// turned is a times -i, which takes no arithmetic.
func (a term) turned() term { return term{a.im, negated(a.re)} }

type butterflyWriter struct {
	code        strings.Builder
	bits, terms int
}

func (w *butterflyWriter) assign(re, im string) term {
	w.terms++
	t := term{"r" + strconv.Itoa(w.terms), "i" + strconv.Itoa(w.terms)}
	fmt.Fprintf(&w.code, "    const V %s = %s, %s = %s;\n", t.re, re, t.im, im)
	return t
}

func (w *butterflyWriter) add(a, b term) term { return w.assign(a.re+" + "+b.re, a.im+" + "+b.im) }

func (w *butterflyWriter) subtract(a, b term) term {
	return w.assign(a.re+" - "+b.re, a.im+" - "+b.im)
}

// times returns the text of a part multiplied by a constant.
func (w *butterflyWriter) times(part string, factor float64) string {
	literal := strconv.FormatFloat(factor, 'e', -1, w.bits)
	if w.bits == 32 {
		literal += "f"
	}
	return part + " * " + literal
}

// rotate multiplies by exp(-2πi k/n).
func (w *butterflyWriter) rotate(a term, k, n int) term {
	if 4*k%n == 0 {
		for range 4 * k / n {
			a = a.turned()
		}
		return a
	}
	c := rootOf(k, 1, n)
	return w.assign(w.times(a.re, real(c))+" + "+w.times(a.im, -imag(c)), w.times(a.re, imag(c))+" + "+w.times(a.im, real(c)))
}

func (w *butterflyWriter) transform(x []term) []term {
	n := len(x)
	primes := primeFactors(n)
	switch {
	case n == 1:
		return x
	case n == 2:
		return []term{w.add(x[0], x[1]), w.subtract(x[0], x[1])}
	case len(primes) == 1:
		return w.oddPrime(x)
	}
	a := primes[0]
	for n/a%primes[0] == 0 {
		a *= primes[0]
	}
	coprime := a < n
	if !coprime {
		a = int(math.Pow(float64(primes[0]), float64(len(primes)/2)))
	}
	return w.composite(x, a, n/a, coprime)
}

// composite makes b transforms of length a, and then a of length b. Coprime lengths need no roots in between.
func (w *butterflyWriter) composite(x []term, a, b int, coprime bool) []term {
	n, step := a*b, 1
	if coprime {
		step = a
	}
	rows := make([][]term, a)
	for column := range b {
		in := make([]term, a)
		for i := range in {
			in[i] = x[(i*b+column*step)%n]
		}
		for k, y := range w.transform(in) {
			if !coprime {
				y = w.rotate(y, k*column, n)
			}
			rows[k] = append(rows[k], y)
		}
	}
	for k := range rows {
		rows[k] = w.transform(rows[k])
	}
	y := make([]term, n)
	for k := range y {
		if y[k] = rows[k%a][k/a]; coprime {
			y[k] = rows[k%a][k%b]
		}
	}
	return y
}

// oddPrime pairs elements m and n-m, whose sum meets only cosines and whose difference only sines.
func (w *butterflyWriter) oddPrime(x []term) []term {
	n := len(x)
	y, sums, differences := make([]term, n), make([]term, n/2+1), make([]term, n/2+1)
	y[0] = x[0]
	for m := 1; m <= n/2; m++ {
		sums[m], differences[m] = w.add(x[m], x[n-m]), w.subtract(x[m], x[n-m]).turned()
		y[0] = w.add(y[0], sums[m])
	}
	for k := 1; k <= n/2; k++ {
		even, odd, plus := x[0], term{}, ""
		for m := 1; m <= n/2; m++ {
			c := rootOf(k, m, n)
			even = term{even.re + " + " + w.times(sums[m].re, real(c)), even.im + " + " + w.times(sums[m].im, real(c))}
			odd = term{odd.re + plus + w.times(differences[m].re, -imag(c)), odd.im + plus + w.times(differences[m].im, -imag(c))}
			plus = " + "
		}
		even, odd = w.assign(even.re, even.im), w.assign(odd.re, odd.im)
		y[k], y[n-k] = w.add(even, odd), w.subtract(even, odd)
	}
	return y
}

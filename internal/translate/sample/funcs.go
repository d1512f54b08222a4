package sample

import "github.com/clkit/clkit/work"

// Softplus is log(1 + eˣ).
//
//clkit:func
func Softplus(x float32) float32 { return work.Log1p(work.Exp(x)) }

// Steps counts those of Collatz's sequence, up to a limit.
//
//clkit:func
func Steps(n uint32, most int) (steps int) {
	for ; n > 1 && steps < most; steps++ {
		if n%2 == 0 {
			n /= 2
		} else {
			n = 3*n + 1
		}
	}
	return steps
}

// GCD has a division that cannot fail.
//
//clkit:func
func GCD(a, b uint32) uint32 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// Ratio has one that can.
//
//clkit:func
func Ratio(a, b uint32) uint32 { return a / b }

// Prime panics past its table.
//
//clkit:func
func Prime(k int32) int32 { return primes[k] }

// IsOdd gives a bool.
//
//clkit:func
func IsOdd(n uint32) bool { return n&1 == 1 }

// Choose takes one.
//
//clkit:func
func Choose(first bool, a, b float32) float32 {
	if first {
		return a
	}
	return b
}

// Mix has many operands.
//
//clkit:func
func Mix(a, b, c, d float32, shift int8) float32 { return a - b + 2*(c-d) + float32(shift) }

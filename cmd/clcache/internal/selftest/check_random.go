package selftest

import (
	"encoding/binary"
	"math"

	"github.com/clkit/clkit/kernels"
)

// generator uses both halves of the seed and the stream, and starts within a block and within a pair.
var generator = kernels.Philox{Seed: 0x0123456789abcdef, Stream: 0xfedcba9876543210, Offset: 3}

// philox returns the first n integers of T's size in the generator's sequence, whatever its offset.
func philox[T kernels.Number](n int) []uint64 {
	size := binary.Size(T(0))
	var bytes []byte
	for block := uint64(0); len(bytes) < n*size+8; block++ {
		a, b, c, d := uint32(block), uint32(block>>32), uint32(generator.Stream), uint32(generator.Stream>>32)
		low, high := uint32(generator.Seed), uint32(generator.Seed>>32)
		for range 10 {
			p, q := 0xD2511F53*uint64(a), 0xCD9E8D57*uint64(c)
			a, b, c, d = uint32(q>>32)^b^low, uint32(q), uint32(p>>32)^d^high, uint32(p)
			low, high = low+0x9E3779B9, high+0xBB67AE85
		}
		for _, word := range [...]uint32{a, b, c, d} {
			bytes = binary.LittleEndian.AppendUint32(bytes, word)
		}
	}
	return generate(n, func(i int) uint64 {
		return binary.LittleEndian.Uint64(bytes[i*size:]) & (math.MaxUint64 >> (64 - 8*size))
	})
}

// sequence returns n elements from the generator's offset on. Each is made of the integers around its own place.
func sequence[T kernels.Number](n int, element func(integers []uint64, at int) T) []T {
	skip := int(generator.Offset)
	integers := philox[T](skip + n + 1)
	return generate(n, func(i int) T { return element(integers, skip+i) })
}

func randomBits[T kernels.Integer](t *trial, n int) {
	dst := output[T](t, n)
	t.ok(kernels.Random(t.ctx, dst, generator))
	expect(t, "dst", dst, sequence(n, func(integers []uint64, at int) T { return T(integers[at]) }))
}

// floatFormat returns the bits in T and in its significand, and how closely kernels.Normal promises to agree.
func floatFormat[T kernels.Float]() (bits, significand int, tolerance float64) {
	if binary.Size(T(0)) == 4 {
		return 32, 24, 1e-5
	}
	return 64, 53, 2e-14
}

func fraction(integer uint64, bits, significand int) float64 {
	return math.Ldexp(float64(integer>>(bits-significand)), -significand)
}

func uniform[T kernels.Float](t *trial, n int) {
	bits, significand, _ := floatFormat[T]()
	dst := output[T](t, n)
	t.ok(kernels.Uniform(t.ctx, dst, generator))
	expect(t, "dst", dst, sequence(n, func(integers []uint64, at int) T { return T(fraction(integers[at], bits, significand)) }))
}

func normal[T kernels.Float](t *trial, n int) {
	bits, significand, tolerance := floatFormat[T]()
	dst := output[T](t, n)
	t.ok(kernels.Normal(t.ctx, dst, generator))
	want := sequence(n, func(integers []uint64, at int) T {
		radius := math.Sqrt(-2 * math.Log(math.Ldexp(float64(T(integers[at&^1]|1)), -bits)))
		angle := 2 * math.Pi * fraction(integers[at|1], bits, significand)
		if at%2 == 0 {
			return T(radius * math.Cos(angle))
		}
		return T(radius * math.Sin(angle))
	})
	expectWith(t, "dst", dst, want, func(got, want T) bool { return math.Abs(float64(got-want)) <= tolerance })
}

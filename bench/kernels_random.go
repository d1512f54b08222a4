package main

import (
	"math"
	"math/bits"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

// The cases that fill a buffer with random float32.
func init() {
	addCases([]kernelCase{
		{"random-uniform", bytesEach(4), uniformTrial, lengths, uniformData, versus(torch, numpy), nil},
		{"random-normal", bytesEach(4), normalTrial, lengths, uniformData, versus(torch, numpy), goals(onGPU(1, torch))},
	}...)
}

// philox returns a block of the zero [kernels.Philox].
func philox(block int) [4]uint32 {
	a, b, c, d := uint32(block), uint32(0), uint32(0), uint32(0)
	for round := range uint32(10) {
		hiA, loA := bits.Mul32(a, 0xd2511f53)
		hiC, loC := bits.Mul32(c, 0xcd9e8d57)
		a, b, c, d = hiC^b^round*0x9e3779b9, loC, hiA^d^round*0xbb67ae85, loA
	}
	return [4]uint32{a, b, c, d}
}

// randomTrial checks each pair of elements against what want makes of their words.
func randomTrial(r *rig, fill func(*compute.Buffer[float32]) error, tolerance float64, want func(a, b uint32) (float64, float64)) kernelTrial {
	x := zeros[float32](r, r.n)
	return kernelTrial{call: func() error { return fill(x) }, check: func() {
		got := download(r, x, r.n)
		right := func(i int, want float64) bool { return i >= r.n || math.Abs(float64(got[i])-want) <= tolerance }
		r.expectEach(whole((r.n+3)/4), func(_, block int) bool {
			words, i := philox(block), 4*block
			a, b := want(words[0], words[1])
			c, d := want(words[2], words[3])
			return right(i, a) && right(i+1, b) && right(i+2, c) && right(i+3, d)
		})
	}}
}

func fraction(word uint32) float64 { return float64(word>>8) * 0x1p-24 }

func uniformTrial(r *rig) kernelTrial {
	return randomTrial(r, func(x *compute.Buffer[float32]) error { return kernels.Uniform(r.ctx, x, kernels.Philox{}) }, 0,
		func(a, b uint32) (float64, float64) { return fraction(a), fraction(b) })
}

func normalTrial(r *rig) kernelTrial {
	return randomTrial(r, func(x *compute.Buffer[float32]) error { return kernels.Normal(r.ctx, x, kernels.Philox{}) }, 1e-5,
		func(a, b uint32) (float64, float64) {
			radius := math.Sqrt(-2 * math.Log(float64(float32(a|1))*0x1p-32))
			sin, cos := math.Sincos(2 * math.Pi * fraction(b))
			return radius * cos, radius * sin
		})
}

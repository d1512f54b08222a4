package sample

import (
	"math"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/work"
)

// exactly has what a device must get right to the bit, with no float64.
//
//clkit:kernel
func exactly(it work.Item, out []float32, in []float32) {
	i := it.Global(0)
	x, y, z := in[i], in[(i*7+3)%len(in)], in[(i*5+1)%len(in)]
	const third = 1.0 / 3
	c := complex(x, y) - 2i
	copy(out[i*Width:], []float32{
		x * third, x + 16777217, float32(x*y) + z, z - float32(x*0.1), min(x, y), max(x, y, -0.5), -x, real(-c), imag(c + c),
		work.Floor(x), work.Round(x), work.Abs(x), float32(math.Trunc(float64(x))), float32(math.Max(float64(x), float64(y))),
		math.Float32frombits(math.Float32bits(x) ^ 1<<31), float32(truth(x == y) + 2*truth(!(x < y))), float32(i << 30), compute.Half(i * 991).Float32(),
		float32(math.Inf(1)), float32(math.Inf(-1)), float32(math.NaN()),
	})
}

// nearly has what may differ by a few units in the last place.
//
//clkit:kernel
func nearly(it work.Item, out []float32, in []float32) {
	i := it.Global(0)
	x, y := in[i], in[(i*7+3)%len(in)]
	c := complex(x, y) / complex(y, 2) * 3
	copy(out[i*Width:], []float32{
		x / y, float32(math.Sqrt(float64(x))), work.Rsqrt(x), work.Exp(x), work.Log(x), work.Sin(x), work.Atan2(x, y), work.Pow(x, y),
		work.Tanh(x), work.Hypot(x, y), work.Hypot(real(c), imag(c)),
	})
}

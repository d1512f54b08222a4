package convolve

import "github.com/clkit/clkit/internal/algo"

// A speed is what the methods' estimates assume of a device. Times are nanoseconds, and rates are bytes of elements
// that one compute unit gets through in one. A wrong figure only moves the size at which one method takes over from another.
type speed struct {
	launch, read float64 // of any kernel, and of a few bytes to the host
	products     float64 // the rate of the direct sums' inner loop
	perRow       float64 // what each row of weights costs it beyond its own, in weights
	perBlock     float64 // the same for a block, in rows
	memory       float64 // the rate of loads and stores
	pass         float64 // the rate of a step of the Fourier method, which reads and writes each element
}

// The figures follow from the design of an H100, and from times on an EPYC core with AVX2.
// BenchmarkConvolveMethods in package kernels has the times that they should predict.
var (
	gpuSpeed = speed{launch: 5000, read: 15000, products: 640, perRow: 3, memory: 19, pass: 9}
	cpuSpeed = speed{launch: 15000, read: 20000, products: 195, perRow: 1, perBlock: 0.8, memory: 11, pass: 7}
)

func speedOf(t algo.Target) speed {
	if t.Path == algo.CPUPath {
		return cpuSpeed
	}
	return gpuSpeed
}

// reading is the time to bring weights to the host, and to look at each.
func (s speed) reading(weights algo.Matrix) float64 {
	const bytesRate, each = 5, 2
	return s.read + float64(weights.Data.Size())/bytesRate + each*float64(weights.Rows*weights.Cols)
}

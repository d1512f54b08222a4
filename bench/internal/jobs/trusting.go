package jobs

import "github.com/clkit/clkit/work"

//clkit:kernel
//clkit:unchecked
func mandelbrot(it work.Item, counts []int32, scale float32, limit int32) {
	Mandelbrot(it, counts, scale, limit)
}

//clkit:kernel
//clkit:unchecked
func forces(it work.Item, forces, bodies []Body) { Forces(it, forces, bodies) }

//clkit:kernel
//clkit:unchecked
func multiply(it work.Item, c, a, b []float32, n int) { Multiply(it, c, a, b, n) }

//clkit:kernel
//clkit:unchecked
func histogram(it work.Item, counts []uint32, data []uint8) { Histogram(it, counts, data) }

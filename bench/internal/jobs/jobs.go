// Package jobs has four kernels in Go, and the same in OpenCL C, for bench to compare.
package jobs

import "github.com/clkit/clkit/work"

//go:generate go run ../../../cmd/clcache gen jobs.go --type Checked
//go:generate go run ../../../cmd/clcache gen trusting.go --type Unchecked
//go:generate go run ../../../cmd/clcache gen jobs.cl --type C

// Mandelbrot counts the steps until each point of a picture escapes.
//
//clkit:kernel
func Mandelbrot(it work.Item, counts []int32, scale float32, limit int32) {
	x, y := it.Global(0), it.Global(1)
	counts[y*it.GlobalSize(0)+x] = Escape(float32(int32(x))*scale-2, float32(int32(y))*scale-1.25, limit)
}

// Escape is Mandelbrot for one point.
func Escape(cx, cy float32, limit int32) (n int32) {
	var x, y float32
	for ; n < limit && x*x+y*y <= 4; n++ {
		x, y = x*x-y*y+cx, 2*x*y+cy
	}
	return n
}

// A Body is a position and a mass, or a force.
type Body struct{ X, Y, Z, Mass float32 }

// Forces sums the pull of all bodies on each.
//
//clkit:kernel
func Forces(it work.Item, forces, bodies []Body) {
	i := it.Global(0)
	own := bodies[i]
	var f Body
	for j := range bodies {
		dx, dy, dz := bodies[j].X-own.X, bodies[j].Y-own.Y, bodies[j].Z-own.Z
		r := work.Rsqrt(dx*dx + dy*dy + dz*dz + 0.01)
		pull := bodies[j].Mass * r * r * r
		f.X, f.Y, f.Z = f.X+dx*pull, f.Y+dy*pull, f.Z+dz*pull
	}
	forces[i] = f
}

// Tile is the side of Multiply's work-groups.
const Tile = 16

// Multiply sets c to the product of square matrices, whose side is a multiple of Tile.
//
//clkit:kernel
func Multiply(it work.Item, c, a, b []float32, n int) {
	tileA, tileB := work.MakeLocal[float32](it, Tile*Tile), work.MakeLocal[float32](it, Tile*Tile)
	x, y, col, row := it.Local(0), it.Local(1), it.Global(0), it.Global(1)
	var sum float32
	for start := 0; start < n; start += Tile {
		tileA[y*Tile+x], tileB[y*Tile+x] = a[row*n+start+x], b[(start+y)*n+col]
		it.Barrier()
		for k := range Tile {
			sum += tileA[y*Tile+k] * tileB[k*Tile+x]
		}
		it.Barrier()
	}
	c[row*n+col] = sum
}

// Histogram adds the number of each byte to counts.
//
//clkit:kernel
func Histogram(it work.Item, counts []uint32, data []uint8) {
	own := work.MakeLocal[uint32](it, 256)
	for i := it.Global(0); i < len(data); i += it.GlobalSize(0) {
		work.AtomicAdd(&own[data[i]], 1)
	}
	it.Barrier()
	for bin := it.Local(0); bin < 256; bin += it.LocalSize(0) {
		work.AtomicAdd(&counts[bin], own[bin])
	}
}

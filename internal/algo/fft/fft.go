// Package fft computes discrete Fourier transforms of any length.
//
// A buffer of complex numbers is passed as its floats, so its Len is twice their number. Signs and
// scaling are NumPy's. The caller checks shapes and overlap.
//
// The work is done in passes. A pass is one kernel that reads lines of some length, transforms each
// on the chip, and writes it. route.go splits an axis into passes, pass.go describes one, and
// gpu.go and cpu.go generate its program.
package fft

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/clkit/clkit/internal/algo"
)

// A Direction is the sign of the exponent. An inverse transform also divides by the length.
type Direction int

// The directions.
const (
	Forward Direction = -1
	Inverse Direction = 1
)

// MaxElements is the most that one transform may have, so that kernels can count lines in 32 bits. A batch may have more.
const MaxElements = math.MaxInt32

// Axis transforms the middle axis of complex data whose shape is (outer, n, inner). dst is src, or apart from it.
func Axis(c *algo.Call, dst, src algo.Buffer, n, inner int, d Direction) {
	inBatches(c, dst, src, 2*n*inner, 2*n*inner, n*inner, func(j *job, dst, src algo.Buffer) {
		j.axis(dst, src, n, inner, d, d.scale(n))
	})
}

// Complex transforms each of the row-major arrays of a shape in src. dst is src, or apart from it.
func Complex(c *algo.Call, dst, src algo.Buffer, shape []int, d Direction) {
	n := product(shape)
	inBatches(c, dst, src, 2*n, 2*n, n, func(j *job, dst, src algo.Buffer) {
		if n == 1 {
			j.axis(dst, src, 1, 1, d, 1)
		}
		j.axes(dst, src, shape, 1, d)
	})
}

// FromReal is the forward transform of real arrays of a shape. It keeps n/2+1 of the last axis's n frequencies.
// The buffers may overlap.
func FromReal(c *algo.Call, dst, src algo.Buffer, shape []int) {
	leading, n := shape[:len(shape)-1], shape[len(shape)-1]
	rows := product(leading)
	inBatches(c, dst, apart(c, src, dst), 2*rows*(n/2+1), rows*n, rows*n, func(j *job, dst, src algo.Buffer) {
		j.fromReal(dst, src, n)
		j.axes(dst, dst, leading, n/2+1, Forward)
	})
}

// ToReal is the inverse of [FromReal], and takes the same shape. The buffers may overlap. If they do not, src is unchanged.
func ToReal(c *algo.Call, dst, src algo.Buffer, shape []int) {
	leading, n := shape[:len(shape)-1], shape[len(shape)-1]
	rows := product(leading)
	inBatches(c, dst, apart(c, src, dst), rows*n, 2*rows*(n/2+1), rows*n, func(j *job, dst, src algo.Buffer) {
		if rows > 1 {
			moved := j.take(src.Len)
			defer j.giveBack(moved)
			j.axes(moved, src, leading, n/2+1, Inverse)
			src = moved
		}
		j.toReal(dst, src, n)
	})
}

// NextFast returns the least length from n up that has no prime factor above 7.
// For a real transform, which is fastest if its length is even, use 2*NextFast((n+1)/2).
func NextFast(n int) int {
	n = max(n, 1)
	best := math.MaxInt
	for sevens := 1; sevens/7 < n; sevens *= 7 {
		for fives := sevens; fives/5 < n; fives *= 5 {
			for odd := fives; odd/3 < n; odd *= 3 {
				length := odd
				for length < n {
					length *= 2
				}
				best = min(best, length)
			}
		}
	}
	return best
}

func (d Direction) scale(n int) float64 {
	if d == Inverse {
		return 1 / float64(n)
	}
	return 1
}

func product(factors []int) int {
	n := 1
	for _, f := range factors {
		n *= f
	}
	return n
}

// apart returns src, or a copy if it overlaps dst. Real and complex rows differ in size, so one's result would land on another.
func apart(c *algo.Call, src, dst algo.Buffer) algo.Buffer {
	if !src.Overlaps(dst) {
		return src
	}
	moved := c.Scratch(src.Type, src.Len)
	c.Copy(moved, src)
	return moved
}

// inBatches runs transforms of so many elements, which take dstEach and srcEach floats, in batches of up to MaxElements.
func inBatches(c *algo.Call, dst, src algo.Buffer, dstEach, srcEach, elements int, transform func(j *job, dst, src algo.Buffer)) {
	if elements > MaxElements {
		c.Fail(fmt.Errorf("one transform has %d elements, and the limit is %d: %w", elements, MaxElements, errors.ErrUnsupported))
	}
	if c.Fail(c.Supports(src.Type)) || elements == 0 {
		return
	}
	j := job{Call: c, machine: machineOf(c, src.Type)}
	for count, most := src.Len/srcEach, MaxElements/elements; count > 0; count -= most {
		batch := min(count, most)
		transform(&j, dst.Slice(0, batch*dstEach), src.Slice(0, batch*srcEach))
		dst, src = dst.Slice(batch*dstEach, dst.Len), src.Slice(batch*srcEach, src.Len)
	}
}

// A job is one call's transforms, with the scratch memory that its steps hand on to each other.
type job struct {
	*algo.Call
	machine
	spare []algo.Buffer // whole allocations
	lent  []algo.Buffer
}

// take returns so many floats of scratch memory.
func (j *job) take(floats int) algo.Buffer {
	var b algo.Buffer
	if i := slices.IndexFunc(j.spare, func(b algo.Buffer) bool { return b.Len >= floats }); i >= 0 {
		b = j.spare[i]
		j.spare = slices.Delete(j.spare, i, i+1)
	} else {
		b = j.Scratch(j.float, floats)
	}
	j.lent = append(j.lent, b)
	return b.Slice(0, floats)
}

// giveBack lets later commands use what take returned.
func (j *job) giveBack(b algo.Buffer) {
	if j.Err() == nil {
		i := slices.IndexFunc(j.lent, b.Overlaps)
		j.spare = append(j.spare, j.lent[i])
		j.lent = slices.Delete(j.lent, i, i+1)
	}
}

// axes transforms each axis of a shape whose elements are inner complex numbers. It does nothing if the shape has one element.
func (j *job) axes(dst, src algo.Buffer, shape []int, inner int, d Direction) {
	for _, n := range slices.Backward(shape) {
		if n > 1 {
			j.axis(dst, src, n, inner, d, d.scale(n))
			src, inner = dst, inner*n
		}
	}
}

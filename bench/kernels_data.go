package main

import (
	"math"
	"strconv"
	"strings"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/kernels"
)

// Every input is a formula of the index, so a check needs no copy of it, and peers/data.cuh
// and peers/data.py make the same numbers on their own devices.

// mix is output i of SplitMix64.
func mix(i int) uint64 {
	x := uint64(i+1) * 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// keysOf returns n keys of a kind. Skewed ones have any number of leading zeros equally often.
func keysOf(data string, n int) func(i int) uint32 {
	step := math.MaxInt64 / uint64(n)
	return map[string]func(int) uint32{
		"uniform":  func(i int) uint32 { return uint32(mix(i) >> 32) },
		"sorted":   func(i int) uint32 { return uint32(uint64(i) * step >> 31) },
		"constant": func(int) uint32 { return 0xa0000000 },
		"skewed":   func(i int) uint32 { h := mix(i); return uint32(h >> 32 >> (h & 31)) },
	}[data]
}

func (job kernelJob) keys() func(i int) uint32 { return keysOf(job.data, job.n) }

// floats returns the keys scaled to lie from least to least+1. They are multiples of 2^-24.
func (job kernelJob) floats(least float32) func(i int) float32 {
	key := job.keys()
	return func(i int) float32 { return float32(key(i)>>8)*0x1p-24 + least }
}

// otherFloat is a second input, uniform from 0 to 1.
func otherFloat(i int) float32 { return float32(mix(i)&(1<<24-1)) * 0x1p-24 }

// indices returns the keys scaled to lie below limit.
func (job kernelJob) indices(limit int) func(i int) int32 {
	key := job.keys()
	return func(i int) int32 { return int32(uint64(key(i)) * uint64(limit) >> 32) }
}

func position[T kernels.Number](i int) T { return T(i) }

// A layout divides n elements into count segments, none empty. The last takes all that is left.
type layout struct {
	n, count, mean int
	ragged         bool // lengths vary from 1 to twice the mean, which is a power of two
}

func whole(n int) layout { return layout{n: n, count: 1, mean: max(n, 1)} }

func rowsOf(rows, cols int) layout { return layout{n: rows * cols, count: rows, mean: cols} }

// layout reads the job's shape. A lopsided one has half its elements in short segments, and
// half in one. A matrix is ROWSxN or NxCOLS, with as many of the other as the size allows.
func (job kernelJob) layout() layout {
	n := job.n
	if rows, cols, ok := strings.Cut(job.shape, "x"); ok {
		side, _ := strconv.Atoi(strings.Trim(rows+cols, "N"))
		if side = min(side, n); cols == "N" {
			return rowsOf(side, n/side)
		}
		return rowsOf(n/side, side)
	}
	switch mean := map[string]int{"ones": 1, "short": 16, "medium": 512, "long": 1 << 16}[job.shape]; job.shape {
	case "whole":
		return whole(n)
	case "lopsided":
		return layout{n, max(1, n/32), 16, true}
	default:
		return layout{n, max(1, n/mean), mean, true}
	}
}

// start returns the offset of segment s.
func (l layout) start(s int) int {
	switch {
	case s >= l.count:
		return l.n
	case s > 0 && l.ragged:
		return s*l.mean + int(mix(s)&uint64(l.mean-1))
	}
	return s * l.mean
}

// of returns the segment of element i.
func (l layout) of(i int) int {
	s := min(i/l.mean, l.count-1)
	if i < l.start(s) {
		s--
	}
	return s
}

// asRows views b as a matrix with a row for each segment of a layout that is not ragged.
func asRows[T kernels.Number](l layout, b *compute.Buffer[T]) kernels.Matrix[T] {
	return kernels.Matrix[T]{Data: b, Rows: l.count, Cols: l.mean}
}

var segmentShapes = variants("medium/uniform", "short/uniform", "long/uniform", "lopsided/uniform")

func (l layout) offsets(r *rig) *compute.Buffer[int32] {
	return tabulate(r, l.count+1, func(s int) int32 { return int32(l.start(s)) })
}

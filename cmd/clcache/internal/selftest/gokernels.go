package selftest

import "github.com/clkit/clkit/work"

//go:generate go run ../.. gen gokernels.go --type goKernels

//clkit:func
func scramble(x int32) int32 { return x*x ^ x>>(x&63) ^ int32(int8(x)+100) }

//clkit:func
func quotient(x, y int32) int32 { return x / (y | 1) }

//clkit:func
func median(x, y, z int32) int32 { return max(min(x, y), min(max(x, y), z)) }

//clkit:func
func isOdd(x int32) bool { return x%2 != 0 }

//clkit:func
func exclusiveOr(x, y int32) int32 { return x ^ y }

// tally counts the values of x, first within each work-group.
//
//clkit:kernel
func tally(it work.Item, counts []int32, x []uint8) {
	own := work.MakeLocal[int32](it, 256)
	if i := it.Global(0); i < len(x) {
		work.AtomicAdd(&own[x[i]], 1)
	}
	it.Barrier()
	for value := it.Local(0); value < len(own); value += it.LocalSize(0) {
		if own[value] > 0 {
			work.AtomicAdd(&counts[value], own[value])
		}
	}
}

package sample

import "github.com/clkit/clkit/work"

func pick(list []int64, k int) int64 { return list[k] }

// Ways is how many the kernel fail has.
const Ways = 16

// fail panics in work-item 3, after it has written 1 and before it writes 2.
//
//clkit:kernel
func fail(it work.Item, out []int64, way, n int) {
	i := it.Global(0)
	out[i] = 1
	var small [4]int64
	var link *int64
	switch way * int(truth(i == 3)) {
	case 1:
		out[n] = 7
	case 2:
		out[i] = pick(out[:2], n) + 5
	case 3:
		small[uint64(-n)]++
	case 4:
		out[i] = 9 / int64(n-n) //nolint:staticcheck // a zero that Go's compiler lets pass
	case 5:
		out[i] %= small[0]
	case 6:
		out[i] <<= -n
	case 7:
		copy(out[:n], small[:])
	case 8:
		copy(out[n:], small[:])
	case 9:
		copy(out, small[1:2:n])
	case 10:
		out[i] = *link
	case 11:
		panic("100% wrong")
	case 12:
		panic(n)
	case 13:
		small = [4]int64(out[:n&1])
	case 14:
		for k := 0; small[0] == 0; k++ { // only the panic ends it
			small[1] += out[i:][:1][k]
		}
	case 15:
		for k := range n { // whose check moves out of the loop
			small[k] = 1
		}
	case 16:
		out[i] = int64(primes[int8(n)])
	}
	out[i] = 2
}

//clkit:kernel
//clkit:unchecked
func trusting(it work.Item, out []int64, by int64) {
	out[it.Global(0)] /= by
}

// strides has loops whose checks move, with counters and indexes that may wrap.
//
//clkit:kernel
func strides(it work.Item, out []int64, start, limit, step, scale int) {
	for k := start; k < limit; k += step {
		out[k*scale]++
	}
	for k := int32(start); k <= int32(limit); k++ {
		out[k*int32(scale)+1] += 10
	}
}

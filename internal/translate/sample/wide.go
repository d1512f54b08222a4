package sample

import "github.com/clkit/clkit/work"

//clkit:kernel
func countWide(it work.Item, out, in []int64) {
	x := in[it.Global(0)]
	work.AtomicAdd(&out[0], x)
	work.AtomicMin(&out[1], x)
	work.AtomicOr(&out[2], x&0xff00ff00ff00)
}

// Package golden1 stands for the files that users have generated and committed, in their first
// format. Later versions must run kernels_cl.go as it is, so never change or generate it again.
package golden1

import "github.com/clkit/clkit/work"

// A Point has padding between its fields.
type Point struct {
	Visits int8
	At     [2]float32
}

//clkit:kernel
func move(it work.Item, points []Point, by Point) {
	p := &points[it.Global(1)*it.GlobalSize(0)+it.Global(0)]
	p.Visits, p.At[1] = p.Visits+by.Visits, p.At[1]+by.At[1]
}

//clkit:kernel
func reverse(it work.Item, totals, x []int32, room work.Local[int32]) {
	room[it.Local(0)] = x[it.Global(0)]
	it.Barrier()
	x[it.Global(0)] = room[it.LocalSize(0)-1-it.Local(0)]
	if total := work.Reduce(it, room[it.Local(0)], work.Add); it.Local(0) == 0 {
		totals[it.Group(0)] = total
	}
}

// Ratio may panic.
//
//clkit:func
func Ratio(a, b int32) int32 { return a / b }

// Either may be an operator.
//
//clkit:func
func Either(a, b int32) int32 { return a | b }

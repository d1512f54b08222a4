// Package work is for kernels written in Go.
//
// A kernel is a function that runs once for each work-item of a grid. Its [Item] says which one it is:
//
//	//go:generate go tool clcache gen step.go
//
//	//clkit:kernel
//	func saxpy(it work.Item, y, x []float32, a float32) {
//		if i := it.Global(0); i < len(y) {
//			y[i] += a * x[i]
//		}
//	}
//
// go generate translates it, and writes a method that runs it on a device, over buffers:
//
//	step, err := BuildStep(ctx, c)
//	err = step.Saxpy(ctx, compute.Grid(n), y, x, 2)
//
// It is still ordinary Go. [Run] runs it over slices on all cores, with no driver, where
// the race detector and a debugger can see it:
//
//	err = work.Run(ctx, compute.Grid(n), func(it work.Item) { saxpy(it, ys, xs, 2) })
//
// # Work-groups
//
// A grid is cut into equal work-groups, whose size [compute.Range.Local] sets. The work-items
// of a group can share memory ([MakeLocal]), wait for each other ([Item.Barrier]), and
// combine values ([Reduce], [InclusiveScan]). Groups run in any order, and share only
// the kernel's slices; where several work-items change one element, use [AtomicAdd] and its like.
//
// # Panics
//
// An index out of range, an integer division by zero or a call of panic ends the work-item
// before it does any more, and comes back as a [*PanicError]. Other work-items may or may not have run.
//
// docs/go-kernels.md lists the language, and how floats may differ on a device.
package work

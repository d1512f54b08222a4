// Package compute opens a device, holds data on it, and runs OpenCL kernels, each of which it compiles once.
//
//	c, err := compute.NewContext() // the best device and the default cache
//	defer c.Close()
//	program, err := c.Build(ctx, compute.Source{File: "blur.cl"})
//	blur, err := program.Kernel("blur")
//	x, err := compute.Upload(ctx, c, pixels)
//	err = blur.Run(ctx, compute.Grid(len(pixels)), x)
//	pixels, err = x.Download(ctx)
//
// To write no OpenCL C, take only the context and the buffers from here, and see packages array, kernels and work.
//
// A [Context] builds a [Source] into a [Program], or loads it from the cache.
// A program's [Kernel] runs over a [Grid] on [Buffer] and [Image] arguments,
// which are checked against its signature.
//
// # Waiting
//
// Whatever waits takes a [context.Context]. Cancelling ends the wait, not the
// device's work, and the caller's memory is never touched after the call
// returns. [Queue.Launch] and the methods named Start do not wait, and return
// an [Event].
//
// # Closing
//
// Every Close is safe on nil, twice, and while the object is in use: its memory
// goes when the last command that needs it has ended. Closing a context closes
// all that was made in it. The collector closes what is dropped, except a
// [Mapping], but it feels no pressure from device memory, so close what is large.
//
// All types are safe for concurrent use.
package compute

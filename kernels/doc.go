// Package kernels is a standard library of tuned algorithms on [compute.Buffer]:
// map, reduce, scan, filter, sort, random numbers and matrix products.
//
// Each call runs on the first queue of its buffers' context, or on that of [On],
// and waits for its result. Its program is built on first use and cached like
// any other, and its scratch memory comes from the context's pool. Mistakes in
// the arguments wrap [compute.ErrInvalid], and a type that the device lacks
// wraps [errors.ErrUnsupported].
package kernels

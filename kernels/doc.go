// Package kernels is a standard library of tuned algorithms on [compute.Buffer]:
// map, reduce, scan, filter, sort and top-k, most of them also for each row of a [Matrix]
// or each segment of a buffer; random numbers; dense and sparse matrix products;
// Fourier transforms and convolutions.
//
//	err := kernels.Map(ctx, y, "a*x + y", kernels.Args{"a": 2.0, "x": x, "y": y})
//	total, err := kernels.Sum(ctx, y)
//
// Any slice of a buffer may be an input or an output, with elements of any [Element] type.
//
// Each call runs on the first queue of its buffers' context, or on that of [On],
// and waits for its result unless it is given [NoWait] or [Into]. Its program is built
// on first use and cached like any other, and its scratch memory comes from the context's
// pool. Mistakes in the arguments wrap [compute.ErrInvalid], and a type that the device
// lacks wraps [errors.ErrUnsupported].
package kernels

// Package array computes with arrays on a GPU or on all cores, in NumPy's way. It needs no knowledge of OpenCL.
//
//	x, err := array.Upload(ctx, c, data, 65536, 4096)
//	z := x.Sub(array.Mean(x, 0)).Div(array.Std(x, 0)) // nothing has run yet
//	largest, err := z.Max().Item(ctx)
//
// # Nothing runs until you ask
//
// An operation only records what to do. [Eval], [Array.Download] and [Array.Item] then fuse what was recorded into
// few kernels, which read each element about once and are cached like any other program. New values and sizes reuse them.
// [Explain] shows the plan.
//
// Only what you ask for is kept. So evaluate an array that you will use in several later evaluations, or each computes it again.
//
// # Errors
//
// A call that waits takes a context and returns an error. Any other returns an array, which carries the first
// mistake to the call that waits. That is an [*Error] with the file and line of the mistake.
//
// # Types and shapes
//
// Shapes, broadcasting and axes are NumPy's. Arithmetic is Go's: both operands have one type, which [Convert] changes, and
// integers wrap and truncate. What suits every number is a method, and what restricts or changes the type is a function.
//
// # Loops and memory
//
// An array never changes, so a loop makes a new one in each step. Once about 500 operations are pending, the next one
// starts the older half, and waits for those before. So a loop runs in bounded memory, and [Array.Close] is optional.
// But a pending array keeps all that it depends on, so evaluate those that a loop collects.
//
// docs/arrays.md has the full rules, and the differences from NumPy.
package array

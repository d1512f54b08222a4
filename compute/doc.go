// Package compute runs OpenCL kernels and compiles each one once.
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

// Package dl opens shared libraries at run time, without cgo.
package dl

// Library is an open shared library. It is never closed, because drivers leave
// threads running in their code.
type Library uintptr

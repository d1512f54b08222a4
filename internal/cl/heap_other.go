//go:build !linux

package cl

// ReserveHeap does nothing: only glibc's heap is known to gain from it.
func ReserveHeap(int) (release func()) { return func() {} }

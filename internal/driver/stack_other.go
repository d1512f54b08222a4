//go:build !linux

package driver

// EnlargeStacks does nothing: only glibc lets a program size the stacks of a library's threads.
func EnlargeStacks() (restore func()) { return func() {} }

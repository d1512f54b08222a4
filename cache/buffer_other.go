//go:build !linux

package cache

func newBuffer(size int) []byte { return make([]byte, size) }

//go:build !linux

package format

func newBuffer(size int) []byte { return make([]byte, size) }

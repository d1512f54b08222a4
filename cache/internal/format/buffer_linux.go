package format

import "golang.org/x/sys/unix"

// prefaultSize is where one system call gets cheaper than the faults it saves.
const prefaultSize = 64 << 10

// newBuffer returns memory that is about to be filled. A young process gets it
// fresh from the kernel, and a fault for each page is a large share of a hit.
func newBuffer(size int) []byte {
	buf := make([]byte, size)
	// Very large buffers stay lazy, as their size may be a bad file's claim.
	if size >= prefaultSize && size <= largeFile {
		_ = unix.Madvise(buf, unix.MADV_POPULATE_WRITE) // old kernels refuse, and fault as usual
	}
	return buf
}

package cl

import (
	"runtime"
	"sync"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/clkit/clkit/internal/dl"
)

const (
	// heapPiece is just under the size that malloc maps apart from its heap.
	heapPiece = 120 << 10
	// maxHeapReserve is about what can be readied while a large binary is decompressed.
	maxHeapReserve = 8 << 20
)

var allocator = sync.OnceValues(func() (malloc, free uintptr) {
	libc := dl.Library(purego.RTLD_DEFAULT)
	return libc.Symbol("malloc"), libc.Symbol("free")
})

// ReserveHeap ties the goroutine to its thread and readies about size bytes of
// that thread's C heap, until release. Off the main thread glibc grows its heap a
// page at a time, with a system call and a fault for each, which is up to a
// tenth of the time that a CPU driver takes to load a binary.
func ReserveHeap(size int) (release func()) {
	malloc, free := allocator()
	if malloc == 0 || free == 0 || size < 2*heapPiece {
		return func() {}
	}
	runtime.LockOSThread()
	pieces := make([]uintptr, min(size, maxHeapReserve)/heapPiece)
	page := uintptr(unix.Getpagesize())
	for i := range pieces {
		if pieces[i], _, _ = purego.SyscallN(malloc, heapPiece); pieces[i] != 0 {
			start := (pieces[i] + page - 1) &^ (page - 1)
			_ = unix.Madvise(foreign(start, heapPiece-int(page)), unix.MADV_POPULATE_WRITE) // old kernels refuse
		}
	}
	// The last piece stays, or malloc would hand the rest straight back to the kernel.
	last := len(pieces) - 1
	for _, piece := range pieces[:last] {
		purego.SyscallN(free, piece)
	}
	return func() {
		purego.SyscallN(free, pieces[last])
		runtime.UnlockOSThread()
	}
}

package cl

import (
	"runtime"
	"sync"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/clkit/clkit/internal/dl"
)

const (
	// minHeapReserve is the size from which malloc maps a block apart from its heap.
	minHeapReserve = 128 << 10
	// maxHeapReserve is about what can be readied while a large binary is decompressed.
	maxHeapReserve = 16 << 20
)

var allocator = sync.OnceValues(func() (malloc, free uintptr) {
	libc := dl.Library(purego.RTLD_DEFAULT)
	return libc.Symbol("malloc"), libc.Symbol("free")
})

// ReserveHeap ties the goroutine to its thread, until release, and readies about
// size bytes of that thread's C heap. Off the main thread glibc grows its heap a
// page at a time, with a system call and a fault for each, which is up to a
// third of the time that a CPU driver takes to load a binary.
func ReserveHeap(size int) (release func()) {
	malloc, free := allocator()
	if malloc == 0 || free == 0 || size < minHeapReserve {
		return func() {}
	}
	runtime.LockOSThread()
	page := uintptr(unix.Getpagesize())
	length := uintptr(min(size, maxHeapReserve))
	// Once it has freed a mapped block, glibc takes smaller ones from the heap,
	// and keeps them there when they are freed: see M_MMAP_THRESHOLD in mallopt(3).
	mapped, _, _ := purego.SyscallN(malloc, length+2*page)
	purego.SyscallN(free, mapped)
	if block, _, _ := purego.SyscallN(malloc, length+page); block != 0 {
		pages := foreign((block+page-1)&^(page-1), int(length&^(page-1)))
		_ = unix.Madvise(pages, unix.MADV_POPULATE_WRITE) // old kernels refuse
		purego.SyscallN(free, block)
	}
	return runtime.UnlockOSThread
}

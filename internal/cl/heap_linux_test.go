package cl

import (
	"errors"
	"testing"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/clkit/clkit/internal/dl"
)

func TestReservedHeapNeedsNoFaults(t *testing.T) {
	if dl.Library(purego.RTLD_DEFAULT).Symbol("gnu_get_libc_version") == 0 {
		t.Skip("the C library is not glibc")
	}
	page, err := unix.Mmap(-1, 0, unix.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(unix.Madvise(page, unix.MADV_POPULATE_WRITE), unix.Munmap(page)); err != nil {
		t.Skip("the kernel cannot populate pages:", err)
	}
	const reserve, piece, pieces = 8 << 20, 16 << 10, 256
	defer ReserveHeap(reserve)()
	faults := func() int64 {
		var usage unix.Rusage
		if err := unix.Getrusage(unix.RUSAGE_THREAD, &usage); err != nil {
			t.Fatal(err)
		}
		return usage.Minflt
	}

	malloc, free := allocator()
	before := faults()
	for range pieces {
		block, _, _ := purego.SyscallN(malloc, piece)
		defer purego.SyscallN(free, block)
		clear(foreign(block, piece))
	}
	// Go's own allocations on this thread cause a few.
	if got := faults() - before; got > pieces/2 {
		t.Errorf("filling %d blocks took %d page faults", pieces, got)
	}
}

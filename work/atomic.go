package work

import (
	"sync/atomic"
	"unsafe"
)

// AtomicInteger lists the integers that atomic functions take. A device may lack those of 64 bits.
type AtomicInteger interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64
}

// AtomicAdd adds delta to *p in one step and, as in sync/atomic, returns the new value.
//
// On a device the atomic functions do not order other reads and writes, and no
// work-item may wait for one of them to happen in another.
func AtomicAdd[T AtomicInteger | Float](p *T, delta T) (new T) {
	return update(p, func(old T) T { return old + delta }) + delta
}

// AtomicMin sets *p to min(*p, x).
func AtomicMin[T AtomicInteger | Float](p *T, x T) (old T) {
	return update(p, func(old T) T { return min(old, x) })
}

// AtomicMax sets *p to max(*p, x).
func AtomicMax[T AtomicInteger | Float](p *T, x T) (old T) {
	return update(p, func(old T) T { return max(old, x) })
}

// AtomicAnd sets *p to *p & mask.
func AtomicAnd[T AtomicInteger](p *T, mask T) (old T) {
	return update(p, func(old T) T { return old & mask })
}

// AtomicOr sets *p to *p | mask.
func AtomicOr[T AtomicInteger](p *T, mask T) (old T) {
	return update(p, func(old T) T { return old | mask })
}

// AtomicSwap sets *p to x.
func AtomicSwap[T AtomicInteger | Float](p *T, x T) (old T) {
	return update(p, func(T) T { return x })
}

// AtomicCompareAndSwap sets *p to new if it is old, and reports whether it was.
func AtomicCompareAndSwap[T AtomicInteger](p *T, old, new T) (swapped bool) {
	return compareAndSwap(p, old, new)
}

// AtomicLoad reads a value that other work-items may be changing.
func AtomicLoad[T AtomicInteger | Float](p *T) T {
	if unsafe.Sizeof(*p) == 4 {
		bits := atomic.LoadUint32(pointerAs[uint32](p))
		return *pointerAs[T](&bits)
	}
	bits := atomic.LoadUint64(pointerAs[uint64](p))
	return *pointerAs[T](&bits)
}

// compareAndSwap goes by bits, so that a NaN equals itself.
func compareAndSwap[T any](p *T, old, new T) bool {
	if unsafe.Sizeof(old) == 4 {
		return atomic.CompareAndSwapUint32(pointerAs[uint32](p), *pointerAs[uint32](&old), *pointerAs[uint32](&new))
	}
	return atomic.CompareAndSwapUint64(pointerAs[uint64](p), *pointerAs[uint64](&old), *pointerAs[uint64](&new))
}

func update[T AtomicInteger | Float](p *T, change func(old T) T) (old T) {
	for {
		if old = AtomicLoad(p); compareAndSwap(p, old, change(old)) {
			return old
		}
	}
}

func pointerAs[To, From any](p *From) *To { return (*To)(unsafe.Pointer(p)) }

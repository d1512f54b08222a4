// Atomic addition to elements of any type. SIZE is theirs in memory, and FLOATS is defined unless they are unsigned integers.
#pragma once
#include "lanes.h"

#if SIZE < 4 && !defined(FLOATS)
typedef uint Sum;
#else
typedef T Sum;
#endif

// Adding this changes nothing, not even the sign of a zero.
#define NOTHING (-(Sum)0)

// Defines name(p, x), which adds x to the Sum at p.
#if defined(FLOATS) && SIZE == 8
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define DEFINE_ADD(name, space) DEFINE_SWAPPING_ADD(name, space, ulong, atom_cmpxchg)
#elif defined(FLOATS)
#define DEFINE_ADD(name, space) DEFINE_SWAPPING_ADD(name, space, uint, atomic_cmpxchg)
#elif SIZE == 8
// Two words with a carry, since 64-bit atomics are optional.
#define DEFINE_ADD(name, space)                                                                   \
    static void name(space Sum *p, Sum x) {                                                       \
        uint low = x, high = (x >> 32) + (atomic_add((space uint *)p, low) > ~low);               \
        if (high) atomic_add((space uint *)p + 1, high);                                          \
    }
#else
#define DEFINE_ADD(name, space) \
    static void name(space Sum *p, Sum x) { atomic_add(p, x); }
#endif

// The first try is a guess, which spares a plain read of what others are writing.
#define DEFINE_SWAPPING_ADD(name, space, Word, swap)                                   \
    static void name(space Sum *p, Sum x) {                                            \
        for (Word seen = 0, expected = 1; seen != expected;) {                         \
            expected = seen;                                                           \
            seen = swap((space Word *)p, expected, as_##Word(JOIN(as_, T)(expected) + x)); \
        }                                                                              \
    }

#if defined(WARP_PTX) && (defined(FLOATS) || SIZE == 8)
#if SIZE < 8
#define REDUCE(space, address, x) __asm__ volatile("red." space ".add.f32 [%0], %1;" ::address, "f"(x) : "memory")
#elif defined(FLOATS)
#define REDUCE(space, address, x) __asm__ volatile("red." space ".add.f64 [%0], %1;" ::address, "d"(x) : "memory")
#else
#define REDUCE(space, address, x) __asm__ volatile("red." space ".add.u64 [%0], %1;" ::address, "l"(x) : "memory")
#endif
static void add_global(global Sum *p, Sum x) { REDUCE("global", "l"(p), x); }
#else
DEFINE_ADD(add_global, global)
#endif

#if defined(WARP_PTX) && defined(FLOATS)
static void add_local(local Sum *p, Sum x) { REDUCE("shared", "r"((uint)(size_t)p), x); }
#else
DEFINE_ADD(add_local, local)
#endif

// Small elements change by swapping their word. One whose word reaches outside the buffer is
// an edge. It has its sum among 2 * EDGE zeroed words instead: the first elements, and then the last ones.
#define EDGE 3
typedef struct {
    global OUT *data;
    long length;
    global Sum *edges;
} Target;

static void add_to_target(Target t, long index, Sum x) {
#if SIZE >= 4
    add_global(t.data + index, x);
#else
    int lane = (size_t)(t.data + index) % 4 / SIZE;
    if (index < lane || index - lane + 4 / SIZE > t.length) {
        add_global(t.edges + (index < EDGE ? index : EDGE + t.length - 1 - index), x);
        return;
    }
    global uint *word = (global uint *)(t.data + index - lane);
    uint shift = lane * 8 * SIZE, mask = (1u << 8 * SIZE) - 1 << shift;
    for (uint seen = 0, expected = 1; seen != expected;) {
        expected = seen;
        OUT sum = TO_OUT(FROM_OUT((OUT)(expected >> shift)) + x);
        seen = atomic_cmpxchg(word, expected, expected & ~mask | (uint)sum << shift);
    }
#endif
}

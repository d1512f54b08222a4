// Hints that bring memory into a cache ahead of its use, or keep it out. GROUP is the size of the work-group.
#pragma once
#include "common.h"

// Hints for CPUs. A compiler for SPIR-V has the builtins too, but its driver may not take them.
#if GROUP == 1 && (defined(__x86_64__) || defined(__aarch64__) || defined(__INTEL_LLVM_COMPILER))
#define TAKES_HINTS 1
#else
#define TAKES_HINTS 0
#endif

// FETCH may point anywhere.
#if TAKES_HINTS && HAS_BUILTIN(__builtin_prefetch)
#define FETCH(p) __builtin_prefetch((const void *)(size_t)(p), 0, 2)
#else
#define FETCH(p)
#endif

#if TAKES_HINTS && HAS_BUILTIN(__builtin_nontemporal_store)
#define STORE_UNCACHED(p, v) __builtin_nontemporal_store(v, p)
#else
#define STORE_UNCACHED(p, v) (*(p) = (v))
#endif

// The whole group starts bytes on their way to a GPU's L2 cache.
static inline void fetch(global const void *from, uint bytes) {
#ifdef WARP_PTX
    enum { LINE = 128 };
#pragma unroll
    for (uint first = 0; first < bytes; first += GROUP * LINE) {
        uint i = first + get_local_id(0) * LINE;
        if (i < bytes) __asm__ volatile("prefetch.global.L2 [%0];" ::"l"((global const uchar *)from + i));
    }
#endif
}

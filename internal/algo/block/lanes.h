// Vectors of T, for the programs that a template describes.
#pragma once
#include "fetch.h"

#define TILE (GROUP * STEPS * LANES)
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void

// A barrier would only get in the way of a CPU's compiler.
#if GROUP > 1
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#else
#define SYNC()
#endif

// Combines two partial results, either of which may be of no elements and then holds the
// identity. A caller's identity may be none, so it only ever stands in for such a result.
#ifdef TRUE_IDENTITY
#define MERGE(has_a, a, has_b, b) COMBINE(a, b)
#else
#define MERGE(has_a, a, has_b, b) (!(has_a) ? (b) : !(has_b) ? (a) : COMBINE(a, b))
#endif

// How many vectors ahead a CPU fetches.
#define AHEAD 128

#if LANES > 1
typedef JOIN(T, LANES) V;
typedef union {
    V all;
    T at[LANES];
} Lanes;

// A predicate's results.
typedef union {
    JOIN(int, LANES) all;
    int at[LANES];
} Verdicts;

#define VECTORS(p) ((global V *)(p))
#define CONST_VECTORS(p) ((global const V *)(p))

// The j-th vector of n elements, with padding past their end.
static V load_padded(global const T *src, long j, long n, T padding) {
    Lanes x;
#pragma unroll
    for (int k = 0; k < LANES; k++) x.at[k] = j * LANES + k < n ? src[j * LANES + k] : padding;
    return x.all;
}

// Stores as much of the j-th vector as lies within n elements.
static void store_part(global T *dst, long j, long n, V v) {
    Lanes x = {v};
#pragma unroll
    for (int k = 0; k < LANES; k++)
        if (j * LANES + k < n) dst[j * LANES + k] = x.at[k];
}
#endif

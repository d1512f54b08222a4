// Vectors of T, for the programs that a template describes.
#pragma once
#include "fault.h"
#include "fetch.h"
#include "unaligned.h"

#define TILE (GROUP * STEPS * LANES)
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void

// A barrier would only get in the way of a CPU's compiler.
#if GROUP > 1
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#else
#define SYNC()
#endif
// Starts a function whose barriers are all in those that it calls. Mesa's llvmpipe does not see them, and crashes unless it inlines it.
#define CALLS_SYNC static inline __attribute__((always_inline))

// Combines two partial results, either of which may be of no elements and then holds the
// identity. A caller's identity may be none, so it only ever stands in for such a result.
#ifdef TRUE_IDENTITY
#define MERGE(has_a, a, has_b, b) COMBINE(a, b)
#else
#define MERGE(has_a, a, has_b, b) (!(has_a) ? (b) : !(has_b) ? (a) : COMBINE(a, b))
#endif

// A T as an OUT, and back.
#ifdef HALF_OUT
#define TO_OUT clkit_to_half
#define FROM_OUT clkit_from_half
#else
#define TO_OUT(x) (x)
#define FROM_OUT(x) (x)
#endif

#define EACH_STEP _Pragma("unroll") for (int step = 0; step < STEPS; step++)
#define EACH_LANE _Pragma("unroll") for (int k = 0; k < LANES; k++)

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

// The vector that p points to.
#ifdef UNALIGNED
#define VECTOR_AT(type, p) (((global struct __attribute__((packed, aligned(sizeof(type)))) { JOIN(type, LANES) all; } *)(p))->all)
#else
#define VECTOR_AT(type, p) (*(global JOIN(type, LANES) *)(p))
#endif

// Defines name(p, j), which loads the j-th vector from p.
#if defined(UNALIGNED) && defined(WARP_PTX)
// A kernel that holds a whole tile in registers has none to spare for two loads in the place of each.
#ifndef HOLDS_TILE
#define HOLDS_TILE 0
#endif
#define DEFINE_LOAD(name, type)                                          \
    static inline JOIN(type, LANES) name(global const type *p, long j) { \
        if (LANES * sizeof(type) != 16 || HOLDS_TILE && LANES <= 4) return VECTOR_AT(type, p + j * LANES); \
        union { uint4 words; JOIN(type, LANES) all; } x = {load_shifted(p + j * LANES, sizeof(type))}; \
        return x.all;                                                    \
    }
#else
#define DEFINE_LOAD(name, type) \
    static inline JOIN(type, LANES) name(global const type *p, long j) { return VECTOR_AT(type, p + j * LANES); }
#endif

// Stores the j-th vector. With WARP_PTX the whole warp calls it, each lane with the next j.
static inline void store_vector(global OUT *dst, long j, V v) {
    union {
        JOIN(OUT, LANES) all;
        OUT at[LANES];
        uint4 words;
    } x;
#ifdef HALF_OUT
    Lanes floats = {v};
    EACH_LANE x.at[k] = TO_OUT(floats.at[k]);
#else
    x.all = v;
#endif
    dst += j * LANES;
#if defined(UNALIGNED) && defined(WARP_PTX)
    if (LANES * sizeof(OUT) == 16) {
        uint left = store_shifted(dst, x.words, sizeof(OUT));
        EACH_LANE if (left >> k * sizeof(OUT) & 1) dst[k] = x.at[k];
        return;
    }
#endif
    VECTOR_AT(OUT, dst) = x.all;
}

// Stores as much of the j-th vector as lies within n elements.
static inline void store_part(global OUT *dst, long j, long n, V v) {
    Lanes x = {v};
    EACH_LANE if (j * LANES + k < n) dst[j * LANES + k] = TO_OUT(x.at[k]);
}
#endif

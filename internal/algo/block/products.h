// For kernels that add up products of elements. Integers are unsigned, so that they wrap.
#pragma once
#include "lanes.h"

// C would multiply short integers as ints, which must not overflow.
static inline T add_product(T sum, T a, T b) { return sum + 1u * a * b; }

#if LANES > 1
static inline V add_products(V sums, T a, V b) { return sums + a * b; }

// The LANES elements from p on.
static inline V load_vector(global const OUT *p) {
#ifdef HALF_OUT
    Lanes x;
    EACH_LANE x.at[k] = FROM_OUT(p[k]);
    return x.all;
#else
    return VECTOR_AT(T, p);
#endif
}

#else
// A vector of one lane is a plain number.
typedef T V;
typedef union {
    V all;
    T at[1];
} Lanes;
#define add_products add_product
static inline V load_vector(global const OUT *p) { return FROM_OUT(*p); }
static inline void store_vector(global OUT *dst, long j, V v) { dst[j] = TO_OUT(v); }
#endif

// A template's operator over the lanes of a vector.
#pragma once
#include "lanes.h"

#define COMBINE clkit_combine

#if LANES > 1
#ifdef LANEWISE
static V combine_lanes(V a, V b) { return LANEWISE(a, b); }
#endif

#ifdef PARAMETERS
// The j-th vector of the expression's n values, with padding past their end.
static V values_padded(long j, long n, T padding PARAMETERS) {
    Lanes x = {(V)padding};
    if ((j + 1) * LANES <= n) return values_at(j ARGUMENTS);
    // The lanes move up by one each time, since an index that varies would keep them out of registers.
#pragma unroll 1
    for (long i = n - 1; i >= j * LANES; i--) {
#pragma unroll
        for (int k = LANES - 1; k > 0; k--) x.at[k] = x.at[k - 1];
        x.at[0] = value_at(i ARGUMENTS);
    }
    return x.all;
}
#endif

// Combines the first count lanes in order, as a tree. The others hold the identity.
static T fold(V v, int count) {
    Lanes x = {v};
#pragma unroll
    for (int width = 1; width < LANES; width *= 2) {
#pragma unroll
        for (int k = 0; k < LANES; k += 2 * width) x.at[k] = MERGE(true, x.at[k], k + width < count, x.at[k + width]);
    }
    return x.at[0];
}

// Scans the lanes, starting from *running if it has begun, and advances it.
static V scan_lanes(V v, bool begun, T *running, int exclusive) {
    Lanes x = {v};
#pragma unroll
    for (int k = 0; k < LANES; k++) {
        T before = *running;
        *running = MERGE(begun || k > 0, before, true, x.at[k]);
        x.at[k] = exclusive ? before : *running;
    }
    return x.all;
}

// Combines a with each lane. The first is empty at the start of an exclusive scan.
static V prepend(bool has_a, T a, bool first_empty, V v) {
    Lanes x = {v};
#pragma unroll
    for (int k = 0; k < LANES; k++) x.at[k] = MERGE(has_a, a, k > 0 || !first_empty, x.at[k]);
    return x.all;
}
#endif

// The result for the one element x. An operator such as a || b or hypot(a, b) changes x even
// with a proper identity, but only to a value that it treats alike. Any other change is the identity's fault.
static T alone(T x, T identity) {
#ifdef TRUE_IDENTITY
    return x;
#else
    T changed = COMBINE(identity, x);
#pragma unroll 1
    for (int k = 0; k < 3; k++) {
        T next = k < 2 ? (T)k : x;
        if (COMBINE(changed, next) != COMBINE(x, next)) return x;
    }
    return changed;
#endif
}

// The total of consecutive elements, for a CPU.
#pragma once
#include "operator.h"

// The total of the values from i up to end, of which there are from 1 to TILE. Short chains keep a sum's error small.
static inline T span_total(long i, long end, T identity PARAMETERS) {
    p0 += i;
    int n = end - i, vectors = n / LANES;
    T total = identity;
#ifdef LANEWISE
    if (vectors > 0) {
        V all = identity;
        for (int j = 0; j < vectors;) {
            V even = identity, odd = identity;
            for (int stop = min(j + 32, vectors - 1); j < stop; j += 2) {
                FETCH_INPUTS(j + AHEAD);
                FETCH_INPUTS(j + AHEAD + 1);
                even = combine_lanes(even, values_at(j ARGUMENTS)), odd = combine_lanes(odd, values_at(j + 1 ARGUMENTS));
            }
            if (j == vectors - 1) even = combine_lanes(even, values_at(j++ ARGUMENTS));
            all = combine_lanes(all, combine_lanes(even, odd));
        }
        total = fold(all, LANES);
    }
#else
    for (int j = 0; j < vectors; j++) {
        T part = fold(values_at(j ARGUMENTS), LANES);
        total = MERGE(j > 0, total, true, part);
    }
#endif
    if (n % LANES == 0) return total;
    T rest = value_at(vectors * LANES ARGUMENTS);
#pragma unroll 1
    for (int k = vectors * LANES + 1; k < n; k++) rest = COMBINE(rest, value_at(k ARGUMENTS));
    return MERGE(vectors > 0, total, true, rest);
}

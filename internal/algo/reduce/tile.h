// A work-item's share of one tile, for an operator that suits vectors.
#pragma once
#include "operator.h"

// A CPU keeps a total for each lane. A GPU has no vector registers, and would only spend more on that.
#if GROUP == 1
typedef V Part;
#define combine_parts combine_lanes
#define part_of(v) (v)
#define total_of(part) fold(part, LANES)
#else
typedef T Part;
#define combine_parts COMBINE
#define part_of(v) fold(v, LANES)
#define total_of(part) (part)
#endif

// Neighbouring work-items read neighbouring vectors.
static Part tile_part(long first, long n, T identity PARAMETERS) {
    long j = first / LANES + get_local_id(0);
    Part even = identity, odd = identity;
    if (first + TILE <= n) {
#if GROUP > 1
#pragma unroll
        for (int step = 0; step < STEPS; step += 2) {
            even = combine_parts(even, part_of(values_at(j + step * GROUP ARGUMENTS)));
            odd = combine_parts(odd, part_of(values_at(j + (step + 1) * GROUP ARGUMENTS)));
        }
#else
        // Pairs combine before they join a total, or the core would wait for one operation after another.
        for (long end = j + STEPS; j < end; j += 4) {
            for (int k = 0; k < 4; k++) {
                FETCH_INPUTS(j + k + AHEAD);
            }
            even = combine_parts(even, combine_parts(values_at(j ARGUMENTS), values_at(j + 1 ARGUMENTS)));
            odd = combine_parts(odd, combine_parts(values_at(j + 2 ARGUMENTS), values_at(j + 3 ARGUMENTS)));
        }
#endif
    } else {
#pragma unroll 1
        for (; j * LANES < n; j += GROUP) even = combine_parts(even, part_of(values_padded(j, n, identity ARGUMENTS)));
    }
    return combine_parts(even, odd);
}

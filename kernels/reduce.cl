// Each work-group reduces a run of tiles to one value. The order of combination depends only on n and tiles.
#include "operator.h"

static V values_padded(long j, long n, T identity PARAMETERS) {
    Lanes x = {(V)identity};
    if ((j + 1) * LANES <= n) return values_at(j ARGUMENTS);
#pragma unroll 1
    for (int k = 0; j * LANES + k < n; k++) x.at[k] = value_at(j * LANES + k ARGUMENTS);
    return x.all;
}

#ifdef LANEWISE
static V combine_lanes(V a, V b) { return LANEWISE(a, b); }

// Neighbouring work-items read neighbouring vectors. Short chains at two levels keep a sum's error near pairwise.
static T reduce_item(long first, int tiles, long n, T identity PARAMETERS) {
    V total = identity;
    for (long end = min(first + (long)tiles * TILE, n); first < end; first += TILE) {
        long j = first / LANES + get_local_id(0);
        V even = identity, odd = identity;
        if (first + TILE <= n) {
#if GROUP > 1
#pragma unroll
#endif
            for (int step = 0; step < STEPS; step += 2) {
                FETCH_INPUTS(j + step + AHEAD);
                FETCH_INPUTS(j + step + AHEAD + 1);
                even = combine_lanes(even, values_at(j + step * GROUP ARGUMENTS));
                odd = combine_lanes(odd, values_at(j + (step + 1) * GROUP ARGUMENTS));
            }
        } else {
#pragma unroll 1
            for (; j * LANES < n; j += GROUP) even = combine_lanes(even, values_padded(j, n, identity ARGUMENTS));
        }
        total = combine_lanes(total, combine_lanes(even, odd));
    }
    return fold(total);
}
#else
// The operator may not commute, so a work-item takes consecutive elements.
static T reduce_item(long first, int tiles, long n, T identity PARAMETERS) {
    T total = identity;
    long j = first / LANES + get_local_id(0) * tiles * STEPS;
    for (long end = j + tiles * STEPS; j < end && j * LANES < n; j++)
        total = clkit_combine(total, fold(values_padded(j, n, identity ARGUMENTS)));
    return total;
}
#endif

KERNEL reduce(global T *totals, long n, int tiles, T identity PARAMETERS) {
    T total = reduce_item((long)get_group_id(0) * tiles * TILE, tiles, n, identity ARGUMENTS);
    int item = get_local_id(0);
#if GROUP > 1
    // Each level of the tree follows the one before it.
    local T tree[2 * GROUP];
    local T *level = tree;
    for (int width = GROUP; width > 1; level += width, width /= 2) {
        if (item < width) level[item] = total;
        SYNC();
        if (item < width / 2) total = clkit_combine(level[2 * item], level[2 * item + 1]);
    }
#endif
    if (item == 0) totals[get_group_id(0)] = total;
}

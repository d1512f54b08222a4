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
    return fold(total, LANES);
}
#else
// The operator may not commute, so a work-item takes consecutive elements.
static T reduce_item(long first, int tiles, long n, T identity PARAMETERS) {
    long start = first / LANES + get_local_id(0) * tiles * STEPS, end = start + tiles * STEPS, whole = min(end, n / LANES);
    T total = start < whole ? fold(values_at(start ARGUMENTS), LANES) : identity;
    for (long j = start + 1; j < whole; j++) total = COMBINE(total, fold(values_at(j ARGUMENTS), LANES));
    if (start <= whole && whole < end && n % LANES > 0) {
        T rest = fold(values_padded(whole, n, identity ARGUMENTS), n % LANES);
        total = MERGE(start < whole, total, true, n == 1 ? alone(rest, identity) : rest);
    }
    return total;
}
#endif

KERNEL reduce(global T *totals, long n, int tiles, T identity PARAMETERS) {
    long first = (long)get_group_id(0) * tiles * TILE;
    T total = reduce_item(first, tiles, n, identity ARGUMENTS);
    int item = get_local_id(0);
#if GROUP > 1
    // Each level of the tree follows the one before it.
    local T tree[2 * GROUP];
    local T *level = tree;
    for (int width = GROUP; width > 1; level += width, width /= 2) {
        if (item < width) level[item] = total;
        SYNC();
        long second = first + (long)(2 * item + 1) * tiles * (TILE / width);
        if (item < width / 2) total = MERGE(true, level[2 * item], second < n, level[2 * item + 1]);
    }
#endif
    if (item == 0) totals[get_group_id(0)] = total;
}

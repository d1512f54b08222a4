// A work-group packs the elements that it keeps of a tile in local memory, and then writes them in one run.
// The first argument, p0, is the source.
#include "lanes.h"

typedef uint S;
typedef ulong W;
#define COMBINE(a, b) ((a) + (b))
#include "prefix.h"

#if GROUP > 1
#define EACH_STEP _Pragma("unroll") for (int step = 0; step < STEPS; step++)
#else
#define EACH_STEP for (int step = 0; step < STEPS; step++)
#endif

// A bit for each lane of the j-th vector that is to be kept.
static uint kept_lanes(long j PARAMETERS) {
    union {
        JOIN(int, LANES) all;
        int at[LANES];
    } keep = {values_at(j ARGUMENTS)};
    uint bits = 0;
#pragma unroll
    for (int k = 0; k < LANES; k++) bits |= keep.at[k] << k;
    return bits;
}

static uint kept_lanes_before(long j, long n PARAMETERS) {
    uint bits = 0;
#pragma unroll 1
    for (int k = 0; k < LANES && j * LANES + k < n; k++) bits |= value_at(j * LANES + k ARGUMENTS) << k;
    return bits;
}

static void pack(local T *to, V v, uint bits) {
    Lanes x = {v};
#pragma unroll
    for (int k = 0; k < LANES; k++) {
        // A lone work-item spares itself the branch, and overwrites what it does not keep.
        if (GROUP == 1 || bits >> k & 1) *to = x.at[k];
        to += bits >> k & 1;
    }
}

KERNEL filter(global State *state, int recording, global long *kept, global T *dst, long room, long n PARAMETERS) {
    local Shared shared;
    local T packed[TILE];
    long tile = take_tile(&shared, state), first = tile * (TILE / LANES);

    V x[STEPS];
    uint bits[STEPS], part[STEPS];
    if ((tile + 1) * TILE <= n) {
        EACH_STEP x[step] = CONST_VECTORS(p0)[first + place(step)];
        EACH_STEP bits[step] = kept_lanes(first + place(step) ARGUMENTS);
    } else {
        EACH_STEP {
            x[step] = load_padded(p0, first + place(step), n, 0);
            bits[step] = kept_lanes_before(first + place(step), n ARGUMENTS);
        }
    }
    EACH_STEP part[step] = popcount(bits[step]);
    uint total = scan_tile(&shared, part, 0);
    if (!recording) EACH_STEP pack(packed + part[step], x[step], bits[step]);
    ulong carry;
    if (!find_carry(&shared, state, recording, tile, total, 0, &carry)) return;

    int count = clamp(room - (long)carry, 0L, (long)total);
    for (int k = get_local_id(0); k < count; k += GROUP) dst[carry + k] = packed[k];
    if (tile == get_num_groups(0) - 1 && get_local_id(0) == 0) *kept = carry + total;
}

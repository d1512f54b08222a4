// The filter for GPUs. A work-group packs what it keeps of a tile in local memory, and then writes it in one run.
// The first argument, p0, is the source.
#define TRUE_IDENTITY
#include "lanes.h"

typedef uint S;
typedef ulong W;
#define COMBINE(a, b) ((a) + (b))
#include "prefix.h"

#define EACH_STEP _Pragma("unroll") for (int step = 0; step < STEPS; step++)

// A bit for each lane of the j-th vector that is to be kept.
static uint kept_lanes(long j PARAMETERS) {
    Verdicts keep = {values_at(j ARGUMENTS)};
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
    for (int k = 0; k < LANES; k++)
        if (bits >> k & 1) *to++ = x.at[k];
}

KERNEL filter(global State *state, int recording, global long *kept, global T *dst, long room, long n PARAMETERS) {
    local Shared shared;
    local T packed[TILE];
    long tile = take_tile(&shared, state), first = tile * (TILE / LANES);
    fetch_ahead(p0, tile, n);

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
    if (!share_total(state, recording, tile, total)) return;
    EACH_STEP pack(packed + part[step], x[step], bits[step]);
    ulong carry = find_carry(&shared, state, tile, total, 0);

    int count = clamp(room - (long)carry, 0L, (long)total);
    dst += carry;
#pragma unroll 4
    for (int k = get_local_id(0); k < count; k += GROUP) dst[k] = packed[k];
    if (tile == get_num_groups(0) - 1 && get_local_id(0) == 0) *kept = carry + total;
}

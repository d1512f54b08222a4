// The filter for CPUs: one launch counts what each tile keeps, and the next packs and writes it.
// The first argument, p0, is the source.
#include "lanes.h"

static int count_kept(long i, long end PARAMETERS) {
    int16 counts = 0;
    for (; i + LANES <= end; i += LANES) {
        FETCH_INPUTS(i / LANES + AHEAD);
        counts += values_at(i / LANES ARGUMENTS);
    }
    int4 quarter = counts.lo.lo + counts.lo.hi + counts.hi.lo + counts.hi.hi;
    int total = quarter.x + quarter.y + quarter.z + quarter.w;
#pragma unroll 1
    for (; i < end; i++) total += value_at(i ARGUMENTS);
    return total;
}

// Stores every element and then overwrites those that are not kept, which spares a branch.
static long pack(T *packed, long i, long end PARAMETERS) {
    long total = 0;
    for (; i + LANES <= end; i += LANES) {
        FETCH_INPUTS(i / LANES + AHEAD);
        Verdicts keep = {values_at(i / LANES ARGUMENTS)};
#pragma unroll
        for (int k = 0; k < LANES; k++) packed[total] = p0[i + k], total += keep.at[k];
    }
#pragma unroll 1
    for (; i < end; i++) packed[total] = p0[i], total += value_at(i ARGUMENTS);
    return total;
}

KERNEL filter(global ulong *carries, int recording, global long *kept, global T *dst, long room, long n PARAMETERS) {
    long tile = get_group_id(0), first = tile * TILE, end = min(first + TILE, n);
    if (recording) {
        carries[tile] = count_kept(first, end ARGUMENTS);
        return;
    }
    T packed[TILE];
    long carry = tile > 0 ? carries[tile] : 0, total = pack(packed, first, end ARGUMENTS);
    long k = 0, count = min(room - carry, total);
    for (; k + LANES <= count; k += LANES) vstore16(vload16(0, packed + k), 0, dst + carry + k);
    for (; k < count; k++) dst[carry + k] = packed[k];
    if (end == n) *kept = carry + total;
}

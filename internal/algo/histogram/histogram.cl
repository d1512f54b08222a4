// Each work-group counts a span of elements in local memory, if the bins fit there, and then adds its counts to the result.
#include "last.h"

// The bin of x, which lies from lo to hi. If they are few, the bins fit local memory.
#ifdef FLOATS
typedef T Scale;
static ulong bin_of(T x, T lo, Scale scale, long bins, bool few) {
    T bin = (x - lo) * scale;
    return few ? min((uint)bin, (uint)bins - 1) : min((ulong)bin, (ulong)bins - 1); // the narrow conversion is much cheaper
}
#else
// The bins for each value: a whole part, and 128 bits of fraction that are rounded up. That makes the product exact.
typedef ulong4 Scale;
static ulong bin_of(T x, T lo, Scale scale, long bins, bool few) {
    ulong offset = (ulong)x - (ulong)lo;
    if (sizeof(T) < 8) {
        ulong narrow = (uint)offset; // needs only 64 bits of fraction
        return narrow * scale.s0 + ((narrow * (scale.s1 >> 32) + (narrow * (uint)scale.s1 >> 32)) >> 32);
    }
    ulong middle = offset * scale.s1;
    return offset * scale.s0 + mul_hi(offset, scale.s1) + (middle + mul_hi(offset, scale.s2) < middle);
}
#endif

#ifdef __ENDIAN_LITTLE__
#define LOW 0
#else
#define LOW 1
#endif

// Counts of 64 bits are two words, since 64-bit atomics are optional.
static void add(global uint *counts, int wide, ulong bin, uint count) {
    if (!wide)
        atomic_add(counts + bin, count);
    else if (atomic_add(counts + 2 * bin + LOW, count) > ~count)
        atomic_inc(counts + 2 * bin + 1 - LOW);
}

static inline void tally(global uint *counts, int wide, local uint *own, bool few, T x, T lo, T hi, Scale scale, long bins) {
    if (!(x >= lo && x <= hi)) return;
    ulong bin = bin_of(x, lo, scale, bins, few);
    if (!few)
        add(counts, wide, bin, 1);
    else if (GROUP > 1)
        atomic_inc(own + (uint)bin);
    else
        own[bin]++;
}

static inline void tally_few(local uint *own, long start, long end, T lo, T hi, Scale scale, long bins PARAMETERS) {
#if LANES > 1
    // All the loads of a tile are on their way before the first is counted.
    for (; start + TILE <= end; start += TILE) {
        V x[STEPS];
        EACH_STEP x[step] = values_at(start / LANES + step * GROUP + get_local_id(0) ARGUMENTS);
        EACH_STEP {
            Lanes v = {x[step]};
            EACH_LANE tally(0, 0, own, true, v.at[k], lo, hi, scale, bins);
        }
    }
#endif
    for (long i = start + get_local_id(0); i < end; i += GROUP) tally(0, 0, own, true, value_at(i ARGUMENTS), lo, hi, scale, bins);
}

// owned is bins or 0, and span a multiple of TILE. The counts start at 0, unless the
// kernel is to set them, which takes owned bins, and WARP_PTX or a single group.
KERNEL histogram(OUTPUT(counts), int wide, int set, OUTPUT(zeroed), long bins, local uint *own, int owned, long n, long span,
                 T lo, T hi, Scale scale KERNEL_PARAMETERS) {
    OPEN(uint, counts);
    OPEN(uint, zeroed);
    OPEN_ARGUMENTS
    local uint flag;
    int item = get_local_id(0);
    long start = get_group_id(0) * span, end = min(start + span, n);
    for (int bin = item; bin < owned; bin += GROUP) own[bin] = 0;
    SYNC();
    if (owned)
        tally_few(own, start, end, lo, hi, scale, bins ARGUMENTS);
    else
        for (long i = start + item; i < end; i += GROUP) tally(counts, wide, own, false, value_at(i ARGUMENTS), lo, hi, scale, bins);
    SYNC();

    bool alone = set && get_num_groups(0) == 1;
    global uint *sums = set ? zeroed + FIRST_FREE_WORD : counts;
    for (int bin = item; bin < owned && !alone; bin += GROUP)
        if (own[bin]) add(sums, wide && !set, bin, own[bin]);
    if (!set) return;
#ifdef WARP_PTX
    if (!alone && !is_last_group(&flag, zeroed)) return;
#endif
    for (int bin = item; bin < owned; bin += GROUP) {
        uint count = alone ? own[bin] : atomic_xchg(sums + bin, 0);
        if (wide)
            ((global ulong *)counts)[bin] = count;
        else
            counts[bin] = count;
    }
}

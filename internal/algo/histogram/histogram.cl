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

static inline void tally(global uint *counts, int wide, local uint *own, bool few, T x, uint times, T lo, T hi, Scale scale, long bins) {
    if (!(x >= lo && x <= hi)) return;
    ulong bin = bin_of(x, lo, scale, bins, few);
    if (!few)
        add(counts, wide, bin, times);
    else if (GROUP > 1)
        times == 1 ? atomic_inc(own + (uint)bin) : atomic_add(own + (uint)bin, times);
    else
        own[bin] += times;
}

// Bytes are first counted by their 256 values, which spares each its arithmetic.
static inline void take(local uint *own, T x, T lo, T hi, Scale scale, long bins) {
#ifndef BYTES
    tally(0, 0, own, true, x, 1, lo, hi, scale, bins);
#elif GROUP > 1
    atomic_inc(own + (uchar)x);
#else
    own[(uchar)x]++;
#endif
}

static inline void take_span(local uint *own, long start, long end, T lo, T hi, Scale scale, long bins PARAMETERS) {
#if LANES > 1
    // All the loads of a tile are on their way before the first is counted.
    for (; start + TILE <= end; start += TILE) {
        V x[STEPS];
        EACH_STEP x[step] = values_at(start / LANES + step * GROUP + get_local_id(0) ARGUMENTS);
        EACH_STEP {
            Lanes v = {x[step]};
            EACH_LANE take(own, v.at[k], lo, hi, scale, bins);
        }
    }
    for (; start + GROUP * LANES <= end; start += GROUP * LANES) {
        Lanes v = {values_at(start / LANES + get_local_id(0) ARGUMENTS)};
        EACH_LANE take(own, v.at[k], lo, hi, scale, bins);
    }
#endif
#pragma unroll 4
    for (long i = start + get_local_id(0); i < end; i += GROUP) take(own, value_at(i ARGUMENTS), lo, hi, scale, bins);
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
#ifdef BYTES
    local uint values[256];
    for (int x = item; x < 256; x += GROUP) values[x] = 0;
    SYNC();
    take_span(PASS_LOCAL(values), start, end, lo, hi, scale, bins ARGUMENTS);
    SYNC();
    for (int x = item; x < 256; x += GROUP)
        if (values[x]) tally(counts, wide, own, owned, x, values[x], lo, hi, scale, bins);
#else
    SYNC();
    if (owned)
        take_span(own, start, end, lo, hi, scale, bins ARGUMENTS);
    else
        for (long i = start + item; i < end; i += GROUP) tally(counts, wide, own, false, value_at(i ARGUMENTS), 1, lo, hi, scale, bins);
#endif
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

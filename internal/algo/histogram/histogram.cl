// Each work-group counts a span of elements in local memory, if the bins fit there, and then adds its counts to the result.
#include "lanes.h"

// The bin of x, which lies from lo to hi.
#ifdef FLOATS
typedef T Scale;
static ulong bin_of(T x, T lo, Scale scale, long bins) { return min((long)((x - lo) * scale), bins - 1); }
#else
// The bins for each value: a whole part, and 128 bits of fraction that are rounded up. That makes the product exact.
typedef ulong4 Scale;
static ulong bin_of(T x, T lo, Scale scale, long bins) {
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

static void tally(global uint *counts, int wide, local uint *own, int owned, T x, T lo, T hi, Scale scale, long bins) {
    if (!(x >= lo && x <= hi)) return;
    ulong bin = bin_of(x, lo, scale, bins);
    if (!owned)
        add(counts, wide, bin, 1);
    else if (GROUP > 1)
        atomic_inc(own + bin);
    else
        own[bin]++;
}

// owned is bins or 0. span is a multiple of LANES.
KERNEL histogram(global uint *counts, int wide, long bins, local uint *own, int owned, global const T *src, long n, long span,
                 T lo, T hi, Scale scale) {
    int item = get_local_id(0);
    for (int bin = item; bin < owned; bin += GROUP) own[bin] = 0;
    SYNC();
    long start = get_group_id(0) * span, end = min(start + span, n);
#if LANES > 1
    for (long j = start / LANES + item; j < end / LANES; j += GROUP) {
        Lanes x = {CONST_VECTORS(src)[j]};
#pragma unroll
        for (int k = 0; k < LANES; k++) tally(counts, wide, own, owned, x.at[k], lo, hi, scale, bins);
    }
    start = end / LANES * LANES;
#endif
    for (long i = start + item; i < end; i += GROUP) tally(counts, wide, own, owned, src[i], lo, hi, scale, bins);
    SYNC();
    for (int bin = item; bin < owned; bin += GROUP)
        if (own[bin]) add(counts, wide, bin, own[bin]);
}

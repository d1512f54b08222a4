// Gathers or scatters by indices of type INDEX, and notes the first tile that has one out of range.
#include "lanes.h"

KERNEL move(global uint *bad_tile, global T *dst, global const T *src, global const INDEX *indices, long n, ulong limit, int scatter) {
    long first = (long)get_group_id(0) * TILE + get_local_id(0);
    bool bad = false;
#pragma unroll 4
    for (int step = 0; step < STEPS; step++) {
        long i = first + step * GROUP;
        if (i >= n) break;
        ulong index = indices[i];
        if (index < limit)
            dst[scatter ? index : i] = src[scatter ? i : index];
        else
            bad = true;
    }
    if (bad) atomic_min(bad_tile, (uint)get_group_id(0));
}

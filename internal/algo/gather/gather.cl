// Gathers or scatters by indices of type INDEX, and reports those that are out of range.
#include "lanes.h"

KERNEL move(CHECK(range), OUTPUT(dst), INPUT(src), INPUT(indices), long n, ulong limit, int scatter) {
    OPEN_CHECK(range);
    OPEN(T, dst);
    OPEN(const T, src);
    OPEN(const INDEX, indices);
    long first = (long)get_group_id(0) * TILE + get_local_id(0);
    clkit_Miss miss = {LONG_MAX};
#pragma unroll 4
    for (int step = 0; step < STEPS; step++) {
        long i = first + step * GROUP;
        if (i >= n) break;
        ulong index = indices[i];
        if (clkit_within(index, limit, i, 0, &miss)) dst[scatter ? index : i] = src[scatter ? i : index];
    }
    report_miss(range, miss);
}

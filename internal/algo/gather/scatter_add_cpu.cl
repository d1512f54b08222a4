// Adds values at indices of type INDEX, on a CPU, where atomics would cost more than all the rest.
// Either each work-item has a copy of the destination and a share of the values, or it has a range of the destination and reads all of them.
#include "lanes.h"

#define ADD(p, x) (*(p) = TO_OUT(FROM_OUT(*(p)) + FROM_OUT(x)))

// Takes the values from first up to end. The first work-item's copy is dst itself, and the others' are room apart.
KERNEL scatter_add(CHECK(range), OUTPUT(dst), OUTPUT(copies), long room, INPUT(src), INPUT(indices), long first, long end, ulong limit) {
    OPEN_CHECK(range);
    OPEN(OUT, dst);
    OPEN(OUT, copies);
    OPEN(const OUT, src);
    OPEN(const INDEX, indices);
    long item = get_group_id(0), items = get_num_groups(0);
    ulong low = 0, width = limit;
    if (room > 0) {
        long share = (end - first + items - 1) / items;
        first += item * share, end = min(end, first + share);
        if (item > 0) dst = copies + (item - 1) * room;
    } else {
        low = limit * item / items, width = limit * (item + 1) / items - low;
    }
    clkit_Miss miss = {LONG_MAX};
    for (; first < end; first += TILE) {
        int count = min(end - first, (long)TILE), kept = 0;
        if (count == TILE && width == limit) {
            EACH_STEP if (clkit_within(indices[first + step], limit, first + step, 0, &miss)) ADD(dst + indices[first + step], src[first + step]);
            continue;
        }
        // A branch on the range would be a guess, so the values in it are listed first.
        uchar own[TILE];
        bool bad = false;
#pragma unroll 8
        for (int k = 0; k < count; k++) own[kept] = k, kept += indices[first + k] - low < width, bad |= indices[first + k] >= limit;
#pragma unroll 8
        for (int k = 0; k < kept; k++) ADD(dst + indices[first + own[k]], src[first + own[k]]);
        for (int k = 0; bad && miss.i == LONG_MAX; k++) clkit_within(indices[first + k], limit, first + k, 0, &miss);
    }
    report_miss(range, miss);
}

// Adds the copies to span elements of dst for each work-item.
KERNEL add_copies(OUTPUT(dst), long length, long span, INPUT(copies), long room, long count) {
    OPEN(OUT, dst);
    OPEN(const OUT, copies);
    for (long first = get_group_id(0) * span, end = min(first + span, length); count > 0; count--, copies += room)
        for (long i = first; i < end; i++) // An untouched place gets -0, which keeps the sign of a zero.
            dst[i] = TO_OUT(FROM_OUT(dst[i]) - ((T)0 - FROM_OUT(copies[i])));
}

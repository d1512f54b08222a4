// Divides segments among tiles. Each offset is a mark that stands before the element it names, and a
// tile takes TILE marks and elements together. So no mix of long, short and empty segments overloads one.
#pragma once
#include "lanes.h"
#include "offsets.h"

// The segments are rows of cols elements or, if that is 0, those of the offsets.
static long mark(Offsets o, long cols, long j) { return cols ? j * cols : clamped_offset(o, j); }

// The number of marks before a place among the marks and elements. It never falls as that rises, even with bad offsets.
static long marks_before(Offsets o, long cols, long place) {
    long low = 0, high = o.segments + 1;
    if (place == 0) return 0;
    if (place > o.length + o.segments) return high;
    if (cols) return (place + cols) / (cols + 1);
    // A GPU waits no longer for several loads than for one.
    enum { WAYS = GROUP > 1 ? 8 : 2 };
    while (low < high) {
        long leap = (high - low) / WAYS + 1;
        int passed = 0;
#pragma unroll
        for (int k = 1; k < WAYS; k++) {
            long j = low + k * leap - 1;
            passed += (j < high) & (clamped_offset(o, min(j, o.segments)) + j < place);
        }
        low += passed * leap, high = min(high, low + leap - 1);
    }
    return low;
}

// The first element from a place that has so many marks before it. Elements outside the segments belong to no tile.
static long first_element(Offsets o, long cols, long place, long marks) {
    return max(min(place - marks, mark(o, cols, o.segments)), mark(o, cols, 0));
}

// Checks the j-th mark, and reports whether it ends a segment that has elements.
static bool ends_elements(Offsets o, long cols, long j) {
    if (cols) return j > 0;
    long begin = 0, end = 0;
    if (j > 0)
        segment_bounds(o, j - 1, &begin, &end);
    else if ((ulong)raw_offset(o, 0) > o.length)
        report(o.check, 0, raw_offset(o, 0));
    return begin < end;
}

// A sparse matrix whose offsets and indices have the unsigned type INDEX, its checks, and its division into shares.
#pragma once
#include "marks.h"
#include "products.h"

typedef struct {
    Offsets offsets;
    global const INDEX *ends; // of the rows, which are the offsets after the first
    global const INDEX *indices;
    global const OUT *values;
    ulong limit; // of the indices
    Check check;
} Sparse;

// OPEN_SPARSE declares the Sparse of that name. Its offsets get a constant size, which spares each a branch.
#define SPARSE(name) OFFSETS(name##_offsets), INPUT(name##_indices), INPUT(name##_values), ulong name##_limit, CHECK(name##_check)
#define OPEN_SPARSE(name)                \
    OPEN_OFFSETS(name##_offsets);        \
    OPEN(const INDEX, name##_indices);   \
    OPEN(const OUT, name##_values);      \
    OPEN_CHECK(name##_check);            \
    name##_offsets.size = sizeof(INDEX); \
    Sparse name = {name##_offsets, (global const INDEX *)name##_offsets.data + 1, name##_indices, name##_values, name##_limit, name##_check}

// The offsets for a search, whose length leaves out what follows the last. As unsigned they are simpler to clamp.
static inline Offsets used_offsets(Sparse a) {
    a.offsets.is_signed = false;
    a.offsets.length = clamped_offset(a.offsets, a.offsets.segments);
    return a.offsets;
}

// All shares have so many rows and entries together, so one may start or end within a row.
static inline long share_size(Offsets o, long shares) { return (o.length + o.segments + shares) / shares; }

// Returns the row (x) and the entry (y) at a place that has so many marks before it.
static inline long2 position_at(Offsets o, long place, long marks) { return (long2)(max(marks - 1, 0L), first_element(o, 0, place, marks)); }

// Finds where a share starts and ends. Together the shares have every row, even if the offsets are bad.
static inline void find_share(Sparse a, long share, long shares, long2 *start, long2 *end) {
    Offsets o = used_offsets(a);
    long size = share_size(o, shares);
    *end = 0;
#pragma unroll 1
    for (long place = share * size; place <= (share + 1) * size; place += size) *start = *end, *end = position_at(o, place, marks_before(o, 0, place));
}

// One work-item of a launch calls it.
static inline void check_first_offset(Sparse a) {
    if (raw_offset(a.offsets, 0) != 0) report(a.check, 0, raw_offset(a.offsets, 0));
}

// Returns where the entries of a row stop in a share that ends at end, given where they start. Bad offsets set *bad.
static inline long row_stop(Sparse a, long row, long entry, long2 end, bool *bad) {
    ulong stop = row < end.x ? a.ends[row] : end.y;
    if (stop >= entry && stop <= end.y) return stop;
    *bad = true;
    return entry;
}

// Reports what is bad in a share, of which each of so many work-items takes a part. A kernel calls it once it has met something, which keeps its own loop short.
static inline void report_share(Sparse a, long2 start, long2 end, int item, int items) {
#pragma unroll 1
    for (long row = start.x + item, begin, stop; row < end.x; row += items) segment_bounds(a.offsets, row, &begin, &stop);
    long entry = start.y + item;
    while (entry < end.y && a.indices[entry] < a.limit) entry += items;
    // A bad offset comes first, since it may be the cause.
    if (entry < end.y) report(a.check, a.offsets.segments + 1 + entry, a.indices[entry]);
}

// One work-item calls it after it has gone through a share with row_stop, which has not seen where the first row starts.
static inline void check_share(Sparse a, long2 start, long2 end, bool bad) {
    if (bad || start.x < end.x && a.ends[start.x - 1] > a.ends[start.x]) report_share(a, start, end, 0, 1);
}

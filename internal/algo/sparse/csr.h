// A sparse matrix whose offsets and indices have the unsigned type INDEX, its checks, and its division into shares.
#pragma once
#include "marks.h"
#include "products.h"

typedef struct {
    Offsets offsets;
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
    Sparse name = {name##_offsets, name##_indices, name##_values, name##_limit, name##_check}

// Returns the row (x) and the entry (y) at which a share starts. All shares have about as many rows
// and entries together, so one may start or end within a row. Together they have every row, even if the offsets are bad.
static inline long2 share_start(Offsets o, long share, long shares) {
    o.length = clamped_offset(o, o.segments);
    long place = share * ((o.length + o.segments + shares) / shares), marks = marks_before(o, 0, place);
    return (long2)(max(marks - 1, 0L), first_element(o, 0, place, marks));
}

// One work-item of a launch calls it.
static inline void check_first_offset(Sparse a) {
    if (raw_offset(a.offsets, 0) != 0) report(a.check, 0, raw_offset(a.offsets, 0));
}

// Checks a row's offsets, and returns its end. That lies from entry up to limit, unless those are in the wrong order.
static inline long row_end(Sparse a, long row, long entry, long limit) {
    long begin, end;
    segment_bounds(a.offsets, row, &begin, &end);
    return max(entry, min(end, limit));
}

// Reports the first index out of range among some entries. A kernel calls it once it has met one, which keeps its own loop short.
static inline void report_indices(Sparse a, long entry, long end, int step) {
    while (entry < end && a.indices[entry] < a.limit) entry += step;
    // A bad offset comes first, since it may be the cause.
    if (entry < end) report(a.check, a.offsets.segments + 1 + entry, a.indices[entry]);
}

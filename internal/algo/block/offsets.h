// The offsets of segments, in any index type, and their check.
#pragma once
#include "fault.h"

typedef struct {
    global const char *data;
    int size, is_signed;
    long segments, length; // there is one more offset than segments, and none should exceed the length
    Check check;
} Offsets;

// An algo.Offsets. OPEN_OFFSETS declares the Offsets of that name.
#define OFFSETS(name) INPUT(name##_data), int name##_size, int name##_signed, long name##_segments, long name##_length, CHECK(name##_check)
#define OPEN_OFFSETS(name)         \
    OPEN(const char, name##_data); \
    OPEN_CHECK(name##_check);      \
    Offsets name = {name##_data, name##_size, name##_signed, name##_segments, name##_length, name##_check}

// The offset as the caller wrote it, for s from 0 to o.segments.
static inline long raw_offset(Offsets o, long s) {
    if (o.size == 8) return ((global const long *)o.data)[s];
    uint word = ((global const uint *)o.data)[s];
    return o.is_signed ? (long)(int)word : (long)word;
}

// An offset that is safe to use, though it may go backwards.
static inline long clamped_offset(Offsets o, long s) { return clamp(raw_offset(o, s), 0L, o.length); }

// Gives the bounds of segment s. If they are bad it reports that, gives an empty segment and returns false.
// Every segment must pass through here once for the first bad offset to be found. Good segments may overlap if others are bad.
static inline bool segment_bounds(Offsets o, long s, long *begin, long *end) {
    long a = raw_offset(o, s), b = raw_offset(o, s + 1);
    bool bad_begin = (ulong)a > o.length, good = !bad_begin && a <= b && b <= o.length;
    if (!good) report(o.check, bad_begin ? s : s + 1, bad_begin ? a : b);
    *begin = good ? a : 0, *end = good ? b : 0;
    return good;
}

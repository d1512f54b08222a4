// Runs of equal keys, which lie in memory as KEY.
#pragma once
#define COUNTS_HEADS
#include "pair.h"

static inline bool differ(KEY a, KEY b) {
#ifdef HALF_KEYS
    return clkit_from_half(a) != clkit_from_half(b);
#else
    return a != b;
#endif
}

// Stores the total of the last of so many runs, if there is one, and room for it.
static inline void end_run(global OUT *dst, long room, long runs, T total) {
    if (runs > 0 && runs <= room) dst[runs - 1] = TO_OUT(total);
}

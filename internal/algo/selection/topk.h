// What the kernels for a small k share. MAX_K is the greatest.
#pragma once
#include "select.h"

// An element, by its code and its position in a part. No two are equal.
typedef struct __attribute__((aligned(8))) {
    KEY code;
    uint at;
} Entry;

// It comes after every element, since no part is that long.
#define NO_ENTRY ((Entry){LAST_CODE, 3 << 29})

static inline bool precedes(Entry a, Entry b) {
    if (sizeof(KEY) <= 4) return upsample((uint)a.code, a.at) < upsample((uint)b.code, b.at);
    return a.code < b.code | a.code == b.code & a.at < b.at;
}

// Tiles are visited in a scattered order, or else every element of a rising row would beat all
// before it: the first, the last, and then by strides of the golden ratio. After all of them comes 0.
static inline uint next_tile(uint tile, uint last) {
    if (tile == 0) return last;
    if (tile == last) tile = 0;
    do tile = tile + (0x9e3779b9u >> clz(last) | 1) & UINT_MAX >> clz(last);
    while (tile >= last);
    return tile;
}

// A row of several parts leaves each part's k first in a row of found_keys, and their indices in found_origins.
// Equal keys lie there in the order of their indices, so that row can be the source of the next step.
#define STREAM_PARAMETERS                                                                                       \
    RESULTS, OUTPUT(found_keys), OUTPUT(found_origins), INPUT(src), long row_step, long rows, long cols, ulong flip, \
        INPUT(origins), int has_origins, int part_len, int k
#define FOUND_AT(i) ((Results){found_keys + (i), (global char *)(found_origins + (i)), 1, 1, true})

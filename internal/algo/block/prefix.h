// Prefixes within a tile and across tiles, for scans and filters. The includer defines:
//
//   S            the type of a prefix within a tile
//   W            the type of a prefix across tiles
//   COMBINE(a,b) the operator on both, or COMBINE_PARTS(a, b) if they have another, whose identity is a true one
//   W_BITS       optionally, how many of the low bits of W are in use; at most 120
//   PARTS        optionally, how many totals a work-item has, if not one for each of its STEPS
//
// and gets:
//
//   take_tile    the tile that this work-group is to do
//   fetch_ahead  a hint to bring a later tile of the source into the cache
//   place        which vector of the tile this work-item takes at a step
//   scan_tile    turns each vector's total into what precedes it in the tile, and returns the tile's total
//   share_total  tells later tiles the total, and returns false if this launch is only to record it
//   find_carry   what precedes the tile; it is also a barrier
//   previous_total  the total of the tile before, or of all before; it comes sooner than find_carry
//   serves_later whether later tiles need this one to call find_carry
//
// A kernel starts with the parameters OUTPUT(state) and uint pass, from scan.LaunchWithCarries.
// What precedes a tile's first vector, or the first tile, is the identity.
#pragma once
#include "lanes.h"

#ifdef COMBINE_PARTS
#define MERGE_PARTS(has_a, a, has_b, b) COMBINE_PARTS(a, b)
#else
#define COMBINE_PARTS COMBINE
#define MERGE_PARTS MERGE
#endif
#ifndef PARTS
#define PARTS STEPS
#endif

static inline uint opaque(uint x) {
#ifdef WARP_PTX
    __asm__ volatile("" : "+r"(x)); // keeps the compiler from unpacking x into several registers
#endif
    return x;
}

// Keeps memory busy while groups wait for each other. The distance is a tenth of a large GPU's L2 cache.
#define FETCH_DISTANCE (4 << 20)
#define fetch_ahead(src, tile, n) \
    if ((tile + 1) * TILE + FETCH_DISTANCE / sizeof *src <= n) fetch(src + tile * TILE + FETCH_DISTANCE / sizeof *src, TILE * sizeof *src)

#ifdef WARP_PTX
#include "prefix_warp.h"
#else

// Two launches: pass 0 records each tile's total in the state, which the host then has scanned for pass 1.
typedef W State;
typedef struct {
    S items[GROUP];
} Shared;

static long take_tile(local Shared *shared, global State *state) { return get_group_id(0); }

static int place(int step) { return get_local_id(0) * PARTS + step; }

static S scan_tile(local Shared *shared, S part[PARTS], S identity) {
    S total = identity;
    for (int step = 0; step < PARTS; step++) {
        S next = MERGE_PARTS(step > 0, total, true, part[step]);
        part[step] = total;
        total = next;
    }
    int item = get_local_id(0);
    shared->items[item] = total;
    SYNC();
    for (int distance = 1; distance < GROUP; distance *= 2) {
        if (item >= distance) total = COMBINE_PARTS(shared->items[item - distance], total);
        SYNC();
        shared->items[item] = total;
        SYNC();
    }
    S before = item > 0 ? shared->items[item - 1] : identity;
    for (int step = 0; step < PARTS; step++) part[step] = MERGE_PARTS(item > 0, before, step > 0, part[step]);
    return shared->items[GROUP - 1];
}

static bool share_total(global State *state, uint pass, long tile, W total) {
    if (pass == 0 && get_local_id(0) == 0) state[tile] = total;
    return pass > 0;
}

static bool serves_later(long tile) { return false; }

static W previous_total(local Shared *shared, global State *state, uint pass, long tile, W identity) { return tile > 0 ? state[tile] : identity; }

static W find_carry(local Shared *shared, global State *state, uint pass, long tile, W total, W identity) {
    SYNC();
    return tile > 0 ? state[tile] : identity;
}
#endif

// Prefixes within a tile and across tiles, for scans and filters. The includer defines:
//
//   S            the type of a prefix within a tile
//   W            the type of a prefix across tiles
//   COMBINE(a,b) the operator on both
//
// and gets:
//
//   take_tile    the tile that this work-group is to do
//   place        which vector of the tile this work-item takes at a step
//   scan_tile    turns each vector's total into what precedes it in the tile, and returns the tile's total
//   find_carry   what precedes the tile, or false if this launch is only to record totals
#pragma once
#include "lanes.h"

#ifdef LOOK_BACK
#include "prefix_nvidia.h"
#else

// Two launches: the first records each tile's total in the state, which the host then has scanned.
typedef W State;
typedef struct {
    S items[GROUP];
} Shared;

static long take_tile(local Shared *shared, global State *state) { return get_group_id(0); }

static int place(int step) { return get_local_id(0) * STEPS + step; }

static S scan_tile(local Shared *shared, S part[STEPS], S identity) {
    S total = identity;
    for (int step = 0; step < STEPS; step++) {
        S next = COMBINE(total, part[step]);
        part[step] = total;
        total = next;
    }
#if GROUP > 1
    int item = get_local_id(0);
    shared->items[item] = total;
    SYNC();
    for (int distance = 1; distance < GROUP; distance *= 2) {
        if (item >= distance) total = COMBINE(shared->items[item - distance], total);
        SYNC();
        shared->items[item] = total;
        SYNC();
    }
    S before = item > 0 ? shared->items[item - 1] : identity;
    for (int step = 0; step < STEPS; step++) part[step] = COMBINE(before, part[step]);
    total = shared->items[GROUP - 1];
#endif
    return total;
}

static bool find_carry(local Shared *shared, global State *state, int recording, long tile, W total, W identity, W *carry) {
    if (recording) {
        if (get_local_id(0) == 0) state[tile] = total;
        return false;
    }
    *carry = tile > 0 ? state[tile] : identity;
    SYNC();
    return true;
}
#endif

// Reduces the values of each run of equal keys on a GPU. A head stores its key, and the total of the run before it.
// With LENGTHS all values are 1, so the totals follow from the heads' places.
#include "run_keys.h"
#include "pair_tile.h"

// A bit for each of this work-item's keys that starts a run. The first work-item gives the key before the tile.
static uint own_heads(local KEY *staged, int count, KEY previous, bool first_tile) {
    local KEY *own = staged + ITEM * STEPS;
    if (ITEM > 0) previous = own[-1];
    uint heads = first_tile && ITEM == 0;
    EACH_STEP {
        heads = opaque(heads | (uint)differ(previous, own[step]) << step);
        previous = own[step];
    }
    return heads & (1u << clamp(count - ITEM * STEPS, 0, STEPS)) - 1;
}

// The key of the k-th head, and the total of the run that ends there as far as that lies in the tile.
#ifdef LENGTHS
#define HEAD_KEY(k) staged.keys[places[k]]
#define ENDED(k) (T)(places[k] - (k > 0 ? places[k - 1] : 0))
#else
#define HEAD_KEY(k) keys[first + places[k]]
#define ENDED(k) staged.values[places[k]]
#endif

// The keys that a work-item reads again before the look-back, while they are still in the cache.
#define EARLY_KEYS 2

KERNEL reduce_runs(OUTPUT(state), uint pass, COUNT(runs), OUTPUT(dst_keys), long key_room, OUTPUT(dst), long room, INPUT(keys), long n, T identity KERNEL_PARAMETERS) {
    OPEN(State, state);
    OPEN(KEY, dst_keys);
    OPEN(OUT, dst);
    OPEN(const KEY, keys);
    OPEN_ARGUMENTS
    local Shared shared;
    local union {
        KEY keys[TILE];
        T values[TILE];
    } staged;
    local ushort places[TILE];
    long tile = take_tile(&shared, state), first = tile * TILE;
    int count = min(n - first, (long)TILE);

    KEY key[STEPS], previous = ITEM == 0 && tile > 0 ? keys[first - 1] : 0;
    global const KEY *from = keys + first + ITEM;
    EACH_STEP key[step] = step * GROUP < count - ITEM ? from[step * GROUP] : 0;
    fetch_ahead(keys, tile, n);
    STAGE(staged.keys, key);
    SYNC();
    uint heads = own_heads(staged.keys, count, previous, tile == 0);
#ifdef LENGTHS
    int tail = clamp(count - ITEM * STEPS, 0, STEPS) - (31 - (int)clz(heads | 1));
    Pair before = pair_of(tail, tail > 0, popcount(heads));
#else
    T x[STEPS];
    load_values(x, first, opaque(count), identity ARGUMENTS);
    fetch_ahead(p0, tile, n);
    SYNC();
    STAGE(staged.values, x);
    SYNC();
    Pair before = own_total(staged.values, count, opaque(heads), identity);
#endif
    Pair none = pair_of(identity, false, 0), total = scan_tile(&shared, &before, none);
    if (!share_total(state, pass, tile, total)) return;
    bool last = tile == get_num_groups(0) - 1;
    int found = HEADS(total);
    if (found == 0 && !last && !serves_later(tile)) return;

    int rank = HEADS(before);
#pragma unroll 1
    for (uint left = heads; left; left &= left - 1) places[rank++] = ITEM * STEPS + 31 - clz(left & -left);
#ifndef LENGTHS
    if (heads) scan_own(staged.values, count, heads, before, false, 0, identity);
#endif
    SYNC();
    KEY early[EARLY_KEYS];
#pragma unroll
    for (int turn = 0; turn < EARLY_KEYS; turn++) early[turn] = turn * GROUP + ITEM < found ? HEAD_KEY(turn * GROUP + ITEM) : 0;
    Pair carry = find_carry(&shared, state, pass, tile, total, none);

    long earlier = HEADS(carry);
    int key_count = clamp(key_room - earlier, 0L, (long)found), ends = clamp(room - earlier + 1, 0L, (long)found);
#pragma unroll
    for (int turn = 0; turn < EARLY_KEYS; turn++)
        if (turn * GROUP + ITEM < key_count) dst_keys[earlier + turn * GROUP + ITEM] = early[turn];
#pragma unroll 4
    for (int k = EARLY_KEYS * GROUP + ITEM; k < key_count; k += GROUP) dst_keys[earlier + k] = HEAD_KEY(k);
#pragma unroll 4
    for (int k = ITEM > 0 ? ITEM : GROUP; k < ends; k += GROUP) dst[earlier + k - 1] = TO_OUT(ENDED(k));
    if (ITEM > 0) return;
    if (found > 0) end_run(dst, room, earlier, value_of(join(carry, pair_of(ENDED(0), places[0] > 0, 0))));
    if (last) {
        total = join(carry, total);
        end_run(dst, room, HEADS(total), value_of(total));
        STORE_COUNT(runs, HEADS(total));
    }
}

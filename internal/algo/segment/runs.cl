// Reduces the values of each run of equal keys on a GPU. A head stores its key, and the total of the run before it.
#include "run_keys.h"
#include "pair_tile.h"

KERNEL reduce_runs(OUTPUT(state), uint pass, COUNT(runs), OUTPUT(dst_keys), long key_room, OUTPUT(dst), long room, INPUT(keys), long n, T identity KERNEL_PARAMETERS) {
    OPEN(State, state);
    OPEN(KEY, dst_keys);
    OPEN(OUT, dst);
    OPEN(const KEY, keys);
    OPEN_ARGUMENTS
    local Shared shared;
    local KEY staged_keys[TILE];
    local T staged[TILE];
    long tile = take_tile(&shared, state), first = tile * TILE;
    int count = min(n - first, (long)TILE);
    fetch_ahead(keys, tile, n);
    if ((global const void *)p0 != keys) fetch_ahead(p0, tile, n);

    KEY key[STEPS], previous = ITEM == 0 && tile > 0 ? keys[first - 1] : 0;
    EACH_STEP key[step] = step * GROUP + ITEM < count ? keys[first + ITEM + step * GROUP] : 0;
    stage(staged, first, count, identity ARGUMENTS);
    EACH_STEP staged_keys[step * GROUP + ITEM] = key[step];
    SYNC();
    if (ITEM > 0) previous = staged_keys[ITEM * STEPS - 1];
    uint heads = tile == 0 && ITEM == 0;
    EACH_STEP {
        key[step] = staged_keys[ITEM * STEPS + step];
        heads |= (uint)differ(previous, key[step]) << step;
        previous = key[step];
    }
    heads &= (1u << clamp(count - ITEM * STEPS, 0, STEPS)) - 1;

    T x[STEPS];
    Pair none = pair_of(identity, false, 0), before = scan_own(x, staged, count, heads, identity);
    Pair total = scan_tile(&shared, &before, none);
    if (!share_total(state, pass, tile, total)) return;
    bool last = tile == get_num_groups(0) - 1;
    if (HEADS(total) == 0 && !last && !serves_later(tile)) return;
    Pair carry = find_carry(&shared, state, pass, tile, total, none);
    int rank = HEADS(before);
    before = join(carry, before);
    continue_own(x, heads, before, identity);
    EACH_STEP if (heads >> step & 1) staged_keys[rank] = key[step], staged[rank++] = TOTAL_BEFORE(step, x, before, identity);
    SYNC();

    for (int k = ITEM; k < (int)HEADS(total); k += GROUP) {
        long run = HEADS(carry) + k;
        if (run < key_room) dst_keys[run] = staged_keys[k];
        end_run(dst, room, run, staged[k]);
    }
    if (last && ITEM == 0) {
        total = join(carry, total);
        end_run(dst, room, HEADS(total), value_of(total));
        STORE_COUNT(runs, HEADS(total));
    }
}

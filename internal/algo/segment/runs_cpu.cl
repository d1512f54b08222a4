// Reduces the values of each run of equal keys on a CPU. Pass 0 records each tile's total, and pass 1 stores the results.
#include "run_keys.h"
#include "span_total.h"

// A bit for each of the up to 32 keys from i on that starts a run.
static inline uint heads_at(global const KEY *keys, long i, long end) {
    uint heads = 0;
    if (i > 0 && i + 32 <= end) {
#pragma unroll
        for (int k = 0; k < 32; k++) heads |= (uint)differ(keys[i + k - 1], keys[i + k]) << k;
    } else {
#pragma unroll 1
        for (int k = 0; k < 32 && i + k < end; k++) heads |= (uint)(i + k == 0 || differ(keys[i + k - 1], keys[i + k])) << k;
    }
    return heads;
}

// The total of the values from i up to end, as a whole run or the start of one if headed.
static inline Pair part_of_run(long i, long end, bool headed, T identity PARAMETERS) {
    T total = i < end ? span_total(i, end, identity ARGUMENTS) : identity;
    return pair_of(headed && end - i == 1 ? alone(total, identity) : total, i < end, headed);
}

KERNEL reduce_runs(OUTPUT(state), uint pass, COUNT(runs), OUTPUT(dst_keys), long key_room, OUTPUT(dst), long room, INPUT(keys), long n, T identity KERNEL_PARAMETERS) {
    OPEN(Pair, state);
    OPEN(KEY, dst_keys);
    OPEN(OUT, dst);
    OPEN(const KEY, keys);
    OPEN_ARGUMENTS
    long tile = get_group_id(0), start = tile * TILE, end = min(start + TILE, n);
    if (pass == 0) {
        uint count = 0;
        for (long i = start; i < end; i += 32) {
            uint heads = heads_at(keys, i, end);
            if (count += popcount(heads), heads) start = i + 31 - clz(heads);
        }
        state[tile] = pair_of(value_of(part_of_run(start, end, count > 0, identity ARGUMENTS)), true, count);
        return;
    }
    Pair total = pair_of(identity, false, 0);
    if (tile > 0) total = state[tile];
    if (end < n && HEADS(state[tile + 1]) == HEADS(total)) return;
    bool headed = false;
    for (long i = start; i < end; i += 32) {
        for (uint heads = heads_at(keys, i, end); heads; heads &= heads - 1) {
            long head = i + 31 - clz(heads & -heads);
            total = join(total, part_of_run(start, head, headed, identity ARGUMENTS));
            end_run(dst, room, HEADS(total), value_of(total));
            if (HEADS(total) < key_room) dst_keys[HEADS(total)] = keys[head];
            start = head, headed = true;
        }
    }
    if (end < n) return;
    total = join(total, part_of_run(start, end, headed, identity ARGUMENTS));
    end_run(dst, room, HEADS(total), value_of(total));
    STORE_COUNT(runs, HEADS(total));
}

// A work-group's segmented scan of a tile. The tile stays in local memory, which leaves registers for more groups,
// and each work-item owns STEPS consecutive elements of it. STEPS is odd, which spreads them over the banks.
#pragma once
#include "pair.h"

typedef Pair S;
typedef Pair W;
#define W_BITS (8 * (int)sizeof(WORD) + TALLY_BITS)
#define PARTS 1
#define COMBINE_PARTS join
#include "prefix.h"

#define ITEM ((int)get_local_id(0))

// This work-item's share of count values, with the identity after them.
static void load_values(T x[STEPS], long first, int count, T identity PARAMETERS) {
    p0 += first + ITEM;
    EACH_STEP x[step] = step * GROUP < count - ITEM ? value_at(step * GROUP ARGUMENTS) : identity;
}

#define STAGE(staged, x) EACH_STEP staged[step * GROUP + ITEM] = x[step]

// Extends the total of the elements from the last head on by that of a step.
#define EXTENDED(total) (step == 0 || heads >> step & 1 ? own[step] : MERGE(true, total, step < count, own[step]))

// The total of this work-item's elements. heads has a bit for each of them.
static Pair own_total(local T *staged, int count, uint heads, T identity) {
    local T *own = staged + ITEM * STEPS;
    count -= ITEM * STEPS;
#ifndef TRUE_IDENTITY
#pragma unroll 1
    for (int step = 0; step < min(count, STEPS); step++)
        if (heads >> step & 1) own[step] = alone(own[step], identity);
#endif
    T total = identity;
    EACH_STEP total = EXTENDED(total);
    return pair_of(total, count > 31 - (int)clz(heads | 1), popcount(heads));
}

// Replaces each of this work-item's elements by the total through it if inclusive, and else by that through the one before.
// The elements that have a bit in restarts get the identity instead.
static inline void scan_own(local T *staged, int count, uint heads, Pair before, bool inclusive, uint restarts, T identity) {
    local T *own = staged + ITEM * STEPS;
    count -= ITEM * STEPS;
    heads = opaque(heads), count = opaque(count);
    uint open = HAS_VALUE(before) ? ~heads & heads - 1 : 0;
    T total = identity, last = HAS_VALUE(before) ? value_of(before) : identity;
    // All steps at once would take too many registers.
#pragma unroll 9
    for (int step = 0; step < STEPS; step++) {
        T through = total = EXTENDED(total);
        if (open >> step & 1) through = COMBINE(value_of(before), total);
        if (step == 0 && !HAS_VALUE(before)) through = alone(total, identity); // the tile before may have ended with the start of its segment
        own[step] = inclusive ? through : restarts >> step & 1 ? identity : last;
        last = through;
    }
}

// A work-group's segmented scan of a tile. The tile passes through local memory, so that each
// work-item gets STEPS consecutive elements wherever they start. STEPS is odd, which spreads them over the banks.
#pragma once
#include "pair.h"

typedef Pair S;
typedef Pair W;
#define W_BITS (8 * (int)sizeof(WORD) + TALLY_BITS)
#define PARTS 1
#define COMBINE_PARTS join
#include "prefix.h"

#define ITEM ((int)get_local_id(0))

// Brings count values into local memory, with the identity after them.
static void stage(local T *staged, long first, int count, T identity PARAMETERS) {
    T x[STEPS];
    EACH_STEP x[step] = step * GROUP + ITEM < count ? value_at(first + ITEM + step * GROUP ARGUMENTS) : identity;
    EACH_STEP staged[step * GROUP + ITEM] = x[step];
}

// Scans this work-item's elements into x, and returns their total. heads has a bit for each of them.
static Pair scan_own(T x[STEPS], local T *staged, int count, uint heads, T identity) {
    local T *own = staged + ITEM * STEPS;
    count -= ITEM * STEPS;
#ifndef TRUE_IDENTITY
#pragma unroll 1
    for (int step = 0; step < min(count, STEPS); step++)
        if (heads >> step & 1) own[step] = alone(own[step], identity);
#endif
    T total = identity;
    EACH_STEP {
        T next = own[step];
        x[step] = total = step == 0 || heads >> step & 1 ? next : MERGE(true, total, step < count, next);
    }
    return pair_of(total, count > 31 - (int)clz(heads | 1), popcount(heads));
}

// Combines what precedes this work-item with its elements before the first head.
static void continue_own(T x[STEPS], uint heads, Pair before, T identity) {
    if (!HAS_VALUE(before)) {
        x[0] = alone(x[0], identity); // the tile before may have ended with the start of its segment
        return;
    }
    uint open = ~heads & heads - 1;
    EACH_STEP if (open >> step & 1) x[step] = COMBINE(value_of(before), x[step]);
}

// The total up to the element before that of a step.
#define TOTAL_BEFORE(step, x, before, identity) (step > 0 ? x[step - (step > 0)] : HAS_VALUE(before) ? value_of(before) : identity)

// Multiplies a sparse matrix by a vector on a GPU. A group goes through its share a tile of entries at a time. It loads them
// side by side whatever their rows, and each work-item then adds up STEPS neighbours. STEPS is odd, which spreads those over the banks.
#include "carries.h"
#include "csr.h"
#include "last.h"

#define ITEM ((int)get_local_id(0))

// Defines name(p), which loads an element that is read only once, so that the caches keep the vector instead.
#ifdef WARP_PTX
#define DEFINE_LOAD_ONCE(name, type)                                                                        \
    static inline type name(global const type *p) {                                                         \
        union { type value; uint word; ulong words; } x;                                                    \
        if (sizeof(type) == 4) __asm__ volatile("ld.global.cs.b32 %0, [%1];" : "=r"(x.word) : "l"(p));      \
        else if (sizeof(type) == 8) __asm__ volatile("ld.global.cs.b64 %0, [%1];" : "=l"(x.words) : "l"(p)); \
        else x.value = *p;                                                                                  \
        return x.value;                                                                                     \
    }
#else
#define DEFINE_LOAD_ONCE(name, type) static inline type name(global const type *p) { return *p; }
#endif
DEFINE_LOAD_ONCE(load_index, INDEX)
DEFINE_LOAD_ONCE(load_value, OUT)

// Sets a bit in lasts for each of a tile's entries that ends a row. The tile starts at a row (x) and an entry (y).
// Lowers *ended to the first of so many rows that goes on past the tile.
static inline void mark_rows(local uint *lasts, local int *ended, Offsets o, long2 at, int rows) {
    if (rows > GROUP) fetch(o.data + (at.x + GROUP) * o.size, min(rows - GROUP, TILE) * o.size);
#pragma unroll 1
    for (int r = ITEM; r < rows; r += GROUP) {
        long end = clamped_offset(o, at.x + r + 1) - at.y;
        if (end > TILE) {
            if (r == 0 || clamped_offset(o, at.x + r) - at.y <= TILE) atomic_min(ended, r);
            break;
        }
        if (end > 0) atomic_or(lasts + (uint)(end - 1) / STEPS, 1u << (uint)(end - 1) % STEPS);
    }
}

// The whole group calls it. It replaces each row's last product by the row's sum, and returns the sum of the row that is left unfinished.
static inline T sum_rows(local Shared *shared, local T *products, uint lasts, T carry) {
    local T *own = products + ITEM * STEPS;
    T sum = 0;
    EACH_STEP {
        sum += own[step];
        if (lasts >> step & 1) own[step] = sum, sum = 0;
    }
    Stretch earlier = (Stretch)(carry, (T)0), before = (Stretch)(sum, (T)(lasts != 0)), all = scan_tile(shared, &before, 0);
    if (lasts) own[31 - clz(lasts & -lasts)] += join(earlier, before).x;
    return join(earlier, all).x;
}

KERNEL multiply(OUTPUT(y), long y_step, SPARSE(a), INPUT(x), long x_step, CARRIES(carries), OUTPUT(zeroed)) {
    OPEN(OUT, y);
    OPEN_SPARSE(a);
    OPEN(const OUT, x);
    OPEN_CARRIES(carries, 1);
    local Shared shared;
    local T products[TILE];
    local uint lasts[GROUP];
    local long2 bounds[2];
    local int ended;
    int share = get_group_id(0);
    for (int k = ITEM; k < 2; k += GROUP) bounds[k] = share_start(a.offsets, share + k, carries.shares);
    if (ITEM == 0) ended = INT_MAX;
    if (get_global_id(0) == 0) check_first_offset(a);
    lasts[ITEM] = 0;
    SYNC();

    long2 at = bounds[0], end = bounds[1];
    long carried = carried_row(share, at, end);
    T carry = 0;
    while (at.x < end.x || at.y < end.y) {
        int count = clamp(end.y - at.y, 0L, (long)TILE), rows = min(end.x - at.x, 1L << 30);
        INDEX indices[STEPS];
        OUT values[STEPS], factors[STEPS];
        EACH_STEP indices[step] = step * GROUP < count - ITEM ? load_index(a.indices + at.y + ITEM + step * GROUP) : 0;
        EACH_STEP values[step] = step * GROUP < count - ITEM ? load_value(a.values + at.y + ITEM + step * GROUP) : 0;
        mark_rows(lasts, &ended, a.offsets, at, rows);
        INDEX greatest = 0;
        EACH_STEP {
            factors[step] = step * GROUP < count - ITEM && indices[step] < a.limit ? x[indices[step] * x_step] : 0;
            greatest = max(greatest, indices[step]);
        }
        EACH_STEP products[step * GROUP + ITEM] = add_product(0, FROM_OUT(values[step]), FROM_OUT(factors[step]));
        if (greatest >= a.limit) report_indices(a, at.y + ITEM, at.y + count, GROUP);
        SYNC();

        // With bad offsets a row may seem to go on past the share, but it must still be checked.
        if (count == TILE) rows = min(rows, ended);
        carry = sum_rows(&shared, products, lasts[ITEM], carry);
        lasts[ITEM] = 0;
        SYNC();

        if (ITEM == 0) ended = INT_MAX;
#pragma unroll 1
        for (int r = ITEM; r < rows; r += GROUP) {
            long row = at.x + r, begin, stop;
            segment_bounds(a.offsets, row, &begin, &stop);
            T sum = stop > max(begin, at.y) ? products[min(stop - at.y, (long)TILE) - 1] : 0;
            if (row == carried)
                carries.heads[share] = sum;
            else
                y[row * y_step] = TO_OUT(sum);
        }
        at += (long2)(rows, count);
        SYNC();
    }
    if (ITEM == 0) carries.rows[share] = carried, carries.tails[share] = carry;
#ifdef WARP_PTX
    OPEN(uint, zeroed);
    if (carries.shares > 1 && is_last_group(lasts, zeroed)) complete_rows(&shared, y, y_step, carries, 0);
#endif
}

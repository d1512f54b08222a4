// Multiplies a sparse matrix by a vector on a GPU. A group goes through its share a tile of entries at a time. It loads them
// side by side whatever their rows, and each work-item then adds up STEPS neighbours. STEPS is odd, which spreads those over the banks.
#include "carries.h"
#include "csr.h"
#include "last.h"

#define ITEM ((int)(get_local_id(0) % GROUP)) // which tells the compiler its range

// Defines name(p), which loads an element that is read only once, so that the caches keep the vector instead.
#ifdef WARP_PTX
#define DEFINE_LOAD_ONCE(name, type)                                                                         \
    static inline type name(global const type *p) {                                                          \
        union { type value; uint word; ulong words; } x;                                                     \
        if (sizeof(type) == 4) __asm__ volatile("ld.global.cs.b32 %0, [%1];" : "=r"(x.word) : "l"(p));       \
        else if (sizeof(type) == 8) __asm__ volatile("ld.global.cs.b64 %0, [%1];" : "=l"(x.words) : "l"(p)); \
        else x.value = *p;                                                                                   \
        return x.value;                                                                                      \
    }
#else
#define DEFINE_LOAD_ONCE(name, type) static inline type name(global const type *p) { return *p; }
#endif
DEFINE_LOAD_ONCE(load_index, INDEX)
DEFINE_LOAD_ONCE(load_value, OUT)

// A round of the search has a work-item for each of WAYS offsets, and ROUNDS cover any length.
#define WAY_BITS 5
#define WAYS (1 << WAY_BITS)
#define ROUNDS (64 / WAY_BITS)

// The whole group calls it. It is find_share with far fewer loads that wait for each other.
static inline void find_share_together(local int passed[2 * ROUNDS], Sparse a, long share, long shares, long2 *start, long2 *end) {
    Offsets o = used_offsets(a);
    long2 place = (long2)(share, share + 1) * share_size(o, shares), marks = 0;
    for (int k = ITEM; k < 2 * ROUNDS; k += GROUP) passed[k] = 0;
    SYNC();
#pragma unroll 1
    for (int round = (63 - (int)clz(o.segments + 1)) / WAY_BITS; round >= 0; round--) {
        for (int k = ITEM; k < 2 * WAYS; k += GROUP) {
            long way = k % WAYS, j = (k < WAYS ? marks.x : marks.y) + (way << round * WAY_BITS) - 1;
            if (way > 0 && j <= o.segments && clamped_offset(o, j) + j < (k < WAYS ? place.x : place.y)) atomic_inc(passed + 2 * round + k / WAYS);
        }
        SYNC();
        marks += (long2)((long)passed[2 * round], (long)passed[2 * round + 1]) << round * WAY_BITS;
    }
    *start = position_at(o, place.x, marks.x), *end = position_at(o, place.y, marks.y);
}

// Sets a bit in lasts for each of a tile's entries that ends a row. ends are those of so many rows, and first is the tile's first entry.
// Lowers *ended to the first of the rows that goes on past the tile.
static inline void mark_rows(local uint *lasts, local int *ended, global const INDEX *ends, int rows, INDEX first) {
#pragma unroll 1
    for (int r = ITEM; r < rows; r += GROUP) {
        INDEX end = ends[r] - first;
        if (end > TILE) {
            if (r == 0 || ends[r - 1] - first <= TILE) atomic_min(ended, r);
            break;
        }
        if (end > 0) atomic_or(lasts + (uint)(end - 1) / STEPS, 1u << (uint)(end - 1) % STEPS);
    }
}

// The whole group calls it. It replaces each row's last product by the row's sum, and returns the sum of the row that is left unfinished.
static inline T sum_rows(local Shared *shared, local T *products, uint lasts, T carry) {
    local T *own = products + ITEM * STEPS;
    T sum = 0;
    SYNC(); // in the caller it would crash Mesa 25's compiler, which must see a barrier here to inline scan_tile's
    EACH_STEP {
        sum += own[step];
        if (lasts >> step & 1) own[step] = sum, sum = 0;
    }
    Stretch earlier = (Stretch)(carry, (T)0), before = (Stretch)(sum, (T)(lasts != 0)), all = scan_tile(shared, &before, 0);
    if (lasts) own[31 - clz(lasts & -lasts)] += join(earlier, before).x;
    return join(earlier, all).x;
}

// x is not empty, and x_step is in bytes. The host sees to it that INDEX holds the limit of the indices, so that the loop has little 64-bit arithmetic.
KERNEL multiply(OUTPUT(y), long y_step, SPARSE(a), INPUT(x), uint x_step, CARRIES(carries), OUTPUT(zeroed)) {
    OPEN(OUT, y);
    OPEN_SPARSE(a);
    OPEN(const char, x);
    OPEN_CARRIES(carries, 1);
    local Shared shared;
    local T products[TILE];
    local uint lasts[GROUP];
    local int passed[2 * ROUNDS], ended, is_bad;
    // Here these take no registers. Only the first work-item uses the slot.
    local long2 bounds[2];
    local int slot;
    int share = get_group_id(0);
    long2 at, end;
    find_share_together(passed, a, share, carries.shares, &at, &end);
    bool carried = carried_row(share, at, end) != NO_ROW, bad = false;
    if (ITEM == 0) {
        bounds[0] = at, bounds[1] = end, slot = slot_of(carries, share), ended = INT_MAX, is_bad = false;
        carries.rows[slot] = carried_row(share, at, end);
    }
    if (get_global_id(0) == 0) check_first_offset(a);
    lasts[ITEM] = 0;
    SYNC();

    T carry = 0;
    for (;;) {
        int count = clamp(bounds[1].y - at.y, 0L, (long)TILE), rows = clamp(bounds[1].x - at.x, 0L, 1L << 30);
        if (count == 0 && rows == 0) break;
        global const INDEX *ends = a.ends + at.x;
        INDEX indices[STEPS], first = at.y, greatest = 0;
        OUT values[STEPS], factors[STEPS];
#define IS_ENTRY (step * GROUP < count - ITEM)
        EACH_STEP indices[step] = IS_ENTRY ? load_index(a.indices + at.y + ITEM + step * GROUP) : 0;
        EACH_STEP values[step] = IS_ENTRY ? load_value(a.values + at.y + ITEM + step * GROUP) : 0;
        mark_rows(lasts, &ended, ends, rows, first);
        EACH_STEP {
            greatest = max(greatest, indices[step]);
            factors[step] = *(global const OUT *)(x + (ulong)min(indices[step], (INDEX)(a.limit - 1)) * x_step);
        }
        bad |= greatest >= (INDEX)a.limit;
        // The last tile's sums have been read. Here the barrier also has all those loads start before any is waited for.
        SYNC();

        EACH_STEP products[step * GROUP + ITEM] = add_product(0, FROM_OUT(values[step]), FROM_OUT(factors[step]));
        if (count < TILE) { // x[0] may be NaN. The tile takes all rows that are left, since even bad ones must be seen.
            EACH_STEP if (!IS_ENTRY) products[step * GROUP + ITEM] = 0;
        } else {
            int left = rows;
            rows = min(rows, ended);
            // The next tile may well have as many rows.
            fetch(ends + rows, min((uint)min(left - rows, rows + GROUP), (uint)TILE) * (uint)sizeof(INDEX));
        }
        carry = sum_rows(&shared, products, lasts[ITEM], carry);
        lasts[ITEM] = 0;
        if (ITEM == 0) ended = INT_MAX;
        SYNC();

#pragma unroll 1
        for (int r = ITEM; r < rows; r += GROUP) {
            INDEX begin = ends[r - 1], stop = ends[r], last = stop - first - 1;
            bad |= begin > stop || stop > (INDEX)a.offsets.length;
            T sum = begin < stop && last < TILE ? products[last] : 0;
            if (carried && r == 0)
                carries.heads[slot] = sum;
            else
                y[(at.x + r) * y_step] = TO_OUT(sum);
        }
        carried &= rows == 0;
        at += (long2)(rows, count);
    }
    if (ITEM == 0) carries.tails[slot] = carry;
    if (bad) atomic_or(&is_bad, true);
    SYNC();
    if (is_bad) report_share(a, bounds[0], bounds[1], ITEM, GROUP);
#ifdef WARP_PTX
    OPEN(uint, zeroed);
    if (carries.shares > 1 && is_last_group(lasts, zeroed)) complete_rows(&shared, y, y_step, carries, 0);
#endif
}

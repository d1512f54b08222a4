// Reduces or scans segments on a GPU.
#include "marks.h"
#include "pair_tile.h"

// With many tiles, a launch of its own finds their marks sooner than each would.
KERNEL find_marks(OUTPUT(starts), long tiles, OFFSETS(offsets)) {
    OPEN(long, starts);
    OPEN_OFFSETS(offsets);
    long tile = get_global_id(0);
    if (tile <= tiles) starts[tile] = marks_before(offsets, 0, tile * TILE);
}

// Visits this work-item's share of count elements of rows that have gaps between them: k in the tile, at in memory.
#define EACH_IN_ROWS(first, count, cols, gap)                                                                 \
    for (long k = ITEM, row = (first + k) / cols, col = first + k - row * cols, at = first + k + row * gap,   \
              down = GROUP / (uint)min(cols, GROUP + 1L), along = GROUP - down * cols;                        \
         k < count; k += GROUP, col += along, at += GROUP + (down + (col >= cols)) * gap, col -= col >= cols ? cols : 0)

KERNEL segmented(OUTPUT(state), uint pass, OUTPUT(dst), long dst_gap, long gap, OFFSETS(offsets), long cols, int mode, T identity,
                 INPUT(starts), int found KERNEL_PARAMETERS) {
    OPEN(State, state);
    OPEN(OUT, dst);
    OPEN(const long, starts);
    OPEN_OFFSETS(offsets);
    OPEN_ARGUMENTS
    local Shared shared;
    local T staged[TILE];
    local uint all_heads[GROUP];
    local long marks[2], elements[2];
    long tile = take_tile(&shared, state);
    for (int k = ITEM; k < 2; k += GROUP) {
        long before = marks[k] = found ? starts[tile + k] : marks_before(offsets, cols, (tile + k) * TILE);
        elements[k] = first_element(offsets, cols, (tile + k) * TILE, before);
    }
    all_heads[ITEM] = 0;
    SYNC();
    long first = elements[0];
    int count = clamp(elements[1] - first, 0L, (long)TILE);

    if (!cols) fetch(offsets.data + marks[0] * offsets.size, min(marks[1] - marks[0], (long)TILE) * offsets.size);
    if (gap == 0) {
        if (first + FETCH_DISTANCE / sizeof *p0 + TILE <= offsets.length) fetch(p0 + first + FETCH_DISTANCE / sizeof *p0, count * sizeof *p0);
        T x[STEPS];
        load_values(x, first, count, identity ARGUMENTS);
        STAGE(staged, x);
    } else {
#pragma unroll 4
        EACH_IN_ROWS(first, count, cols, gap) staged[k] = value_at(at ARGUMENTS);
        for (int k = count + ITEM; k < TILE; k += GROUP) staged[k] = identity;
    }
#pragma unroll 1
    for (long j = marks[0] + ITEM; j < marks[1]; j += GROUP) {
        uint k = clamp(mark(offsets, cols, j) - first, 0L, TILE - 1L);
        atomic_or(all_heads + k / STEPS, 1u << k % STEPS);
    }
    SYNC();

    uint heads = all_heads[ITEM];
    Pair none = pair_of(identity, false, 0), before = own_total(staged, count, heads, identity);
    Pair total = scan_tile(&shared, &before, none);
    if (!share_total(state, pass, tile, total)) return;
    if (mode == TOTALS && marks[0] == marks[1] && !serves_later(tile)) return;
    // Nothing before a head matters, so most tiles wait for one other only.
    Pair carry = serves_later(tile) ? none : previous_total(&shared, state, pass, tile, none);
    if (HEADS(carry) == 0) carry = find_carry(&shared, state, pass, tile, total, none);
    scan_own(staged, count, heads, join(carry, before), mode == INCLUSIVE, mode == EXCLUSIVE ? heads : 0, identity);
    SYNC();

#pragma unroll 1
    for (long j = marks[0] + ITEM; j < marks[1]; j += GROUP) {
        T result = ends_elements(offsets, cols, j) ? staged[clamp(mark(offsets, cols, j) - first, 0L, TILE - 1L)] : identity;
        if (mode == TOTALS && j > 0) dst[j - 1] = TO_OUT(result);
    }
    if (mode == TOTALS) return;
    if (dst_gap == 0) {
        dst += first + ITEM, count = opaque(count);
        EACH_STEP if (step * GROUP < count - ITEM) dst[step * GROUP] = TO_OUT(staged[step * GROUP + ITEM]);
    } else {
        EACH_IN_ROWS(first, count, cols, dst_gap) dst[at] = TO_OUT(staged[k]);
    }
}

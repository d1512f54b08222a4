// Reduces or scans segments on a CPU. Pass 0 records the total of what follows each tile's last mark, and pass 1 stores the results.
#include "marks.h"
#include "pair.h"
#include "span_total.h"

// Scans the n values from i on, which is at least one, after the carry.
static inline void scan_span(global OUT *dst, long i, int n, Pair carry, int mode, T identity PARAMETERS) {
    T total = value_at(i ARGUMENTS);
    bool has = HAS_VALUE(carry);
    if (!has) total = alone(total, identity);
    // Each result is stored after the element in its place is read.
    int shift = mode == EXCLUSIVE;
    if (shift) dst[0] = TO_OUT(has ? value_of(carry) : identity);
    for (int k = 1; k < n; k++) {
        T next = value_at(i + k ARGUMENTS);
        dst[k - 1 + shift] = TO_OUT(has ? COMBINE(value_of(carry), total) : total);
        total = COMBINE(total, next);
    }
    if (!shift) dst[n - 1] = TO_OUT(has ? COMBINE(value_of(carry), total) : total);
}

// A tile has span places, up to TILE, and the first has one more. So it can end with the mark of a whole row, and then there is no pass 0.
KERNEL segmented(OUTPUT(state), uint pass, OUTPUT(dst), long dst_gap, long gap, OFFSETS(offsets), long cols, int mode, T identity,
                 long span, int whole_rows KERNEL_PARAMETERS) {
    OPEN(Pair, state);
    OPEN(OUT, dst);
    OPEN_OFFSETS(offsets);
    OPEN_ARGUMENTS
    long tile = get_group_id(0), place = tile * span + (tile > 0), next = (tile + 1) * span + 1;
    long j = marks_before(offsets, cols, place), marks = marks_before(offsets, cols, next);
    long i = first_element(offsets, cols, place, j), end = clamp(first_element(offsets, cols, next, marks), i, i + TILE);
    if (pass == 0) {
        if (marks > j) i = clamp(mark(offsets, cols, marks - 1), i, end);
        long skipped = (marks - 1) * gap;
        state[tile] = pair_of(i < end ? span_total(i + skipped, end + skipped, identity ARGUMENTS) : identity, i < end, marks > j);
        return;
    }
    Pair none = pair_of(identity, false, 0), carry = none;
    if (tile > 0 && !whole_rows) carry = state[tile];
    // Each turn takes the elements before mark j, which are of segment j - 1.
    for (; j < marks + (mode != TOTALS); j++, carry = none) {
        long stop = j < marks ? clamp(mark(offsets, cols, j), i, end) : end, from = i + (j - 1) * gap;
        bool filled = j < marks && ends_elements(offsets, cols, j);
        int n = stop - i;
        if (mode != TOTALS) {
            if (n > 0) scan_span(dst + i + (j - 1) * dst_gap, from, n, carry, mode, identity ARGUMENTS);
        } else if (j > 0) {
            T total = n > 0 ? span_total(from, from + n, identity ARGUMENTS) : identity;
            total = MERGE(HAS_VALUE(carry), value_of(carry), n > 0, total);
#ifndef TRUE_IDENTITY
            if (stop - mark(offsets, cols, j - 1) == 1) total = alone(total, identity);
#endif
            dst[j - 1] = TO_OUT(filled ? total : identity);
        }
        i = stop;
    }
}

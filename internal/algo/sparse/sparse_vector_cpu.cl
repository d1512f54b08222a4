// Multiplies a sparse matrix by a vector without gaps on a CPU. A work-item goes through its share row by row.
#include "carries.h"
#include "csr.h"

// STEPS sums grow side by side, since each addition waits for the one before it. It gives up at an index out of range.
static inline T sum_entries(Sparse a, long entry, long end, global const OUT *x, bool *bad) {
#define ADD_ENTRY(sum, k)                                                  \
    {                                                                      \
        INDEX index = a.indices[k];                                        \
        if (index >= a.limit) return *bad = true;                          \
        sum = add_product(sum, FROM_OUT(a.values[k]), FROM_OUT(x[index])); \
    }
    T sum = 0;
    if (entry + STEPS <= end) {
        T sums[STEPS] = {0};
#pragma unroll 1
        for (; entry + STEPS <= end; entry += STEPS) EACH_STEP ADD_ENTRY(sums[step], entry + step);
        sum = sums[0];
        EACH_STEP if (step > 0) sum += sums[step];
    }
    EACH_STEP {
        if (step == STEPS - 1 || entry + step >= end) break;
        ADD_ENTRY(sum, entry + step);
    }
    return sum;
}

KERNEL multiply(OUTPUT(y), long y_step, SPARSE(a), INPUT(x), uint unused_step, CARRIES(carries), OUTPUT(unused)) {
    OPEN(OUT, y);
    OPEN_SPARSE(a);
    OPEN(const OUT, x);
    OPEN_CARRIES(carries, 1);
    long share = get_group_id(0); // which is also its slot
    long2 start, end;
    find_share(a, share, carries.shares, &start, &end);
    if (share == 0) check_first_offset(a);
    bool bad = false;
    long row = start.x, entry = start.y, stop;
    if ((carries.rows[share] = carried_row(share, start, end)) != NO_ROW) {
        stop = row_stop(a, row++, entry, end, &bad);
        carries.heads[share] = sum_entries(a, entry, stop, x, &bad), entry = stop;
    }
    for (; row < end.x && !bad; row++, entry = stop) {
        stop = row_stop(a, row, entry, end, &bad);
        y[row * y_step] = TO_OUT(sum_entries(a, entry, stop, x, &bad));
    }
    carries.tails[share] = sum_entries(a, entry, end.y, x, &bad);
    check_share(a, start, end, bad);
}

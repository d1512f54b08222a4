// Multiplies a sparse matrix by a vector on a CPU. A work-item goes through its share row by row.
#include "carries.h"
#include "csr.h"

static inline T add_entry(T sum, Sparse a, long entry, global const OUT *x, long x_step, bool *bad) {
    INDEX index = a.indices[entry];
    if (index < a.limit) return add_product(sum, FROM_OUT(a.values[entry]), FROM_OUT(x[index * x_step]));
    *bad = true;
    return sum;
}

// STEPS sums grow side by side, since each addition waits for the one before it.
static inline T sum_entries(Sparse a, long entry, long end, global const OUT *x, long x_step, bool *bad) {
    T sum = 0;
    if (end - entry >= 4 * STEPS) {
        T sums[STEPS] = {0};
        for (; entry + STEPS <= end; entry += STEPS) EACH_STEP sums[step] = add_entry(sums[step], a, entry + step, x, x_step, bad);
        EACH_STEP sum += sums[step];
    }
#pragma unroll 1
    for (; entry < end; entry++) sum = add_entry(sum, a, entry, x, x_step, bad);
    return sum;
}

KERNEL multiply(OUTPUT(y), long y_step, SPARSE(a), INPUT(x), long x_step, CARRIES(carries), OUTPUT(unused)) {
    OPEN(OUT, y);
    OPEN_SPARSE(a);
    OPEN(const OUT, x);
    OPEN_CARRIES(carries, 1);
    long share = get_group_id(0);
    long2 start = share_start(a.offsets, share, carries.shares), end = share_start(a.offsets, share + 1, carries.shares);
    long carried = carries.rows[share] = carried_row(share, start, end), entry = start.y;
    if (share == 0) check_first_offset(a);
    bool bad = false;
    for (long row = start.x; row <= end.x; row++) {
        long stop = row < end.x ? row_end(a, row, entry, end.y) : end.y;
        T sum = sum_entries(a, entry, stop, x, x_step, &bad);
        if (row == end.x)
            carries.tails[share] = sum;
        else if (row == carried)
            carries.heads[share] = sum;
        else
            y[row * y_step] = TO_OUT(sum);
        entry = stop;
    }
    if (bad) report_indices(a, start.y, end.y, 1);
}

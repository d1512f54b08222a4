// Multiplies a sparse matrix by a dense one, whose rows have at least LANES adjacent elements. A team of work-items goes
// through a share row by row, and each member sums STEPS vectors of columns. On a CPU a team is one work-item.
#include "carries.h"
#include "csr.h"

// A GPU loads the rows for so many entries before it waits for any. A CPU fetches the row for a later entry.
#define BATCH (GROUP > 1 ? 4 : 1)
#define ENTRIES_AHEAD 12
#define EACH_IN_BATCH _Pragma("unroll") for (int e = 0; e < BATCH; e++)

// A member's columns. A vector that would reach past the width moves back, and its first lanes then repeat another's.
typedef struct {
    long first, width;
    int team;
} Columns;

static inline long own_column(Columns c, int step) { return c.first + step * c.team * LANES; }
static inline long loaded_column(Columns c, int step) { return min(own_column(c, step), c.width - LANES); }

// Visits each of a member's sums, as sum, with its column.
#define EACH_SUM(sums, columns, statement)                        \
    EACH_STEP {                                                   \
        Lanes lanes = {sums[step]};                               \
        _Pragma("unroll 1") for (int k = 0; k < LANES; k++) {     \
            long column = loaded_column(columns, step) + k;       \
            T sum = lanes.at[k];                                  \
            if (column >= own_column(columns, step)) statement;   \
        }                                                         \
    }

// Returns false if an index is out of range.
static inline bool add_entries(V sums[STEPS], Sparse a, long entry, long end, global const OUT *b, long b_step, Columns columns) {
    bool good = true;
#pragma unroll 1
    for (; entry < end; entry += BATCH) {
        INDEX indices[BATCH];
        OUT values[BATCH];
        V factors[BATCH][STEPS];
        // Past its end a batch repeats the last entry, which spares the loads a branch.
        EACH_IN_BATCH indices[e] = a.indices[min(entry + e, end - 1)], values[e] = a.values[min(entry + e, end - 1)];
        EACH_IN_BATCH good &= indices[e] < a.limit;
        if (!good) break;
        EACH_STEP FETCH(b + a.indices[min(entry + ENTRIES_AHEAD, a.offsets.length - 1)] * b_step + loaded_column(columns, step));
        EACH_IN_BATCH EACH_STEP factors[e][step] = load_vector(b + indices[e] * b_step + loaded_column(columns, step));
        EACH_IN_BATCH EACH_STEP sums[step] = entry + e < end ? add_products(sums[step], FROM_OUT(values[e]), factors[e][step]) : sums[step];
    }
    return good;
}

KERNEL multiply(OUTPUT(c), long row_step, long col_step, SPARSE(a), INPUT(b), long b_step, long width, int team, CARRIES(carries)) {
    OPEN(OUT, c);
    OPEN_SPARSE(a);
    OPEN(const OUT, b);
    OPEN_CARRIES(carries, width);
    long team_width = team * STEPS * LANES, across = (width + team_width - 1) / team_width;
    long item = (long)get_group_id(0) * GROUP + get_local_id(0), share = item / team / across;
    if (share >= carries.shares) return;
    Columns columns = {item / team % across * team_width + item % team * LANES, width, team};
    long2 start = share_start(a.offsets, share, carries.shares), end = share_start(a.offsets, share + 1, carries.shares);
    long carried = carried_row(share, start, end), entry = start.y;
    if (columns.first == 0) carries.rows[share] = carried;
    if (item == 0) check_first_offset(a);

    bool good = true;
    for (long row = start.x; row <= end.x; row++) {
        long stop = row < end.x ? row_end(a, row, entry, end.y) : end.y;
        V sums[STEPS];
        EACH_STEP sums[step] = 0;
        good &= add_entries(sums, a, entry, stop, b, b_step, columns);
        entry = stop;
        if (row == end.x || row == carried) {
            global volatile T *left = (row == carried ? carries.heads : carries.tails) + share;
            EACH_SUM(sums, columns, left[column * carries.shares] = sum);
        } else if (col_step == 1 && (columns.first == 0 && GROUP == 1 || own_column(columns, STEPS - 1) + LANES <= width)) {
            EACH_STEP store_vector(c + row * row_step + loaded_column(columns, step), 0, sums[step]);
        } else {
            EACH_SUM(sums, columns, c[row * row_step + column * col_step] = TO_OUT(sum));
        }
    }
    if (!good && columns.first == 0) report_indices(a, start.y, end.y, 1);
}

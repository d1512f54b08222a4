// Multiplies a sparse matrix by a dense one, whose rows have at least LANES adjacent elements. A team of work-items goes
// through a share row by row, and each member sums STEPS vectors of columns. On a CPU a team is one work-item.
#include "carries.h"
#include "csr.h"

// A GPU loads the rows for so many entries before it waits for any. A CPU fetches the row for a later entry.
#define BATCH (GROUP > 1 ? 4 : 1)
#define ENTRIES_AHEAD 12
#define EACH_IN_BATCH _Pragma("unroll") for (int e = 0; e < BATCH; e++) if (e < count)

// A member's columns. A vector that would reach past the width moves back, and its first lanes then repeat another's.
typedef struct {
    long first, width;
    int team;
} Columns;

static inline long own_column(Columns c, int step) { return c.first + step * c.team * LANES; }
static inline long loaded_column(Columns c, int step) { return min(own_column(c, step), c.width - LANES); }

// Visits each of a member's sums, as sum, with its column.
#define EACH_SUM(sums, columns, statement)                      \
    EACH_STEP {                                                 \
        Lanes lanes = {sums[step]};                             \
        _Pragma("unroll 1") for (int k = 0; k < LANES; k++) {   \
            long column = loaded_column(columns, step) + k;     \
            T sum = lanes.at[k];                                \
            if (column >= own_column(columns, step)) statement; \
        }                                                       \
    }

// Adds count entries, unless an index is out of range. from has the member's place in b's first row, for each step.
static inline bool add_batch(V sums[STEPS], Sparse a, long entry, int count, global const OUT *from[STEPS], long b_step) {
    INDEX indices[BATCH], greatest = 0;
    OUT values[BATCH];
    V factors[BATCH][STEPS];
    EACH_IN_BATCH indices[e] = a.indices[entry + e], values[e] = a.values[entry + e], greatest = max(greatest, indices[e]);
    if (greatest >= a.limit) return false;
    EACH_STEP FETCH(from[step] + a.indices[min(entry + ENTRIES_AHEAD, a.offsets.length - 1)] * b_step);
    EACH_IN_BATCH EACH_STEP factors[e][step] = load_vector(from[step] + indices[e] * b_step);
    EACH_IN_BATCH EACH_STEP sums[step] = add_products(sums[step], FROM_OUT(values[e]), factors[e][step]);
    return true;
}

// Returns false if an index is out of range.
static inline bool add_entries(V sums[STEPS], Sparse a, long entry, long end, global const OUT *from[STEPS], long b_step) {
#pragma unroll 1
    for (; entry + BATCH <= end; entry += BATCH)
        if (!add_batch(sums, a, entry, BATCH, from, b_step)) return false;
#if BATCH > 1
    if (entry < end) return add_batch(sums, a, entry, min((int)(end - entry), BATCH - 1), from, b_step);
#endif
    return true;
}

KERNEL multiply(OUTPUT(c), long row_step, long col_step, SPARSE(a), INPUT(b), long b_step, long width, int team, CARRIES(carries)) {
    OPEN(OUT, c);
    OPEN_SPARSE(a);
    OPEN(const OUT, b);
    OPEN_CARRIES(carries, width);
    long team_width = team * STEPS * LANES, across = (width + team_width - 1) / team_width;
    long item = (long)get_group_id(0) * GROUP + get_local_id(0), share = item / team / across;
    if (share >= carries.shares) return;
    int slot = slot_of(carries, share);
    Columns columns = {item / team % across * team_width + item % team * LANES, width, team};
    global const OUT *from[STEPS];
    EACH_STEP from[step] = b + loaded_column(columns, step);
    long2 start, end;
    find_share(a, share, carries.shares, &start, &end);
    long carried = carried_row(share, start, end), entry = start.y;
    if (columns.first == 0) carries.rows[slot] = carried;
    if (item == 0) check_first_offset(a);

    bool bad = false;
    for (long row = start.x; row <= end.x; row++) {
        long stop = row_stop(a, row, entry, end, &bad);
        V sums[STEPS];
        EACH_STEP sums[step] = 0;
        bad |= !add_entries(sums, a, entry, stop, from, b_step);
        entry = stop;
        if (row == end.x || row == carried) {
            global volatile T *left = (row == carried ? carries.heads : carries.tails) + slot;
            EACH_SUM(sums, columns, left[column * carries.slots] = sum);
        } else if (col_step == 1 && (columns.first == 0 && GROUP == 1 || own_column(columns, STEPS - 1) + LANES <= width)) {
            EACH_STEP store_vector(c + row * row_step + loaded_column(columns, step), 0, sums[step]);
        } else {
            EACH_SUM(sums, columns, c[row * row_step + column * col_step] = TO_OUT(sum));
        }
    }
    if (columns.first == 0) check_share(a, start, end, bad);
}

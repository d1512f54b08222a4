// Completes the rows that lie in several shares, in an order that is the same on every run.
#pragma once
#include "products.h"

// A stretch of entries is the sum of those after the last row that ends in it (x), and whether any row does (y).
typedef JOIN(T, 2) Stretch;

static Stretch join(Stretch a, Stretch b) { return b.y != 0 ? b : (Stretch)((T)(a.x + b.x), a.y); }

typedef Stretch S;
typedef Stretch W;
#define PARTS 1
#define COMBINE_PARTS join
#include "prefix.h"

// What each share leaves. heads and tails have these for one column of the result after another.
typedef struct {
    global volatile long *rows; // the first row that ends in the share, or NO_ROW
    global volatile T *heads;   // the share's part of that row
    global volatile T *tails;   // its part of the row that it leaves unfinished
    long shares;
} Carries;
#define NO_ROW (-1L)

// OPEN_CARRIES declares the Carries of that name.
#define CARRIES(name) OUTPUT(name##_rows), OUTPUT(name##_sums), long name##_shares
#define OPEN_CARRIES(name, columns) \
    OPEN(long, name##_rows);        \
    OPEN(T, name##_sums);           \
    Carries name = {name##_rows, name##_sums, name##_sums + (columns) * name##_shares, name##_shares}

// The row that a share must leave to complete_rows. The first share has none, since nothing precedes it.
static inline long carried_row(long share, long2 start, long2 end) { return share > 0 && start.x < end.x ? start.x : NO_ROW; }

// The whole group calls it, for one column of the result.
static inline void complete_rows(local Shared *shared, global OUT *dst, long row_step, Carries carries, long column) {
    long each = (carries.shares + GROUP - 1) / GROUP, first = get_local_id(0) * each, end = min(first + each, carries.shares);
    carries.heads += column * carries.shares, carries.tails += column * carries.shares;
    Stretch before = 0;
#if GROUP > 1
#pragma unroll 4
    for (long s = first; s < end; s++) before = join(before, (Stretch)(carries.tails[s], (T)(carries.rows[s] != NO_ROW)));
    scan_tile(shared, &before, 0);
#endif
    T sum = before.x;
#pragma unroll 4
    for (long s = first; s < end; s++) {
        long row = carries.rows[s];
        T head = carries.heads[s], tail = carries.tails[s];
        if (row != NO_ROW) dst[row * row_step] = TO_OUT((T)(sum + head)), sum = 0;
        sum += tail;
    }
}

// A group takes a column.
KERNEL complete(OUTPUT(dst), long row_step, long col_step, CARRIES(carries)) {
    OPEN(OUT, dst);
    OPEN_CARRIES(carries, get_num_groups(0));
    local Shared shared;
    complete_rows(&shared, dst + get_group_id(0) * col_step, row_step, carries, get_group_id(0));
}

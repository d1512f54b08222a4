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

// What each share leaves, at its slot. heads and tails have these for one column of the result after another.
typedef struct {
    global volatile long *rows; // the first row that ends in the share, or NO_ROW
    global volatile T *heads;   // the share's part of that row
    global volatile T *tails;   // its part of the row that it leaves unfinished
    int shares, each, slots;    // a work-item of complete_rows takes each shares in a row
} Carries;
#define NO_ROW (-1L)

// OPEN_CARRIES declares the Carries of that name.
#define CARRIES(name) OUTPUT(name##_rows), OUTPUT(name##_sums), int name##_shares
#define OPEN_CARRIES(name, columns)                                                                                        \
    OPEN(long, name##_rows);                                                                                               \
    OPEN(T, name##_sums);                                                                                                  \
    int name##_each = (name##_shares + GROUP - 1) / GROUP, name##_slots = name##_each * GROUP;                             \
    Carries name = {name##_rows, name##_sums, name##_sums + (long)(columns) * name##_slots, name##_shares, name##_each, name##_slots}

// The slots are in an order that has neighbouring work-items of complete_rows load neighbours.
static inline int slot_of(Carries carries, uint share) { return share % carries.each * GROUP + share / carries.each; }

// The row that a share must leave to complete_rows. The first share has none, since nothing precedes it.
static inline long carried_row(long share, long2 start, long2 end) { return share > 0 && start.x < end.x ? start.x : NO_ROW; }

// A work-item loads so many carries before it waits for any. Past its last it loads that again, which spares the loads a branch.
#define AT_ONCE (GROUP > 1 ? 6 : 1)
#define EACH_AT_ONCE _Pragma("unroll") for (int k = 0; k < AT_ONCE; k++)
#define LOADED_SLOT (min(first + k, count - 1) * GROUP + item)

// The whole group calls it, for one column of the result.
CALLS_SYNC void complete_rows(local Shared *shared, global OUT *dst, long row_step, Carries carries, long column) {
    int item = get_local_id(0), count = clamp(carries.shares - item * carries.each, 0, carries.each);
    carries.heads += column * carries.slots, carries.tails += column * carries.slots;
    long rows[AT_ONCE];
    T heads[AT_ONCE], tails[AT_ONCE];
    Stretch before = 0;
#if GROUP > 1
#pragma unroll 1
    for (int first = 0; first < count; first += AT_ONCE) {
        EACH_AT_ONCE rows[k] = carries.rows[LOADED_SLOT], tails[k] = carries.tails[LOADED_SLOT];
        EACH_AT_ONCE if (first + k < count) before = join(before, (Stretch)(tails[k], (T)(rows[k] != NO_ROW)));
    }
    scan_tile(shared, &before, 0);
#endif
    T sum = before.x;
#pragma unroll 1
    for (int first = 0; first < count; first += AT_ONCE) {
        EACH_AT_ONCE rows[k] = carries.rows[LOADED_SLOT], heads[k] = carries.heads[LOADED_SLOT], tails[k] = carries.tails[LOADED_SLOT];
        EACH_AT_ONCE if (first + k < count) {
            if (rows[k] != NO_ROW) dst[rows[k] * row_step] = TO_OUT((T)(sum + heads[k])), sum = 0;
            sum += tails[k];
        }
    }
}

// A group takes a column.
KERNEL complete(OUTPUT(dst), long row_step, long col_step, CARRIES(carries)) {
    OPEN(OUT, dst);
    OPEN_CARRIES(carries, get_num_groups(0));
    local Shared shared;
    complete_rows(&shared, dst + get_group_id(0) * col_step, row_step, carries, get_group_id(0));
}

// What the kernels that select from rows share. A grid has a row's parts along its first dimension,
// and the rows along the other two, since a GPU may allow each of those only 65,535 groups.
#pragma once
#include "code.h"

#define PART ((int)get_group_id(0))
#define ROW_PARTS ((int)get_num_groups(0))
#define ROW ((long)(get_group_id(2) * get_num_groups(1) + get_group_id(1)))

// The last part also takes what is left over.
static inline int length_of_part(long cols, int part_len) { return PART == ROW_PARTS - 1 ? cols - (long)PART * part_len : part_len; }

// One row of the values and indices.
typedef struct {
    global KEY *values;
    global char *indices;
    long value_step, index_step;
    int wide;
} Results;

#define RESULTS OUTPUT(values), long values_row, long values_col, OUTPUT(indices), long indices_row, long indices_col, int wide
#define RESULTS_OF(row)                                                                       \
    ((Results){(global KEY *)((global char *)values_memory + values_offset) + (row) * values_row, \
               (global char *)indices_memory + indices_offset + (row) * indices_row * (wide ? 8 : 4), values_col, indices_col, wide})

static inline void put(Results to, long j, KEY value, long index) {
    to.values[j * to.value_step] = value;
    store_index(to.indices, to.wide, j * to.index_step, index);
}

#if GROUP > 1
// A work-item's share of a tile.
#define ITEMS (STEPS * LANES)
#define EACH_ITEM _Pragma("unroll") for (int item = 0; item < ITEMS; item++)
#define ITEM_AT(first, stride) ((first) + item / LANES * (stride) + item % LANES)

// Where a row's first tile starts: up to a vector before the row, so that all vectors are aligned.
static inline int tile_origin(global const KEY *x) { return -(int)((size_t)x / sizeof(KEY) % LANES); }

// Loads vectors that are stride elements apart, and returns a bit for each item that is among the n.
static inline uint load_items(KEY keys[ITEMS], global const KEY *x, int n, int first, int stride) {
    if (first >= 0 && first + (STEPS - 1) * stride + LANES <= n) {
        EACH_STEP {
            Lanes v = {*(global const V *)(x + first + step * stride)};
            EACH_LANE keys[step * LANES + k] = v.at[k];
        }
        return (1u << ITEMS) - 1;
    }
    uint present = 0;
    EACH_ITEM {
        bool within = (uint)ITEM_AT(first, stride) < n;
        keys[item] = within ? x[ITEM_AT(first, stride)] : 0;
        present |= (uint)within << item;
    }
    return present;
}
#endif

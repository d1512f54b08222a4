// Direct sums on a CPU. A work-item takes a whole tile, TILE neighbouring results of two rows at a time.
// The rows of the tile's sums follow the block in local memory.
#include "direct.h"

#define ROOM_VECTOR(p) (((local struct __attribute__((packed, aligned(sizeof(T)))) { V all; } *)(p))->all)

static inline void copy_window(local T *room, int pitch, Source s, Point corner, int2 window) {
    int2 low = in_window(0, corner, window), high = in_window(s.size, corner, window);
    for (int y = 0; y < window.y; y++, room += pitch) {
        Index row = continued(corner.y + y, s.size.y, s.edge);
        // The elements from begin up to end go by vectors, of which the last may repeat some.
        int begin = 0, end = 0;
        if (row >= 0 && s.step.x == 1 && high.x - low.x >= LANES) {
            global const OUT *from = s.data + row * s.step.y + corner.x;
            begin = low.x, end = high.x;
            for (int x = begin; x < end - LANES; x += LANES) {
                FETCH(from + 2 * s.step.y + x);
                ROOM_VECTOR(room + x) = load_vector(from + x);
            }
            ROOM_VECTOR(room + end - LANES) = load_vector(from + end - LANES);
        }
#pragma unroll 1
        for (int x = begin > 0 ? 0 : end; x < window.x; x = x + 1 == begin ? end : x + 1) room[x] = source_at(s, corner + (Point)(x, y));
    }
}

// Adds a row of weights times a row of the window to one row of sums.
static inline void add_row(V sums[STEPS], local const T *window, local const T *weights, int n) {
#pragma unroll 1
    for (int x = 0; x < n; x++) EACH_STEP sums[step] = add_products(sums[step], weights[x], ROOM_VECTOR(window + x + step * LANES));
}

// Loads take longer than products, so two rows of sums share them. A last row that is left over is passed as both.
static inline void add_block(local T *sums, local T *lower_sums, local const T *window, int pitch, local const T *weights, int2 block) {
    V upper[STEPS], lower[STEPS];
    EACH_STEP upper[step] = ROOM_VECTOR(sums + step * LANES), lower[step] = ROOM_VECTOR(lower_sums + step * LANES);
    add_row(upper, window, weights, block.x);
#pragma unroll 1
    for (int y = 1; y < block.y; y++, weights += block.x) {
        window += pitch;
#pragma unroll 1
        for (int x = 0; x < block.x; x++) EACH_STEP {
            V elements = ROOM_VECTOR(window + x + step * LANES);
            upper[step] = add_products(upper[step], weights[block.x + x], elements), lower[step] = add_products(lower[step], weights[x], elements);
        }
    }
    EACH_STEP ROOM_VECTOR(sums + step * LANES) = upper[step];
    if (lower_sums == sums) return;
    add_row(lower, window + pitch, weights, block.x);
    EACH_STEP ROOM_VECTOR(lower_sums + step * LANES) = lower[step];
}

static inline bool all_finite(global const OUT *dst, int2 tile, Point step) {
    // Whatever is not finite turns these sums into NaN.
    Lanes zeros = {0};
    for (int y = 0; y < tile.y; y++, dst += step.y) {
        int x = 0;
        for (; step.x == 1 && x + LANES <= tile.x; x += LANES) {
            V results = load_vector(dst + x);
            zeros.all += results - results; // Mesa would drop a product by 0
        }
#pragma unroll 1
        for (; x < tile.x; x++)
            if (!is_finite(FROM_OUT(dst[x * step.x]))) return false;
    }
    T zero = 0;
    EACH_LANE zero += zeros.at[k];
    return zero == 0;
}

static inline void store_row(global OUT *dst, Index step, local const T *sums, int n) {
    int x = 0;
    for (; step == 1 && x + LANES <= n; x += LANES) store_vector(dst + x, 0, ROOM_VECTOR(sums + x));
#pragma unroll 1
    for (; x < n; x++) dst[x * step] = TO_OUT(sums[x]);
}

KERNEL correlate(DIRECT_PARAMETERS) {
    OPEN_DIRECT;
    if (repair && all_finite(dst, tile, dst_layout.step)) return;

    local T *copied = room + weights_start, *sums = copied + (block_rows * block_cols + LANES - 1) / LANES * LANES;
    for (int k = 0; k < tile.y * tile_cols; k += LANES) ROOM_VECTOR(sums + k) = 0;
    EACH_BLOCK(b) {
        OPEN_BLOCK(b);
        if (adds_nothing(src, corner, window)) continue;
        for (int y = 0; y < block.y; y++) {
#pragma unroll 1
            for (int x = 0; x < block.x; x++) copied[y * block.x + x] = scale * FROM_OUT(weights[offset_of(first + (Point)(x, y), weights_layout.step)]);
        }
        copy_window(room, pitch, src, corner, window);
        // Going down first keeps the rows that the block meets in the nearest cache.
        for (int x = 0; x < tile.x; x += TILE) {
            for (int y = 0; y < tile.y; y += 2) {
                local T *upper = sums + y * tile_cols + x;
                add_block(upper, y + 1 < tile.y ? upper + tile_cols : upper, room + y * pitch + x, pitch, copied, block);
            }
        }
    }

    for (int y = 0; y < tile.y; y++, sums += tile_cols) {
        if (get_num_groups(1) == 1) {
            store_row(dst + y * dst_row_step, dst_col_step, sums, tile.x);
        } else {
#pragma unroll 1
            for (int x = 0; x < tile.x; x++) parts[y * dst_cols + x] = sums[x];
        }
    }
}

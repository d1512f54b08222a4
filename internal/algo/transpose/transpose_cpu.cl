// A work-item moves a square of TILE.
#include "transpose.h"

typedef JOIN(T, 8) eight;

// Turns 8 x 8 elements in registers: three rounds of parting even from odd lanes.
static inline void turn(global T *dst, ulong dst_stride, global const T *src, ulong src_stride) {
    eight line[8], next[8];
#pragma unroll
    for (int i = 0; i < 8; i++) line[i] = vload8(0, src + i * src_stride);
#pragma unroll
    for (int pass = 0; pass < 3; pass++) {
#pragma unroll
        for (int i = 0; i < 4; i++) {
            next[i] = (eight)(line[2 * i].even, line[2 * i + 1].even);
            next[i + 4] = (eight)(line[2 * i].odd, line[2 * i + 1].odd);
        }
#pragma unroll
        for (int i = 0; i < 8; i++) line[i] = next[i];
    }
#pragma unroll
    for (int i = 0; i < 8; i++) vstore8(line[i], 0, dst + i * dst_stride);
}

kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(eight)))
void transpose(TRANSPOSE_PARAMETERS) {
    OPEN(T, to);
    OPEN(const T, from);
    const long across = (cols + TILE - 1) / TILE, top = get_global_id(0) / across * TILE, left = get_global_id(0) % across * TILE;
    global const T *src = from + top * row_step + left * col_step;
    global T *dst = to + top * to_stride + left;
    const int height = min(rows - top, (long)TILE), width = min(cols - left, (long)TILE);

    const int whole_rows = height / 8 * 8, whole_cols = width / 8 * 8;
    for (int y = 0; y < whole_rows; y += 8)
        for (int x = 0; x < whole_cols; x += 8)
            if (col_step != 1) turn(dst + y * to_stride + x, to_stride, src + y + x * col_step, col_step);
            else
                for (int i = y; i < y + 8; i++) vstore8(vload8(0, src + i * row_step + x), 0, dst + i * to_stride + x);

    for (int y = whole_cols < width ? 0 : whole_rows; y < height; y++)
        for (int x = y < whole_rows ? whole_cols : 0; x < width; x++) dst[y * to_stride + x] = src[y * row_step + x * col_step];
}

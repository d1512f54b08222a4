// A work-item computes a block of PANELS x PANELS tiles of c. A tile is ROWS x
// VECTORS vectors, and stays in registers for DEPTH steps, which is as much of
// the block's panels as the core's caches hold.
#include "matmul.h"

#define COLS (VECTORS * WIDTH)

static inline void multiply_tile(vector tile[ROWS][VECTORS], global const T *a, global const vector *b, int steps) {
    vector sum[ROWS][VECTORS];
#pragma unroll
    for (int i = 0; i < ROWS; i++)
#pragma unroll
        for (int j = 0; j < VECTORS; j++) sum[i][j] = (vector)(0);
    for (int step = 0; step < steps; step++, a += ROWS, b += VECTORS)
#pragma unroll
        for (int i = 0; i < ROWS; i++)
#pragma unroll
            for (int j = 0; j < VECTORS; j++) sum[i][j] += (vector)(a[i]) * b[j];
#pragma unroll
    for (int i = 0; i < ROWS; i++)
#pragma unroll
        for (int j = 0; j < VECTORS; j++) tile[i][j] = sum[i][j];
}

kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(vector)))
void matmul(OUTPUT(c), ulong stride, long rows, long cols, T alpha, T beta,
            INPUT(a_panels), INPUT(b_panels), long depth) {
    OPEN(T, c);
    OPEN(const T, a_panels);
    OPEN(const T, b_panels);
    const long top = get_global_id(0) * (PANELS * ROWS), bottom = min(top + PANELS * ROWS, rows);
    const long left = get_global_id(1) * (PANELS * COLS), right = min(left + PANELS * COLS, cols);
    for (long step = 0; step < depth; step += DEPTH, beta = 1)
        for (long col = left; col < right; col += COLS)
            for (long row = top; row < bottom; row += ROWS) {
                vector tile[ROWS][VECTORS];
                multiply_tile(tile, a_panels + row * depth + step * ROWS,
                              (global const vector *)(b_panels + col * depth + step * COLS),
                              min(depth - step, (long)DEPTH));
                for (long i = 0; i < min(bottom - row, (long)ROWS); i++)
                    for (long j = 0, at = col; j < VECTORS && at < right; j++, at += WIDTH)
                        update(c + (row + i) * stride + at, right - at, tile[i][j], alpha, beta);
            }
}

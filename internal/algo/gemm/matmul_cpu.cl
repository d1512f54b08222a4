// A work-item computes a block of c, DEPTH steps at a time. It copies those of b, which then stay in the
// core's second cache, and of ROWS rows of a at a time, which stay in its first. The copies have the order
// in which a tile of ROWS x VECTORS vectors reads them, whatever the factors' layout, and are padded with zeros.
#define GROUP 1
#include "fetch.h"
#include "matmul.h"

#define COLS (VECTORS * WIDTH)
#define PITCH (DEPTH + WIDTH) // of a's copy

// Defines a function that updates a tile which is so many vectors wide.
#define DEFINE_TILE(name, vectors)                                                                             \
    static inline void name(const result *c, long top, long left, local const T *a, local const vector *b, int steps) { \
        vector sum[ROWS][vectors];                                                                             \
        UNROLLED (int i = 0; i < ROWS; i++) UNROLLED (int j = 0; j < vectors; j++) {                           \
            sum[i][j] = 0;                                                                                     \
            FETCH((global OUT *)c->memory + c->first + (top + i) * c->stride + left + j * WIDTH);              \
        }                                                                                                      \
        for (int step = 0; step < steps; step++, a++, b += VECTORS)                                            \
            UNROLLED (int i = 0; i < ROWS; i++) UNROLLED (int j = 0; j < vectors; j++) sum[i][j] += a[i * PITCH] * b[j]; \
        vector tile[ROWS * vectors];                                                                           \
        UNROLLED (int i = 0; i < ROWS; i++) UNROLLED (int j = 0; j < vectors; j++) tile[i * vectors + j] = sum[i][j]; \
        const result to = *c;                                                                                  \
        const int count = min(to.rows - top, (long)ROWS) * vectors;                                            \
        for (int at = 0; at < count; at++) update(&to, top + at / vectors, left + at % vectors * WIDTH, tile[at]); \
    }
DEFINE_TILE(update_tile, VECTORS)
DEFINE_TILE(update_narrow_tile, 1)

static inline void copy_a(local T *to, factor a, int rows, int steps) {
    for (int i = 0; i < ROWS; i++, to += PITCH) {
        global const IN *from = a.at + min(i, rows - 1) * a.step; // the sums of a row too many are not stored
        int k = 0;
        if (a.depth_step == 1)
            for (; k + WIDTH <= steps; k += WIDTH) *(local vector *)(to + k) = widen_vector(load_vector(0, from + k));
        for (; k < steps; k++) to[k] = widen(from[k * a.depth_step]);
    }
}

static inline void copy_b(local T *to, factor b, int cols, int steps) {
#define AT(col, k) (to + (col) / COLS * (DEPTH * COLS) + (k) * COLS + (col) % COLS)
    const uint whole = b.step == 1 ? cols / WIDTH * WIDTH : 0;
    for (int k = 0; k < steps && whole > 0; k++)
        for (uint col = 0; col < whole; col += WIDTH) *(local vector *)AT(col, k) = widen_vector(load_vector(0, b.at + k * b.depth_step + col));
    for (uint col = whole; col < cols; col += WIDTH)
        for (int k = 0; k < steps; k++) {
            global const IN *from = b.at + col * b.step + k * b.depth_step;
            *(local vector *)AT(col, k) = 0;
            for (int i = 0; i < min((int)(cols - col), WIDTH); i++) AT(col, k)[i] = widen(from[i * b.step]);
        }
}

// A block is at most PANELS tiles wide.
kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(vector)))
void matmul(PRODUCT, long block_rows, long block_cols) {
    local vector of_a[ROWS * PITCH / WIDTH], of_b[PANELS * DEPTH * VECTORS];
    const uint across = (cols + block_cols - 1) / block_cols;
    OPEN_TILE(across * (uint)((rows + block_rows - 1) / block_rows));
    const long top = tile / across * block_rows, bottom = min(top + block_rows, rows), left = tile % across * block_cols;
    const int width = min(block_cols, cols - left);
    for (int step = 0; step < depth; step += DEPTH, c.beta = 1) {
        const int steps = min(depth - step, DEPTH);
        copy_b((local T *)of_b, (factor){b.at + left * b.step + step * b.depth_step, b.step, b.depth_step}, width, steps);
        for (long row = top; row < bottom; row += ROWS) {
            copy_a((local T *)of_a, (factor){a.at + row * a.step + step * a.depth_step, a.step, a.depth_step}, min(bottom - row, (long)ROWS), steps);
            int col = 0;
            for (; col + COLS - WIDTH < width; col += COLS) update_tile(&c, row, left + col, (local T *)of_a, of_b + col / WIDTH * DEPTH, steps);
            for (int j = 0; col + j * WIDTH < width; j++)
                update_narrow_tile(&c, row, left + col + j * WIDTH, (local T *)of_a, of_b + col / WIDTH * DEPTH + j, steps);
        }
    }
}

// A work-item computes a block of c, DEPTH steps at a time. It copies those of b, which then stay in the
// core's second cache, and of ROWS rows of a at a time, which stay in its first. The copies have the order
// in which a tile of ROWS x VECTORS vectors reads them, whatever the factors' layout.
#define GROUP 1
#include "fetch.h"
#include "matmul.h"

#define COLS (VECTORS * WIDTH)
#define PITCH (DEPTH + WIDTH) // of a's copy

#define EACH_SUM(vectors) UNROLLED (int i = 0; i < ROWS; i++) UNROLLED (int j = 0; j < vectors; j++)

// Defines a function that updates a tile which is so many vectors wide. A whole tile goes straight from the registers.
#define DEFINE_TILE(name, vectors)                                                                                        \
    static inline void name(const result *c, long top, long left, local const T *a, local const vector *b, int steps) {   \
        global OUT *const to = (global OUT *)c->memory + c->first + top * c->stride + left;                               \
        vector sum[ROWS][vectors];                                                                                        \
        EACH_SUM(vectors) {                                                                                               \
            sum[i][j] = 0;                                                                                                \
            FETCH(to + i * c->stride + j * WIDTH);                                                                        \
        }                                                                                                                 \
        _Pragma("unroll 4") for (int step = 0; step < steps; step++, a++, b += VECTORS)                                   \
            EACH_SUM(vectors) sum[i][j] += a[i * PITCH] * b[j];                                                           \
        if (top + ROWS <= c->rows && left + vectors * WIDTH <= c->cols && !c->halves) {                                   \
            EACH_SUM(vectors) sum[i][j] *= c->alpha;                                                                      \
            if (c->beta != 0) EACH_SUM(vectors) sum[i][j] += c->beta * to_vector(load_vector(j, to + i * c->stride));     \
            EACH_SUM(vectors) store_vector(JOIN(convert_, JOIN(OUT, WIDTH))(sum[i][j]), j, to + i * c->stride);           \
            return;                                                                                                       \
        }                                                                                                                 \
        vector tile[ROWS * vectors];                                                                                      \
        EACH_SUM(vectors) tile[i * vectors + j] = sum[i][j];                                                              \
        const int count = min(c->rows - top, (long)ROWS) * vectors;                                                       \
        for (int at = 0; at < count; at++) update(c, top + at / vectors, left + at % vectors * WIDTH, tile[at]);          \
    }
DEFINE_TILE(update_tile, VECTORS)
DEFINE_TILE(update_narrow_tile, 1)

// The sums of a row too many are not stored, so the last stands in for it.
static inline void copy_a(local T *to, factor a, int rows, int steps) {
    const int whole = a.depth_step == 1 ? steps / WIDTH * WIDTH : 0;
    global const IN *from[ROWS];
    UNROLLED (int i = 0; i < ROWS; i++) from[i] = a.at + min(i, rows - 1) * a.step;
    for (int k = 0; k < whole; k += WIDTH) UNROLLED (int i = 0; i < ROWS; i++) *(local vector *)(to + i * PITCH + k) = widen_vector(load_vector(0, from[i] + k));
    for (int k = whole; k < steps; k++) UNROLLED (int i = 0; i < ROWS; i++) to[i * PITCH + k] = widen(from[i][k * a.depth_step]);
}

static inline void copy_b(local T *to, factor b, int cols, int steps) {
#define AT(col, k) (to + (col) / COLS * (DEPTH * COLS) + (k) * COLS + (col) % COLS)
    const uint whole = b.step == 1 ? cols / WIDTH * WIDTH : 0;
    for (int k = 0; k < steps && whole > 0; k++)
        for (uint col = 0; col < whole; col += WIDTH) *(local vector *)AT(col, k) = widen_vector(load_vector(0, b.at + k * b.depth_step + col));
    for (uint col = whole; col < cols; col += WIDTH) {
        global const IN *from[WIDTH];
        UNROLLED (uint i = 0; i < WIDTH; i++) from[i] = b.at + min(col + i, cols - 1u) * b.step; // likewise for a column
        for (int k = 0; k < steps; k++) UNROLLED (int i = 0; i < WIDTH; i++) AT(col, k)[i] = widen(from[i][k * b.depth_step]);
    }
}

// A block is at most PANELS tiles wide.
kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(vector)))
void matmul(PRODUCT, long block_rows, long block_cols) {
    local vector a_room[ROWS * PITCH / WIDTH], b_room[PANELS * DEPTH * VECTORS];
    local vector *const of_a = PASS_LOCAL(a_room), *const of_b = PASS_LOCAL(b_room);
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

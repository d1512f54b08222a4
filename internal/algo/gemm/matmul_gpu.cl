// A work-group computes TILE_ROWS x TILE_COLS of c, and each of its work-items
// ITEM_ROWS x ITEM_COLS of that in registers. The panels pass through local
// memory DEPTH steps at a time, the next stage loading while this one is used.
#define WIDTH 4
#include "matmul.h"

#define DOWN (TILE_ROWS / ITEM_ROWS)
#define ACROSS (TILE_COLS / ITEM_COLS)
#define GROUP (DOWN * ACROSS)

// Vectors in a stage: a's, then b's.
#define STAGE_A (DEPTH * TILE_ROWS / WIDTH)
#define STAGE_B (DEPTH * TILE_COLS / WIDTH)
#define STAGE (STAGE_A + STAGE_B)

// Neighbouring work-items form a patch this wide, so that they read few distinct vectors.
#define PATCH 8
#if ACROSS % PATCH != 0
#error "the tile is too narrow for its work-items"
#endif

// Loops over a work-item's share of a stage's vectors.
#define SHARE(count) (((count) + GROUP - 1) / GROUP)
#define FOR_SHARE(i, at, count) \
    _Pragma("unroll") for (int i = 0, at = get_local_id(0); i < SHARE(count); i++, at += GROUP) \
        if ((count) % GROUP == 0 || at < (count))

// A copy to local memory is begun and ended apart, with arithmetic in between.
#ifdef ASYNC_COPY
#define begin_copy(to, held, from) \
    _Pragma("unroll") for (int byte = 0; byte < sizeof(vector); byte += 16) \
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" \
                     ::"r"((uint)(size_t)&(to) + byte), "l"((size_t)&(from) + byte) : "memory")
#define end_copy(to, held)
#define wait_for_copies() asm volatile("cp.async.wait_all;" ::: "memory")
#else
#define begin_copy(to, held, from) held = from
#define end_copy(to, held) to = held
#define wait_for_copies()
#endif

typedef struct {
    vector a[SHARE(STAGE_A)], b[SHARE(STAGE_B)];
} in_flight;

static inline void begin_stage(local vector *stage, in_flight *held, global const vector *a, global const vector *b) {
    FOR_SHARE(i, at, STAGE_A) begin_copy(stage[at], held->a[i], a[at]);
    FOR_SHARE(i, at, STAGE_B) begin_copy(stage[STAGE_A + at], held->b[i], b[at]);
}

static inline void end_stage(local vector *stage, const in_flight *held) {
    FOR_SHARE(i, at, STAGE_A) end_copy(stage[at], held->a[i]);
    FOR_SHARE(i, at, STAGE_B) end_copy(stage[STAGE_A + at], held->b[i]);
    wait_for_copies();
}

// What a work-item multiplies in one step.
typedef struct {
    lanes a[ITEM_ROWS / WIDTH];
    vector b[ITEM_COLS / WIDTH];
} factors;

static inline void read_step(factors *f, local const vector *stage, int step, int y, int x) {
#pragma unroll
    for (int i = 0; i < ITEM_ROWS / WIDTH; i++) f->a[i].whole = stage[step * (TILE_ROWS / WIDTH) + i * DOWN + y];
#pragma unroll
    for (int j = 0; j < ITEM_COLS / WIDTH; j++) f->b[j] = stage[STAGE_A + step * (TILE_COLS / WIDTH) + j * ACROSS + x];
}

// The grid's second dimension cuts the depth into slices of so many stages.
// Each slice writes a matrix of its own, one after the other.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void matmul(OUTPUT(c), ulong stride, long rows, long cols, T alpha, T beta,
            INPUT(a_panels), INPUT(b_panels), uint stages) {
    OPEN(T, c);
    OPEN(const T, a_panels);
    OPEN(const T, b_panels);
    local vector staged[2 * STAGE];
    const uint tiles_across = (cols + TILE_COLS - 1) / TILE_COLS, slice = get_group_id(1);
    const uint tile_y = (uint)get_group_id(0) / tiles_across, tile_x = (uint)get_group_id(0) % tiles_across;
    const uint item = get_local_id(0);
    const int y = item / PATCH % DOWN, x = item / (PATCH * DOWN) * PATCH + item % PATCH;
    global const vector *a = (global const vector *)a_panels + (tile_y * get_num_groups(1) + slice) * stages * STAGE_A;
    global const vector *b = (global const vector *)b_panels + (tile_x * get_num_groups(1) + slice) * stages * STAGE_B;

    vector sum[ITEM_ROWS][ITEM_COLS / WIDTH];
#pragma unroll
    for (int i = 0; i < ITEM_ROWS; i++)
#pragma unroll
        for (int j = 0; j < ITEM_COLS / WIDTH; j++) sum[i][j] = (vector)(0);

    in_flight held;
    factors f[2];
    int current = 0;
    begin_stage(staged, &held, a, b);
    end_stage(staged, &held);
    barrier(CLK_LOCAL_MEM_FENCE);
    read_step(&f[0], staged, 0, y, x);
    for (uint left = stages; left > 0; left--) {
        if (left > 1) a += STAGE_A, b += STAGE_B; // the last stage is loaded twice, which spares a branch
        begin_stage(staged + (STAGE - current), &held, a, b);
#pragma unroll
        for (int step = 0; step < DEPTH; step++) {
            if (step == DEPTH - 1) {
                current = STAGE - current;
                end_stage(staged + current, &held);
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            read_step(&f[(step + 1) % 2], staged + current, (step + 1) % DEPTH, y, x);
#pragma unroll
            for (int i = 0; i < ITEM_ROWS; i++)
#pragma unroll
                for (int j = 0; j < ITEM_COLS / WIDTH; j++)
                    sum[i][j] += (vector)(f[step % 2].a[i / WIDTH].lane[i % WIDTH]) * f[step % 2].b[j];
        }
    }

#pragma unroll
    for (int i = 0; i < ITEM_ROWS; i++) {
        const long row = (long)tile_y * TILE_ROWS + (i / WIDTH * DOWN + y) * WIDTH + i % WIDTH;
        if (row >= rows) continue;
        global T *line = c + (slice * rows + row) * stride;
#pragma unroll
        for (int j = 0; j < ITEM_COLS / WIDTH; j++) {
            const long col = (long)tile_x * TILE_COLS + (j * ACROSS + x) * WIDTH;
            update(line + col, cols - col, sum[i][j], alpha, beta);
        }
    }
}

// Adds up the slices' matrices, whose rows are whole vectors, in a fixed order.
kernel void add_slices(OUTPUT(c), ulong stride, long rows, long cols, T alpha, T beta,
                       INPUT(partial), uint slices) {
    OPEN(T, c);
    OPEN(const vector, partial);
    const long across = (cols + WIDTH - 1) / WIDTH, at = get_global_id(0), row = at / across, col = at % across * WIDTH;
    if (row >= rows) return;
    vector sum = (vector)(0);
    for (uint slice = 0; slice < slices; slice++) sum += partial[slice * rows * across + at];
    update(c + row * stride + col, cols - col, sum, alpha, beta);
}

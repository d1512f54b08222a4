// A work-group computes TILE_ROWS x TILE_COLS of c, and each of its work-items ITEM_ROWS x ITEM_COLS
// of that in registers. The factors pass through local memory DEPTH steps at a time, the next stage
// loading while this one is used. The group has PARTS such sets of work-items, which share out the steps.
#define WIDTH 4
#define DOWN (TILE_ROWS / ITEM_ROWS)
#define ACROSS (TILE_COLS / ITEM_COLS)
#define PART (DOWN * ACROSS)
#define GROUP (PART * PARTS)
#define STEPS (DEPTH / PARTS)
#include "matmul_reader.h"

#if STEPS < 2 || DOWN < 1 || ACROSS < 1
#error "the tile is too small for its work-items"
#endif

// Elements in a stage: a's, then b's.
#define STAGE_A (DEPTH * PITCH(TILE_ROWS))
#define STAGE (STAGE_A + DEPTH * PITCH(TILE_COLS))

// Neighbouring work-items form a patch this wide, so that they read few distinct vectors.
#define PATCH MIN(ACROSS, 8)

#define EACH_ROW UNROLLED (int i = 0; i < ITEM_ROWS; i++)
#define EACH_VECTOR UNROLLED (int j = 0; j < ITEM_COLS / WIDTH; j++)

// What a work-item multiplies in one step.
typedef struct {
    lanes a[ITEM_ROWS / WIDTH];
    vector b[ITEM_COLS / WIDTH];
} operands;

static inline void read_step(operands *o, local const T *a, local const T *b, int step) {
    UNROLLED (int i = 0; i < ITEM_ROWS / WIDTH; i++) o->a[i].whole = ((local const vector *)(a + step * PITCH(TILE_ROWS)))[i * DOWN];
    EACH_VECTOR o->b[j] = ((local const vector *)(b + step * PITCH(TILE_COLS)))[j * ACROSS];
}

#define MULTIPLY(o) EACH_ROW EACH_VECTOR sum[i][j] += (o).a[i / WIDTH].lane[i % WIDTH] * (o).b[j]

#define COPY_BOTH(phase, stage, steps)                             \
    COPY_STAGE(phase, from_a, held_a, TILE_ROWS, stage, steps) \
    COPY_STAGE(phase, from_b, held_b, TILE_COLS, stage + STAGE_A, steps)

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void matmul(PRODUCT) {
    local vector memory[MAX(2 * STAGE, (GROUP - PART) * ITEM_COLS) / WIDTH];
    local T *const staged = (local T *)memory;
    const uint down = (rows + TILE_ROWS - 1) / TILE_ROWS, across = (cols + TILE_COLS - 1) / TILE_COLS;
    OPEN_TILE(down * across);
    const uint2 place = place_of(tile, down, across);
    const long top = (long)place.y * TILE_ROWS, left = (long)place.x * TILE_COLS;
    const uint item = (uint)get_local_id(0) % PART, part = PARTS > 1 ? (uint)get_local_id(0) / PART : 0;
    const int y = item / PATCH % DOWN * WIDTH, x = (item / (PATCH * DOWN) * PATCH + item % PATCH) * WIDTH;
    local const T *const my_a = staged + part * STEPS * PITCH(TILE_ROWS) + y;
    local const T *const my_b = staged + STAGE_A + part * STEPS * PITCH(TILE_COLS) + x;

    vector sum[ITEM_ROWS][ITEM_COLS / WIDTH];
    EACH_ROW EACH_VECTOR sum[i][j] = 0;

    // The first stage is the short one, so that the loop need not mind the end.
    reader from_a = open_reader(a, top, rows, TILE_ROWS), from_b = open_reader(b, left, cols, TILE_COLS);
    IN held_a[HELD(TILE_ROWS)], held_b[HELD(TILE_COLS)];
    const int later_stages = (depth - 1) / DEPTH, first_steps = depth - later_stages * DEPTH;
    COPY_BOTH(begin, staged, first_steps)
    COPY_BOTH(end, staged, first_steps)
    from_a.next += first_steps * a.depth_step, from_b.next += first_steps * b.depth_step;
    wait_for_copies();
    barrier(CLK_LOCAL_MEM_FENCE);

    operands o[2];
    int current = 0;
#ifdef ASYNC_COPY
    read_step(&o[0], my_a, my_b, 0);
#endif
    for (int stages = later_stages; stages >= 0; stages--) {
        if (stages > 0) {
            COPY_BOTH(begin, staged + (STAGE - current), DEPTH)
        }
        from_a.next += DEPTH * a.depth_step, from_b.next += DEPTH * b.depth_step;
#ifdef ASYNC_COPY
        // Each step reads the operands of the next, which for the last are those of the next stage.
        UNROLLED (int step = 0; step < STEPS; step++) {
            if (step == STEPS - 1) {
                current = STAGE - current;
                wait_for_copies();
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            read_step(&o[(step + 1) % 2], my_a + current, my_b + current, (step + 1) % STEPS);
            MULTIPLY(o[step % 2]);
        }
#else
        // Unrolled further, AMD's compiler reads a whole stage before it multiplies, and runs out of registers.
#pragma unroll 2
        for (int step = 0; step < STEPS; step++) {
            read_step(&o[0], my_a + current, my_b + current, step);
            MULTIPLY(o[0]);
        }
        current = STAGE - current;
        if (stages > 0) {
            COPY_BOTH(end, staged + current, DEPTH)
        }
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
    }

    EACH_ROW {
#if PARTS > 1
        barrier(CLK_LOCAL_MEM_FENCE);
        if (part > 0) EACH_VECTOR memory[(j * (PARTS - 1) + part - 1) * PART + item] = sum[i][j];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (part == 0) EACH_VECTOR UNROLLED (int p = 0; p < PARTS - 1; p++) sum[i][j] += memory[(j * (PARTS - 1) + p) * PART + item];
#endif
        const long row = top + i / WIDTH * DOWN * WIDTH + y + i % WIDTH;
        if (part == 0 && row < rows) EACH_VECTOR update(&c, row, left + j * ACROSS * WIDTH + x, sum[i][j]);
    }
}

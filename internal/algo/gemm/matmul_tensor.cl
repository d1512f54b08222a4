// A product on NVIDIA's tensor cores. A work-group computes TILE_ROWS x TILE_COLS of c, and each warp
// WARP_ROWS x WARP_COLS of that. STAGES stages of the factors are in local memory, or on their way.
//
// A stage keeps a factor's layout, in lines of eight chunks of 16 bytes. With A_BY_STEPS (or B_BY_STEPS) a line is
// LINE steps of one row; else it is LINE rows of one step, and all steps of those rows come before the next rows.
// Each factor, and each of its lines in global memory, starts at a multiple of 16 bytes.
#define WIDTH 4
#define GROUP (32 * (TILE_ROWS / WARP_ROWS) * (TILE_COLS / WARP_COLS))
#define CHUNK (16 / (uint)sizeof(IN))
#define LINE (8 * CHUNK)
#include "matmul.h"
#include "tensor_cores.h"

#define STAGE_A (8 * TILE_ROWS)
#define STAGE (8 * (TILE_ROWS + TILE_COLS))
#define PITCH (TILE_COLS + 8) // of the sums, on their way out

#define EACH_ROWS UNROLLED (int i = 0; i < WARP_ROWS / 16; i++)
#define EACH_COLS UNROLLED (int j = 0; j < WARP_COLS / 8; j++)

// Where a chunk lies. Each line has its chunks in an order of its own, so that those
// which are read at one time are in different banks. The first order is the one that wgmma knows.
static inline uint chunk_at(uint line, uint chunk, bool by_steps) {
    const uint order = by_steps || WGMMA ? line % 8 : line % LINE / (2 * CHUNK) * 2 + (sizeof(IN) == 2 ? line % 2 : 0);
    return line * 8 + (chunk ^ order);
}

// Starts to copy a stage of f, of which so many rows and steps are left. Zeros stand for the rest.
#define COPY_STAGE(stage, f, rows, steps, tile, by_steps)                                                            \
    UNROLLED (uint pass = 0; pass < (tile); pass += GROUP / 8) {                                                     \
        const uint line = (uint)get_local_id(0) / 8, chunk = (uint)get_local_id(0) % 8;                              \
        const int across = by_steps ? line + pass : line % LINE + pass % LINE;                                       \
        const int along = by_steps ? chunk * CHUNK : (line / LINE + pass / LINE) * LINE + chunk * CHUNK;             \
        const int count = across < (by_steps ? rows : steps) ? clamp((by_steps ? steps : rows) - along, 0, (int)CHUNK) : 0; \
        begin_copy((stage) + chunk_at(line + pass, chunk, by_steps), f.at + across * (by_steps ? f.step : f.depth_step) + along, count); \
    }

#if !WGMMA
// A lane's share of eight rows: CHUNK steps of one of them. Any steps will do, as long as both factors give the same.
static inline uint4 fragment(local const uint4 *stage, uint first, uint round, bool by_steps) {
    const uint lane = (uint)get_local_id(0) % 32, row = first + lane / 4, chunk = lane % 4 * 2 + round, lines = first / LINE * LINE;
    if (by_steps) return rounded(stage[chunk_at(row, chunk, true)]);
#ifdef HALF
    const uint step = (lane % 8 / 2 * 2 + round) * CHUNK + lane / 8 * 2 + lane % 2;
    return load_turned(stage + chunk_at(lines + step, first % LINE / CHUNK, false));
#else
    union { uint4 words; IN at[CHUNK]; } x;
    UNROLLED (uint k = 0; k < CHUNK; k++)
        x.at[k] = ((local const IN *)(stage + chunk_at(lines + chunk * CHUNK + k, row % LINE / CHUNK, false)))[row % CHUNK];
    return rounded(x.words);
#endif
}
#endif

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void matmul(PRODUCT) {
    // wgmma orders the chunks by their addresses, so for it a stage must start at a multiple of eight lines.
    local uint4 memory[MAX(STAGES * STAGE, TILE_ROWS * PITCH * sizeof(T) / 16) + WGMMA * 64] __attribute__((aligned(128)));
    local uint4 *const staged = memory + (WGMMA ? -(uint)(size_t)memory % 1024 / 16 : 0);
    const uint down = (rows + TILE_ROWS - 1) / TILE_ROWS, across = (cols + TILE_COLS - 1) / TILE_COLS;
    OPEN_TILE(down * across);
    const uint2 place = place_of(tile, down, across);
    const long top = (long)place.y * TILE_ROWS, left = (long)place.x * TILE_COLS;
    const int height = min(rows - top, (long)TILE_ROWS), width = min(cols - left, (long)TILE_COLS);
    const uint item = get_local_id(0), warp = item / 32;
    const uint y = warp % (TILE_ROWS / WARP_ROWS) * WARP_ROWS, x = warp / (TILE_ROWS / WARP_ROWS) * WARP_COLS;
    factor from_a = {a.at + top * a.step, a.step, a.depth_step}, from_b = {b.at + left * b.step, b.step, b.depth_step};

    T sum[WARP_ROWS / 16][WARP_COLS / 8][4];
    EACH_ROWS EACH_COLS sum[i][j][0] = sum[i][j][1] = sum[i][j][2] = sum[i][j][3] = 0;

    // wgmma still reads one stage while the next is begun, which leaves one less to be copied ahead.
    enum { AHEAD = STAGES - 1 - WGMMA };
    int steps = depth; // that are yet to be copied
    uint free = 0, current = 0;
#define COPY_NEXT()                                                                           \
    if (steps > 0) {                                                                          \
        COPY_STAGE(staged + free, from_a, height, steps, TILE_ROWS, A_BY_STEPS)               \
        COPY_STAGE(staged + free + STAGE_A, from_b, width, steps, TILE_COLS, B_BY_STEPS)      \
    }                                                                                         \
    commit_copies();                                                                          \
    steps -= LINE, from_a.at += LINE * a.depth_step, from_b.at += LINE * b.depth_step;        \
    free = free == (STAGES - 1) * STAGE ? 0 : free + STAGE
#pragma unroll 1
    for (int stage = 0; stage < AHEAD; stage++) {
        COPY_NEXT();
    }
#pragma unroll 1
    for (int stages = (depth + LINE - 1) / LINE; stages > 0; stages--) {
        wait_for_copies(AHEAD - 1);
        barrier(CLK_LOCAL_MEM_FENCE);
        local const uint4 *stage = staged + current;
#if WGMMA
        begin_group_mma(sum[0], stage + y / 64 * 64 * 8, stage + STAGE_A);
        COPY_NEXT();
        wait_for_group_mma(1);
#else
        UNROLLED (uint round = 0; round < 2; round++) {
            uint4 of_b[WARP_COLS / 8];
            EACH_COLS of_b[j] = fragment(stage + STAGE_A, x + 8 * j, round, B_BY_STEPS);
            EACH_ROWS {
                const uint4 upper = fragment(stage, y + 16 * i, round, A_BY_STEPS), lower = fragment(stage, y + 16 * i + 8, round, A_BY_STEPS);
                EACH_COLS mma(sum[i][j], upper, lower, of_b[j]);
            }
            if (round == 0) {
                COPY_NEXT();
            }
        }
#endif
        current = current == (STAGES - 1) * STAGE ? 0 : current + STAGE;
    }
#if WGMMA
    wait_for_group_mma(0);
#endif

    // The sums pass through local memory, so that whole rows are written together.
    local T *const sums = (local T *)staged;
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_ROWS EACH_COLS UNROLLED (int h = 0; h < 2; h++)
        *(local JOIN(T, 2) *)(sums + (y + 16 * i + 8 * h + item % 32 / 4) * PITCH + x + 8 * j + item % 4 * 2) =
            (JOIN(T, 2))(sum[i][j][2 * h], sum[i][j][2 * h + 1]);
    barrier(CLK_LOCAL_MEM_FENCE);
    const int col = item % (TILE_COLS / WIDTH) * WIDTH;
#pragma unroll 4
    for (int row = item / (TILE_COLS / WIDTH); row < height; row += GROUP / (TILE_COLS / WIDTH))
        update(&c, top + row, left + col, *(local const vector *)(sums + row * PITCH + col));
}

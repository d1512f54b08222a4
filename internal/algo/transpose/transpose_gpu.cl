// A work-group of TILE x LINES moves a square tile through local memory, so
// that it both reads and writes along rows.
#include "transpose.h"

#if LINES > TILE
#error "more lines than the tile has"
#endif

kernel __attribute__((reqd_work_group_size(TILE, LINES, 1)))
void transpose(TRANSPOSE_PARAMETERS) {
    OPEN(T, to);
    OPEN(const T, from);
    local T tile[TILE][TILE + 1]; // the odd length spreads a column over the banks
    const uint across = (cols + TILE - 1) / TILE;
    const long top = (long)((uint)get_group_id(0) / across) * TILE, left = (long)((uint)get_group_id(0) % across) * TILE;
    const int x = get_local_id(0), y = get_local_id(1); // Intel miscompiles this with one dimension and a division

    // The tile is read as it lies in the source.
    const bool turned = col_step != 1;
    const ulong step = turned ? col_step : row_step;
    const int height = clamp(turned ? cols - left : rows - top, 0L, (long)TILE);
    const int width = clamp(turned ? rows - top : cols - left, 0L, (long)TILE);
    global const T *src = from + top * row_step + left * col_step + y * step + x;
    T held[TILE / LINES];
#pragma unroll
    for (int i = 0; i < TILE / LINES; i++) held[i] = x < width && y + i * LINES < height ? src[i * LINES * step] : 0;
#pragma unroll
    for (int i = 0; i < TILE / LINES; i++) tile[y + i * LINES][x] = held[i];
    barrier(CLK_LOCAL_MEM_FENCE);

    const int room = left + x < cols ? min(rows - top, (long)TILE) : 0;
    global T *dst = to + (top + y) * to_stride + left + x;
#pragma unroll
    for (int i = 0; i < TILE / LINES; i++) {
        const int line = y + i * LINES;
        if (line < room) dst[i * LINES * to_stride] = tile[turned ? x : line][turned ? line : x];
    }
}

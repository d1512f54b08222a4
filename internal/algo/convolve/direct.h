// What the direct sums on CPUs and GPUs share. A group computes a tile of results. For one block of weights
// after another, it copies those and the window of the source that they meet into local memory.
// If there are too few tiles to fill the device, the blocks are divided into parts, each with groups of its own.
#pragma once
#include "picture.h"

// See Direct in direct.go. room has the window, whose rows are pitch apart, and from weights_start on the block.
#define DIRECT_PARAMETERS                                                                                                          \
    OUTPUT(dst), LAYOUT(dst), SOURCE(src), INPUT(weights), LAYOUT(weights), T scale, OUTPUT(parts), int repair, int tile_cols,     \
        int tile_rows, uint tiles_across, int block_cols, int block_rows, Index blocks_across, Index blocks, Index blocks_in_part, \
        int pitch, int weights_start, local ulong *room_words

// Declares the matrices, and the origin and size of this group's tile. Neighbouring groups take neighbours in the source's memory.
#define OPEN_DIRECT                                                                                          \
    OPEN_MATRIX(OUT, dst);                                                                                   \
    OPEN_SOURCE(src);                                                                                        \
    OPEN_MATRIX(const OUT, weights);                                                                         \
    OPEN(T, parts);                                                                                          \
    local T *room = (local T *)room_words;                                                                   \
    uint2 tile_number = (uint2)((uint)get_group_id(0) % tiles_across, (uint)get_group_id(0) / tiles_across); \
    if (src.step.x != 1) tile_number = tile_number.yx;                                                       \
    Point origin = (Point)((Index)tile_number.x * tile_cols, (Index)tile_number.y * tile_rows);              \
    int2 tile = part_within(origin, tile_cols, tile_rows, dst_layout.size);                                  \
    dst += offset_of(origin, dst_layout.step);                                                               \
    parts += ((long)get_group_id(1) * dst_rows + origin.y) * dst_cols + origin.x

// Visits the blocks of this group's part, by number.
#define EACH_BLOCK(b) for (Index b = get_group_id(1) * blocks_in_part; b < min(blocks, (Index)(get_group_id(1) + 1) * blocks_in_part); b++)

// Declares the first weight and the size of block b, and the corner and the size of its window.
#define OPEN_BLOCK(b)                                                                      \
    Point first = (Point)(b % blocks_across * block_cols, b / blocks_across * block_rows); \
    Point corner = src.corner + origin + first;                                            \
    int2 block = part_within(first, block_cols, block_rows, weights_layout.size), window = tile + block - 1

// The size of a rectangle at some origin, cut off at the end of a matrix.
static inline int2 part_within(Point origin, int cols, int rows, Point size) {
    return (int2)((int)min((Index)cols, size.x - origin.x), (int)min((Index)rows, size.y - origin.y));
}

// The position in a window that is nearest to one in the source.
static inline int2 in_window(Point at, Point corner, int2 window) {
    return (int2)((int)clamp(at.x - corner.x, (Index)0, (Index)window.x), (int)clamp(at.y - corner.y, (Index)0, (Index)window.y));
}

// Reports whether a window lies wholly among zeros beyond the source. With weights larger than the source most do.
static inline bool adds_nothing(Source s, Point corner, int2 window) {
    return s.edge == CONSTANT && s.fill == 0 &&
           (corner.x >= s.size.x || corner.y >= s.size.y || corner.x + window.x <= 0 || corner.y + window.y <= 0);
}

// A work-item takes one result.
KERNEL add_parts(OUTPUT(dst), LAYOUT(dst), INPUT(parts), Index count, int repair) {
    OPEN_MATRIX(OUT, dst);
    OPEN(const T, parts);
    Index i = (Index)get_group_id(0) * GROUP + ITEM, results = dst_rows * dst_cols;
    if (i >= results) return;
    dst += offset_of((Point)(i % dst_cols, i / dst_cols), dst_layout.step);
    if (repair && is_finite(FROM_OUT(*dst))) return;
    T sum = 0;
#pragma unroll 8
    for (long part = 0; part < count; part++) sum += parts[part * results + i];
    *dst = TO_OUT(sum);
}

// Kernels that give each element of the result to a work-item, or to a few.
#define WIDTH 4
#include "matmul.h"

// Declares which matrix, row and col an element is.
#define LOCATE(element) \
    const long line = (element) / cols, col = (element) - line * cols, matrix = line / rows, row = line - matrix * rows

// Multiplies matrices that would fill little of any tile.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void multiply_each(PRODUCT, long elements) {
    if (get_global_id(0) >= elements) return;
    LOCATE((long)get_global_id(0));
    OPEN_RESULT(matrix);
    OPEN_FACTOR(a, matrix, 0);
    OPEN_FACTOR(b, matrix, 0);
    T sum = 0;
    for (long k = 0; k < whole_depth; k++)
        sum += widen(a.at[row * a.step + k * a.depth_step]) * widen(b.at[col * b.step + k * b.depth_step]);
    update_one(&c, row, col, sum);
}

// Adds up the slices' results, which have no gaps, in a fixed order. So many work-items share an element.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void add_slices(RESULT, INPUT(partial), uint slices, long elements, uint team) {
    OPEN(const OUT, partial);
    local T sums[GROUP];
    const uint item = get_local_id(0), teams = GROUP / team, member = item / teams;
    const long element = get_group_id(0) * teams + item % teams, size = rows * cols;
    LOCATE(min(element, elements - 1));
    partial += matrix * slices * size + row * cols + col;
    T sum = 0;
#pragma unroll 8
    for (uint i = 0; i < (slices - member + team - 1) / team; i++) sum += partial[(i * team + member) * size];
    sums[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (member > 0 || element >= elements) return;
    for (uint i = 1; i < team; i++) sum += sums[item + i * teams];
    OPEN_RESULT(matrix);
    update_one(&c, row, col, sum);
}

// A matrix by a vector. A work-item takes a block of up to BLOCK rows, and reads it once, in the order of memory.
#define GROUP 1
#include "fetch.h"
#include "matmul.h"

#define EACH_OF_FOUR UNROLLED (int i = 0; i < 4; i++)
#define LOAD(p) widen_vector(load_vector(0, p))

static inline T total(lanes x) {
    UNROLLED (int rest = WIDTH / 2; rest > 0; rest /= 2) UNROLLED (int i = 0; i < rest; i++) x.lane[i] += x.lane[i + rest];
    return x.lane[0];
}

// Each row lies along the depth, which is a vector or more. Four rows share each load of b.
static inline void by_steps(const result *c, long top, int height, factor a, global const IN *b, int depth) {
    // The last vector overlaps the one before it, and only its fresh lanes count.
    const int whole = depth / WIDTH * WIDTH, apart = (height + 3) / 4;
    lanes fresh;
    for (int k = 0; k < WIDTH; k++) fresh.lane[k] = depth - WIDTH + k >= whole;
    for (int row = 0; row < apart; row++) {
        global const IN *line[4];
        vector sum[4];
        EACH_OF_FOUR line[i] = a.at + (top + min(row + i * apart, height - 1)) * a.step, sum[i] = 0;
        for (int k = 0; k < whole; k += WIDTH) {
            const vector x = LOAD(b + k);
            EACH_OF_FOUR sum[i] += LOAD(line[i] + k) * x;
        }
        if (whole < depth) EACH_OF_FOUR sum[i] += fresh.whole != 0 ? LOAD(line[i] + depth - WIDTH) * LOAD(b + depth - WIDTH) : 0;
        EACH_OF_FOUR if (row + i * apart < height) update_one(c, top + row + i * apart, 0, total((lanes){sum[i]}));
    }
}

// Stores the sums of a vector of rows.
static inline void update_rows(const result *c, long top, vector sums) {
    result row = *c;
    row.cols = c->rows;
    if (c->stride == 1) update(&row, 0, top, sums);
    else for (int i = 0; i < WIDTH; i++) update_one(c, top + i, 0, (lanes){sums}.lane[i]);
}

// Short rows spend their time adding lanes, so a vector of them does that together. The last load of
// each runs into the rows below. So it leaves out the last few, and returns how many it did.
static inline int by_short_steps(const result *c, long top, int height, factor a, global const IN *b, int depth) {
    const int last = (depth - 1) / WIDTH * WIDTH, safe = min((long)height, c->rows - top - WIDTH) / WIDTH * WIDTH;
    lanes wanted, end;
    for (int k = 0; k < WIDTH; k++) wanted.lane[k] = last + k < depth, end.lane[k] = last + k < depth ? widen(b[last + k]) : 0;
    for (int row = 0; row < safe; row += WIDTH) {
        global const IN *line = a.at + (top + row) * a.step;
        vector sum[WIDTH];
        UNROLLED (int i = 0; i < WIDTH; i++) sum[i] = (wanted.whole != 0 ? LOAD(line + i * a.step + last) : 0) * end.whole;
        for (int k = 0; k < last; k += WIDTH) UNROLLED (int i = 0; i < WIDTH; i++) sum[i] += LOAD(line + i * a.step + k) * LOAD(b + k);
#define ADD_PAIRS(count) \
    UNROLLED (int i = 0; i < (count); i++) sum[i] = (vector)(sum[2 * i].even, sum[2 * i + 1].even) + (vector)(sum[2 * i].odd, sum[2 * i + 1].odd)
        ADD_PAIRS(WIDTH / 2); ADD_PAIRS(WIDTH / 4); ADD_PAIRS(WIDTH / 8); ADD_PAIRS(WIDTH / 16);
        update_rows(c, top + row, sum[0]);
    }
    return max(safe, 0);
}

// Less than a vector of rows lie side by side. A load runs into the next steps, so the last few go one by one.
static inline void by_few_rows(const result *c, long top, int height, factor a, factor b, int depth) {
    const int apart = max(depth - WIDTH, 0) / 4;
    vector sum[4] = {(vector)(0), (vector)(0), (vector)(0), (vector)(0)};
    for (int k = 0; k < apart; k++)
        EACH_OF_FOUR sum[i] += LOAD(a.at + top + (k + i * apart) * a.depth_step) * widen(b.at[(k + i * apart) * b.depth_step]);
    lanes all = {(sum[0] + sum[1]) + (sum[2] + sum[3])};
    for (int row = 0; row < height; row++) {
        for (int k = 4 * apart; k < depth; k++) all.lane[row] += widen(a.at[top + row + k * a.depth_step]) * widen(b.at[k * b.depth_step]);
        update_one(c, top + row, 0, all.lane[row]);
    }
}

// The rows, a vector of them or more, lie side by side. The last vector overlaps the one before it.
static inline void by_rows(const result *c, long top, int height, factor a, factor b, int depth, local vector *sums) {
    const int count = (height + WIDTH - 1) / WIDTH, last = height - WIDTH, apart = depth / 4;
    for (int j = 0; j < count; j++) sums[j] = 0;
    for (int k = 0; k < apart; k++) {
        global const IN *line[4];
        T x[4];
        EACH_OF_FOUR line[i] = a.at + top + (k + i * apart) * a.depth_step, x[i] = widen(b.at[(k + i * apart) * b.depth_step]);
        for (int j = 0; j < count; j++) {
            const int at = min(j * WIDTH, last);
            sums[j] += (LOAD(line[0] + at) * x[0] + LOAD(line[1] + at) * x[1]) + (LOAD(line[2] + at) * x[2] + LOAD(line[3] + at) * x[3]);
        }
    }
    for (int k = 4 * apart; k < depth; k++)
        for (int j = 0; j < count; j++) sums[j] += LOAD(a.at + top + k * a.depth_step + min(j * WIDTH, last)) * widen(b.at[k * b.depth_step]);
    for (int j = 0; j < count - 1; j++) update_rows(c, top + j * WIDTH, sums[j]);
    for (int row = (count - 1) * WIDTH; row < height; row++) update_one(c, top + row, 0, ((local T *)(sums + count - 1))[row - last]);
}

static inline void by_elements(const result *c, long top, int height, factor a, factor b, int depth) {
    for (int row = 0; row < height; row += 4) {
        global const IN *line[4];
        T sum[4];
        EACH_OF_FOUR line[i] = a.at + (top + min(row + i, height - 1)) * a.step, sum[i] = 0;
        for (int k = 0; k < depth; k++) EACH_OF_FOUR sum[i] += widen(line[i][k * a.depth_step]) * widen(b.at[k * b.depth_step]);
        EACH_OF_FOUR if (row + i < height) update_one(c, top + row + i, 0, sum[i]);
    }
}

kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(vector)))
void matvec(PRODUCT, uint tiles, long block_rows) {
    local vector sums[BLOCK / WIDTH];
    OPEN_TILE(tiles);
    const long top = tile * block_rows;
    const int height = min(rows - top, block_rows);
    int done = 0;
    if (a.depth_step == 1 && b.depth_step == 1) {
        if (depth > 3 * WIDTH) {
            by_steps(&c, top, height, a, b.at, depth);
            return;
        }
        done = by_short_steps(&c, top, height, a, b.at, depth);
    } else if (a.step == 1) {
        if (height >= WIDTH) by_rows(&c, top, height, a, b, depth, PASS_LOCAL(sums));
        else by_few_rows(&c, top, height, a, b, depth);
        return;
    }
    by_elements(&c, top + done, height - done, a, b, depth);
}

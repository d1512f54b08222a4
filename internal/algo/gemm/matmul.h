// What the matrix products share. The factors hold IN, sums are of T, and the result holds OUT.
// Integer sums are unsigned and no narrower than an int, so that they wrap. With HALF, IN is
// the bits of a half. WIDTH is the number of lanes in a vector.
#pragma once
#include "common.h"

#pragma OPENCL FP_CONTRACT ON

#define UNROLLED _Pragma("unroll") for
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

typedef JOIN(T, WIDTH) vector;
typedef JOIN(IN, WIDTH) in_vector;
typedef JOIN(OUT, WIDTH) out_vector;
#define load_vector JOIN(vload, WIDTH)
#define store_vector JOIN(vstore, WIDTH)
#define to_vector JOIN(convert_, JOIN(T, WIDTH))

typedef union {
    vector whole;
    T lane[WIDTH];
} lanes;

#ifdef HALF
#if defined(WARP_PTX) || !defined(ITEM_ROWS)
#define widen clkit_from_half
#else // a GPU's tiles have no registers to spare for that arithmetic
static inline float widen(ushort bits) { return vload_half(0, (const half *)&bits); }
#endif
static inline vector widen_vector(in_vector v) {
    union { in_vector whole; IN lane[WIDTH]; } narrow = {v};
    lanes wide;
    UNROLLED (int i = 0; i < WIDTH; i++) wide.lane[i] = widen(narrow.lane[i]);
    return wide.whole;
}
#else
#define widen(x) ((T)(x))
#define widen_vector to_vector
#endif

// A factor is a, or the transpose of b, so that both have rows that run along the depth.
// Element k of row i is at[i * step + k * depth_step], and one of the two steps is 1.
typedef struct {
    global const IN *at;
    long step, depth_step;
} factor;

// The result is row-major, and starts at the element first. With HALF it may hold halves in place of OUT.
typedef struct {
    global void *memory;
    long first, stride, rows, cols;
    T alpha, beta;
    int halves;
} result;

// A kernel's parameters. A batch has its matrices x_batch elements apart. The depth may be cut
// into slices, each of which has a result of its own. One slice of one product is a layer.
#define RESULT OUTPUT(c), long c_stride, long c_batch, long rows, long cols, T alpha, T beta, int halves
#define FACTOR(x) INPUT(x), long x##_step, long x##_depth_step, long x##_batch
#define PRODUCT RESULT, FACTOR(a), FACTOR(b), long whole_depth, long slice_depth, uint slices

#define OPEN_RESULT(layer) \
    result c = {(global char *)c_memory + c_offset, (layer) * c_batch, c_stride, rows, cols, alpha, beta, halves}
#define OPEN_FACTOR(x, matrix, start)                                                                       \
    const factor x = {(global const IN *)((global const char *)x##_memory + x##_offset) + (matrix) * x##_batch + \
                      (start) * x##_depth_step, x##_step, x##_depth_step}

// Declares this work-group's a, b, c and depth, and which of a layer's tiles it computes.
#define OPEN_TILE(tiles)                                                                          \
    const uint tile = (uint)get_group_id(0) % (tiles), layer = (uint)get_group_id(0) / (tiles); \
    const long start = layer % slices * slice_depth;                                              \
    const int depth = min(whole_depth - start, slice_depth);                                      \
    OPEN_RESULT(layer);                                                                           \
    OPEN_FACTOR(a, layer / slices, start);                                                        \
    OPEN_FACTOR(b, layer / slices, start)

// Tiles are numbered down a band of a few rows of them and then across, so
// that those which run at one time share their factors in the cache.
static inline uint2 place_of(uint tile, uint down, uint across) {
    const uint band = 8, top = tile / (band * across) * band, within = tile - top * across, height = min(down - top, band);
    return (uint2)(within / height, top + within % height);
}

// Sets one element of c to alpha * sum + beta * c.
static inline void update_one(const result *c, long row, long col, T sum) {
    const long at = c->first + row * c->stride + col;
    sum *= c->alpha;
#ifdef HALF
    if (c->halves) {
        global ushort *to = (global ushort *)c->memory + at;
        *to = clkit_to_half(c->beta == 0 ? sum : sum + c->beta * widen(*to));
        return;
    }
#endif
    global OUT *to = (global OUT *)c->memory + at;
    *to = c->beta == 0 ? sum : sum + c->beta * (T)*to;
}

// The same for as much of a vector as lies within the row.
static inline void update(const result *c, long row, long col, vector sum) {
    const long at = c->first + row * c->stride + col, room = c->cols - col;
    lanes x = {sum};
#ifdef HALF
    global ushort *halves = (global ushort *)c->memory + at;
    if (c->halves && room >= WIDTH && (size_t)halves % sizeof(in_vector) == 0) {
        x.whole *= c->alpha;
        if (c->beta != 0) x.whole += c->beta * widen_vector(*(global in_vector *)halves);
        union { in_vector whole; IN lane[WIDTH]; } narrow;
        UNROLLED (int i = 0; i < WIDTH; i++) narrow.lane[i] = clkit_to_half(x.lane[i]);
        *(global in_vector *)halves = narrow.whole;
        return;
    }
    const bool by_lanes = room < WIDTH || c->halves;
#else
    const bool by_lanes = room < WIDTH;
#endif
    if (by_lanes) {
#if WIDTH <= 4 // a GPU cannot index its registers
#pragma unroll
#endif
        for (int i = 0; i < WIDTH; i++)
            if (i < room) update_one(c, row, col + i, x.lane[i]);
        return;
    }
    global OUT *to = (global OUT *)c->memory + at;
    sum *= c->alpha;
    if (c->beta != 0) sum += c->beta * to_vector(load_vector(0, to));
    const out_vector out = JOIN(convert_, JOIN(OUT, WIDTH))(sum);
    if ((size_t)to % sizeof out == 0) *(global out_vector *)to = out;
    else store_vector(out, 0, to);
}

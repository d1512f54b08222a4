// The steps around the transforms of a convolution by FFT. The source is cut into overlapping patches, whose sides are powers of two.
// The weights are real, so two patches share a transform, as its real and imaginary parts. A group takes TILE elements of such a pair.
#include "picture.h"

typedef JOIN(T, 2) Complex;

// A patch has 2^width_bits columns and 2^area_bits elements. Patches start stride_x and stride_y apart, and each gives that many results.
#define PATCHES int width_bits, int area_bits, Index stride_x, Index stride_y, Index patches_across, Index first_patch, Index patches

// Declares the group's first element in its pair, and the origins of the patches. The last pair may be without a second patch.
#define OPEN_PATCHES                                                                                                       \
    Index start = (Index)get_group_id(0) * TILE, patch = first_patch + 2 * (start >> area_bits);                           \
    pairs += start;                                                                                                        \
    start &= ((Index)1 << area_bits) - 1;                                                                                  \
    bool has_second = patch + 1 < patches;                                                                                 \
    Point stride = (Point)(stride_x, stride_y), origin = (Point)(patch % patches_across, patch / patches_across) * stride; \
    Point second_origin = origin.x + stride.x < patches_across * stride.x ? origin + (Point)(stride.x, 0) : (Point)(0, origin.y + stride.y)

static inline Point position(Index i, int width_bits) { return (Point)(i & ((Index)1 << width_bits) - 1, i >> width_bits); }

// Visits the group's elements, as the k-th at some position in the patch. A CPU gets a plain loop along each row.
#if GROUP > 1
#define EACH_ELEMENT(statement)                     \
    EACH_STEP {                                     \
        int k = step * GROUP + ITEM;                \
        Point at = position(start + k, width_bits); \
        statement;                                  \
    }
#else
#define EACH_ELEMENT(statement)                                                                       \
    for (int run = min((Index)1 << width_bits, (Index)TILE), first = 0; first < TILE; first += run) { \
        Point row = position(start + first, width_bits);                                              \
        for (int k = first; k < first + run; k++) {                                                   \
            Point at = (Point)(row.x + (k - first), row.y);                                           \
            statement;                                                                                \
        }                                                                                             \
    }
#endif

static inline bool lies_within(Point at, Point size) { return (Size)at.x < size.x && (Size)at.y < size.y; }

// Copies n elements of a row of the source, from any position on, to every other element of parts.
static inline void cut_row(global T *parts, Source s, Point at, int n) {
    Index row = continued(at.y, s.size.y, s.edge);
    int begin = row < 0 ? n : clamp(-at.x, (Index)0, (Index)n), end = clamp(s.size.x - at.x, (Index)begin, (Index)n);
    global const OUT *from = s.data + row * s.step.y + at.x * s.step.x;
    for (int x = begin; x < end; x++) parts[2 * x] = FROM_OUT(from[x * s.step.x]);
#pragma unroll 1
    for (int x = begin > 0 ? 0 : end; x < n; x = x + 1 == begin ? end : x + 1) parts[2 * x] = s.edge == CONSTANT ? s.fill : source_at(s, at + (Point)(x, 0));
}

KERNEL cut(OUTPUT(pairs), SOURCE(src), PATCHES) {
    OPEN(Complex, pairs);
    OPEN_SOURCE(src);
    OPEN_PATCHES;
    Point a = src.corner + origin, b = src.corner + second_origin;
    Point low = position(start, width_bits), high = position(start + TILE - 1, width_bits);
    if (has_second && src.step.x == 1 && lies_within(min(a, b) + low, src.size) && lies_within(max(a, b) + high, src.size)) {
        global const OUT *real = src.data + offset_of(a, src.step), *imaginary = src.data + offset_of(b, src.step);
#define BOTH (Complex)(FROM_OUT(real[at.y * src.step.y + at.x]), FROM_OUT(imaginary[at.y * src.step.y + at.x]))
#if GROUP > 1
        Complex held[STEPS]; // so that no load waits for a store
        EACH_ELEMENT(held[step] = BOTH);
        EACH_ELEMENT(pairs[k] = held[step]);
#else
        EACH_ELEMENT(pairs[k] = BOTH);
#endif
        return;
    }
    // A missing patch is zeros, which add no rounding to the other.
    Source second = src;
    if (!has_second) second.size = 0, second.edge = CONSTANT, second.fill = 0;
#if GROUP > 1
#pragma unroll 2
    for (int k = ITEM; k < TILE; k += GROUP) {
        Point at = position(start + k, width_bits);
        pairs[k] = (Complex)(source_at(src, a + at), source_at(second, b + at));
    }
#else
    for (int run = min((Index)1 << width_bits, (Index)TILE), k = 0; k < TILE; k += run) {
        Point at = position(start + k, width_bits);
#pragma unroll 1
        for (int part = 0; part < 2; part++) cut_row((global T *)(pairs + k) + part, part ? second : src, (part ? b : a) + at, run);
    }
#endif
}

// Multiplies each pair's spectrum by the conjugate of the weights'.
KERNEL weigh(OUTPUT(pairs), INPUT(weights), int area_bits) {
    OPEN(Complex, pairs);
    OPEN(const Complex, weights);
    long start = (long)get_group_id(0) * TILE;
    pairs += start + ITEM, weights += (start & ((Index)1 << area_bits) - 1) + ITEM;
    enum { BATCH = 4 };
    for (int first = 0; first < TILE; first += BATCH * GROUP) {
        Complex x[BATCH], w[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++) x[k] = pairs[first + k * GROUP], w[k] = weights[first + k * GROUP];
#pragma unroll
        for (int k = 0; k < BATCH; k++) pairs[first + k * GROUP] = x[k] * w[k].x + (Complex)(x[k].y, -x[k].x) * w[k].y;
    }
}

// Stores the results that the cyclic sums have got right, which are the first of each row and column.
KERNEL paste(OUTPUT(dst), LAYOUT(dst), INPUT(pairs), PATCHES) {
    OPEN_MATRIX(OUT, dst);
    OPEN(const Complex, pairs);
    OPEN_PATCHES;
    if (position(start, width_bits).y >= stride.y) return;
    Point kept = min(stride, dst_layout.size - origin), second_kept = has_second ? min(stride, dst_layout.size - second_origin) : 0;
    global OUT *real = dst + offset_of(origin, dst_layout.step), *imaginary = dst + offset_of(second_origin, dst_layout.step);
#if GROUP > 1
    Complex held[STEPS];
    EACH_ELEMENT(held[step] = pairs[k]);
#define PAIR held[step]
#else
#define PAIR pairs[k]
#endif
    EACH_ELEMENT({
        if (lies_within(at, kept)) real[offset_of(at, dst_layout.step)] = TO_OUT(PAIR.x);
        if (lies_within(at, second_kept)) imaginary[offset_of(at, dst_layout.step)] = TO_OUT(PAIR.y);
    });
}

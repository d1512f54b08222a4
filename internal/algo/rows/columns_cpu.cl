// Reduces or scans down the columns of lines whose elements are adjacent, on a CPU.
// A work-item takes up to TILE columns in a part of span lines, and keeps a total for each.
#include "operator.h"

typedef union {
    V vectors[STEPS];
    T at[TILE];
} Totals;

static inline V combine_vectors(V a, V b) {
#ifdef LANEWISE
    return combine_lanes(a, b);
#else
    Lanes x = {a}, y = {b};
    EACH_LANE x.at[k] = COMBINE(x.at[k], y.at[k]);
    return x.all;
#endif
}

// Sets the totals to n values, which are all that their columns have so far if lone.
static inline void start(Totals *totals, int n, bool lone, T identity PARAMETERS) {
    for (int j = 0; j < n / LANES; j++) totals->vectors[j] = values_at(j ARGUMENTS);
    for (int k = n / LANES * LANES; k < n; k++) totals->at[k] = value_at(k ARGUMENTS);
#ifndef TRUE_IDENTITY
    for (int k = 0; lone && k < n; k++) totals->at[k] = alone(totals->at[k], identity);
#endif
}

static inline void store(global OUT *dst, const Totals *totals, int n) {
    for (int j = 0; j < n / LANES; j++) store_vector(dst, j, totals->vectors[j]);
    for (int k = n / LANES * LANES; k < n; k++) dst[k] = TO_OUT(totals->at[k]);
}

#define FIND_PLACE                                                                                                   \
    long blocks = (width + TILE - 1) / TILE, part = get_group_id(0) / blocks, column = get_group_id(0) % blocks * TILE; \
    long line = part * span, end = min(line + span, lines);                                                          \
    int n = min(width - column, (long)TILE)

// Stores one line of totals for each part.
KERNEL reduce_columns(OUTPUT(dst), OUTPUT(results), OUTPUT(zeroed), long width, long lines, long stride, long span, int unused,
                      T identity KERNEL_PARAMETERS) {
    OPEN(OUT, dst);
    OPEN_ARGUMENTS
    FIND_PLACE;
    Totals totals;
    p0 += line * stride + column;
    if (lines > 0)
        start(&totals, n, lines == 1, identity ARGUMENTS);
    else
        for (int k = 0; k < n; k++) totals.at[k] = identity;
    while (++line < end) {
        p0 += stride;
        for (int j = 0; j < n / LANES; j++) {
            FETCH(p0 + 2 * stride + j * LANES);
            totals.vectors[j] = combine_vectors(totals.vectors[j], values_at(j ARGUMENTS));
        }
#pragma unroll 1
        for (int k = n / LANES * LANES; k < n; k++) totals.at[k] = COMBINE(totals.at[k], value_at(k ARGUMENTS));
    }
    store(dst + part * width + column, &totals, n);
}

// carries has a line for each part, with the totals up to its end.
KERNEL scan_columns(OUTPUT(dst), long dst_stride, INPUT(carries), int exclusive, long width, long lines, long stride, long span, int unused,
                    T identity KERNEL_PARAMETERS) {
    OPEN(OUT, dst);
    OPEN(const T, carries);
    OPEN_ARGUMENTS
    FIND_PLACE;
    Totals totals;
    p0 += column, dst += column;
    if (part > 0) {
        for (int k = 0; k < n; k++) totals.at[k] = carries[(part - 1) * width + column + k];
    } else {
        start(&totals, n, true, identity ARGUMENTS);
        if (line++, exclusive)
            for (int k = 0; k < n; k++) dst[k] = TO_OUT(identity);
        else
            store(dst, &totals, n);
    }
    for (p0 += line * stride, dst += line * dst_stride; line < end; line++, p0 += stride, dst += dst_stride) {
        for (int j = 0; j < n / LANES; j++) {
            V before = totals.vectors[j], after = totals.vectors[j] = combine_vectors(before, values_at(j ARGUMENTS));
            store_vector(dst, j, exclusive ? before : after);
        }
#pragma unroll 1
        for (int k = n / LANES * LANES; k < n; k++) {
            T before = totals.at[k], after = totals.at[k] = COMBINE(before, value_at(k ARGUMENTS));
            dst[k] = TO_OUT(exclusive ? before : after);
        }
    }
}

// The scan for GPUs. A work-group holds its tile in registers while it learns what precedes it.
#include "identity.h"

typedef T S;
typedef T W;
#include "prefix.h"

KERNEL scan(global State *state, int recording, global T *dst, global const T *src, long n, T identity, int exclusive) {
    local Shared shared;
    long tile = take_tile(&shared, state);
    fetch_ahead(src, tile, n);
    dst += tile * TILE;
    src += tile * TILE;
    int count = min(n - tile * TILE, (long)TILE);

    V x[STEPS];
    if (count == TILE) {
#pragma unroll
        for (int step = 0; step < STEPS; step++) x[step] = CONST_VECTORS(src)[place(step)];
    } else {
#pragma unroll
        for (int step = 0; step < STEPS; step++) x[step] = load_padded(src, place(step), count, identity);
    }
    if (tile == 0 && place(0) == 0) x[0].s0 = alone(x[0].s0, identity);
    T part[STEPS];
#pragma unroll
    for (int step = 0; step < STEPS; step++) {
        part[step] = identity;
        x[step] = scan_lanes(x[step], false, &part[step], exclusive);
    }
    T total = scan_tile(&shared, part, identity);
    if (!share_total(state, recording, tile, total)) return;
#pragma unroll
    for (int step = 0; step < STEPS; step++) x[step] = prepend(place(step) > 0, part[step], exclusive, x[step]);
    T carry = find_carry(&shared, state, tile, total, identity);
#pragma unroll
    for (int step = 0; step < STEPS; step++) x[step] = prepend(tile > 0, carry, exclusive && place(step) == 0, x[step]);

    if (count == TILE) {
#pragma unroll
        for (int step = 0; step < STEPS; step++) VECTORS(dst)[place(step)] = x[step];
    } else {
#pragma unroll
        for (int step = 0; step < STEPS; step++) store_part(dst, place(step), count, x[step]);
    }
}

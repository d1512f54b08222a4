// The scan for GPUs. A work-group holds its tile in registers while it learns what precedes it.
#include "identity.h"

typedef T S;
typedef T W;
#include "prefix.h"

KERNEL scan(OUTPUT(state), uint pass, OUTPUT(dst), long n, T identity, int exclusive KERNEL_PARAMETERS) {
    OPEN(State, state);
    OPEN(OUT, dst);
    OPEN_ARGUMENTS
    local Shared shared;
    long tile = take_tile(&shared, state);
    fetch_ahead(p0, tile, n);
    dst += tile * TILE;
    long first = tile * (TILE / LANES);
    int count = min(n - tile * TILE, (long)TILE);

    V x[STEPS];
    if (count == TILE) {
        EACH_STEP x[step] = values_at(first + place(step) ARGUMENTS);
    } else {
        EACH_STEP x[step] = values_padded(first + place(step), n, identity ARGUMENTS);
    }
    if (tile == 0 && place(0) == 0) x[0].s0 = alone(x[0].s0, identity);
    T part[STEPS];
    EACH_STEP {
        part[step] = identity;
        x[step] = scan_lanes(x[step], false, &part[step], exclusive);
    }
    T total = scan_tile(&shared, part, identity);
    if (!share_total(state, pass, tile, total)) return;
    EACH_STEP x[step] = prepend(place(step) > 0, part[step], exclusive, x[step]);
    T carry = find_carry(&shared, state, pass, tile, total, identity);
    EACH_STEP x[step] = prepend(tile > 0, carry, exclusive && place(step) == 0, x[step]);

    if (count == TILE) {
        EACH_STEP store_vector(dst, place(step), x[step]);
    } else {
        EACH_STEP store_part(dst, place(step), count, x[step]);
    }
}

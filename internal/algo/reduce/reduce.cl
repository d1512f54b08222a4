// Each work-group reduces a run of tiles, and the last one combines their totals. The order depends only on n and tiles.
#include "operator.h"

typedef T Total;
#define combine_totals COMBINE
#include "total.h"

#ifdef LANEWISE
#include "tile.h"

// Short chains at several levels keep a sum's error near that of pairwise summation.
CALLS_SYNC T reduce_span(local T *room, long first, long end, T identity PARAMETERS) {
    Part total = identity;
    while (first < end) {
        Part run = identity;
        for (int k = 0; k < 32 && first < end; k++, first += TILE) run = combine_parts(run, tile_part(first, end, identity ARGUMENTS));
        total = combine_parts(total, run);
    }
    return group_total(room, total_of(total), GROUP);
}
#else
// The operator may not commute, so a work-item takes consecutive elements of each tile.
CALLS_SYNC T reduce_span(local T *room, long start, long end, T identity PARAMETERS) {
    T total = identity;
    for (long first = start; first < end; first += TILE) {
        long own = first / LANES + get_local_id(0) * STEPS;
        T part = identity;
        for (long j = own; j < own + STEPS && j * LANES < end; j++) {
            T next = (j + 1) * LANES <= end ? fold(values_at(j ARGUMENTS), LANES) : fold(values_padded(j, end, identity ARGUMENTS), end % LANES);
            part = MERGE(j > own, part, true, next);
        }
        part = group_total(room, part, (min(end - first, (long)TILE) - 1) / (STEPS * LANES) + 1);
        total = MERGE(first > start, total, true, part);
    }
    return total;
}
#endif

KERNEL reduce(RESULT(result), OUTPUT(zeroed), long n, long tiles, T identity KERNEL_PARAMETERS) {
    OPEN(uint, zeroed);
    OPEN_ARGUMENTS
    local T room[TOTALS_ROOM];
    local uint flag;
    long first = get_group_id(0) * tiles * TILE;
    T total = reduce_span(room, first, min(first + tiles * TILE, n), identity ARGUMENTS);
    if (grid_total(room, &flag, zeroed, &total) && get_local_id(0) == 0) *RESULT_AT(OUT, result) = TO_OUT(n == 1 ? alone(total, identity) : total);
}

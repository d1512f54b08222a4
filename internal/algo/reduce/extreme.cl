// Finds the first index of the least or greatest value. The groups find the first tile
// that has it, as cheaply as the value alone, and the last group then searches that tile.
#include "tile.h"

// The operator returns one of its operands, so the bits tell which, apart from those of NaNs.
static bool same(T a, T b) {
    union {
        T value;
        UNSIGNED bits;
    } x = {a}, y = {b};
    return (x.bits == y.bits) | (a != a) & (b != b);
}

typedef struct {
    T value;
    uint tile;
} Total;

static Total combine_totals(Total a, Total b) {
    bool a_wins = same(a.value, b.value) ? a.tile <= b.tile : same(COMBINE(a.value, b.value), a.value);
    Total winner = {a_wins ? a.value : b.value, a_wins ? a.tile : b.tile};
    return winner;
}
#include "total.h"

KERNEL find(COUNT(index), OUTPUT(zeroed), long n, long tiles, T identity KERNEL_PARAMETERS) {
    OPEN(uint, zeroed);
    OPEN_ARGUMENTS
    local Total room[TOTALS_ROOM], winner;
    local uint flag, place;
    long tile = get_group_id(0) * tiles, end = min((tile + tiles) * TILE, n);
    Total best = {identity, tile};
    for (; tile * TILE < end; tile++) {
        T next = COMBINE(best.value, total_of(tile_part(tile * TILE, end, identity ARGUMENTS)));
        if (!same(next, best.value)) best.value = next, best.tile = tile;
    }
    best = group_total(room, best, GROUP);
    if (!grid_total(room, &flag, zeroed, &best)) return;

    if (get_local_id(0) == 0) winner = best, place = TILE;
    SYNC();
    long first = (long)winner.tile * TILE;
    uint found = TILE;
    T wanted = winner.value;
    // Past the end it reads the last element again, so that no load waits for a branch.
    uint last = min(n - first, (long)TILE) - 1;
#if GROUP > 1
#pragma unroll
#endif
    for (int k = STEPS * LANES - 1; k >= 0; k--) {
        uint at = min(k * GROUP + (uint)get_local_id(0), last);
        found = same(value_at(first + at ARGUMENTS), wanted) ? at : found;
    }
    if (found < TILE) atomic_min(&place, found);
    SYNC();
    if (get_local_id(0) == 0) STORE_COUNT(index, first + place);
}

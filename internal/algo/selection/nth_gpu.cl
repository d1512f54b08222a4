// Radix selection on a GPU; see nth.h.
#include "nth.h"

#define S uint
#define W uint
#define COMBINE(a, b) ((a) + (b))
#include "prefix.h"

#define STRIDE ((place(1) - place(0)) * LANES)
#define OWN_BINS (BINS / GROUP)

KERNEL count(COUNT_PARAMETERS) {
    OPEN(uint, table);
    OPEN(const Tally, tallies);
    OPEN(const Progress, states);
    OPEN(const KEY, src);
    local uint counts[BINS];
    local Shared shared;
    if (ROW >= rows) return;
    Progress s = state_of(states, ROW, k, shift);
    if (s.settled || counted_by(states, ROW, k) != ROW) return;
    local uint *own = counts + get_local_id(0) * OWN_BINS;
    for (int d = 0; d < OWN_BINS; d++) own[d] = 0;
    SYNC();

    src += ROW * row_step + (long)PART * part_len;
    int n = length_to_count(tallies, shift, cols, part_len);
    for (int start = tile_origin(src); start < n; start += TILE) {
        KEY keys[ITEMS];
        uint items = load_items(keys, src, n, start + get_local_id(0) * LANES, GROUP * LANES);
        EACH_ITEM {
            KEY digit = code_of(keys[item], flip) >> shift ^ (KEY)(s.prefix << 8);
            if (items >> item & 1 && digit < BINS) atomic_inc(counts + digit);
        }
    }
    SYNC();

    uint totals[STEPS] = {0};
    for (int d = 0; d < OWN_BINS; d++) totals[0] += own[d];
    scan_tile(&shared, totals, 0);
    table += (ROW * ROW_PARTS + PART) * BINS + get_local_id(0) * OWN_BINS;
    for (int d = 0; d < OWN_BINS; d++) table[d] = totals[0] += own[d];
}

KERNEL choose(CHOOSE_PARAMETERS) {
    OPEN(Progress, next);
    OPEN(Tally, tallies);
    OPEN(const uint, table);
    OPEN(const Progress, states);
    local long totals[BINS];
    local int chosen;
    if (ROW >= rows) return;
    Progress s = state_of(states, ROW, k, shift);
    if (s.settled) {
        if (get_local_id(0) == 0) next[ROW] = s;
        return;
    }
    table += counted_by(states, ROW, k) * parts * BINS;
    for (int d = get_local_id(0); d < BINS; d += GROUP) {
        long total = 0;
#pragma unroll 16
        for (int part = 0; part < parts; part++) total += table[part * BINS + d];
        totals[d] = total;
    }
    if (get_local_id(0) == 0) chosen = 0;
    SYNC();
    for (int d = get_local_id(0); d < BINS; d += GROUP)
        if (d > 0 && totals[d - 1] < s.wanted && totals[d] >= s.wanted) chosen = d;
    SYNC();
    if (get_local_id(0) == 0) next[ROW] = advance(s, k, shift, chosen, chosen > 0 ? totals[chosen - 1] : 0, totals[chosen]);
    update_tallies(tallies + ROW * parts, table, parts, shift, chosen);
}

// The codes before the prefix go first, and then as many as are wanted of those that start with it. Both keep their order.
KERNEL compact(COMPACT_PARAMETERS) {
    OPEN(const Tally, tallies);
    OPEN(const Progress, states);
    OPEN(const KEY, src);
    local Tally room[GROUP];
    local Shared shared;
    if (ROW >= rows) return;
    Progress s = states[ROW];
    if (all(tallies[ROW * ROW_PARTS + PART] == 0)) return;
    Tally earlier = 0;
    for (int part = get_local_id(0); part < PART; part += GROUP) earlier += tallies[ROW * ROW_PARTS + part];
    room[get_local_id(0)] = earlier;
    SYNC();
    for (int distance = 1; distance < min(PART, GROUP); distance *= 2) {
        if (get_local_id(0) % (2 * distance) == 0) room[get_local_id(0)] += room[get_local_id(0) + distance];
        SYNC();
    }
    long next_before = room[0].x, next_tied = wanted - s.wanted + room[0].y, offset = (long)PART * part_len;

    Results to = RESULTS_OF(ROW);
    src += ROW * row_step + offset;
    int n = length_of_part(cols, part_len);
    for (int start = tile_origin(src); start < n; start += TILE) {
        int first = start + place(0) * LANES;
        KEY keys[ITEMS];
        uint items = load_items(keys, src, n, first, STRIDE), before = 0, tied = 0;
        EACH_ITEM {
            KEY prefix = code_of(keys[item], flip) >> s.shift;
            before |= (uint)(prefix < (KEY)s.prefix) << item, tied |= (uint)(prefix == (KEY)s.prefix) << item;
        }
        before &= items, tied &= next_tied < wanted ? items : 0;

        uint places[STEPS]; // two counts, of 16 bits each
        EACH_STEP {
            uint lanes = (1u << LANES) - 1 << step * LANES;
            places[step] = popcount(before & lanes) | popcount(tied & lanes) << 16;
        }
        uint total = scan_tile(&shared, places, 0);
        if (before | tied) EACH_ITEM {
            if (!((before | tied) >> item & 1)) continue;
            bool is_tied = tied >> item & 1;
            long j = is_tied ? next_tied + (places[item / LANES] >> 16) : next_before + (places[item / LANES] & 0xffff);
            places[item / LANES] += is_tied ? 0x10000 : 1;
            if (j < wanted) put(to, j, keys[item], offset + ITEM_AT(first, STRIDE));
        }
        next_before += total & 0xffff, next_tied += total >> 16;
        SYNC();
    }
}

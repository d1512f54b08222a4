// Radix selection on a CPU; see nth.h.
#include "nth.h"

KERNEL count(COUNT_PARAMETERS) {
    OPEN(uint, table);
    OPEN(const Tally, tallies);
    OPEN(const Progress, states);
    OPEN(const KEY, src);
    if (ROW >= rows) return;
    Progress s = state_of(states, ROW, k, shift);
    if (s.settled || counted_by(states, ROW, k) != ROW) return;
    src += ROW * row_step + (long)PART * part_len;
    int n = length_to_count(tallies, shift, cols, part_len), i = 0;
    KEY prefix = s.prefix << 8;

    // Neighbours count apart, so that equal digits do not wait for each other. Other codes
    // go to spare bins, which is quicker than a branch.
    uint counts[4][BINS + LANES] = {{0}};
    const V spare = (V)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) + (KEY)BINS;
    for (; i + LANES <= n; i += LANES) {
        FETCH(src + i + AHEAD * LANES);
        Lanes digits = {codes_of(VECTOR_AT(KEY, src + i), flip) >> (KEY)shift ^ prefix};
        uint counted = LANES_WHERE(digits.all <= (KEY)(BINS - 1));
        if (counted == 0) continue;
        if (LANES_WHERE(digits.all == digits.at[0]) == (1 << LANES) - 1) {
            counts[0][digits.at[0]] += LANES;
            continue;
        }
        digits.all = digits.all <= (KEY)(BINS - 1) ? digits.all : spare;
        EACH_LANE counts[k % 4][digits.at[k]]++;
    }
    for (; i < n; i++) {
        KEY digit = code_of(src[i], flip) >> shift ^ prefix;
        if (digit < BINS) counts[0][digit]++;
    }
    table += (ROW * ROW_PARTS + PART) * BINS;
    for (uint d = 0, total = 0; d < BINS; d++) table[d] = total += counts[0][d] + counts[1][d] + counts[2][d] + counts[3][d];
}

static long total_below(global const uint *table, int parts, int digit) {
    long total = 0;
    for (int part = 0; part < parts; part++) total += counted_below(table + part * BINS, digit);
    return total;
}

KERNEL choose(CHOOSE_PARAMETERS) {
    OPEN(Progress, next);
    OPEN(Tally, tallies);
    OPEN(const uint, table);
    OPEN(const Progress, states);
    if (ROW >= rows) return;
    Progress s = next[ROW] = state_of(states, ROW, k, shift);
    if (s.settled) return;
    table += counted_by(states, ROW, k) * parts * BINS;
    int digit = 0;
    for (int step = BINS / 2; step > 0; step /= 2)
        if (total_below(table, parts, digit + step) < s.wanted) digit += step;
    next[ROW] = advance(s, k, shift, digit, total_below(table, parts, digit), total_below(table, parts, digit + 1));
    update_tallies(tallies + ROW * parts, table, parts, shift, digit);
}

// The codes before the prefix go first, and then as many as are wanted of those that start with it. Both keep their order.
KERNEL compact(COMPACT_PARAMETERS) {
    OPEN(const Tally, tallies);
    OPEN(const Progress, states);
    OPEN(const KEY, src);
    if (ROW >= rows) return;
    Progress s = states[ROW];
    if (all(tallies[ROW * ROW_PARTS + PART] == 0)) return;
    Tally earlier = 0;
    for (int part = 0; part < PART; part++) earlier += tallies[ROW * ROW_PARTS + part];
    long next_before = earlier.x, next_tied = wanted - s.wanted + earlier.y, offset = (long)PART * part_len;

    Results to = RESULTS_OF(ROW);
    src += ROW * row_step + offset;
    int n = length_of_part(cols, part_len), i = 0;
    for (; i + LANES <= n; i += LANES) {
        FETCH(src + i + AHEAD * LANES);
        V prefixes = codes_of(VECTOR_AT(KEY, src + i), flip) >> (KEY)s.shift;
        EACH_BIT(LANES_WHERE(prefixes < (KEY)s.prefix)) put(to, next_before++, src[i + k], offset + i + k);
        if (next_tied >= wanted) continue;
        EACH_BIT(LANES_WHERE(prefixes == (KEY)s.prefix)) if (next_tied < wanted) put(to, next_tied++, src[i + k], offset + i + k);
    }
    for (; i < n; i++) {
        KEY prefix = code_of(src[i], flip) >> s.shift;
        if (prefix < s.prefix) put(to, next_before++, src[i], offset + i);
        else if (prefix == s.prefix && next_tied < wanted) put(to, next_tied++, src[i], offset + i);
    }
}

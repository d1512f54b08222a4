// Radix selection finds the n-th code of each row, a digit at a time from the highest. For each digit, count
// has every part count its codes that start as the n-th does, and choose finds the digit from those counts.
//
// A row of the table has a part's counts as running totals. Either every row seeks its k-th, and compact then
// copies the first k; or k is 0, the states say what to seek, and all rows are the same memory.
#pragma once
#include "select.h"

// ranks.go knows the layout.
typedef struct {
    ulong prefix;  // the digits so far
    long wanted;   // which of the codes that start so, from 1
    uint shift;    // how many bits follow the prefix
    uint settled;  // the other digits do not matter
} Progress;

// How many of a part's codes come before the prefix, and how many start with it.
typedef ulong2 Tally;

#define TOP_SHIFT (8 * (int)sizeof(KEY) - 8)
#define COUNT_PARAMETERS OUTPUT(table), INPUT(tallies), INPUT(states), long k, int shift, INPUT(src), long row_step, long rows, long cols, ulong flip, int part_len
#define CHOOSE_PARAMETERS OUTPUT(next), OUTPUT(tallies), INPUT(table), INPUT(states), long k, int shift, long rows, int parts
#define COMPACT_PARAMETERS RESULTS, INPUT(tallies), INPUT(states), long wanted, INPUT(src), long row_step, long rows, long cols, ulong flip, int part_len

static inline Progress state_of(global const Progress *states, long row, long k, int shift) {
    if (k > 0 && shift == TOP_SHIFT) return (Progress){0, k};
    return states[row];
}

// Rows of the same memory with the same prefix leave the counting to the first of them.
static inline long counted_by(global const Progress *states, long row, long k) {
    while (k == 0 && row > 0 && !states[row - 1].settled && states[row - 1].prefix == states[row].prefix) row--;
    return row;
}

// A part in which no code starts with the prefix need not be read.
static inline int length_to_count(global const Tally *tallies, int shift, long cols, int part_len) {
    return shift == TOP_SHIFT || tallies[ROW * ROW_PARTS + PART].y > 0 ? length_of_part(cols, part_len) : 0;
}

static inline uint counted_below(global const uint *counts, int digit) { return digit > 0 ? counts[digit - 1] : 0; }

// The state after a digit, given the codes with a lower digit and those with up to this one.
static inline Progress advance(Progress s, long k, int shift, int digit, long below, long through) {
    // The first k need no more digits once they take all that start so. The 0-th is a search for the code 0.
    bool settled = through == s.wanted && (k > 0 || s.wanted == 0);
    return (Progress){s.prefix << 8 | digit, s.wanted - below, shift, settled};
}

static inline void update_tallies(global Tally *tallies, global const uint *table, int parts, int shift, int digit) {
    for (int part = get_local_id(0); part < parts; part += GROUP) {
        uint below = counted_below(table + part * BINS, digit);
        tallies[part] = (Tally)((shift == TOP_SHIFT ? 0 : tallies[part].x) + below, table[part * BINS + digit] - below);
    }
}
